"""Exact frequent itemsets and association rules on Apache Spark."""

__version__ = "0.1.0"
