"""One file for each algorithm. The plumbing that they share is in `basketry.spark`."""
