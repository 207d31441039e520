"""The files of other miners: SPMF's names, Weka's ARFF, and the formats whose lines are no baskets."""

import re
from collections.abc import Iterator

from basketry.errors import InputError
from basketry.input.readers.text.splits import Preview

_SPMF = re.compile(r"(?:[#%].*\n|\s)*@(?:CONVERTED_FROM|ITEM=)")
_SPMF_PREAMBLE = re.compile(r"(?:[@#%].*\n|[ \t]*\n)*")
_SPMF_NAME = re.compile(r"^@ITEM=([^=\n]+)=(.*\S)", re.MULTILINE)
_FOREIGN = {
    "sequences in SPMF's format, where -1 ends an itemset": r".* -1(?: .*)? -2|.* -1 .* -1",
    "utilities in SPMF's format, after a colon": r"[\w ]+:-?[\d.]+:-?[\d.]+(?: -?[\d.]+)*(?::\d+)?",
    "probabilities or utilities in SPMF's format, in brackets": r"(?:\d+[(\[][\d.]+[)\]] ?)+",
    "times in SPMF's format, after a bar": r"\d+(?: \d+)* ?\| ?\d+",
    "itemsets or rules that SPMF has found": r".* #(?:SUP|UTIL): .*",
    "features with values in LIBSVM's format": r"[-+]?[\d.]+(?: \d+:-?[\d.eE+-]+)+",
}

_ARFF = re.compile(r"(?:%.*\n|\s)*@relation\s", re.IGNORECASE)
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_VALUE = re.compile(rf"""(?:{_QUOTED}|[^,\t'"%])+|(?P<comment>%)""")


def spmf_names(head: Preview) -> tuple[dict[str, str], Preview] | None:
    """The items' names in a file from SPMF, and what is below them."""
    if not _SPMF.match(head.text) or not (preamble := _SPMF_PREAMBLE.match(head.text)):
        return None
    names = {code.strip(): name for code, name in _SPMF_NAME.findall(preamble[0])}
    return names, head.below(preamble[0].count("\n"))


def refuse_foreign(head: Preview) -> None:
    lines = [line for line in map(str.strip, head.text.split("\n", 50)[:-1]) if line and len(line) < 2**12]
    for kind, pattern in _FOREIGN.items():
        # Without a space it may be a time of day, or a table of two columns.
        if any(" " in line for line in lines) and all(re.fullmatch(pattern, line) for line in lines):
            raise InputError(
                f"{head.name} holds {kind}: {lines[0][:60]!r}. Basketry mines baskets of plain items. "
                "Save only the items, one basket on each line."
            )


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
