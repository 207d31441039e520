"""One self-contained HTML page about a result."""

from basketry.output.report.render import write_report

__all__ = ["write_report"]
