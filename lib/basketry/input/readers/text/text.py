"""Getting the splits of text files and workbooks to tasks.

Tasks open files themselves, which spares the JVM a copy of every line. Only what takes Hadoop's connectors
or codecs comes through Spark.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import TypeVar

from basketry.engine import Engine, Stream
from basketry.errors import InputError
from basketry.input.files import WORKBOOK, Files, InputFile, extension
from basketry.input.plan import ReadPlan
from basketry.input.readers.text.arff import arff_rows, is_arff
from basketry.input.readers.text.decoding import decoding, splits_at_newlines
from basketry.input.readers.text.file_splits import BLOCK_BYTES, FileSplit, file_splits, line_blocks
from basketry.input.readers.text.records import NO_SEPARATOR, with_newlines
from basketry.input.readers.text.splits import HEAD_LINES, Preview, SheetSplit, Split, TextSplit, previewed
from basketry.input.readers.text.workbook import Workbook

T = TypeVar("T")
_SAMPLED_FILES = 16
# Spark holds a file that it reads whole several times over.
_MOST_WHOLE_BYTES = 2**25
_USUAL_SEPARATORS = {"csv": ",", "tsv": "\t"}

Folders = Mapping[str, str | None]


@dataclass(frozen=True)
class _Opener:
    """What a task must know to turn bytes into splits."""

    plan: ReadPlan

    @property
    def encoding(self) -> str:
        return self.plan.encoding or "utf-8"

    def from_start(
        self, name: str, folders: Folders, chunks: Iterable[bytes], is_last: bool = True
    ) -> list[Split]:
        if self.plan.format == WORKBOOK:
            return Workbook(name, folders, b"".join(chunks), self.plan.sheet).splits(self.plan)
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
    """An input of delimited text or workbooks. `asked` gives the format, the encoding and the sheets."""

    def __init__(self, engine: Engine, files: Files, asked: ReadPlan) -> None:
        self._engine, self.files, self._opener = engine, files, _Opener(asked)

    def sample(self, plan: ReadPlan) -> list[Split]:
        """The first files or sheets that are not blank. Only their heads may be read."""
        found = self._first_files if self.workbook is None else self.workbook.splits(plan)
        if not found:
            raise InputError(f"{self.files.name} is empty.")
        return found

    @cached_property
    def workbook(self) -> Workbook | None:
        """The first one that is not blank."""
        if self.files.format != WORKBOOK:
            return None
        titles = self._opener.plan.sheet
        for file in self.files:
            if book := Workbook(str(file), file.folders, b"".join(FileSplit(file).chunks()), titles):
                break
        return book

    @cached_property
    def _first_files(self) -> list[Split]:
        """Small files are sampled together, so that it matters little where the rows were cut."""
        found: list[Split] = []
        for file in self.files:
            found += [split for split in self._opened_here(file) if not split.head.is_blank]
            is_enough = sum(each.head.length for each in found) >= HEAD_LINES or len(found) == _SAMPLED_FILES
            if found and (is_enough or not found[-1].head.is_whole or not file.opens_in_tasks):
                break
        return found

    def stream(self, parse: Callable[[Split], Iterable[T]], plan: ReadPlan) -> Stream[T]:
        engine, opener, first = self._engine, _Opener(plan), self.sample(plan)
        size, head = sum(file.weight for file in self.files), first[0].head
        # A value is filled down only within one task.
        is_text = isinstance(first[0], TextSplit) and plan.format != WORKBOOK
        is_splittable = is_text and splits_at_newlines(opener.encoding) and not plan.fill_down
        if len(self.files) == 1 and all(isinstance(split, SheetSplit) for split in first):
            splits = engine.over([[split] for split in first], size)
        elif self.files.open_in_tasks:
            parts = file_splits(self.files.files, engine.task_count(size), is_splittable)
            separator = plan.separator or plan.item_separator or NO_SEPARATOR
            splits = engine.deal(parts, [part.weight for part in parts]).flat_map(
                lambda split: opener.open(split, separator, head)
            )
        elif plan.format == WORKBOOK:
            books = [[(str(file), file.folders, list(FileSplit(file).chunks()))] for file in self.files]
            splits = engine.over(books, size).flat_map(lambda book: opener.from_start(*book))
        else:
            # Spark cuts a file at any newline, even inside quotes, and does not say which split is the last.
            has_newlines = any(line.count('"') % 2 for line in head.text.split("\n"))
            splits = self._through_spark(opener, is_splittable and not (has_newlines or plan.footer_rows))
        return splits.flat_map(parse)

    def _opened_here(self, file: InputFile) -> list[Split]:
        if file.location.system.opens_files and (file.codec or not file.is_compressed):
            return self._opener.whole(file)
        lines = self._engine.readers.file_lines(
            [file.location], not splits_at_newlines(self._opener.encoding)
        )
        return self._opener.from_start(str(file), file.folders, map(itemgetter(2), lines.iterate()))

    def _through_spark(self, opener: _Opener, is_splittable: bool) -> Stream[Split]:
        files = [(str(file), file.folders) for file in self.files]
        whole = not is_splittable or all(file.weight <= _MOST_WHOLE_BYTES for file in self.files)
        cut = [at for at, file in enumerate(self.files) if not file.is_compressed or file.codec == "bz2"]
        heads = {at: self._opened_here(self.files.files[at])[0].head for at in cut if not whole}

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
