"""Spark's functions on text."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.engine.sql.steps import Values

_LINE_ENDS = r"\n\r\x{85}\x{2028}\x{2029}"
_MEMBER = r"(?:\\[dwt]|\\[^\w]|[^\[\]\\&])"
# The parts of a regular expression that RE2 can be made to read as Java does.
_TOKEN = re.compile(
    rf"\[\^?{_MEMBER}+\]|\\[dDwWsSt]|\\[^\w]|\(\?:|\((?!\?)|\)(?![*+{{])|\$\Z|\{{\d+(?:,\d*)?\}}|[^\\\[(){{$]",
    re.ASCII,
)
_IN_RE2 = {
    ".": f"[^{_LINE_ENDS}]",
    r"\s": r"[\t-\r ]",
    r"\S": r"[^\t-\r ]",
    "$": rf"(?:\r\n|[{_LINE_ENDS}])?\z",
}


def as_text(values: Values) -> Values:
    """Spark writes doubles, timestamps and small decimals in ways of its own."""
    kind = values.type
    is_plain = kind in (pa.string(), pa.bool_(), pa.date32(), pa.null()) or pa.types.is_integer(kind)
    if not (is_plain or (pa.types.is_decimal(kind) and kind.scale <= 6)):
        raise TypeError
    return values.cast(pa.string())


def concat(*parts: Values) -> Values:
    return pc.binary_join_element_wise(*map(as_text, parts), "")


def concat_ws(separator: Values, *parts: Values) -> Values:
    """Nulls are passed over."""
    if not isinstance(separator, pa.StringScalar):
        raise TypeError
    led = concat(*(pc.coalesce(concat(separator, part), "") for part in parts))
    return pc.utf8_slice_codeunits(led, len(separator.as_py()))


def lower(text: pa.Array) -> pa.Array:
    return _in_case(pc.ascii_lower, str.lower, text)


def upper(text: pa.Array) -> pa.Array:
    return _in_case(pc.ascii_upper, str.upper, text)


def like(text: pa.Array, pattern: str) -> pa.Array:
    if "\\" in re.sub(r"\\[_%\\]", "", pattern):
        raise TypeError("in a pattern, a backslash may stand only before _, % or a backslash")
    return pc.match_like(text, pattern)


def substring(text: pa.Array, position: int, length: int = 2**31) -> pa.Array:
    """The first character is at 1, and the last at -1."""
    start, length = position - (position > 0), max(length, 0)
    return pc.utf8_slice_codeunits(text, start, 2**32 if start < 0 <= start + length else start + length)


def replace(text: pa.Array, old: str, new: str = "") -> pa.Array:
    return pc.replace_substring(text, old, new) if old else text


def instr(text: pa.Array, part: str) -> pa.Array:
    before = split_part(text, part, 1) if part else substring(text, 1, 0)
    return pc.if_else(pc.match_substring(text, part), pc.add(pc.utf8_length(before), 1), 0)


def split_part(text: pa.Array, separator: str, number: int) -> pa.Array:
    if not number:
        raise pa.ArrowInvalid("the parts of split_part start at 1")
    parts = pc.split_pattern(text.fill_null(""), separator)
    starts, ends = parts.offsets.to_numpy()[:-1], parts.offsets.to_numpy()[1:]
    places = (starts - 1 if number > 0 else ends).astype(np.int64) + number
    found = parts.values.take(pa.array(places, mask=(places < starts) | (places >= ends)))
    return pc.if_else(text.is_valid(), found.fill_null(""), None)


def rlike(text: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(text, "".join(_tokens(pattern)))


def regexp_extract(text: pa.Array, pattern: str, group: int = 1) -> pa.Array:
    tokens = _tokens(pattern)
    if not 0 < group <= tokens.count("("):
        raise TypeError
    named = (f"(?P<g{at}>" if token == "(" else token for at, token in enumerate(tokens))
    found = pc.extract_regex(text, "".join(named)).flatten()[group - 1]
    return pc.if_else(text.is_valid(), found.fill_null(""), None)


def regexp_replace(text: pa.Array, pattern: str, replacement: str) -> pa.Array:
    """The libraries differ in what follows an empty match, and in how a replacement names a group."""
    if "$" in pattern[-1:] or {"$", "\\"} & set(replacement) or rlike(pa.array([""]), pattern).true_count:
        raise TypeError
    return pc.replace_substring_regex(text, "".join(_tokens(pattern)), replacement)


def _tokens(pattern: str) -> list[str]:
    tokens = _TOKEN.findall(pattern)
    if "".join(tokens) != pattern:
        raise TypeError
    return [_IN_RE2.get(token, token) for token in tokens]


def _in_case(quick: Callable[[pa.Array], pa.Array], full: Callable[[str], str], text: pa.Array) -> pa.Array:
    """Arrow changes one letter into one letter. Java and Python also know that ß becomes SS."""
    is_other = pc.invert(pc.string_is_ascii(text)).fill_null(False)
    others = text.filter(is_other).dictionary_encode()
    changed = pa.array(list(map(full, others.dictionary.to_pylist())), pa.string())
    return pc.replace_with_mask(quick(text), is_other, changed.take(others.indices))
