"""Compiling kernels with Numba where it is installed, and interpreting them where it is not.

Kernels allocate nothing: their callers hand them every buffer. That lets Numba leave out reference
counting, which would otherwise dominate both the small steps and the time to compile.
"""

import functools
import hashlib
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

try:
    import numba

    COMPILED = not numba.config.DISABLE_JIT
except ImportError:
    COMPILED = False

Function = TypeVar("Function", bound=Callable[..., Any])
_OPTIONS = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


@functools.cache
def cache_folder() -> Path | None:
    """A writable folder for compiled kernels, or None if the source is zipped or there is none.

    It is named after the whole source, because Numba misses a change to a callee in another file.
    """
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    if not sources:
        return None
    # Numba also compiles anew for another place, Python or Numba, so a folder once warm stays warm.
    installation = f"{sources[0]} {sys.version} {COMPILED and numba.__version__}".encode()
    version = hashlib.sha256(b"".join([installation, *map(Path.read_bytes, sources)])).hexdigest()[:16]
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    # An executor may have no home, but its scratch folder is private to the application.
    scratch = os.environ.get("SPARK_LOCAL_DIRS", "").split(",")[0]
    for place in filter(None, [os.environ.get("NUMBA_CACHE_DIR"), user_cache, scratch]):
        folder = Path(place, "basketry", version)
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError:
            continue
        if os.access(folder, os.W_OK):
            return folder
    return None


def kernel(function: Function) -> Function:
    """A loop that Python calls."""
    if not COMPILED:
        # Hashes wrap around on purpose.
        return cast(Function, functools.wraps(function)(_without_overflow_warnings(function)))
    folder, earlier = cache_folder(), numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(folder or "")
    try:
        return cast(Function, numba.njit(cache=folder is not None, **_OPTIONS)(function))
    finally:
        numba.config.CACHE_DIR = earlier


def step(function: Function) -> Function:
    """A part of a kernel, inlined into it."""
    if not COMPILED:
        return function
    return cast(Function, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))


def _without_overflow_warnings(function: Callable[..., Any]) -> Callable[..., Any]:
    def run(*arguments: Any) -> Any:
        with np.errstate(over="ignore"):
            return function(*arguments)

    return run


def records(count: int, *names: str) -> np.recarray:
    """Zeroed rows of named integers, which kernels read as `rows[i].name`."""
    return np.zeros(count, np.dtype([(name, np.int64) for name in names], align=True)).view(np.recarray)
