"""Reading baskets from files, tables and DataFrames."""

from basketry.input.catalog import item_values
from basketry.input.baskets import check_input, frame_source, layout_flags, read_source

__all__ = ["check_input", "frame_source", "item_values", "layout_flags", "read_source"]
