"""Sequences: packing histories, the miner, counting by length, and judging order."""
