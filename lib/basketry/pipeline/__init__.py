"""One file for each command, the same on both engines."""
