"""Weka's ARFF files, as rows."""

import re
from collections.abc import Iterator

from basketry.errors import InputError
from basketry.input.readers.text.splits import Preview

_ARFF = re.compile(r"(?:%.*\n|\s)*@relation\s", re.IGNORECASE)
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_VALUE = re.compile(rf"""(?:{_QUOTED}|[^,\t'"%])+|(?P<comment>%)""")


def is_arff(head: Preview) -> bool:
    return _ARFF.match(head.text) is not None


def arff_rows(name: str, text: str) -> Iterator[list[str]]:
    """The attributes' names, and then the instances, with nothing where a value is missing."""
    lines = (line for line in map(str.strip, text.split("\n")) if line and not line.startswith("%"))
    names, unwritten = [], []
    for line in lines:
        if line.lower().startswith("@data"):
            break
        if found := _ATTRIBUTE.match(line):
            names.append(_unquoted(found[1]))
            unwritten.append(_unwritten(found[2]))
    yield names
    for line in lines:
        row = _sparse_row(line, unwritten) if line.startswith("{") else list(map(_unquoted, _values(line)))
        if row is None or len(row) != len(names):
            raise InputError(
                f"{name}: the instance {line[:120]!r} does not fit the {len(names)} attributes. "
                "Weights and relational attributes are not read."
            )
        yield row


def _unwritten(kind: str) -> str:
    """What a sparse row leaves out: 0, or the first choice. Where that is the only one, the absent."""
    if not kind.startswith("{"):
        return "0" if kind.lower().startswith(("numeric", "real", "integer")) else ""
    choices = _values(kind[1:].rpartition("}")[0])
    return _unquoted(choices[0]) if len(choices) > 1 else ""


def _sparse_row(line: str, unwritten: list[str]) -> list[str] | None:
    row = list(unwritten)
    for entry in _values(line[1:].removesuffix("}")):
        if not (found := re.fullmatch(r"(\d+)\s+(.*[^}])", entry)) or int(found[1]) >= len(row):
            return None
        row[int(found[1])] = _unquoted(found[2])
    return row


def _values(text: str) -> list[str]:
    values: list[str] = []
    for found in _VALUE.finditer(text):
        if found["comment"]:
            break
        values += filter(None, [found[0].strip()])
    return values


def _unquoted(value: str) -> str:
    if value[0] in "'\"":
        return re.sub(r"\\(.)", r"\1", value[1:-1])
    return "" if value == "?" else value
