"""Compiling kernels with Numba where it is installed, and interpreting them where it is not.

Kernels allocate nothing: their callers hand them every buffer. That lets Numba leave out reference
counting, which would otherwise dominate both the small steps and the time to compile.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

try:
    import numba

    from basketry.core.kernel_cache import KernelCache

    COMPILED = not numba.config.DISABLE_JIT
except ImportError:
    COMPILED = False

Function = TypeVar("Function", bound=Callable[..., Any])
_OPTIONS = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """A loop that Python calls. A closure must not: it would carry the kernel to executors without Numba."""
    if not COMPILED:
        # Hashes wrap around on purpose.
        return cast(Function, functools.wraps(function)(_without_overflow_warnings(function)))
    compiled = numba.njit(**_OPTIONS)(function)
    compiled._cache = KernelCache(f"{function.__module__}.{function.__name__}")
    return cast(Function, compiled)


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
