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
import stat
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

            with self._file(signature, context).open("rb") as file:
                content = file.read() if _is_private(os.fstat(file.fileno())) else b""
            # Damaged machine code would load, and then crash or count wrongly.
            if hashlib.sha256(content[_DIGEST_BYTES:]).digest() == content[:_DIGEST_BYTES]:
                return CompileResult._rebuild(context, *pickle.loads(content[_DIGEST_BYTES:]))
        _before_compiling()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            from numba.core.serialize import dumps

            # After an upgrade, this process may have imported some kernels from each version.
            if _source_version() != _VERSION:
                return
            file, content = self._file(signature, compiled.target_context), dumps(compiled._reduce())
            draft = file.with_suffix(f".{uuid.uuid4().hex}")
            try:
                draft.touch(0o600)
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
    """A folder that only this user can write, named after the kernels' source. None if there is none."""
    home = os.path.expanduser("~")
    user_cache = os.environ.get("XDG_CACHE_HOME") or (os.path.isabs(home) and os.path.join(home, ".cache"))
    # An executor may have no home, but its scratch folder is private to the application.
    scratch = os.environ.get("SPARK_LOCAL_DIRS", "").split(",")[0]
    for root in filter(None, [os.environ.get("NUMBA_CACHE_DIR"), user_cache, scratch]):
        with suppress(OSError):
            (folder := Path(str(root), "basketry", _VERSION)).mkdir(0o700, parents=True, exist_ok=True)
            if _is_private(folder.stat()):
                (folder / "used").touch()
                return folder
    return None


def _is_private(status: os.stat_result) -> bool:
    """Loading a kernel runs its code, so nobody else may have written it. Windows has no such modes."""
    if not hasattr(os, "geteuid"):
        return True
    return status.st_uid == os.geteuid() and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


@functools.cache
def _before_compiling() -> None:
    folder = cache_folder()
    again = (
        "Later runs reuse them." if folder else "Set NUMBA_CACHE_DIR to a folder of your own to keep them."
    )
    log.info("Compiling kernels, which takes some seconds. %s", again)
    with suppress(OSError):
        for other in folder.parent.iterdir() if folder else ():
            used = other / "used"
            in_use = used.exists() and time.time() - used.stat().st_mtime < _IN_USE_SECONDS
            if re.fullmatch("[0-9a-f]{16}", other.name) and other != folder and not in_use:
                shutil.rmtree(other, ignore_errors=True)


def _source_version() -> str:
    installation = f"{sys.version} {numba.__version__}".encode()
    return _digest(b"".join([installation, *_sources(resources.files("basketry") / "core")]))


def _sources(folder: Any) -> Iterator[bytes]:
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if entry.name.endswith(".py"):
            yield entry.read_bytes()
        elif entry.name != "__pycache__" and entry.is_dir():
            yield from _sources(entry)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


# Taken as the kernels are imported. By their first call, an upgrade may have replaced the files.
_VERSION = _source_version()
