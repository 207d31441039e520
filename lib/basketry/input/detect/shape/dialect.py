"""Telling what parts the cells of a file, or the items of a cell, from its first lines."""

import re
from collections.abc import Sequence

from basketry.errors import InputError
from basketry.input.detect.shape.affixes import affixes
from basketry.input.readers.text.records import NO_SEPARATOR
from basketry.input.readers.text.splits import Preview

SEPARATORS = ("\t", ";", "|", ",")
# A list as JSON, SQL, Python, R or Scala prints it.
_CALL = "frozenset|set|array|list|c|WrappedArray|ArraySeq|List"
BRACKETED = re.compile(rf"""\[.*\]|\{{.*\}}|\(['"].*\)|(?:{_CALL})\(.*\)""", re.DOTALL)
_SPELLED = {"tab": "\t", "space": " ", "newline": "\n"}
_ALSO_SPELLED = {"\\t": "\t", "\\n": "\n", "comma": ",", "semicolon": ";", "pipe": "|"}
_DECLARATION = re.compile(r'"?sep=(.)"?[,;\t ]*\n', re.IGNORECASE)
# A space after the mark tells a comment from a basket of hashtags.
_COMMENTS = re.compile(r"(?:[#%] .*\n)+")
_QUOTED = re.compile(r'(?<![^\s,;|])(?:"[^"]*")+')
# A comma in a name has a space after it, and one in a number has a digit on each side.
_PARTING_COMMA = re.compile(r"(?<!\d),(?! )|,(?![ \d])")
_WITNESSES = 200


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


def declared(head: Preview) -> tuple[str | None, Preview]:
    """The separator on Excel's `sep=;` line, and what is below that."""
    found = _DECLARATION.match(head.text)
    return (found[1], head.below(1)) if found else (None, head)


def below_comments(head: Preview) -> Preview:
    found = _COMMENTS.match(head.text)
    return head.below(found[0].count("\n")) if found else head


def bare_lines(text: str) -> list[str]:
    """The lines that are not blank, with their quoted cells out of the way."""
    return [line for line in map(str.strip, bare(text).split("\n")) if line]


def bare(text: str) -> str:
    return _QUOTED.sub("_", text) if '"' in text else text


def are_spaced_codes(lines: Sequence[str]) -> bool:
    """Whether spaces part items, as in `12 7 A31`, rather than words, as in `whole milk`."""
    tokens = " ".join(lines[:_WITNESSES]).split()
    words = sum(not any(map(str.isdigit, token)) for token in tokens)
    return len(tokens) > len(lines[:_WITNESSES]) and words <= 0.1 * len(tokens)


def file_separators(head: Preview, as_it_stands: bool = False) -> list[str]:
    """A line in brackets is one cell. So is one with affixes, unless it is to be read `as_it_stands`."""
    lines = bare_lines(head.text)
    if (lines and all(map(BRACKETED.fullmatch, lines))) or (not as_it_stands and affixes(lines)):
        return [NO_SEPARATOR]
    return plausible_separators(lines, head.usual)


def plausible_separators(lines: Sequence[str], usual: str, marks: Sequence[str] = SEPARATORS) -> list[str]:
    """The separators that may part these lines, the likeliest first. It is certain only if there is one."""
    if "\n" in marks:
        # A newline after a separator only wraps the cell.
        lines = [re.sub(r"(?<=[,;|]) *\n", " ", line) for line in lines]
    counts = {mark: count for mark in marks if (count := sum(mark in line for line in lines))}
    if not counts:
        return [" " if are_spaced_codes(lines) else usual]
    commonest = max(counts, key=counts.__getitem__)
    spaced = [line for line in lines if " " in line and commonest not in line]
    if usual == " " and len(spaced) > 10 * counts[commonest]:
        return [" "]
    if len(spaced) > counts[commonest] and are_spaced_codes(spaced):
        # The other mark is in a title or a footer.
        return [" "]
    if commonest == "\t":
        return [" " if any(" " in line for line in lines) and are_spaced_codes(lines) else "\t"]
    if len(counts) == 1:
        return [commonest]
    # The right separator gives items that recur. A wrong one glues pieces of them together in many ways.
    cells = {mark: [cell.strip() for line in lines for cell in line.split(mark)] for mark in counts}
    variety = {mark: (len(set(own)) / len(own), -counts[mark], len(own)) for mark, own in cells.items()}
    best, *others = sorted(counts, key=variety.__getitem__)
    if 5 * counts[best] < counts[commonest]:
        return [commonest, best]
    return [best, *(mark for mark in others if not _is_within_names(mark, best, lines, counts))]


def unusual_separators(cells: Sequence[str]) -> list[str]:
    """A mark that may part these cells after all. Names share some words, but baskets are little else."""
    for mark in "+&/ ":
        pieces = [{piece.strip() for piece in cell.split(mark)} for cell in set(cells)]
        if len(set(map(len, pieces))) > 1 and 2 * len(set().union(*pieces)) <= sum(map(len, pieces)):
            return [mark]
    return []


def unclear_separator(origin: str, separators: Sequence[str]) -> InputError:
    named = " or at ".join(repr(mark) for mark in separators)
    return InputError(
        f"{origin} may be split at {named}. Say which parts the items.",
        *({"separator": spelled(mark)} for mark in separators),
    )


def _is_within_names(mark: str, best: str, lines: Sequence[str], counts: dict[str, int]) -> bool:
    if 5 * counts[mark] < counts[best]:
        return True
    return mark == "," and not any(_PARTING_COMMA.search(line) for line in lines)
