"""Reading baskets from files, tables and DataFrames."""

from basketry.input.input import Input

__all__ = ["Input"]
