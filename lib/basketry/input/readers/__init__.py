"""Inputs that carry their own types."""
