"""Scoring carts in the tasks: to suggest items, or to count how often the suggestions are right."""
