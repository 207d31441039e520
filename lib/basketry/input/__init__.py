"""Reading baskets from files, tables and DataFrames."""

from basketry.input.baskets import check_input, frame_source, layout_flags, read_source
from basketry.input.catalog import item_values

__all__ = ["check_input", "frame_source", "item_values", "layout_flags", "read_source"]
