"""Keeping a command's start short. Only a process that exists for one command may do these things."""

import gc
import io
import os
import sys
from collections.abc import Sequence


def prepare_process(arguments: Sequence[str]) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # The terminal's encoding may lack a letter of some item's name.
            stream.reconfigure(errors="backslashreplace")
    # Nothing here multiplies matrices, and the library's idle threads would spin on our cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if any(word.startswith("--memory") for word in arguments):
        # Arrow's own allocator is a little quicker, but keeps tens of MiB for each thread.
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # Imports make many objects and no garbage, and the data lives in arrays.
    gc.set_threshold(200_000)
    if arguments and not {"-h", "--help", "--version"} & set(arguments) and "pandas" not in sys.modules:
        _keep_arrow_from_pandas()


def _keep_arrow_from_pandas() -> None:
    """Arrow imports pandas, once, to see whether a value is a Series. That takes as long as a small run."""
    import pyarrow as pa

    sys.meta_path.insert(0, hider := _HidePandas())
    try:
        pa.array([])
    finally:
        sys.meta_path.remove(hider)


class _HidePandas:
    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "pandas":
            raise ImportError(name)
