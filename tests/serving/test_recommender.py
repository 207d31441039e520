import multiprocessing
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import oracle
import serving_oracle as plain
from basketry import InputError, Recommender, local
from basketry.core.serving import offers, trie

CARTS = st.lists(st.lists(st.integers(0, 7)), min_size=1, max_size=6)
RANKINGS = st.sampled_from(["confidence", "lift"])
SHOP = pa.table(
    {
        "order": [1, 1, 2, 2, 3, 3, 4, 5, 6, 6, 7, 7],
        "sku": [10, 20, 10, 20, 10, 20, 30, 30, 11, 10, 40, 30],
        "name": ["tea", "milk"] * 3 + ["soap", "soap", "tea", "tea", "saffron", "soap"],
    }
)
LONG = {"basket": "order", "item": "sku"}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    def serve(result, **options):
        result.save(path := tmp_path_factory.mktemp("served") / "result")
        recommender = Recommender.load(path, **options)
        shutil.rmtree(path)
        return recommender

    return serve


def reasons(suggestions):
    return [(s.item, s.confidence, s.lift, s.antecedent, s.source) for s in suggestions]


@settings(max_examples=60)
@given(oracle.small_baskets(6).filter(any), CARTS, RANKINGS, st.integers(1, 6), st.booleans())
def test_each_cart_gets_its_best_rule_for_each_item_that_it_lacks(
    served, baskets, carts, rank_by, limit, fill
):
    asked = {"min_count": 2, "min_confidence": 0.3, "max_consequent": 2}
    shop, sources = (
        served(local.mine(baskets, **asked), rank_by=rank_by),
        plain.sources({None: baskets}, None, **asked),
    )
    for cart in carts:
        assert reasons(shop.suggest(cart, limit, fill=fill)) == plain.suggest(
            sources, cart, limit, rank_by, fill
        )


@settings(max_examples=30)
@given(st.lists(oracle.small_baskets(5).filter(any), min_size=2, max_size=3), CARTS, RANKINGS)
def test_a_list_is_filled_from_the_segment_then_all_baskets_then_best_sellers(served, each, carts, rank_by):
    stores, asked = dict(enumerate(each)), {"min_count": 2, "min_confidence": 0.5}
    table = pa.Table.from_pylist([{"store": s, "items": basket} for s in stores for basket in stores[s]])
    shop = served(local.mine(table, by="store", **asked), rank_by=rank_by)
    for store in [*stores, 99]:
        sources = plain.sources(stores, store, **asked)
        for cart in carts:
            assert reasons(shop.suggest(cart, 4, store, True)) == plain.suggest(
                sources, cart, 4, rank_by, True
            )
            if store in stores:
                assert reasons(shop.suggest(cart, "all", store)) == plain.suggest(
                    sources, cart, None, rank_by
                )
    overall = {"all_baskets": sources["all_baskets"]}
    assert reasons(shop.suggest(carts[0])) == plain.suggest(overall, carts[0], 5, rank_by)
    with pytest.raises(InputError, match=r"no segment 99 in store.*0, 1"):
        shop.suggest([0], segment=99)


def test_hundreds_of_items_are_served_in_batches_that_split_no_cart(monkeypatch):
    monkeypatch.setattr(trie, "_BATCH_ROWS", 7)
    baskets = oracle.random_baskets(3, 400, 150, 4)
    sources = {"all_baskets": plain.rules(baskets)}
    carts = oracle.random_baskets(3, 20, 150, 25)
    rows = local.recommend(local.mine(baskets, min_count=1), pa.table({"cart": range(24), "items": carts}))
    assert [(r["cart"], r["rank"], r["item"], tuple(r["antecedent"])) for r in rows.to_pylist()] == [
        (at, rank, item, left)
        for at, cart in enumerate(carts)
        for rank, (item, _, _, left, _) in enumerate(plain.suggest(sources, cart), 1)
    ]


def test_an_order_by_keys_too_many_for_one_word_is_that_of_lexsort():
    keys = np.random.default_rng(0).integers(-500, 500, (8, 3000))
    keys[:, 1000:2000] = np.where(np.arange(8)[:, np.newaxis] < 7, keys[:, :1000], keys[:, 1000:2000])
    assert (keys[:, offers.order_by(*keys)] == keys[:, np.lexsort(keys[::-1])]).all()


def test_items_go_by_id_or_label_and_a_shared_label_is_refused(served):
    shop = served(local.mine(SHOP, **LONG, label="name", min_count=2, min_confidence=0.5))
    for cart in ([20], ["20"], [20.0], ["milk", None, "caviar", 20.5], np.array([20, 20]), {20}):
        assert shop.suggest(cart) == [(10, "tea", 1.0, 1.75, (20,), "all_baskets")]
    assert shop.suggest([20.5]) == []
    assert [s.label for s in shop.suggest([20], 9, fill=True)] == ["tea", "soap", "tea", "saffron"]
    with pytest.raises(InputError, match=r"10 \(4 baskets\), 11 \(1 basket\)"):
        shop.suggest(["tea"])


def test_an_unknown_item_a_rare_one_and_one_with_no_rule_each_have_their_message(served):
    shop = served(local.mine(SHOP, **LONG, label="name", min_count=2, min_confidence=0.5))
    unused = shop.unused(["milk", "mlik", "saffron", "soap"])
    assert list(unused) == ["mlik", "saffron", "soap"]
    assert unused["mlik"].startswith("Unknown item") and "'milk'" in unused["mlik"]  # noqa: PT018
    assert unused["saffron"] == "Rare item: 'saffron' is in 1 basket, under the minimum count of 2."
    assert unused["soap"].startswith("No rule starts from 'soap', though it is in 3 baskets")


def test_a_cart_is_spelled_as_the_baskets_were(served, tmp_path):
    (tmp_path / "b.csv").write_text("Café,Milk\ncafé,milk\n")
    shop = served(local.mine(tmp_path / "b.csv", fold_case=True, min_count=2, min_confidence=1))
    assert [s.item for s in shop.suggest([" CAFE\u0301 "])] == ["milk"]


def test_a_cart_of_products_works_on_a_result_of_categories(served):
    catalog = pa.table({"sku": [10, 11, 12, 20, 30], "aisle": ["hot", "hot", "hot", "dairy", "40"]})
    shop = served(local.mine(SHOP, **LONG, catalog=catalog, level="aisle", min_count=1, min_confidence=0.3))
    for cart in ([10], [12], ["11"], ["hot"]):
        assert [(s.item, s.antecedent) for s in shop.suggest(cart)] == [("dairy", ("hot",))]
    assert [(s.item, s.antecedent) for s in shop.suggest([40])] == [("40", ("sku=40",))]


def test_companions_are_served_as_rules(served):
    shop = served(local.companions(oracle.letters("ab*6 cd*6 ac e*9"), min_count=2))
    assert [(s.item, s.source) for s in shop.suggest(["a"], 2, fill=True)] == [
        ("b", "all_baskets"),
        ("e", "best_sellers"),
    ]


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"cart": "ab"}, "a list of items"),
        ({"cart": ["a"], "limit": 0}, "--limit"),
        ({"cart": ["a"], "limit": "all", "fill": True}, "needs one"),
        ({"cart": ["a"], "segment": "x"}, "without --by"),
    ],
)
def test_a_mistaken_call_is_refused(served, asked, message):
    with pytest.raises(InputError, match=message):
        served(local.mine([["a", "b"]], min_count=1, min_confidence=1)).suggest(**asked)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_threads_forks_and_copies_give_the_same_answers(served):
    baskets = oracle.random_baskets(1, 60, 12, 5)
    shop = served(local.mine(baskets, min_count=2, min_confidence=0))
    expected = list(map(shop.suggest, baskets))
    assert list(map(pickle.loads(pickle.dumps(shop)).suggest, baskets)) == expected
    forks = multiprocessing.get_context("fork")
    ours, theirs = forks.Pipe()
    child = forks.Process(target=lambda: theirs.send([shop.suggest([*map(str, each)]) for each in baskets]))
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(shop.suggest, baskets * 5)
        child.start()
        assert list(answers) == expected * 5
    assert ours.poll(60)
    assert ours.recv() == expected
    child.join()


def test_a_result_of_format_1_is_served_without_pyspark():
    result = Path(__file__).parents[1] / "fixtures" / "format-1" / "result"
    program = (
        "import sys; from basketry import Recommender\n"
        f"print(len(Recommender.load({str(result)!r}).suggest([], 2, fill=True)), 'pyspark' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["2", "False"]
