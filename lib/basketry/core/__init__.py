"""Arrays in, arrays out. Nothing here imports Spark."""
