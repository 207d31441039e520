"""What people and other programs read: exports and the report."""
