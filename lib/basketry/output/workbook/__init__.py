"""A table of a result as an Excel workbook that people can read as it is."""

from basketry.output.workbook.writing import check_rows, write_workbook

__all__ = ["check_rows", "write_workbook"]
