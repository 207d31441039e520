"""One run of `bundles`: mine the sets with all their rules, and keep those that no part of them explains."""

from dataclasses import asdict

from basketry.engine import Engine
from basketry.errors import InputError
from basketry.options import plain_values
from basketry.options.commands.bundles import BundleRequest
from basketry.passes.columns.row_sets import RowSets
from basketry.passes.kept_rows import kept_rows
from basketry.passes.rules.bundles import COLUMNS, bundles_of
from basketry.pipeline.mine import mine
from basketry.pipeline.outcome import Data, Outcome
from basketry.run_log import RunLog


def bundles(engine: Engine, data: Data, request: BundleRequest) -> Outcome:
    mined = mine(engine, data, request.rules)
    manifest, rules = mined.manifest.copy(), mined.stream("rules")
    try:
        if (by := manifest["by"]) in COLUMNS:
            raise InputError(f"--by {by}: the result has a column of that name. Rename yours.")
        with RunLog().timed("Find bundles", manifest["itemsets"]) as this:
            row_sets = RowSets.of_table(mined.stream("itemsets"), mined.counts().items, by)
            found = bundles_of(rules, row_sets, float(request.wanted.max_p_value or 1))
            rows, cache = kept_rows(*found, request.limits.max_results, "bundles", "Raise --min-count")
            this.survivors = manifest["bundles"] = rows.size
    except BaseException:
        mined.release()
        raise

    def release() -> None:
        cache.release()
        mined.release()

    del manifest["rules"]
    manifest["request"], manifest["passes"] = (
        plain_values(request.given()),
        [*manifest["passes"], asdict(this)],
    )
    tables = {name: table for name, table in mined.tables.items() if name != "rules"} | {"bundles": rows}
    outcome = Outcome(engine, manifest, tables, mined.input, release=release)
    outcome.require(request.limits.min_results)
    return outcome
