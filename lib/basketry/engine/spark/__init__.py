"""The Spark engine. Besides `basketry.api` and `basketry.ml`, only this folder imports PySpark."""
