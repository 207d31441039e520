"""The manifest of a stored result. It is written last, so a folder that has one is whole."""

import json
import math
from collections.abc import Mapping
from datetime import datetime, timezone
from typing import Any

import numpy as np

from basketry import __version__
from basketry.locations.location import Location
from basketry.redact import redact

MANIFEST = "manifest.json"
FORMAT_VERSION = 1


def write_manifest(folder: Location, facts: Mapping[str, Any], tables: Mapping[str, Any]) -> None:
    created = datetime.now(timezone.utc).isoformat(timespec="seconds")
    own = {"format_version": FORMAT_VERSION, "version": __version__, "created": created}
    # `facts` may be an earlier manifest, whose own keys must not carry over.
    manifest = own | _plain(facts) | own | {"tables": tables}
    (folder / MANIFEST).write(
        json.dumps(manifest, indent=2, ensure_ascii=False).encode(errors="replace") + b"\n"
    )


def read_manifest(folder: Location) -> dict[str, Any] | None:
    """The folder's manifest, or None if it has none that Basketry wrote."""
    entry = (folder / MANIFEST).entry()
    if entry is None or entry.is_folder:
        return None
    with (folder / MANIFEST).open() as file:
        try:
            manifest = json.loads(file.read())
        except ValueError:
            return None
    # Other programs also keep a manifest.json with a format_version.
    ours = isinstance(manifest, dict) and {"format_version", "version", "created"} <= set(manifest)
    return manifest if ours and isinstance(manifest["format_version"], int) else None


def data_files(table: Location) -> dict[str, int]:
    """The size of each file that Spark and Arrow would read as part of a table."""
    entries = sorted(table.entries().items())
    return {name: entry.size for name, entry in entries if not name.startswith(("_", "."))}


def _plain(value: Any) -> Any:
    """The value as strict JSON can hold it, without credentials."""
    if isinstance(value, Mapping):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, np.generic):
        return _plain(value.item())
    if value is None or isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return redact(str(value))
