"""Compiled kernels on disk.

Numba's own cache misses a change to a callee in another file, cannot serve a zipped package, stops at a
damaged file, and imports the whole compiler before it loads anything. This one takes its place. It uses
private parts of Numba, so whatever fails here only means that the kernel is compiled again.
"""

import functools
import hashlib
import os
import pickle
import re
import shutil
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import suppress
from importlib import resources
from pathlib import Path
from typing import Any

import numba

from basketry.run_log import log

_DIGEST_BYTES = 32
# Another version that ran this recently is installed beside this one, and keeps its folder.
_IN_USE_SECONDS = 7 * 24 * 3600


class KernelCache:
    """One file for each signature of a kernel, behind the methods that Numba's dispatcher calls."""

    def __init__(self, name: str) -> None:
        self._name = name

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):
            from numba.core.compiler import CompileResult

            content = self._file(signature, context).read_bytes()
            # Damaged machine code would load, and then crash or count wrongly.
            if hashlib.sha256(content[_DIGEST_BYTES:]).digest() == content[:_DIGEST_BYTES]:
                return CompileResult._rebuild(context, *pickle.loads(content[_DIGEST_BYTES:]))
        _before_compiling()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            from numba.core.serialize import dumps

            file, content = self._file(signature, compiled.target_context), dumps(compiled._reduce())
            draft = file.with_suffix(f".{uuid.uuid4().hex}")
            try:
                draft.write_bytes(hashlib.sha256(content).digest() + content)
                draft.replace(file)
            finally:
                draft.unlink(missing_ok=True)

    def _file(self, signature: Any, context: Any) -> Path:
        if (folder := cache_folder()) is None:
            raise FileNotFoundError
        # A home folder may be shared by machines with different processors.
        return folder / f"{self._name}-{_digest(f'{signature} {context.codegen().magic_tuple()}'.encode())}"


@functools.cache
def cache_folder() -> Path | None:
    """A writable folder that is named after all the kernels' source, or None if there is none."""
    installation = f"{sys.version} {numba.__version__}".encode()
    version = _digest(b"".join([installation, *_sources(resources.files("basketry") / "core")]))
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    # An executor may have no home, but its scratch folder is private to the application.
    scratch = os.environ.get("SPARK_LOCAL_DIRS", "").split(",")[0]
    for root in filter(None, [os.environ.get("NUMBA_CACHE_DIR"), user_cache, scratch]):
        with suppress(OSError):
            (folder := Path(root, "basketry", version)).mkdir(parents=True, exist_ok=True)
            (folder / "used").touch()
            return folder
    return None


@functools.cache
def _before_compiling() -> None:
    folder = cache_folder()
    again = "Later runs reuse them." if folder else "Set NUMBA_CACHE_DIR to a writable folder to keep them."
    log.info("Compiling kernels, which takes some seconds. %s", again)
    with suppress(OSError):
        for other in folder.parent.iterdir() if folder else ():
            used = other / "used"
            in_use = used.exists() and time.time() - used.stat().st_mtime < _IN_USE_SECONDS
            if re.fullmatch("[0-9a-f]{16}", other.name) and other != folder and not in_use:
                shutil.rmtree(other, ignore_errors=True)


def _sources(folder: Any) -> Iterator[bytes]:
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if entry.name.endswith(".py"):
            yield entry.read_bytes()
        elif entry.name != "__pycache__" and entry.is_dir():
            yield from _sources(entry)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
