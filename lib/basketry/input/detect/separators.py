"""Telling what parts the cells of a row or the items of a list, and refusing rows that have another mark."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import text_bytes
from basketry.errors import InputError
from basketry.input.plan import ReadPlan
from basketry.input.readers.text.records import SEPARATORS
from basketry.input.steps.repairs import Texts, matching

CELL_MARKS = ("\n", *SEPARATORS)
_SPELLED = {"tab": "\t", "space": " ", "newline": "\n"}
_ALSO_SPELLED = {"\\t": "\t", "\\n": "\n", "comma": ",", "semicolon": ";", "pipe": "|"}
_QUOTED = re.compile(r'(?<![^\s,;|])(?:"[^"]*")+')
# Where a mark parts items. A comma in a name has a space after it, or a digit on each side.
_PARTING = {mark: re.escape(mark) for mark in CELL_MARKS} | {
    ",": r"\D,[^ ]|,[^ \d]|,$|^[\d,]*,[\d,]*$",
    " ": r"^\d+(?:\s+\d+)+$",
}
_WITNESSES = 200
# A mark that is so many times rarer than another is within names.
_RARE = 5
# So many items that are made of other items are baskets.
_GLUED = 3


def stated_separator(given: str | None) -> str | None:
    if given is None:
        return None
    separator = (_SPELLED | _ALSO_SPELLED).get(given.lower(), given)
    if len(separator) != 1 or separator in '"\r':
        raise InputError(f"--separator {given!r}: give one character other than a quote, or `tab`.")
    return separator


def spelled(separator: str) -> str:
    """As --separator takes it."""
    return next((word for word, mark in _SPELLED.items() if mark == separator), separator)


def bare(text: str) -> str:
    """The text with its quoted cells out of the way."""
    return _QUOTED.sub("_", text) if '"' in text else text


def are_spaced_codes(lines: Sequence[str]) -> bool:
    """Whether spaces stand between codes, as in `12 7 A31`, rather than words, as in `whole milk`."""
    tokens = " ".join(lines[:_WITNESSES]).split()
    words = sum(not any(map(str.isdigit, token)) for token in tokens)
    return len(tokens) > len(lines[:_WITNESSES]) and words <= 0.1 * len(tokens)


def plausible_separators(
    lines: Sequence[str], usual: str = ",", marks: Sequence[str] = SEPARATORS, known: str | None = None
) -> list[str]:
    """The separators that may part these lines, the likeliest first. It is certain only if there is one.

    `usual` is what the file's name suggests, and `known` what parted the baskets that these lines go with.
    """
    if "\n" in marks:
        # A newline after a separator only wraps the cell.
        lines = [re.sub(r"(?<=[,;|]) *\n", " ", line) for line in lines]
    counts = {mark: count for mark in marks if (count := sum(mark in line for line in lines))}
    texts = pa.array(lines, pa.string())
    parting = {mark: pc.sum(pc.count_substring_regex(texts, _PARTING[mark])).as_py() for mark in counts}
    for mark in (known, "\t" if usual == "\t" else None):
        if mark and mark != " " and (mark in counts or (counts and not any(parting.values()))):
            return [mark]
    are_numbers = all(re.fullmatch(r"[-\d\s]*", line) for line in lines[:_WITNESSES])
    if not counts and usual != " " and are_spaced_codes(lines):
        return [" "] if are_numbers or _are_baskets(" ", lines) else [usual, " "]
    if not counts:
        return [known or usual]
    commonest = max(counts, key=counts.__getitem__)
    spaced = [line for line in lines if " " in line and commonest not in line]
    numbers = sum(bool(re.match(_PARTING[" "], line)) for line in spaced)
    if max(numbers, len(spaced) / 10 if usual == " " and commonest != "\t" else 0) > counts[commonest]:
        # The other mark is in a name, a title or a footer.
        return [" "]
    if "\t" in counts:
        if are_numbers and any(" " in line for line in lines):
            # FIMI's files part their numbers by any blanks.
            return [" "]
        return ["\t"] if _RARE * counts["\t"] >= counts[commonest] else [commonest, "\t"]
    if len(counts) == 1:
        return [commonest]
    # The right separator gives items that recur. A wrong one glues pieces of them together in many ways.
    cells = {mark: [cell.strip() for line in lines for cell in line.split(mark)] for mark in counts}
    variety = {mark: (len(set(own)) / len(own), -counts[mark], len(own)) for mark, own in cells.items()}
    best, *others = sorted(counts, key=variety.__getitem__)
    if _RARE * counts[best] < counts[commonest]:
        return [commonest, best]
    return [best, *(mark for mark in others if _RARE * parting[mark] >= max(parting[best], 1))]


def unusual_separators(cells: Sequence[str]) -> list[str]:
    """A mark that may part these cells after all."""
    return [mark for mark in "+&/ " if _are_baskets(mark, cells)][:1]


def recurrence(mark: str, cells: Collection[str]) -> float:
    """In how many different cells a piece between the marks stands, on average."""
    pieces = [{piece.strip() for piece in cell.split(mark)} for cell in set(cells)]
    return sum(map(len, pieces)) / max(len(set().union(*pieces)), 1)


def _are_baskets(mark: str, cells: Collection[str]) -> bool:
    """Names share some words, but baskets are little else."""
    return len({cell.count(mark) for cell in cells}) > 1 and recurrence(mark, cells) >= 2


def unclear_separator(origin: str, separators: Sequence[str]) -> InputError:
    named = " or at ".join(repr(mark) for mark in separators)
    return InputError(
        f"{origin} may be split at {named}. Say which parts the items, or save all rows with the same one.",
        *({"separator": spelled(mark)} for mark in separators),
    )


def refuse_other_separators(origin: str, texts: Texts, plan: ReadPlan) -> None:
    """Whole baskets pass for items where files differ in their separator, or the sample showed none."""
    if plan.item_separator_is == "stated":
        return
    names, own, is_assumed = texts.names, str(plan.item_separator), plan.item_separator_is == "assumed"
    text, marks = text_bytes(names).tobytes(), (*SEPARATORS, " ") if is_assumed else SEPARATORS
    for mark in (mark for mark in marks if mark != own and mark.encode() in text):
        is_parted = matching(names, _PARTING[mark])
        if is_assumed or mark == "\t":
            baskets = names.filter(is_parted)
        else:
            baskets = _glued(names, mark) or _whole_rows(texts, is_parted)
        if len(baskets):
            raise InputError(
                f"{origin} has items such as {baskets[0].as_py()[:60]!r}, which seem to be baskets with "
                "another separator. Say which parts the items, or save all the rows with the same one.",
                *({"separator": spelled(each)} for each in ([mark, own] if is_assumed else [own])),
            )


def _glued(names: pa.StringArray, mark: str) -> pa.StringArray:
    lists = pc.split_pattern(marked := names.filter(pc.match_substring(names, mark)), mark)
    is_item = np.asarray(pc.is_in(pc.utf8_trim_whitespace(lists.values), names))
    glued = marked.filter(np.logical_and.reduceat(is_item, lists.offsets.to_numpy()[:-1]))
    return glued if len(glued) >= _GLUED else glued[:0]


def _whole_rows(texts: Texts, is_parted: np.ndarray) -> pa.StringArray:
    """The names that have the mark, if most rows are nothing but one of them."""
    assert texts.rows is not None
    offsets = texts.rows.offsets.to_numpy()
    alone = texts.rows.values.to_numpy()[offsets[:-1][np.diff(offsets) == 1]]
    return texts.names.filter(is_parted & (2 * is_parted[alone].sum() > len(texts.rows)))
