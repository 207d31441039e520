import numpy as np
import pyarrow as pa
import pytest

import chance_oracle
from basketry.core.chance.baseline import Baseline, bands_of


def baseline_of(segments):
    rows = [
        {"item": item, "size": int(bands_of(len(basket))), "freq": 1, "segment": segment}
        for segment, baskets in enumerate(segments)
        for basket in baskets
        for item in [None, *basket]
    ]
    table = pa.Table.from_pylist(rows).group_by(["item", "size", "segment"]).aggregate([("freq", "sum")])
    return Baseline.of_rows(table.rename_columns({"freq_sum": "freq"}), pa.array(range(40)))


def expected(baseline, segments, rules):
    def side(at):
        freq = [sum(set(rule[at]) <= set(basket) for basket in segments[rule[2]]) for rule in rules]
        return baseline.side(pa.array([rule[at] for rule in rules]), np.array(freq))

    return baseline.expected_freq(side(0), side(1), np.array([rule[2] for rule in rules]))


@pytest.mark.parametrize("most_kept", [0, 10**6])
def test_expected_freq_follows_the_definition(most_kept, monkeypatch):
    monkeypatch.setattr("basketry.core.chance.baseline._MOST_KEPT", most_kept)
    random = np.random.default_rng(most_kept)
    segments = [
        [np.flatnonzero(random.random(40) < random.random()).tolist() for _ in range(n)] for n in (60, 4)
    ]
    rules = []
    for _ in range(100):
        items, cut = random.permutation(40).tolist(), random.integers(1, 4)
        rules.append((items[:cut], items[cut : cut + random.integers(1, 3)], int(random.integers(2))))
    baseline = baseline_of(segments)
    wanted = [chance_oracle.expected_freq(segments[at], left, right) for left, right, at in rules]
    assert expected(baseline, segments, rules) == pytest.approx(wanted)

    pairs = [(left[:1], right[:1], at) for left, right, at in rules]
    wanted = [chance_oracle.expected_freq(segments[at], left, right) for left, right, at in pairs]
    assert expected(baseline, segments, pairs) == pytest.approx(wanted)

    everything = segments[0] + segments[1]
    wanted = [chance_oracle.expected_freq(everything, left, right) for left, right, _ in rules]
    assert expected(baseline.pooled(), [everything] * 2, rules) == pytest.approx(wanted)


def test_sizes_are_exact_up_to_16_and_then_grow_by_15_percent():
    sizes = np.array([0, 1, 16, 17, 19, 20, 22, 23, 100_000])
    assert bands_of(sizes).tolist() == [0, 1, 16, 17, 17, 20, 20, 23, chance_oracle.band(100_000)]
