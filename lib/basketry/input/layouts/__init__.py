"""The ways in which rows hold baskets."""
