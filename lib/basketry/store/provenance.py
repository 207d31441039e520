"""What a manifest tells about how its result was mined."""

import shlex
from typing import Any

from basketry.core.items.labels import Cleaning
from basketry.errors import InputError
from basketry.options import RULE_OPTIONS, as_flags
from basketry.results import ITEMSETS, RULES, main_kind
from basketry.store.manifest import Manifest


def cleaning_of(manifest: Manifest) -> Cleaning:
    """How the result's items were spelled, so that items named later can match them."""
    return Cleaning(manifest["input"]["text"], manifest["request"].get("fold_case", False))


def check_has_counts(manifest: Manifest, rule_options: dict[str, Any] | None = None) -> None:
    """Refuse to make rules from a result that lacks the counts of some subsets."""
    if (kind := main_kind(manifest.__contains__)) not in (ITEMSETS, RULES):
        raise InputError(f"Rules are made from the itemsets of `mine`, and this result is of `{kind.name}`.")
    request = manifest["request"]
    condensing = {
        name: request[name] for name in ("kind", "min_length", "min_value", "rank_by") if name in request
    }
    if lacking := condensing | manifest.get("narrowed", {}):
        asked = {name: value for name, value in request.items() if name not in RULE_OPTIONS}
        command = command_of(manifest, asked | (rule_options or {"min_confidence": 0.5}))
        raise InputError(
            f"This result was mined with {' '.join(as_flags(lacking))}, so it lacks the counts of "
            f"the subsets that rules need. Mine them together:\n  {command}"
        )


def command_of(manifest: Manifest, options: dict[str, Any], command: str = "mine") -> str:
    """The command that reads the result's input again, with these options."""
    paths = manifest["input"]["paths"] or ["INPUT"] * ("from_table" not in options)
    return shlex.join(["basketry", command, *paths, *as_flags(options), "-o", "NEW"])
