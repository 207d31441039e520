"""What an executor needs in order to import Basketry's tasks and to compile them."""

import sys

import pytest

from cluster.rigs import NO_HOME, environment, python_with, run

pytestmark = pytest.mark.slow

IMPORT_TASKS = """
import importlib, pkgutil
DRIVER_ONLY = ("core.kernel_cache", "engine.sql.compiling", "engine.spark.sql", "input.where.")
for name in ("core", "engine", "locations", "input", "passes", "store", "algorithms"):
    package = importlib.import_module(f"basketry.{name}")
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        if not module.name.removeprefix("basketry.").startswith(DRIVER_ONLY):
            importlib.import_module(module.name)
import basketry.input.where.rows, basketry.input.where.times
"""
CACHE_FOLDER = "from basketry.core.kernel_cache import cache_folder; print(cache_folder())"


def test_the_code_of_tasks_imports_with_only_numpy_and_pyarrow(tmp_path):
    python = python_with(tmp_path / "python", ["numpy", "pyarrow", "pyspark", "py4j"])
    assert run([python, "-c", IMPORT_TASKS], tmp_path / "log", environment(PYTHONPATH="lib")) == ""


def test_without_a_home_kernels_are_cached_in_spark_s_scratch_folder_or_not_at_all(tmp_path):
    def cache_folder(**added):
        env = environment(HOME=NO_HOME, XDG_CACHE_HOME="", NUMBA_CACHE_DIR="", **added)
        return run([sys.executable, "-c", CACHE_FOLDER], tmp_path / "log", env).strip()

    assert cache_folder(SPARK_LOCAL_DIRS=f"{tmp_path}/a,{tmp_path}/b").startswith(f"{tmp_path}/a/basketry/")
    assert cache_folder() == "None"
