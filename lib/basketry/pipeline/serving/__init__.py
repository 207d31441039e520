"""Recommending from a result, and evaluating it."""
