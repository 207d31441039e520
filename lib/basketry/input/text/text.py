"""Getting the parts of text files and workbooks to tasks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import pyarrow as pa

from basketry.engine import Engine, Stream
from basketry.errors import InputError
from basketry.input.files import WORKBOOK, Files
from basketry.input.source import Batches
from basketry.input.text.file_splits import FileSplit, blocks, deal, open_piece
from basketry.input.text.splits import Preview, TextSplit, splits_at_newlines
from basketry.input.text.workbook import sheet_parts


@dataclass(frozen=True)
class Opener:
    encoding: str
    is_workbook: bool
    wanted: tuple[str, ...]
    separator: str = ","

    def on_disk(self, piece: FileSplit) -> Iterator[TextSplit]:
        if self.is_workbook:
            return sheet_parts(str(piece.path), b"".join(blocks(piece)), self.wanted)
        return iter([open_piece(piece, self.encoding, self.separator)])


class Text:
    def __init__(self, engine: Engine, files: Files, encoding: str | None, wanted: Sequence[str]) -> None:
        self._engine, self.files = engine, files
        self.opener = Opener(encoding or "utf-8", files.format == WORKBOOK, tuple(wanted))
        self._splittable = not self.opener.is_workbook and splits_at_newlines(self.opener.encoding)

    @cached_property
    def head(self) -> Preview:
        heads = (part.head for path in self.files for part in self.opener.on_disk(FileSplit(path)))
        if (found := next((head for head in heads if head.text.strip()), None)) is None:
            raise InputError(f"{self.files.name} is empty.")
        return found

    def stream(self, parse: Callable[[TextSplit], Batches], separator: str) -> Stream[pa.RecordBatch]:
        size = sum(file.weight for file in self.files)
        runs = deal(self.files.files, self._engine.task_count(size), self._splittable)
        opener = replace(self.opener, separator=separator)
        return self._engine.over(runs, size).flat_map(opener.on_disk).flat_map(parse)
