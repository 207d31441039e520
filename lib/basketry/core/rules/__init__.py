"""Rules from itemsets, and their measures."""
