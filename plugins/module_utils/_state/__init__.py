"""What a prefix records, and how that compares with what is wanted."""
