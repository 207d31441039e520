"""Files and folders, on any file system."""
