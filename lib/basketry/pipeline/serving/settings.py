"""The thresholds that `evaluate` tries, and the command that mines under the chosen ones."""

from typing import Any

from basketry.core.serving.ladder import Setting, bit_counts, rule_lengths
from basketry.core.serving.walk import ALL_BASKETS
from basketry.options.parsers import number
from basketry.pipeline.serving.evaluation import Tried
from basketry.pipeline.serving.rules import Gathered
from basketry.store.provenance import command_of
from basketry.store.readable import Readable


def ladder_of(result: Readable) -> list[Setting]:
    """Without the settings under which mining again would give rules that the result lacks."""
    request, companions = result.manifest["request"], result.has("companions")
    min_confidence = number(request.get("min_confidence", 0))
    stored = Setting(result.manifest["min_count"], float(min_confidence))
    keeps_counts = request.get("kind") == "maximal" or (companions and request.get("limit") != "all")
    keeps_lengths = companions or "kind" in request
    return [
        each
        for each in stored.ladder()
        if not (keeps_counts and each.min_count != stored.min_count)
        and not (companions and each.min_confidence != stored.min_confidence)
        and not (keeps_lengths and each.max_length != stored.max_length)
    ]


def different_settings(ladder: list[Setting], gathered: Gathered) -> list[tuple[int, Setting, int]]:
    """The stored setting and each that has some rules but fewer than any looser one, with place and rules."""
    own = gathered.rules["root"].to_numpy() > (-1 if gathered.segments is None else ALL_BASKETS)
    sizes = bit_counts(gathered.rules["settings"].to_numpy()[own], len(ladder)).tolist()
    longest = longest_rule(gathered)
    return [
        (at, setting._replace(max_length=min(setting.max_length, longest)), sizes[at])
        for at, setting in enumerate(ladder)
        if not at
        or (sizes[at] and all(sizes[at] < sizes[i] for i in range(at) if setting.is_within(ladder[i])))
    ]


def longest_rule(gathered: Gathered) -> int:
    return int(rule_lengths(gathered.rules).max(initial=2))


def final_request(result: Readable, held_out_where: str | None, same_input: bool) -> dict[str, Any]:
    """The result's request, without the part of --where that kept baskets out of it.

    That is each of its conditions about a column that the evaluation asks something else of.
    """
    request = dict(result.manifest["request"])
    if not same_input or "where" not in request:
        return request
    mined, held_out = _conditions(request["where"]), _conditions(held_out_where)
    differing = set[str]().union(*(held_out[each] for each in held_out.keys() - mined.keys()))
    kept = [each for each in mined if each in held_out or (differing and not mined[each] & differing)]
    del request["where"]
    # If no condition is about those columns, all of them together must have done it.
    return request | ({"where": " AND ".join(kept)} if 0 < len(kept) < len(mined) else {})


def _conditions(where: str | None) -> dict[str, set[str]]:
    """The parts that AND joins, each with its columns."""
    # These are slow to load, and most runs have no condition.
    import sqlglot
    from sqlglot import exp

    from basketry.input.where.parsing import conjuncts

    try:
        parts = conjuncts(sqlglot.parse_one(where, dialect="spark")) if where else []
    except sqlglot.errors.SqlglotError:
        return {str(where): set()}
    return {
        (exp.paren(part) if isinstance(part, exp.Or) else part).sql(dialect="spark"): {
            column.name.lower() for column in part.find_all(exp.Column)
        }
        for part in parts
    }


def command_for(result: Readable, request: dict[str, Any], chosen: Tried, longest: int) -> str:
    manifest, request = result.manifest, dict(request)
    if request.pop("rank_by", None) == "value":
        # The K most valuable sets are those from some value on.
        request.pop("top_k")
        request |= {"min_value": manifest["min_value"]} if "min_value" in manifest else {}
        request["min_count"] = chosen.min_count
    if chosen.min_count > manifest["min_count"] or "top_k" in request:
        # With --by, the support still scales the threshold to each segment.
        replaced = {"top_k"} if manifest["by"] else {"top_k", "min_support"}
        request = {name: value for name, value in request.items() if name not in replaced}
        request["min_count"] = chosen.min_count
    if chosen.max_length < longest:
        request["max_length"] = chosen.max_length
    if result.has("companions"):
        return command_of(manifest, request, "companions")
    return command_of(manifest, request | {"min_confidence": chosen.min_confidence})
