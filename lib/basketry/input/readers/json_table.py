"""JSON files as a table. One pass finds the type of every field, and each reading parses those it needs."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, TypeVar

import pyarrow as pa

from basketry.engine import Engine, Stream
from basketry.engine.threads import Threads
from basketry.errors import InputError
from basketry.input.files import Files, InputFile, Stretch, extension
from basketry.input.readers.file_table import ColumnPicker, FileTable, Found
from basketry.input.readers.json_blocks import BLOCK_BYTES, MalformedError, RowTexts, blocks, seam
from basketry.input.readers.json_values import final_type, merged, parsed, surveyed
from basketry.input.readers.nested import leaves

T = TypeVar("T")
_HEAD_BYTES = 2**17
_EMPTY_ARRAYS = pa.list_(pa.null())


@dataclass(frozen=True)
class _Split(Stretch):
    # Whether the cuts go through an array of rows, whose brackets must then be added.
    is_wrapped: bool = False

    def chunks(self) -> Iterator[bytes]:
        with self.file.open("JSON") as opened:
            if self.start:
                opened.seek(self.start)
                yield b"[" * self.is_wrapped
            while chunk := opened.read(
                min(BLOCK_BYTES, self.end - opened.tell()) if self.end else BLOCK_BYTES
            ):
                yield chunk
        yield b"]" * bool(self.is_wrapped and self.end)


class JsonTable(FileTable):
    def __init__(self, engine: Engine, files: Files, keys: Iterable[str]) -> None:
        self._engine, self._files = engine, files
        self._splits = Threads(engine.cores).flat_map(partial(_splits, engine), files.files)
        found: list[Any] = self._each_block(engine, _surveyed).pipe(_or_none).collect()
        if None in found:
            # A cut may have gone through a row. If not, the whole file shows the fault again.
            self._splits = [_Split(file) for file in files]
            found = self._each_block(engine, _surveyed).collect()
        objects, arrays = (reduce(merged, [kinds[at] for _, kinds in found], pa.null()) for at in (0, 1))
        if objects == arrays == pa.null():
            raise InputError(f"{files.name}: the JSON is empty.")
        # Beside objects, [] is an export with no rows and not an empty basket.
        self._found = arrays if objects == pa.null() else objects
        self._kind = final_type(self._found)
        if arrays not in (self._found, pa.null(), _EMPTY_ARRAYS) or not pa.types.is_nested(self._kind):
            raise InputError(
                f"{files.name}: the JSON must hold only objects with fields, or only arrays of items."
            )
        self._stored = pa.schema(self._kind if pa.types.is_struct(self._kind) else [("items", self._kind)])
        super().__init__(files, [self._stored] * len(files), keys)

    def _rows(self, engine: Engine, wanted: ColumnPicker) -> Stream[Found]:
        kind = self._kind
        if pa.types.is_struct(kind):
            names = wanted.names_in(self._stored)
            self._refuse_twins({name.lower() for name in names})
            kind = pa.struct([kind[name] for name in names] or list(kind)[:1])
        return self._each_block(engine, partial(_parsed, kind))

    def _first_rows(self) -> Found | None:
        found = self._each_block(self._engine, partial(_parsed, self._kind)).iterate()
        return next((each for each in found if len(each[1])), None)

    def _refuse_twins(self, columns: set[str]) -> None:
        spellings: dict[str, str] = {}
        for steps, _ in leaves(self._found):
            path = [step for step in steps if step is not None]
            for name in (".".join(path[:count]) for count in range(1, len(path) + 1)):
                if path[0].lower() in columns and (other := spellings.setdefault(name.lower(), name)) != name:
                    raise InputError(f"{self.name} has both the fields {other} and {name}. Rename one.")

    def _each_block(self, engine: Engine, function: Callable[[RowTexts], T]) -> Stream[tuple[InputFile, T]]:
        if self._files.open_in_tasks:
            # A task may ask the engine for room only if it runs in this process.
            require = engine.require if engine.shares_memory else None
            splits = engine.deal(self._splits, [split.weight for split in self._splits])
            return splits.flat_map(lambda split: _mapped(function, split.file, split.chunks(), require))
        locations, files = zip(*((file.location, file.detached) for file in self._files), strict=True)
        lines = engine.readers.file_lines(locations, whole=not all(map(_has_lines, self._files)))
        return lines.flat_map(lambda found: _mapped(function, files[found[0]], [found[2]]))


def _splits(engine: Engine, file: InputFile) -> list[_Split]:
    """Cut where the text looks as it does between the first two rows. The survey shows whether that held."""
    tasks = engine.task_count(file.size) if file.opens_in_tasks and not file.is_compressed else 1
    cuts, is_wrapped = set(), False
    if tasks > 1:
        with file.open("JSON") as opened, suppress(MalformedError):
            pattern, is_wrapped = seam(opened.read(_HEAD_BYTES)) or (b"", False)
            for offset in range(file.size // tasks, file.size, file.size // tasks + 1) if pattern else ():
                opened.seek(offset)
                if (at := opened.read(_HEAD_BYTES).find(pattern)) >= 0:
                    cuts.add(offset + at + 1)
    edges = zip([0, *sorted(cuts)], [*sorted(cuts), None], strict=True)
    return [_Split(file, start, end, is_wrapped) for start, end in edges]


def _has_lines(file: InputFile) -> bool:
    """Whether Spark may cut the file at any newline, which is taken to be so if its first line is whole."""
    if extension(file.location.name) in ("jsonl", "ndjson"):
        return True
    with suppress(ValueError), file.open("JSON") as opened:
        return bool(list(blocks([opened.read(_HEAD_BYTES).lstrip().partition(b"\n")[0]])))
    return False


def _mapped(
    function: Callable[[RowTexts], T],
    file: InputFile,
    chunks: Iterable[bytes],
    require: Callable[[int], None] | None = None,
) -> Iterator[tuple[InputFile, T]]:
    try:
        yield from ((file, function(block)) for block in blocks(chunks, require))
    except UnicodeError:
        raise InputError(f"{file}: JSON is read only as UTF-8. Save the file in that encoding.") from None
    except MalformedError as error:
        raise InputError(f"{file} is not valid JSON: {error}.") from None


def _surveyed(block: RowTexts) -> tuple[pa.DataType, pa.DataType]:
    return surveyed(block.objects), surveyed(block.arrays)


def _or_none(found: Iterator[T]) -> Iterator[T | None]:
    """Gives None in place of a refusal, for which Spark would try the task again."""
    try:
        yield from found
    except InputError:
        yield None


def _parsed(kind: pa.DataType, block: RowTexts) -> pa.RecordBatch:
    are_objects = pa.types.is_struct(kind)
    rows = parsed(block.objects if are_objects else block.arrays, kind)
    rows = pa.concat_arrays([rows, pa.nulls(block.nulls, rows.type)]) if block.nulls else rows
    return pa.record_batch(
        dict(zip(kind.names, rows.flatten(), strict=True)) if are_objects else {"items": rows}
    )
