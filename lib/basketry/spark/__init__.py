"""The SparkSession, and the distributed steps that every algorithm shares."""
