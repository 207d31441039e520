"""The sections that start Spark."""
