"""Money: how it is held, and the search for the itemsets that are worth the most."""
