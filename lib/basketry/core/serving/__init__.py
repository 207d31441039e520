"""Suggesting items for carts, and counting how often they are right."""
