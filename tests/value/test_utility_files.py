import pytest

from basketry import InputError, local
from value.tills import values_of

_LINES = "# Three baskets\n1 2:30:10 20\n2 3:1.5:-4  5.5\n\n2 1:7:3 4:2\n"


def mined(tmp_path, text, **options):
    (path := tmp_path / "utilities.txt").write_bytes(text.encode())
    return local.mine(path, min_count=1, **options)


@pytest.mark.parametrize("text", [_LINES, _LINES.replace("\n", " \r\n"), "\ufeff" + _LINES.rstrip()])
def test_a_utility_file_carries_its_values(tmp_path, text):
    result = mined(tmp_path, text, min_value=14)
    assert values_of(result.itemsets) == {("1",): (2, 14), ("2",): (3, 19), ("1", "2"): (2, 37)}
    assert result.manifest["baskets"] == 3
    assert values_of(mined(tmp_path, text).itemsets)["2", "3"] == (1, 1.5)


def test_a_utility_file_may_name_its_items(tmp_path):
    names = "@CONVERTED_FROM_TEXT\n@ITEM=1=tea\n@ITEM=2=oat milk\n"
    assert values_of(mined(tmp_path, names + _LINES, min_value=20).itemsets) == {("oat milk", "tea"): (2, 37)}


@pytest.mark.parametrize("before", [2, 100])
@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("1 2:3:1", "needs one value for each item"),
        ("1 2:3:1 NaN", "has a value that is no finite number"),
        ("1 2:3:1 1e999", "has a value that is no finite number"),
        ("1 2", "is not items:total:values"),
    ],
)
def test_a_bad_line_is_refused_and_shown(tmp_path, before, line, fault):
    with pytest.raises(InputError, match=f"the line '{line}' {fault}"):
        mined(tmp_path, "1 2:3:1 2\n" * before + line + "\n" + "1 2:3:1 2\n" * 20)
