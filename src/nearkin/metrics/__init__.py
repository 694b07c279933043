"""What each distance is, and what it allows an index to assume."""
