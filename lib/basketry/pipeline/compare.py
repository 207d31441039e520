"""One run of `compare`. It needs only a result's counts, and so no engine."""

import os
from typing import Any

from basketry.output.comparison import Comparison, compare
from basketry.output.export import extension_of, write_table
from basketry.results.comparison import ComparisonKind
from basketry.store.readable import Readable


def compare_segments(
    result: Readable, a: Any, b: Any, to: str | os.PathLike[str] | None = None, overwrite: bool = False
) -> Comparison:
    if to is not None:
        extension_of(to)
    (comparison,) = compare(result, [(a, b)])
    if to is not None:
        write_table(comparison.rows, ComparisonKind(comparison.a, comparison.b), to, overwrite, result)
    return comparison
