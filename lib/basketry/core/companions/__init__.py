"""Each item's best companions, judged against baskets of the same size."""
