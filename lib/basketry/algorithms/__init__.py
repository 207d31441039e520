"""One file or folder for each algorithm. What they share is in `passes`."""
