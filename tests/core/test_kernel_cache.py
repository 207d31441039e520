import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import basketry
from basketry.core import kernel_cache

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


def test_a_kernel_that_others_could_have_written_is_not_loaded(compiles, tmp_path):
    assert compiles()
    (file,) = tmp_path.glob("basketry/*/*add_keys*")
    file.chmod(0o666)
    assert [compiles(), compiles()] == [True, False]
    file.parent.chmod(0o777)
    assert compiles()


def test_another_users_file_is_not_private(tmp_path, monkeypatch):
    (file := tmp_path / "kernel").touch(0o600)
    assert kernel_cache._is_private(file.stat())
    monkeypatch.setattr(os, "geteuid", lambda: file.stat().st_uid + 1)
    assert not kernel_cache._is_private(file.stat())


def test_code_that_was_imported_before_an_upgrade_is_not_stored(tmp_path):
    package = shutil.copytree(Path(basketry.__file__).parent, tmp_path / "lib" / "basketry")
    upgrade = f"open({str(package / 'core' / 'sets.py')!r}, 'a').write('# newer')\nadd_keys("
    places = {"PYTHONPATH": str(package.parent), "NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_DISABLE_JIT": "0"}
    subprocess.run(
        [sys.executable, "-c", PROGRAM.replace("add_keys(", upgrade)], env=os.environ | places, check=True
    )
    assert list(tmp_path.glob("basketry/*/*add_keys*")) == []


def test_no_folder_is_made_for_a_home_that_is_not_known(tmp_path, monkeypatch):
    for name in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "SPARK_LOCAL_DIRS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(os.path, "expanduser", lambda path: path)
    monkeypatch.chdir(tmp_path)
    assert (kernel_cache.cache_folder.__wrapped__(), os.listdir()) == (None, [])
