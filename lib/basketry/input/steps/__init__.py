"""Steps from rows to rows, which come between reading a table and making its baskets."""
