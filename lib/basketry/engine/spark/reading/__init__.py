"""DataFrames as tables, and Spark's own readers."""
