import pytest

from basketry.spark.stream import Stream

pytestmark = pytest.mark.portable


def test_a_shuffle_gives_each_key_a_task_of_its_own_and_keeps_large_values_whole(spark):
    sent = Stream.of_range(spark, 2).flat_map(
        lambda n: [(key, (key, bytes([n]) * 50_000)) for key in range(7)]
    )
    received = sent.shuffle(7).pipe(lambda values: [sorted(values)]).collect()
    assert received == [[(key, bytes([n]) * 50_000) for n in range(2)] for key in range(7)]
