"""Starting a Spark session, and finding out what it and its executors can do."""
