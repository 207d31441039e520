"""Finding the file system that a path or URI is on."""

import os
import re
from pathlib import Path
from urllib.parse import quote, urlencode

import pyarrow as pa
from pyarrow import fs

from basketry.errors import InputError, NeedsSparkError
from basketry.locations.faults import storage_errors
from basketry.locations.location import ArrowFiles, LocalFiles, Location
from basketry.redact import redact

URI = re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]+):(?://([^/]*)|(?=/))(.*)", re.DOTALL)
# Arrow's name for each scheme of the stores that it reaches with no Java.
OBJECT_STORES = {"s3": "s3", "s3a": "s3", "s3n": "s3", "gs": "gs", "gcs": "gs"}


def locate(path: str | os.PathLike[str], any_scheme: bool = False) -> Location:
    """What `path` names without Spark: a plain path is on this machine, and a URI goes through Arrow.

    Arrow reaches HDFS and Azure only with more setting up, so that is for callers with no Spark to turn to.
    """
    path = os.path.expanduser(path)
    if not path:
        raise InputError("A path is empty.")
    if not (uri := URI.match(path)):
        return _local(path)
    scheme, authority, inner = uri[1].lower(), uri[2] or "", uri[3]
    if scheme == "file":
        return _local(inner)
    if scheme not in OBJECT_STORES and not any_scheme:
        raise NeedsSparkError(f"Only Spark reaches {scheme}:// paths.")
    try:
        return _remote(scheme, authority, inner)
    except (OSError, pa.ArrowException) as error:
        if isinstance(error, OSError) and scheme in OBJECT_STORES:
            with storage_errors("reach", path):
                raise
        raise InputError(redact(f"Cannot reach {path} from this machine: {error}")) from error


def _local(path: str) -> Location:
    # Links are followed, so that the folder behind one is replaced and the link stays.
    return Location(LocalFiles(), Path(os.path.realpath(path)).as_posix())


def _remote(scheme: str, authority: str, path: str) -> Location:
    path, own = path.rstrip("/"), OBJECT_STORES.get(scheme, scheme)
    files, inner = fs.FileSystem.from_uri(f"{own}://{authority}{quote(path)}{_s3_server() * (own == 's3')}")
    return Location(ArrowFiles(files, f"{scheme}://{authority}", inner.removesuffix(path)), path or "/")


def _s3_server() -> str:
    """A server other than Amazon's, as a query, so that Arrow does not ask Amazon for the bucket's region."""
    if not (url := os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")):
        return ""
    region = os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION") or "us-east-1"
    return "?" + urlencode({"endpoint_override": url, "region": region})
