"""Getting the splits of text files and workbooks to tasks.

Tasks open files themselves, which spares the JVM a copy of every line. Only what takes Hadoop's connectors
or codecs comes through Spark.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter

import pyarrow as pa

from basketry.engine import Engine, Stream
from basketry.errors import InputError
from basketry.input.detect.shape.miners import arff_rows, is_arff
from basketry.input.files import WORKBOOK, Files, InputFile, extension
from basketry.input.readers.text.file_splits import (
    BLOCK_BYTES,
    FileSplit,
    deal,
    line_blocks,
    splits_at_newlines,
)
from basketry.input.readers.text.records import with_newlines
from basketry.input.readers.text.splits import Preview, SheetSplit, Split, TextSplit, decoding, previewed
from basketry.input.readers.text.workbook import sheet_splits
from basketry.input.source import Batches
from basketry.options import InputOptions

# Spark holds a file that it reads whole several times over.
_MOST_WHOLE_BYTES = 2**25
_USUAL_SEPARATORS = {"csv": ",", "tsv": "\t"}

Folders = Mapping[str, str | None]


@dataclass(frozen=True)
class _Opener:
    """What a task must know to turn bytes into splits."""

    options: InputOptions
    is_workbook: bool

    @property
    def encoding(self) -> str:
        return self.options.encoding or "utf-8"

    def from_start(
        self, name: str, folders: Folders, chunks: Iterable[bytes], is_last: bool = True
    ) -> list[Split]:
        if self.is_workbook:
            return sheet_splits(name, folders, b"".join(chunks), self.options)
        usual = _USUAL_SEPARATORS.get(extension(name), " ")
        head, blocks = previewed(name, usual, line_blocks(name, chunks, self.encoding), self.encoding)
        if not is_arff(head):
            return [TextSplit(head, folders, blocks, self.encoding, is_last=is_last)]
        with decoding(name, self.encoding):
            text = with_newlines(b"".join(blocks)).decode()
        return [SheetSplit.of(name, folders, list(arff_rows(name, text)), "arff")]

    def from_middle(self, head: Preview, folders: Folders, chunks: Iterable[bytes], is_last: bool) -> Split:
        blocks = line_blocks(head.name, chunks, self.encoding)
        return TextSplit(head, folders, blocks, self.encoding, is_first=False, is_last=is_last)

    def whole(self, file: InputFile) -> list[Split]:
        return self.from_start(str(file), file.folders, FileSplit(file).chunks())

    def open(self, split: FileSplit, separator: str, known: Preview) -> list[Split]:
        file, chunks, is_last = split.file, split.chunks(separator), split.end is None
        if not split.start:
            return self.from_start(str(file), file.folders, chunks, is_last)
        head = known if known.name == str(file) else self.whole(file)[0].head
        return [self.from_middle(head, file.folders, chunks, is_last)]


class Text:
    """An input of delimited text or workbooks."""

    def __init__(self, engine: Engine, files: Files, options: InputOptions) -> None:
        self._engine, self.files, self.options = engine, files, options
        self._opener = _Opener(options, files.format == WORKBOOK)

    @property
    def head(self) -> Preview:
        return self.first.head

    @cached_property
    def first(self) -> Split:
        """The first file or sheet that is not blank."""
        for file in self.files:
            self._first_file = self._opened_here(file)
            if found := next((split for split in self._first_file if not split.head.is_blank), None):
                return found
        raise InputError(f"{self.files.name} is empty.")

    def stream(self, parse: Callable[[Split], Batches], separator: str) -> Stream[pa.RecordBatch]:
        engine, opener, head = self._engine, self._opener, self.head
        size = sum(file.weight for file in self.files)
        if len(self.files) == 1 and all(isinstance(split, SheetSplit) for split in self._first_file):
            # Its cells have been read already, which is nearly all the work.
            splits = engine.over([[split] for split in self._first_file], size)
        elif self.files.open_in_tasks:
            runs = deal(self.files.files, engine.task_count(size), self._is_splittable)
            splits = engine.over(runs, size).flat_map(lambda split: opener.open(split, separator, head))
        elif opener.is_workbook:
            books = [[(str(file), file.folders, list(FileSplit(file).chunks()))] for file in self.files]
            splits = engine.over(books, size).flat_map(lambda book: opener.from_start(*book))
        else:
            splits = self._through_spark()
        return splits.flat_map(parse)

    @property
    def _is_splittable(self) -> bool:
        """A value is filled down only within one task."""
        is_text = isinstance(self.first, TextSplit) and not self._opener.is_workbook
        return is_text and splits_at_newlines(self._opener.encoding) and not self.options.fill_down

    def _opened_here(self, file: InputFile) -> list[Split]:
        if file.codec or not file.is_compressed:
            return self._opener.whole(file)
        lines = self._engine.readers.file_lines(
            [file.location], not splits_at_newlines(self._opener.encoding)
        )
        return self._opener.from_start(str(file), file.folders, map(itemgetter(2), lines.iterate()))

    def _through_spark(self) -> Stream[Split]:
        opener, files = self._opener, [(str(file), file.folders) for file in self.files]
        # Spark cuts a file at any newline, even inside quotes, and does not say which split is the last.
        has_newlines = any(line.count('"') % 2 for line in self.head.text.split("\n"))
        is_small = all(file.weight <= _MOST_WHOLE_BYTES for file in self.files)
        whole = is_small or has_newlines or bool(self.options.footer_rows) or not self._is_splittable
        cut = (
            []
            if whole
            else [at for at, file in enumerate(self.files) if not file.is_compressed or file.codec == "bz2"]
        )
        heads = {at: opener.whole(self.files.files[at])[0].head for at in cut}

        def splits(runs: Iterator[tuple[int, int, bytes]]) -> Iterator[Split]:
            for (at, start), run in itertools.groupby(runs, key=itemgetter(0, 1)):
                name, folders = files[at]
                chunks = (
                    data[n : n + BLOCK_BYTES] for *_, data in run for n in range(0, len(data), BLOCK_BYTES)
                )
                if start:
                    yield opener.from_middle(heads[at], folders, chunks, is_last=True)
                else:
                    yield from opener.from_start(name, folders, chunks)

        return self._engine.readers.file_lines([file.location for file in self.files], whole).pipe(splits)
