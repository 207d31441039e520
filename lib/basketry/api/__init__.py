"""The Spark API. The command line is a thin layer over it."""
