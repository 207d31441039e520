"""Folders in which a log says which rows count, so that their files must not be read as they lie."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from basketry.errors import InputError
from basketry.input.files import FORMATS, extension
from basketry.locations.location import Entry, Location

DELTA_LOG, _SINK_LOG, _ICEBERG_LOG = "_delta_log", "_spark_metadata", "metadata"
_LOGS = {
    DELTA_LOG: ("a Delta table", "Give that folder alone, with no --format, and choose rows with --where."),
    _ICEBERG_LOG: ("an Iceberg table", "Give --from-table NAME, or that folder with --format iceberg."),
    ".hoodie": ("a Hudi table", "Give --from-table NAME, or that folder with --format hudi."),
    _SINK_LOG: ("a Spark streaming sink", "Read that folder with Spark, and mine the DataFrame."),
}


def refuse_bypassed_logs(files: Sequence[Location], listed: Mapping[Location, Mapping[str, Entry]]) -> None:
    """Look in every folder above the files. `listed` has the entries of those that were listed already."""
    seen = set()
    for file in files:
        # Tables keep their rows in columnar files. A sink takes any format, but only in partition folders.
        is_columnar = FORMATS.get(extension(file.name)) in ("parquet", "orc", "avro") or "." not in file.name
        folder, in_partitions = file.parent, True
        while (folder, is_columnar, in_partitions) not in seen:
            seen.add((folder, is_columnar, in_partitions))
            for log, (kind, advice) in _LOGS.items():
                if (in_partitions if log == _SINK_LOG else is_columnar) and has_log(folder, log, listed):
                    raise InputError(
                        f"{folder} is {kind}, whose files include rows that are deleted or were never "
                        f"committed. {advice}"
                    )
            folder, in_partitions = folder.parent, in_partitions and "=" in folder.name


def has_log(folder: Location, log: str, listed: Mapping[Location, Mapping[str, Entry]]) -> bool:
    # A user may be allowed to read a folder and not the ones above it.
    with suppress(OSError):
        entry = listed[folder].get(log) if folder in listed else (folder / log).entry()
        if entry and entry.is_folder:
            return log != _ICEBERG_LOG or any(".metadata.json" in name for name in (folder / log).entries())
    return False
