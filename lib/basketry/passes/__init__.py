"""What the algorithms ask of any engine."""
