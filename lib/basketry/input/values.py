"""What a column holds, judged from its name and from a sample of its text."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import text_bytes
from basketry.errors import InputError

TRUE = frozenset({"true", "t", "yes", "y", "x", "wahr", "vrai", "verdadero", "ja", "oui", "sí"})
FALSE = frozenset({"false", "f", "no", "n", "falsch", "faux", "falso", "nein", "non"})
MISSING = frozenset({"", "?", "-", "na", "n/a", "#n/a", "nan", "null", "none", "\\n"})
WRITTEN_NO = FALSE | {"0", "0.0"}
# What a pivot table adds at its edges.
TOTALS = ("total", "totals", "grand total")

# Names in the order in which they make a good guess.
BASKET_WORDS: tuple[str, ...] = (
    "basket",
    "invoice",
    "order",
    "transaction",
    "receipt",
    "ticket",
    "cart",
    "session",
    "tid",
)
BASKET_WORDS += ("bon", "beleg", "bestellung", "pedido", "venda", "venta", "factura", "commande", "ordine")
PERSON_WORDS = ("member", "customer", "user", "client", "cliente", "kunde")
ITEM_WORDS: tuple[str, ...] = ("sku", "stock", "product", "item", "article", "upc", "ean", "description")
ITEM_WORDS += ("artikel", "produkt", "produto", "producto", "produit", "prodotto")
LIST_WORDS = ("items", "products", "itemset", "skus", "articles", "list")
# For a nested field that lists a basket's items.
FIELD_WORDS = (*LIST_WORDS, *ITEM_WORDS, "name")
_ID_WORDS = ("id", "no", "nr", "num", "number", "code", "key", "index", "idx")
_OTHER_WORDS = ("name", "date", "time", "quantity", "qty", "price", "amount", "store", "country", "category")
_HEADER_WORDS = {*BASKET_WORDS, *PERSON_WORDS, *ITEM_WORDS, *LIST_WORDS, *_ID_WORDS, *_OTHER_WORDS}

_NUMBER = re.compile(r"[-+]?[$€£]?\d[\d.,]*(?:[eE][-+]?\d+)?|[-+]?\.\d+")
_DATE = re.compile(r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d))(?:[ T].*)?")
_KINDS = {"date": _DATE, "number": _NUMBER, "switch": re.compile("|".join(TRUE | FALSE), re.IGNORECASE)}
_ROUNDED = r"^\s*\d([.,]\d+)?[eE]\+[1-9]\d\s*$"
_COUNTER = re.compile(r"(\D{0,12})(\d{1,18})(?:\.0?)?")
_NUMBERED = re.compile(r"(item|product|article|sku|col|column)[ _.#-]*(\d+)", re.IGNORECASE)


def kind_of(values: Sequence[str]) -> str:
    """`date`, `number` or `switch` if nearly all the values are one, and otherwise `text`."""
    present = {value: count for value, count in Counter(values).items() if value.casefold() not in MISSING}
    for kind, pattern in _KINDS.items():
        fitting = sum(count for value, count in present.items() if pattern.fullmatch(value))
        if present and fitting >= 0.9 * sum(present.values()):
            return kind
    return "text"


def words(name: str) -> list[str]:
    """invoice and no, for InvoiceNo, invoice_no and INVOICENO."""
    found = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
    for word in _ID_WORDS if len(found) == 1 else ():
        if found[0].endswith(word) and found[0].removesuffix(word) in _HEADER_WORDS:
            return [found[0].removesuffix(word), word]
    return found


def is_header_name(name: str) -> bool:
    return bool(parts := words(name)) and set(parts) <= _HEADER_WORDS


def names_one_of(name: str, nouns: Sequence[str]) -> bool:
    """Whether the name is one of the nouns, alone or as in order_id."""
    rest = [word for word in words(name) if word not in _ID_WORDS]
    return len(rest) == 1 and rest[0] in nouns


def is_key_name(name: str) -> bool:
    """Also true of the names that a DataFrame's index gets when it is saved."""
    return (
        name.casefold() in ("id", "index", "idx", "no", "nr", "#", "column_1", "unnamed: 0")
        or name.startswith("__index_level_")
        or words(name)[-1:] == ["id"]
        or names_one_of(name, BASKET_WORDS + PERSON_WORDS)
    )


def numbered(names: Sequence[str]) -> list[str]:
    """The names that count up to the last one, as in Item 1, Item 2, Item 3."""
    found = [match for name in names if (match := _NUMBERED.fullmatch(name))]
    run = [match for match in found if match[1] == found[-1][1]]
    numbers = [int(match[2]) for match in run]
    counts_up = len(run) > 1 and numbers in (list(range(len(run))), list(range(1, len(run) + 1)))
    return [match[0] for match in run] if counts_up else []


def refuse_rounded(cells: pa.StringArray, origin: str) -> None:
    """Excel saves a long id as 5.41234E+12, which makes one id of many."""
    if not (text_bytes(cells) == ord("+")).any():
        return
    distinct = cells.unique()
    if rounded := distinct.filter(pc.match_substring_regex(distinct, _ROUNDED))[:1].to_pylist():
        raise InputError(
            f"{origin} holds {rounded[0].strip()}, a long number that a spreadsheet has rounded, so "
            "different ids look the same. Export the data again, and open that column as text."
        )


def counts_up(cells: Sequence[str], least: int) -> bool:
    """Whether there are at least so many cells, and they go 1, 2, 3 or T7, T8, T9."""
    found = [_COUNTER.fullmatch(cell) for cell in cells]
    steps = {(each[1], int(each[2]) - at) if each else None for at, each in enumerate(found)}
    return len(cells) >= least and len(steps) == 1 and None not in steps


def truth_of(value: str) -> bool | None:
    """Whether a mark says that its item is there, or None if it is no mark."""
    word = value.strip().casefold()
    if word in TRUE or word in FALSE or word in MISSING:
        return word in TRUE
    with suppress(ValueError):
        if math.isfinite(quantity := float(word.replace(",", "."))):
            return quantity > 0
    return None


def has_repeats(row: Sequence[str]) -> bool:
    """Whether the row holds a value twice, as marks and answers do, and baskets hardly ever."""
    present = [cell for cell in row if cell.casefold() not in MISSING]
    return len(set(present)) < len(present)
