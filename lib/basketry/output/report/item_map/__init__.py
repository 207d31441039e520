"""The groups of items that hang together, from the links that neither chance nor basket size explains."""
