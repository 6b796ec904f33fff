"""What users declare, and the catalog."""
