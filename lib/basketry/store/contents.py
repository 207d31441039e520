"""Which files in a result's folder are the result's own. Nothing else is ever deleted."""

import re

from basketry.locations.location import Location
from basketry.store.manifest import (
    MANIFEST,
    Manifest,
    StoredTable,
    data_files,
    lacking_table_key,
    read_manifest,
    write_manifest,
)

# Where a Pipeline looks for the class of a stage.
MODEL_METADATA = "metadata/part-00000"
# What Spark's writers leave beside a table's files.
_MARKER = re.compile(r"_SUCCESS|_(started|committed)_\w+|\..+\.crc")


def own_files(folder: Location) -> list[str]:
    """The relative paths of the result's files that are there, with the manifest last."""
    if (manifest := read_manifest(folder)) is None:
        return []
    listed = _listed(manifest)
    if "model" in manifest:
        table, name = MODEL_METADATA.split("/")
        listed.setdefault(table, set()).add(name)
    present = folder.entries()
    own = [
        f"{table}/{name}"
        for table, names in listed.items()
        # Only names that are really there count, so a manifest cannot point outside its folder.
        if table in present and present[table].is_folder
        for name, entry in (folder / table).entries().items()
        if not entry.is_folder and (name in names or _MARKER.fullmatch(name))
    ]
    return [*own, *(name for name in (f".{MANIFEST}.crc", MANIFEST) if name in present)]


def other_entries(folder: Location, own: list[str]) -> list[str]:
    """The relative paths of whatever else is there. A folder that is wholly the user's is not entered."""
    tables, found = {file.split("/")[0] for file in own if "/" in file}, []
    for name in folder.entries():
        found += [f"{name}/{below}" for below in (folder / name).entries()] if name in tables else [name]
    return sorted(set(found) - set(own))


def is_mllib_model(folder: Location) -> bool:
    if not (names := data_files(folder / "metadata")):
        return False
    with (folder / "metadata" / next(iter(names))).open() as file:
        return b'"org.apache.spark.ml.fpm.FPGrowthModel"' in file.read(2**16)


def adopt_mllib_model(folder: Location) -> None:
    """List the model's files in a manifest, so that it is replaced as safely as a result."""
    tables = {
        table: StoredTable(
            rows=0,
            checksums={},
            files={k: v for k, v in data_files(folder / table).items() if k.startswith("part-")},
        )
        for table in ("data", "metadata")
    }
    write_manifest(folder, {}, tables)


def _listed(manifest: Manifest) -> dict[str, set[str]]:
    if lacking_table_key(manifest):
        return {}
    return {name: set(table["files"]) for name, table in manifest["tables"].items()}
