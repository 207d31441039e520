"""Columns that itemsets and rules gain from a further pass over the baskets."""
