"""What a module has while it runs, and what passes between it and the controller."""
