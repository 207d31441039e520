"""What the first and last lines of a text tell about it: its separators, header, titles and footers."""
