"""How text is written: its separator, what stands above and below its rows, and whether it is a table."""
