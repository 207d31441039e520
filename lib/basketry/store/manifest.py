"""The manifest of a stored result. It is written last, so a folder that has one is whole."""

import json
import math
import zlib
from collections.abc import Mapping
from datetime import datetime, timezone
from typing import Any, TypedDict, cast

from basketry import __version__
from basketry.locations.location import Location
from basketry.redact import redact

MANIFEST = "manifest.json"
FORMAT_VERSION = 2


class StoredTable(TypedDict):
    rows: int
    # The size of each, by name.
    files: dict[str, int]
    # The same of their CRC-32. It is empty for files that were not written to this machine's disk.
    checksums: dict[str, int]


class Manifest(TypedDict, total=False):
    """docs/results.md says what the keys mean, and which kinds of result have them."""

    format_version: int
    version: str
    created: str
    tables: dict[str, StoredTable]
    engine: str
    engine_reason: str | None
    request: dict[str, Any]
    input: dict[str, Any]
    baskets: int
    skipped: dict[str, int]
    excluded: list[Any]
    fingerprint: str
    exact: bool
    by: str | None
    segments: list[dict[str, Any]]
    items: int
    frequent_items: int
    min_count: int
    min_value: float
    algorithm: str
    reason: str | None
    narrowed: dict[str, list[Any]]
    predicted: dict[str, str]
    itemsets: int
    rules: int
    companions: int
    bundles: int
    substitutes: int
    sequences: int
    customers: int
    companion_level: str | None
    pairs_tried: int
    min_customers: int
    unlabelled: int
    details: dict[str, Any]
    notes: list[str]
    passes: list[dict[str, Any]]
    model: dict[str, Any]


# What commands rely on in a result that has itemsets. A list stands for each of its elements.
_MINED = {
    "request": {},
    "input": {"paths": [str], "text": bool},
    "baskets": int,
    "skipped": {"rows": int, "large_baskets": int},
    "exact": bool,
    "by": str | None,
    "items": int,
    "frequent_items": int,
    "min_count": int,
    "algorithm": str,
    "reason": str | None,
    "itemsets": int,
    "details": {},
    "notes": [str],
    "passes": [{"name": str, "seconds": int | float, "candidates": object, "survivors": object}],
}


def write_manifest(folder: Location, facts: Manifest, tables: Mapping[str, StoredTable]) -> None:
    created = datetime.now(timezone.utc).isoformat(timespec="seconds")
    own = {"format_version": FORMAT_VERSION, "version": __version__, "created": created}
    # `facts` may be an earlier manifest, whose own keys must not carry over.
    manifest = own | json_ready(facts) | own | {"tables": tables}
    (folder / MANIFEST).write(
        json.dumps(manifest, indent=2, ensure_ascii=False).encode(errors="replace") + b"\n"
    )


def read_manifest(folder: Location) -> Manifest | None:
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
    foreign = _misfit(manifest, {"format_version": int, "version": str, "created": str})
    return None if foreign is not None else cast(Manifest, manifest)


def lacking_table_key(manifest: Manifest) -> str | None:
    """The first key that the list of files lacks, or has a value of the wrong kind for."""
    if not isinstance(tables := manifest.get("tables"), dict) or not tables:
        return "tables"
    return _misfit(manifest, {"tables": {name: {"rows": int, "files": {}} for name in tables}})


def lacking_key(manifest: Manifest) -> str | None:
    if key := lacking_table_key(manifest):
        return key
    if "itemsets" not in manifest["tables"]:
        return None
    shape = _MINED | ({"rules": int} if "rules" in manifest["tables"] else {})
    return _misfit(manifest, shape | ({"segments": [{"baskets": int}]} if manifest.get("by") else {}))


def data_files(table: Location) -> dict[str, int]:
    """The size of each file that Spark and Arrow would read as part of a table."""
    return {name: entry.size for name, entry in sorted(table.entries().items()) if is_data(name)}


def checksum(file: Location) -> int:
    """Parquet's own checksums leave out its footer and the headers of its pages."""
    crc = 0
    with file.open() as stream:
        while block := stream.read(2**20):
            crc = zlib.crc32(block, crc)
    return crc


def is_data(name: str) -> bool:
    return not name.startswith(("_", "."))


def json_ready(value: Any) -> Any:
    """The value as strict JSON can hold it, without credentials."""
    if isinstance(value, Mapping):
        return {str(key): json_ready(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [json_ready(each) for each in value]
    if type(value).__module__ == "numpy":
        return json_ready(value.tolist())
    if value is None or isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return redact(str(value))


def _misfit(value: Any, shape: Any, key: str = "") -> str | None:
    """The key at which the value departs from the shape, if it does."""
    if not isinstance(value, type(shape) if isinstance(shape, dict | list) else shape):
        return key
    if isinstance(shape, dict):
        inner = {name: f"{key}.{name}".lstrip(".") for name in shape}
        found = (_misfit(value[name], shape[name], at) if name in value else at for name, at in inner.items())
    else:
        found = (_misfit(each, shape[0], key) for each in (value if isinstance(shape, list) else ()))
    return next(filter(None, found), None)
