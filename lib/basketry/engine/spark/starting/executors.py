"""Finding out, before any work, whether the executors can run Basketry."""

import atexit
import re
import shutil
import tempfile
import weakref
import zipfile
from pathlib import Path

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from basketry import __version__
from basketry.engine.spark.starting import session
from basketry.errors import InputError
from basketry.run_log import log

_checked: "weakref.WeakSet[SparkSession]" = weakref.WeakSet()
_MODULES = ("numpy", "pyarrow", "numba", "basketry")
_NO_PYTHON = re.compile(r"(Cannot run program|Python in worker has different version|exec: python).*")
_SHIP = (
    "Install {} there, or send the environment from scripts/package with --archives "
    "(see docs/running/cluster.md)."
)


def prepare(spark: SparkSession) -> None:
    """Check each session once. Executors that lack Basketry get this copy of it."""
    if spark in _checked or session.is_local(spark):
        return
    missing, versions = _probe(spark)
    if needed := [name for name in ("numpy", "pyarrow") if name in missing]:
        them = " and ".join(needed)
        raise InputError(
            f"The executors' Python cannot import {them}, which Basketry needs. {_SHIP.format(them)}"
        )
    if others := versions - {__version__}:
        raise InputError(
            f"The driver has Basketry {__version__}, and the executors have {', '.join(sorted(others))}."
        )
    if "basketry" in missing:
        _send_package(spark)
    if "numba" in missing:
        log.warning(
            "The executors have no Numba. The answer is the same, but it takes about 100 times as long. %s",
            _SHIP.format("numba"),
        )
    _checked.add(spark)


def write_zip(path: Path) -> Path:
    """The package as a zip, which is what --py-files takes."""
    package = Path(__file__).parents[3]
    if not package.is_dir():
        return Path(shutil.copy(package.parent, path))
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in sorted(package.rglob("*")):
            if file.is_file() and "__pycache__" not in file.parts:
                archive.write(file, file.relative_to(package.parent))
    return path


def _probe(spark: SparkSession) -> tuple[set[str], set[str]]:
    """The modules that some executor lacks, and the versions of Basketry that they have."""

    # A local function travels by value, and a plain UDF needs no Arrow, so this runs on a bare Python.
    def look(_: int) -> list[str]:
        import importlib

        found = []
        for name in _MODULES:
            try:
                found.append(str(importlib.import_module(name).__version__))
            except ImportError:
                found.append("")
        return found

    tasks = session.present_cores(spark)
    looks = spark.range(0, tasks, 1, tasks).select(F.udf(look, "array<string>", useArrow=False)("id"))
    try:
        seen = [found for (found,) in looks.collect()]
    except Exception as error:
        if said := _NO_PYTHON.search(str(error)):
            raise InputError(
                f"The executors cannot run the driver's version of Python: {said[0]}\n"
                "  PYSPARK_PYTHON names the one that they run (see docs/running/cluster.md)."
            ) from error
        raise
    missing = {name for found in seen for name, version in zip(_MODULES, found, strict=True) if not version}
    return missing, {found[-1] for found in seen if found[-1]}


def _send_package(spark: SparkSession) -> None:
    folder = Path(tempfile.mkdtemp(prefix="basketry-"))
    # Executors that join later fetch the file too.
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    archive = str(write_zip(folder / f"basketry-{__version__}.zip"))
    if session.is_classic(spark):
        spark.sparkContext.addPyFile(archive)
    else:
        spark.addArtifacts(archive, pyfile=True)
