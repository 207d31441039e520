"""Getting the parts of text files and workbooks to tasks.

Tasks open files on disk themselves, which spares the JVM a listing job and a copy of every line.
URIs go through Spark, which has the connectors and the credentials.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import itemgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StringType, StructField, StructType

from basketry.engine.base import Stream
from basketry.engine.embedded import Tasks, task_count
from basketry.engine.spark.complaints import explained
from basketry.engine.spark.stream import Partitions
from basketry.errors import InputError
from basketry.input.files import WORKBOOK, Files
from basketry.input.formats.typed import spark_paths
from basketry.input.source import Batches
from basketry.input.text.dialect import TITLE_ROWS, find_separator, head_rows
from basketry.input.text.file_splits import FileSplit, blocks, deal, open_piece, weight
from basketry.input.text.splits import (
    BLOCK_BYTES,
    HEAD_LINES,
    Preview,
    TextSplit,
    decoded,
    splits_at_newlines,
)
from basketry.input.text.workbook import sheet_parts
from basketry.redact import redact

Parser = Callable[[TextSplit], Batches]
_HEADS = StructType([StructField("name", StringType()), StructField("text", StringType())])


@dataclass(frozen=True)
class Opener:
    """What a task must know to turn bytes into parts."""

    encoding: str
    is_workbook: bool
    wanted: tuple[str, ...]
    separator: str = ","

    def on_disk(self, piece: FileSplit) -> Iterator[TextSplit]:
        if self.is_workbook:
            return sheet_parts(str(piece.path), b"".join(blocks(piece)), self.wanted)
        return iter([open_piece(piece, self.encoding, self.separator)])

    def from_spark(self, heads: dict[str, Preview], whole: bool, batches: Batches) -> Iterator[TextSplit]:
        for (path, start), run in itertools.groupby(_runs(batches, whole), key=itemgetter(0)):
            name, content = redact(path), map(itemgetter(1), run)
            if self.is_workbook:
                yield from sheet_parts(name, b"".join(content), self.wanted)
            elif start:
                yield TextSplit(heads[name], decoded(name, content, self.encoding), None)
            else:
                yield TextSplit.from_start(name, decoded(name, content, self.encoding))


class Text:
    """An input of delimited text or workbooks. `spark` may be None until rows are read from disk."""

    def __init__(
        self, spark: SparkSession | None, files: Files, encoding: str | None, wanted: Sequence[str]
    ) -> None:
        self._spark = spark
        self.files = files
        self.opener = Opener(encoding or "utf-8", files.format == WORKBOOK, tuple(wanted))
        self._splittable = not self.opener.is_workbook and splits_at_newlines(self.opener.encoding)

    @cached_property
    def head(self) -> Preview:
        """The head of the first file that is not blank."""
        if self.files.opens_directly:
            heads = (part.head for path in self.files.local for part in self.opener.on_disk(FileSplit(path)))
            found = next((head for head in heads if head.text.strip()), None)
        else:
            found = next(iter(self._spark_heads(not self._splittable, split_only=False)), None)
        if found is None:
            raise InputError(f"{self.files.name} is empty.")
        return found

    @cached_property
    def size(self) -> int | None:
        return sum(map(weight, self.files.local)) or None

    def stream(self, parse: Parser, separator: str) -> Stream:
        if not self.files.opens_directly:
            return self._spark_stream(parse)
        size = self.size or 1
        runs = deal(self.files.local, task_count(self.spark, size), self._splittable)
        opener = replace(self.opener, separator=separator)
        return Tasks.over(self.spark, runs, size).flat_map(opener.on_disk).flat_map(parse)

    @property
    def spark(self) -> SparkSession:
        assert self._spark is not None
        return self._spark

    def _spark_stream(self, parse: Parser) -> Stream:
        # Spark cuts files at any newline, even inside quotes.
        ends = head_rows(self.head, find_separator(self.head), HEAD_LINES)[1]
        whole = not self._splittable or any(b - a > 1 for a, b in itertools.pairwise(ends))
        heads = {} if whole else {head.name: head for head in self._spark_heads(whole, split_only=True)}
        return Partitions(self._spark_bytes(whole), partial(_read_bytes, self.opener, heads, whole, parse))

    def _spark_bytes(self, whole: bool) -> DataFrame:
        """Rows of path, start, size and bytes, for each line or for each whole file."""
        with explained(f"{self.files.name} cannot be read"):
            reader = self.spark.read.option("recursiveFileLookup", "true")
            if self.opener.is_workbook:
                files = reader.format("binaryFile").load(spark_paths(self.files))
                return files.select("path", F.lit(0).alias("start"), F.lit(False).alias("split"), "content")
            return reader.text(spark_paths(self.files), wholetext=whole).select(
                F.col("_metadata.file_path").alias("path"),
                F.col("_metadata.file_block_start").alias("start"),
                (F.col("_metadata.file_block_length") < F.col("_metadata.file_size")).alias("split"),
                # As a string, Spark would turn bytes that are not UTF-8 into U+FFFD.
                F.col("value").cast("binary").alias("content"),
            )

    def _spark_heads(self, whole: bool, split_only: bool) -> list[Preview]:
        """The heads of all the files that Spark splits, or else of the first file."""
        starts = self._spark_bytes(whole).where("start = 0 AND split" if split_only else "start = 0")
        parse = partial(_head_batch, 2 * TITLE_ROWS if split_only else HEAD_LINES)
        with explained(f"{self.files.name} cannot be read"):
            heads = Partitions(starts, partial(_read_bytes, self.opener, {}, whole, parse)).to_frame(_HEADS)
            rows = heads.collect() if split_only else heads.where(F.col("text").rlike(r"\S")).take(1)
        return [Preview(*row) for row in rows]


def _read_bytes(
    opener: Opener, heads: dict[str, Preview], whole: bool, parse: Parser, rows: Batches
) -> Batches:
    for part in opener.from_spark(heads, whole, rows):
        yield from parse(part)


def _head_batch(lines: int, part: TextSplit) -> Batches:
    yield pa.record_batch({"name": [part.head.name], "text": [Preview.of("", part.head.text, lines).text]})


def _runs(batches: Batches, whole: bool) -> Iterator[tuple[tuple[str, int], bytes]]:
    """Spark's rows as blocks of bytes again, each with the path and start of its split."""
    for batch in filter(len, batches):
        paths, starts, content = batch["path"], batch["start"], batch["content"].cast(pa.large_binary())
        changes = pc.or_(pc.not_equal(paths[1:], paths[:-1]), pc.not_equal(starts[1:], starts[:-1]))
        edges = [0, *(np.flatnonzero(changes.to_numpy(zero_copy_only=False)) + 1), len(batch)]
        runs = pa.LargeListArray.from_arrays(edges, content)
        for edge, joined in zip(edges, pc.binary_join(runs, pa.scalar(b"\n", content.type)), strict=False):
            data = joined.as_py() + (b"" if whole else b"\n")
            for at in range(0, len(data), BLOCK_BYTES):
                yield (paths[edge].as_py(), starts[edge].as_py()), data[at : at + BLOCK_BYTES]
