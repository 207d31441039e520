"""JSON files as a table. One pass finds the type of every field, and each reading parses those it needs."""

import io
import json
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial, reduce
from itertools import pairwise
from typing import NamedTuple

import pyarrow as pa

from basketry.engine import Engine, Stream
from basketry.engine.arrow_types import simple_type
from basketry.engine.threads import Threads
from basketry.errors import InputError
from basketry.input.files import Files, InputFile, extension
from basketry.input.readers.file_table import ColumnPicker, FileTable, Found, reading
from basketry.input.readers.json_values import merged_rows, parsed, settled, surveyed

BLOCK_BYTES = 2**22
_HEAD_BYTES = 2**16
_BOM = b"\xef\xbb\xbf"
_LINES = ("jsonl", "ndjson")
# A file that is not JSON Lines is parsed in one piece, and takes about so many times its size.
_COPIES = 6
Block = tuple[InputFile, bytes]


class _Split(NamedTuple):
    """The lines that start from `start` to before `end`."""

    file: InputFile
    start: int = 0
    end: float = math.inf


class JsonTable(FileTable):
    def __init__(self, engine: Engine, files: Files, keys: Iterable[str]) -> None:
        self._engine, self._files = engine, files
        kind = reduce(merged_rows, self._blocks(engine).map(_surveyed).collect(), pa.null())
        if not pa.types.is_nested(kind):
            fault = (
                "is empty" if pa.types.is_null(kind) else "must hold only objects, or only arrays of items"
            )
            raise InputError(f"{files.name}: the JSON {fault}.")
        self._kind = simple_type(kind, settled)
        schema = pa.schema(self._kind if pa.types.is_struct(kind) else [("items", self._kind)])
        super().__init__(files, [schema] * len(files), keys)

    def _rows(self, engine: Engine, wanted: ColumnPicker) -> Stream[Found]:
        kind = self._kind
        if pa.types.is_struct(kind):
            kind = pa.struct([kind[name] for name in wanted.names_in(pa.schema(kind))] or list(kind)[:1])
        return self._blocks(engine).map(partial(_parsed, kind))

    def _first_rows(self) -> Found | None:
        found = self._blocks(self._engine).map(partial(_parsed, self._kind)).iterate()
        return next((each for each in found if len(each[1])), None)

    def _blocks(self, engine: Engine) -> Stream[Block]:
        """Stretches of text, each of whole values."""
        files = self._files
        if not files.open_in_tasks:
            whole = not all(extension(file.location.name) in _LINES or _has_lines(file) for file in files)
            lines = engine.readers.file_lines([file.location for file in files], whole)
            detached = [file.detached for file in files]
            return lines.map(lambda found: (detached[found[0]], found[2].removeprefix(_BOM)))
        splits = []
        for file, has_lines in zip(files, Threads(engine.cores).map(_has_lines, files.files), strict=True):
            if not has_lines:
                engine.require(_COPIES * file.weight)
            if has_lines and not file.is_compressed:
                count = max(engine.task_count(file.size), math.ceil(file.size / BLOCK_BYTES))
                edges = [file.size * at // count for at in range(count + 1)]
                splits += [(_Split(file, *pair), _lines, file.size // count) for pair in pairwise(edges)]
            else:
                splits.append((_Split(file), _lines if has_lines else _whole, file.weight))
        return engine.deal(splits, [size for *_, size in splits]).flat_map(lambda part: part[1](part[0]))


def _has_lines(file: InputFile) -> bool:
    """Whether the first line is a whole value, and short. If a later one is not, the file is refused."""
    with suppress(OSError, ValueError), file.open() as opened:
        json.loads(opened.read(_HEAD_BYTES).removeprefix(_BOM).lstrip().partition(b"\n")[0])
        return True
    return False


def _whole(split: _Split) -> Iterator[Block]:
    with reading(split.file, "JSON"), split.file.open() as opened:
        yield split.file, opened.read().removeprefix(_BOM)


def _lines(split: _Split) -> Iterator[Block]:
    file, start, end = split
    with reading(file, "JSON"), io.BufferedReader(file.open()) as opened:
        if start:
            opened.seek(start - 1)
            start += len(opened.readline()) - 1
        while start < end and (block := opened.read(int(min(BLOCK_BYTES, end - start)))):
            block += b"" if block.endswith(b"\n") else opened.readline()
            start += len(block)
            yield file, block.removeprefix(_BOM)


def _surveyed(block: Block) -> pa.DataType:
    with _explained(block[0]):
        return surveyed(block[1])


def _parsed(kind: pa.DataType, block: Block) -> Found:
    file, text = block
    with _explained(file):
        rows = parsed(text, kind)
    if pa.types.is_list(kind):
        return file, pa.record_batch([rows], names=["items"])
    return file, pa.record_batch(rows.flatten(), names=[field.name for field in kind])


@contextmanager
def _explained(file: InputFile) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        near = error.doc[max(error.pos - 60, 0) : error.pos + 20]
        raise InputError(
            f"{file} is not valid JSON: {error.msg.removesuffix(' at')} near {near!r}. If its first value is "
            "on one line, every value must be."
        ) from None
    except UnicodeError:
        raise InputError(f"{file}: JSON is read only as UTF-8. Save the file in that encoding.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} cannot be read as JSON: {error}.") from None
