"""The sections that need no Java."""
