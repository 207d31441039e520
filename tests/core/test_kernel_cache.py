import os
import subprocess
import sys

import pytest

PROGRAM = """
import logging, numpy as np
logging.basicConfig(level=logging.INFO)
from basketry.core.counting.pairs import add_keys
add_keys(counts := np.zeros(2, np.uint32), 0, np.array([1, 1]))
print(counts.tolist())
"""


@pytest.fixture
def compiles(tmp_path):
    def run(cache=tmp_path):
        places = {"NUMBA_CACHE_DIR": str(cache), "XDG_CACHE_HOME": str(cache), "NUMBA_DISABLE_JIT": "0"}
        ran = subprocess.run(
            [sys.executable, "-c", PROGRAM], env=os.environ | places, capture_output=True, text=True
        )
        assert ran.stdout == "[0, 2]\n", ran.stderr
        return "Compiling" in ran.stderr

    return run


def test_a_kernel_is_compiled_once_and_again_when_its_file_is_damaged(compiles, tmp_path):
    (stale := tmp_path / "basketry" / ("0" * 16)).mkdir(parents=True)
    assert [compiles(), compiles(), stale.exists()] == [True, False, False]
    (file,) = tmp_path.glob("basketry/*/*add_keys*")
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    for damaged in (content, b""):
        file.write_bytes(damaged)
        assert compiles()
    assert not compiles()


def test_a_cache_that_cannot_be_written_only_costs_time(compiles):
    assert compiles("/dev/null/cache")
