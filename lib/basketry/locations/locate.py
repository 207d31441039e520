"""Finding the file system that a path or URI is on."""

import os
import re
from pathlib import Path
from urllib.parse import quote

import pyarrow as pa
from pyarrow import fs

from basketry.errors import InputError
from basketry.locations.location import ArrowFiles, LocalFiles, Location
from basketry.redact import redact

URI = re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]+):(?://([^/]*)|(?=/))(.*)", re.DOTALL)
_ARROW_SCHEMES = {"s3a": "s3", "s3n": "s3"}


def locate(path: str | os.PathLike[str]) -> Location:
    """What `path` names without Spark: a plain path is on this machine, and a URI goes through Arrow."""
    path = os.path.expanduser(path)
    if not path:
        raise InputError("A path is empty.")
    try:
        if not (uri := URI.match(path)):
            return _local(path)
        return _local(uri[3]) if uri[1] == "file" else _remote(uri[1], uri[2] or "", uri[3])
    except (OSError, pa.ArrowException) as error:
        raise InputError(redact(f"Cannot reach {path} from this machine: {error}")) from error


def _local(path: str) -> Location:
    # Links are followed, so that the folder behind one is replaced and the link stays.
    return Location(LocalFiles(), Path(os.path.realpath(path)).as_posix())


def _remote(scheme: str, authority: str, path: str) -> Location:
    path = path.rstrip("/")
    files, inner = fs.FileSystem.from_uri(f"{_ARROW_SCHEMES.get(scheme, scheme)}://{authority}{quote(path)}")
    return Location(ArrowFiles(files, f"{scheme}://{authority}", inner.removesuffix(path)), path or "/")
