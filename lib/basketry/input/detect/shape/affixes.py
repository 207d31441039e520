"""What stands at the start or the end of every list, and is no part of its first or last item."""

import re
from collections.abc import Sequence

# These patterns serve Python and Arrow alike.
_MARK = r" *[,;|\t] *"
_NUMBER = r"[$€£]?\d+(?:\.\d+)?"
_COUNTER = r"\[?[A-Za-z#]{0,12} ?\d+[.:)\]] +"
# Each affix, and how it would show inside a list if it belonged to the items or parted them.
_AFFIXES = {
    rf"^{_COUNTER}": _MARK + _COUNTER,
    r"^[-*•] +": rf"{_MARK}[-*•] ",
    r"\.$": rf"\.{_MARK}",
    r";+$": ";",
}
_TOTAL = {rf"{_MARK}{_NUMBER}$": rf"(?:^|{_MARK}){_NUMBER}(?:{_MARK}|$)"}


def affixes(lists: Sequence[str]) -> str | None:
    """A pattern for the numbering, bullet, stop or total that each of the trimmed lists has."""
    if len(lists) < 3:
        return None
    found = [affix for affix, inside in (_AFFIXES | _TOTAL).items() if _is_affix(affix, inside, lists)]
    # In rows of one length, a last number is a column of a table.
    if found and len({len(re.findall(_MARK, each)) for each in lists}) < 3:
        found = [affix for affix in found if affix not in _TOTAL]
    return "|".join(found) or None


def _is_affix(affix: str, inside: str, lists: Sequence[str]) -> bool:
    if not all(re.search(affix, each) for each in lists):
        return False
    bodies = [re.sub(affix, "", each) for each in lists]
    is_parted = any(re.search(_MARK, body) for body in bodies)
    return is_parted and not any(re.search(inside, body) for body in bodies)
