"""Making rules from itemsets that were mined just now, or stored."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from basketry.core.chance.links import Chance
from basketry.core.items.names import ItemNames
from basketry.core.rules.constraints import Constraints, category_ids
from basketry.engine import Engine
from basketry.engine.choice import or_larger
from basketry.errors import InputError
from basketry.options import RULE_OPTIONS, RuleFilter, Tuning, flag, plain_values
from basketry.passes.columns import customers, values
from basketry.passes.tables import Tables
from basketry.pipeline import no_rules
from basketry.pipeline.load import load
from basketry.pipeline.outcome import Outcome
from basketry.run_log import RunLog
from basketry.store.chance import chance_of
from basketry.store.provenance import check_has_counts


def rules_of_stored(
    engine: Engine, path: str, wanted: RuleFilter, catalog: Sequence[str], tuning: Tuning
) -> Outcome:
    stored = load(engine, path, catalog, tuning)
    check_has_counts(stored.manifest, wanted.given())
    outcome = no_rules.explained(with_rules(stored, wanted), wanted, with_rules)
    outcome.require(tuning.min_results)
    return outcome


def with_rules(outcome: Outcome, wanted: RuleFilter) -> Outcome:
    """The same itemsets with these rules."""
    if (on_executors := outcome.on_executors) is None:
        return _with_rules(outcome, wanted)
    return or_larger(lambda: _with_rules(outcome, wanted), lambda _: with_rules(on_executors(), wanted))


def _with_rules(outcome: Outcome, wanted: RuleFilter) -> Outcome:
    has_customers = customers.COLUMN in outcome.schema("itemsets").names
    if wanted.min_customers and not has_customers:
        raise InputError("--min-customers needs the column customers. Mine again with --customer COLUMN.")
    if (least := outcome.manifest.get("min_customers", 0)) > (wanted.min_customers or 0):
        # Itemsets with fewer are gone, and their rules with them.
        wanted = replace(wanted, min_customers=least)
    with RunLog().timed("Make rules") as this:
        tables = outcome.counts()
        constraints = _constraints(outcome, tables, wanted)
        chance = _chance(outcome, tables, wanted, constraints)
        listed = tables.rules(wanted, constraints, chance)
        itemsets, by = outcome.stream("itemsets"), outcome.manifest["by"]
        if values.COLUMN in itemsets.schema.names and by != values.COLUMN:
            listed = values.of_rules(listed, itemsets, tables.items, by)
        if has_customers:
            listed = customers.of_rules(listed, itemsets, tables.items, by, wanted, chance.searched)
        rules, passing = listed
        this.survivors = passing
    manifest = outcome.manifest.copy()
    asked = {name: value for name, value in manifest["request"].items() if name not in RULE_OPTIONS}
    manifest["request"], manifest["rules"] = asked | plain_values(wanted.given()), passing
    manifest["notes"] = [note for note in manifest.get("notes", ()) if not note.startswith(no_rules.OPENING)]
    manifest["passes"] = [each for each in manifest["passes"] if each["name"] != this.name] + [asdict(this)]
    return replace(outcome, manifest=manifest, tables=outcome.tables | {"rules": rules})


def _chance(outcome: Outcome, tables: Tables, wanted: RuleFilter, constraints: Constraints) -> Chance:
    """Naming items asks fewer questions, so that each needs less evidence."""
    baseline, searched = chance_of(outcome, tables.items)
    left, right = (None if named is None else int(named.sum()) for named in constraints[:2])
    asked = searched._replace(
        longest_consequent=wanted.longest_consequent, antecedents=left, consequents=right
    )
    return Chance(baseline, asked)


def _constraints(outcome: Outcome, tables: Tables, wanted: RuleFilter) -> Constraints:
    items, cleaning = tables.items, tables.cleaning
    chosen = {
        side: ItemNames(items, outcome.labels, cleaning).chosen(names, flag(side), "frequent item")
        for side, names in wanted.named.items()
    }
    categories = (
        category_ids(items, outcome.input.values(wanted.across, items, cleaning)) if wanted.across else None
    )
    return Constraints(chosen.get("antecedent"), chosen.get("consequent"), categories)
