"""Serving: loading a result, one cart at a time, and batches beside MLlib's `transform` and rusket."""

import numpy as np
import pyarrow as pa
import rusket
from pyspark.ml import fpm
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from quest import Quest

from basketry import Recommender, local, ml
from bench.measuring import Table, agree, in_turn, median_time, timed
from bench.session import CORES, spark
from bench.workloads import FOLDER, Workload

# The baskets that are mined, the carts of a batch, and the rules that are served.
BASKETS, CARTS, RULES = 100_000, 1_000_000, (100_000, 1_000_000)
_MICRO, _CART_SIZE, _HISTORY = 1e6, 10, 50
_RESULT = FOLDER / "served"


def run() -> None:
    # The carts come from the same patterns as the baskets, and are not among them.
    drawn = pa.concat_arrays(list(Quest(BASKETS + CARTS, seed=7).parts())).cast(pa.list_(pa.string()))
    baskets, carts = drawn[:BASKETS], drawn[BASKETS:]
    tens = [cart[:_CART_SIZE] for cart in carts[:50_000].to_pylist() if len(cart) >= _CART_SIZE]
    results, table = (
        [_with_about(rules, baskets) for rules in RULES],
        Table("One cart of ten, five suggestions"),
    )
    for result in results:
        table.add(_one_at_a_time(result, tens))
    table = Table("Batches of carts")
    table.add(_beside_mllib(baskets, carts, results[0].min_count))
    table.add(_beside_rusket(baskets, carts, results[0].min_count))


def _with_about(rules: int, baskets: pa.Array) -> local.Result:
    """The first result with at least so many rules."""
    itemsets = rules // 8
    while (result := local.mine(baskets, top_k=itemsets, min_confidence=0)).manifest["rules"] < rules:
        itemsets = int(itemsets * max(rules / max(result.manifest["rules"], 1), 1.1) ** 0.8) + 1
    return result


def _one_at_a_time(result: local.Result, carts: list[list[str]]) -> dict[str, object]:
    result.save(_RESULT, overwrite=True)
    shop = Recommender.load(_RESULT)
    # Each cart is seen once, so that no answer is remembered.
    seconds = [timed(lambda cart=cart: shop.suggest(cart))[0] for cart in carts]
    histories = [(carts[at], carts[at - _HISTORY : at]) for at in range(_HISTORY, len(carts), 5)]
    personal = [
        timed(lambda cart=cart, past=past: shop.suggest(cart, history=past))[0] for cart, past in histories
    ]
    return {
        "Rules": result.manifest["rules"],
        "Load, s": median_time(lambda: Recommender.load(_RESULT)),
        "Median, µs": float(np.median(seconds)) * _MICRO,
        "99th percentile, µs": float(np.quantile(seconds, 0.99)) * _MICRO,
        f"Median with a history of {_HISTORY} baskets, µs": float(np.median(personal)) * _MICRO,
    }


def _beside_mllib(baskets: pa.Array, carts: pa.Array, min_count: int) -> dict[str, object]:
    """MLlib gets fewer carts, and is not charged for what a call costs before its first cart."""
    mined, many, few, one = map(_frame, (baskets, carts, carts[: CARTS // 200], carts[:1]))
    asked = {"minSupport": (min_count - 0.5) / len(baskets), "minConfidence": 0.0}
    ours, theirs = ml.FPGrowth(**asked).fit(mined), fpm.FPGrowth(**asked).fit(mined)
    theirs.freqItemsets.cache()
    agree(_checksum(ours.transform(few)), _checksum(theirs.transform(few)), "the predictions")

    def predict(model: object, frame: DataFrame) -> None:
        model.transform(frame).write.format("noop").mode("overwrite").save()

    times = in_turn(
        {
            "many": lambda: predict(ours, many),
            "few": lambda: predict(theirs, few),
            "one": lambda: predict(theirs, one),
        },
        runs=1,
    )
    peer = (times["few"] - times["one"]) / (CARTS // 200)
    return _row(
        "MLlib's `transform`, all suggestions, on Spark", ours.associationRules.count(), times["many"], peer
    )


def _beside_rusket(baskets: pa.Array, carts: pa.Array, min_count: int) -> dict[str, object]:
    """rusket has no batch call. It makes every right side, so the sets are kept short."""
    result = local.mine(baskets, min_count=min_count, max_length=3, min_lift=1, max_consequent="all")
    support, few = (min_count - 0.5) / len(baskets), carts[:50].to_pylist()
    model = rusket.FPGrowth.from_transactions(baskets.to_pylist(), min_support=support, max_len=3)
    for cart in few[:5]:
        everything = local.recommend(result, [cart])["item"].to_pylist()
        agree(sorted(everything), sorted(model.recommend_for_cart(cart, n=10**6)), "the suggested items")
    times = in_turn(
        {
            "ours": lambda: local.recommend(result, carts, limit=5, rank_by="lift"),
            "theirs": lambda: list(map(model.recommend_for_cart, few)),
        },
        runs=1,
    )
    peer = times["theirs"] / len(few)
    return _row("rusket, five suggestions, in memory", result.manifest["rules"], times["ours"], peer)


def _row(against: str, rules: int, batch_seconds: float, peer_seconds: float) -> dict[str, object]:
    ours = batch_seconds / CARTS
    each = {"Basketry, µs a cart": ours * _MICRO, "Peer, µs a cart": peer_seconds * _MICRO}
    return {"Against": against, "Rules": rules, **each, "Times": peer_seconds / ours}


def _frame(lists: pa.Array) -> DataFrame:
    path = Workload(f"Serving {lists.offset} {len(lists)}", "", "", lambda: [lists]).parquet()
    frame = spark().read.parquet(path).repartition(CORES).cache()
    frame.count()
    return frame


def _checksum(predicted: DataFrame) -> int:
    return predicted.agg(F.sum(F.hash("items", F.array_sort("prediction")).cast("long"))).collect()[0][0]
