"""The user's items and baskets, as small integers."""
