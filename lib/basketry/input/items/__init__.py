"""What the input or its catalogs say about each item: a name, a category."""
