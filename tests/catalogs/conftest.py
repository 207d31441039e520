import pytest


@pytest.fixture
def write(tmp_path):
    def write(text, name="sales.csv", encoding="utf-8"):
        (tmp_path / name).write_text(text, encoding)
        return str(tmp_path / name)

    return write
