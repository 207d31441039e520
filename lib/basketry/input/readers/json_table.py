"""JSON files as a table. One pass finds the type of every field, and each reading parses those it needs."""

import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial, reduce
from typing import Any, NamedTuple, TypeVar

import pyarrow as pa

from basketry.engine import Engine, Stream
from basketry.engine.threads import Threads
from basketry.errors import InputError
from basketry.input.files import Files, InputFile, extension
from basketry.input.readers.file_table import ColumnPicker, FileTable, Found, reading
from basketry.input.readers.json_blocks import Block, MalformedError, blocks, seam
from basketry.input.readers.json_values import final_type, merged, parsed, surveyed
from basketry.input.readers.nested import leaves

T = TypeVar("T")
_HEAD_BYTES = 2**17
# Parsing one large value takes about so many times its size.
_COPIES = 12
_EMPTY_ARRAYS = pa.list_(pa.null())


class _Split(NamedTuple):
    """Bytes `start` to `end` of a file, and the brackets that make them whole. No `end` means all."""

    file: InputFile
    start: int = 0
    end: int | None = None
    before: bytes = b""
    after: bytes = b""

    @property
    def weight(self) -> int:
        return (self.end or self.file.weight) - self.start


class JsonTable(FileTable):
    def __init__(self, engine: Engine, files: Files, keys: Iterable[str]) -> None:
        self._engine, self._files = engine, files
        self._splits = Threads(engine.cores).flat_map(partial(_splits, engine), files.files)
        kinds: list[Any] = [None]
        if len(self._splits) > len(files):
            kinds = self._dealt(engine).flat_map(partial(_trial_survey, _requiring(engine))).collect()
        if None in kinds:
            # If a split is not whole, a cut may have gone through a row.
            self._splits = [_Split(file) for file in files]
            kinds = self._each_block(engine, _surveyed).collect()
        objects, arrays = (reduce(merged, [each[at] for each in kinds], pa.null()) for at in (0, 1))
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

    def _each_block(self, engine: Engine, function: Callable[[InputFile, Block], T]) -> Stream[T]:
        if self._files.open_in_tasks:
            return self._dealt(engine).flat_map(partial(_of_split, function, _requiring(engine)))
        lines = engine.readers.file_lines(
            [file.location for file in self._files], not _has_lines(self._files)
        )
        files = [file.detached for file in self._files]
        return lines.flat_map(
            lambda found: _of_blocks(function, files[found[0]], blocks(io.BytesIO(found[2]).read, _ignore))
        )

    def _dealt(self, engine: Engine) -> Stream[_Split]:
        return engine.deal(self._splits, [split.weight for split in self._splits])


def _splits(engine: Engine, file: InputFile) -> list[_Split]:
    """Cut where the text looks as it does between the first two rows. The survey shows whether that held."""
    tasks = engine.task_count(file.size) if file.opens_in_tasks and not file.is_compressed else 1
    cuts, is_wrapped = set(), False
    if tasks > 1:
        with reading(file, "JSON"), file.open() as opened, suppress(MalformedError):
            pattern, is_wrapped = seam(opened.read(_HEAD_BYTES)) or (b"", False)
            for offset in range(file.size // tasks, file.size, file.size // tasks + 1) if pattern else ():
                opened.seek(offset)
                if (at := opened.read(_HEAD_BYTES).find(pattern)) >= 0:
                    cuts.add(offset + at + 1)
    return [
        _Split(file, start, end, b"[" * (is_wrapped and start > 0), b"]" * (is_wrapped and end is not None))
        for start, end in zip([0, *sorted(cuts)], [*sorted(cuts), None], strict=True)
    ]


def _has_lines(files: Files) -> bool:
    """Whether Spark may cut the files at any newline, which is so if each starts with a row on a line."""

    def has_lines(file: InputFile) -> bool:
        with suppress(OSError, ValueError), file.open() as opened:
            first, newline, _ = opened.read(_HEAD_BYTES).lstrip().partition(b"\n")
            return bool(newline and list(blocks(io.BytesIO(first).read, _ignore)))
        return False

    return all(extension(file.location.name) in ("jsonl", "ndjson") or has_lines(file) for file in files)


def _requiring(engine: Engine) -> Callable[[int], None]:
    """A task may ask the engine for room only if it runs in this process."""
    return (lambda size: engine.require(_COPIES * size)) if engine.shares_memory else _ignore


def _ignore(size: int) -> None:
    pass


def _of_split(
    function: Callable[[InputFile, Block], T], require: Callable[[int], None], split: _Split
) -> Iterator[T]:
    file, start, end, before, after = split
    with reading(file, "JSON"), file.open() as opened:
        if start:
            opened.seek(start)

        def read(size: int) -> bytes:
            nonlocal before, after
            text = before + opened.read(size if end is None else min(size, end - opened.tell()))
            before = b""
            if not text:
                text, after = after, b""
            return text

        yield from _of_blocks(function, file, blocks(read, require))


def _of_blocks(
    function: Callable[[InputFile, Block], T], file: InputFile, some: Iterator[Block]
) -> Iterator[T]:
    try:
        yield from (function(file, block) for block in some)
    except UnicodeError:
        raise InputError(f"{file}: JSON is read only as UTF-8. Save the file in that encoding.") from None
    except ValueError as error:
        raise InputError(f"{file} is not valid JSON: {error}.") from None


def _surveyed(file: InputFile, block: Block) -> tuple[pa.DataType, pa.DataType]:
    return surveyed(block.objects), surveyed(block.arrays)


def _trial_survey(require: Callable[[int], None], split: _Split) -> list[Any]:
    """Gives None in place of an error, for which Spark would try the task again."""
    try:
        return list(_of_split(_surveyed, require, split))
    except InputError:
        return [None]


def _parsed(kind: pa.DataType, file: InputFile, block: Block) -> Found:
    are_objects = pa.types.is_struct(kind)
    rows = parsed(block.objects if are_objects else block.arrays, kind)
    rows = pa.concat_arrays([rows, pa.nulls(block.nulls, rows.type)]) if block.nulls else rows
    columns = dict(zip(kind.names, rows.flatten(), strict=True)) if are_objects else {"items": rows}
    return file, pa.record_batch(columns)
