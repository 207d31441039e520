import pytest

from store.stored import ROWS, store


@pytest.fixture
def result(tmp_path):
    store(tmp_path / "result", {"itemsets": ROWS})
    return tmp_path / "result"
