"""Deciding from the sample which repairs the plan makes."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import text_bytes
from basketry.input.readers.text.splits import Rows
from basketry.input.steps.repairs import (
    AFFIXES,
    KINDS,
    LEADING_QUANTITY,
    MARK,
    QUANTITY,
    UNASKED_AFFIXES,
    Repair,
    Texts,
    doubt,
    matching,
)
from basketry.options import InputOptions

_QUANTITIES = [name for name, kind in KINDS.items() if kind.flag == "quantities"]
_SIZE = r"^\d+( [x\x{d7}] |\x{d7})\d+$"
_MONEY = r"\d\.\d\d$|[$€£][\d.]+$"
# Fewer lists than this may end alike by chance.
_LEAST_LISTS = 3


def texts_of(rows: Rows) -> Texts:
    return Texts.of(pa.array(rows, pa.list_(pa.string())))


def item_repairs(origin: str, rows: Rows, options: InputOptions) -> tuple[Repair, ...]:
    """For the items of lines and lists."""
    repairs, texts = planned(["padding", "whole numbers"], origin, texts_of(rows), options)
    shares = {name: KINDS[name].signs(texts, "")[0].sum() / max(len(texts.names), 1) for name in _QUANTITIES}
    name = max(shares, key=shares.__getitem__)
    if name != "quantities" and not (shares[name] > 0.5 if options.quantities else _are_counted(name, texts)):
        name = "quantities"
    return repairs + planned([name], origin, texts, options)[0]


def planned(
    names: Iterable[str], origin: str, texts: Texts, options: InputOptions, column: str = ""
) -> tuple[tuple[Repair, ...], Texts]:
    """What the plan says of each of these kinds, and the sample after them."""
    assert texts.rows is not None
    repairs, counts = [], np.bincount(texts.rows.values, minlength=len(texts.names))
    for name in names:
        kind = KINDS[name]
        stated, word = getattr(options, kind.flag), kind.word(texts)
        calls, against = kind.signs(texts, word)
        if stated is False:
            repairs.append(Repair(name, "off", column))
        elif stated is None and against.any():
            repairs += [Repair(name, "kept", column)] * bool(calls.any())
        elif stated is None and not calls.any():
            repairs.append(Repair(name, "watched", column, word))
        elif name not in AFFIXES or calls.sum() > against.sum():
            after = kind.applied(texts.names, word)
            changed = np.asarray(pc.not_equal(texts.names, after))
            example = [
                each.filter(changed)[0].as_py() if changed.any() else "" for each in (texts.names, after)
            ]
            if not stated and not _is_certain(name, texts.names, counts):
                raise doubt(origin, kind, example[0], _is_likely(name, texts.names))
            size = counts[changed].sum(), counts[matching(texts.names, ".")].sum()
            repairs.append(Repair(name, "forced" if stated else "applied", column, word, *size, *example))
            texts = texts._replace(names=after)
    return tuple(repairs), texts


def have_affix(lines: Sequence[str]) -> bool:
    """Whether every line is a list with numbering, a bullet, a stop or a total."""
    texts, lengths = Texts(pa.array(lines, pa.string())), {len(re.findall(MARK, line)) for line in lines}
    return len(lines) >= _LEAST_LISTS and any(
        KINDS[name].signs(texts, "")[0].all() and _are_lists(name, texts.names)
        for name in UNASKED_AFFIXES
        # In rows of one length, a last number is a column of a table.
        if name != "totals" or len(lengths) > 2
    )


def _is_certain(name: str, names: pa.StringArray, counts: np.ndarray) -> bool:
    """Whether no ordinary names look like this."""
    if name in AFFIXES:
        is_plain = name != "totals" or matching(names.filter(matching(names, ".")), _MONEY).all()
        return bool(counts.sum() >= _LEAST_LISTS and _are_lists(name, names) and is_plain)
    if name in _QUANTITIES:
        # 1 is the commonest quantity, or nearly, and it is rare as a size.
        numbers = _numbers(name, names, counts.tolist())
        return (
            name == "quantities"
            and not matching(names, _SIZE).any()
            and 2 * numbers["1"] >= max(numbers.values())
        )
    return True


def _is_likely(name: str, names: pa.StringArray) -> bool:
    if name in AFFIXES:
        return name != "totals" and _are_lists(name, names)
    is_counted = "1" in _numbers(name, names) or matching(names, f"^{LEADING_QUANTITY}").any()
    return bool(is_counted and not matching(names, _SIZE).any())


def _are_lists(affix: str, names: pa.StringArray) -> bool:
    return bool(matching(KINDS[affix].applied(names, ""), MARK).any())


def _numbers(name: str, names: pa.StringArray, counts: Sequence[int] = ()) -> Counter[str]:
    numbers = Counter[str]()
    for at, each in enumerate(names.to_pylist()):
        if found := re.search(KINDS[name].pattern, each):
            numbers[re.sub(r"[^-\d.,]", "", found[0])] += counts[at] if counts else 1
    return numbers


def _are_counted(name: str, texts: Texts) -> bool:
    """Whether every item has a bare number, and some name has both 1 and another."""
    rest = KINDS[name].applied(texts.names, "")
    is_respelled = len(rest.unique()) < len(texts.names.unique())
    return is_respelled and not KINDS[name].signs(texts, "")[1].any() and "1" in _numbers(name, texts.names)


def refuse_some_quantities(origin: str, names: pa.StringArray) -> None:
    """Many exports write a quantity only where it is not 1, so that a name comes with and without one."""
    text = text_bytes(names).tobytes()
    if any(sign.encode() in text for sign in ("x", "X", "\N{MULTIPLICATION SIGN}")):
        counted = names.filter(matching(names, QUANTITY))
        rest = pc.replace_substring_regex(counted, QUANTITY, "")
        if len(both := counted.filter(np.asarray(pc.is_in(rest, names)) & matching(rest, r"\D"))):
            raise doubt(origin, KINDS["quantities"], pc.min(both).as_py(), True)
