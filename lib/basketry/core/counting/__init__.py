"""Counting pairs and candidates in baskets."""
