"""What the same customers buy in place of each other."""
