"""One file for each section of the benchmark. Each has a `run`."""
