"""The files of other miners, whose lines hold more than items."""

import re
from collections.abc import Sequence

from basketry.errors import InputError

_READ = {
    "spmf-sequences": r".* -1(?: .*)? -2|.* -1 .* -1",
    "spmf-utilities": r"[\w ]+:-?[\d.]+:-?[\d.]+(?: -?[\d.]+)*(?::\d+)?",
}
_REFUSED = {
    "probabilities or utilities in SPMF's format, in brackets": r"(?:\d+[(\[][\d.]+[)\]] ?)+",
    "times in SPMF's format, after a bar": r"\d+(?: \d+)* ?\| ?\d+",
    "itemsets or rules that SPMF has found": r".* #(?:SUP|UTIL): .*",
    "features with values in LIBSVM's format": r"[-+]?[\d.]+(?: \d+:-?[\d.eE+-]+)+",
}
_WITNESSES, _LONGEST = 50, 2**12


def miner_of(name: str, lines: Sequence[str]) -> str | None:
    """One of the plan's miners, or None for plain baskets. The formats that nothing reads are refused."""
    short = [line for line in lines[:_WITNESSES] if len(line) < _LONGEST]
    # Without a space it may be a time of day, or a table of two columns.
    for kind, pattern in (_READ | _REFUSED).items() if any(" " in line for line in short) else ():
        fitting = sum(bool(re.fullmatch(pattern, line)) for line in short)
        # Its layout refuses a bad line, which must not turn the file into plain baskets.
        if kind in _READ and 2 * fitting > len(short):
            return kind
        if fitting == len(short):
            raise InputError(
                f"{name} holds {kind}: {lines[0][:60]!r}. Basketry mines baskets of plain items. "
                "Save only the items, one basket on each line."
            )
    return "cspade" if _are_events(lines) else None


def _are_events(lines: Sequence[str]) -> bool:
    """Each line of cSPADE has a sequence, a time, the number of items, and the items."""
    events = set()
    for words in map(str.split, lines):
        if len(words) < 4 or words[2] != str(len(words) - 3) or not words[1].isdigit():
            return False
        events.add((words[0], words[1]))
    return len(events) == len(lines) > max(2, len({sequence for sequence, _ in events}))
