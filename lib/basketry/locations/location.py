"""Files and folders on any file system, behind the few operations that a stored result needs."""

import ctypes
import errno
import os
import posixpath
import re
import shutil
import stat
import sys
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from pyarrow import fs

from basketry.redact import redact


class Entry(NamedTuple):
    is_folder: bool
    size: int
    modified: float
    # A local file's inode, and when that last changed.
    number: int = 0
    changed: float = 0


class FileSystem(ABC):
    """Paths are absolute and literal, never globs. A failure is an OSError."""

    prefix: str
    """What makes a path into the URI that Spark knows it by."""
    renames_folders: bool
    """Whether a folder moves in one step. An object store moves it file by file."""
    opens_files = True
    """Whether this process can read the files, and not only list them."""
    lacks_connector = False
    """Whether Spark is known to have no connector for it, so that only Arrow can reach it."""

    @abstractmethod
    def entry(self, path: str) -> Entry | None: ...

    @abstractmethod
    def entries(self, folder: str) -> dict[str, Entry]:
        """What is in the folder, by name; nothing if it is missing."""

    def all_entries(self, folder: str) -> dict[str, Entry]:
        """The same, or a failure if the folder holds something that no entry leads to."""
        return self.entries(folder)

    @abstractmethod
    def open(self, path: str) -> Any:
        """A seekable binary file."""

    @abstractmethod
    def create(self, path: str) -> Any:
        """A binary file to write, in a folder that exists."""

    @abstractmethod
    def make_folder(self, path: str) -> None:
        """With its parents, unless it is there."""

    @abstractmethod
    def copy(self, path: str, to: str) -> None: ...

    @abstractmethod
    def rename(self, path: str, to: str) -> None: ...

    @abstractmethod
    def delete(self, path: str) -> None:
        """Delete a file or a whole folder, if it is there."""

    def copy_access(self, path: str, to: str) -> None:  # noqa: B027  An object store has its bucket's policy.
        """Give `to` the group and the permissions of `path`."""

    def exchange(self, one: str, other: str) -> bool:
        """Swap two folders in one step, or return False where that cannot be done."""
        return False


@dataclass(frozen=True)
class Location:
    """A path on a file system."""

    system: FileSystem = field(compare=False)
    path: str

    def __truediv__(self, name: str) -> "Location":
        return replace(self, path=posixpath.join(self.path, name))

    def __str__(self) -> str:
        return self.path if self.is_local else redact(self.uri)

    @property
    def is_local(self) -> bool:
        return isinstance(self.system, LocalFiles)

    @property
    def is_picklable(self) -> bool:
        """Whether another process can use it. Hadoop's file systems belong to the driver's JVM."""
        return isinstance(self.system, ArrowFiles)

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    @property
    def parent(self) -> "Location":
        return replace(self, path=posixpath.dirname(self.path))

    @property
    def uri(self) -> str:
        """For Spark's writers."""
        return self.system.prefix + self.path

    @property
    def pattern(self) -> str:
        """For Spark's readers, which take every path as a glob."""
        return self.system.prefix + re.sub(r"[\\\[\]{}*?]", r"\\\g<0>", self.path)

    def entry(self) -> Entry | None:
        return self.system.entry(self.path)

    def entries(self) -> dict[str, Entry]:
        return self.system.entries(self.path)

    def files(self) -> list[str]:
        """The relative paths of all files below this folder."""
        found = []
        for name, entry in self.entries().items():
            found += [f"{name}/{below}" for below in (self / name).files()] if entry.is_folder else [name]
        return found

    def open(self) -> Any:
        return self.system.open(self.path)

    def create(self) -> Any:
        return self.system.create(self.path)

    def make_folder(self) -> None:
        self.system.make_folder(self.path)

    def write(self, content: bytes) -> None:
        self.parent.make_folder()
        with self.create() as file:
            file.write(content)

    def delete(self) -> None:
        self.system.delete(self.path)


class ArrowFiles(FileSystem):
    """A file system that this process reaches through `pyarrow.fs`."""

    def __init__(self, files: fs.FileSystem, prefix: str, root: str = "") -> None:
        """`root` is what Arrow wants before a path: the bucket, on an object store."""
        self._files, self.prefix, self._root = files, prefix, root
        self.renames_folders = files.type_name in ("local", "hdfs")

    def entry(self, path: str) -> Entry | None:
        info = self._files.get_file_info(self._root + path)
        # On an object store, an empty object may have the name of a folder.
        if info.is_file and not info.size and not self.renames_folders and self.entries(path):
            return _entry(info)._replace(is_folder=True)
        return None if info.type == fs.FileType.NotFound else _entry(info)

    def entries(self, folder: str) -> dict[str, Entry]:
        return self._listed(folder)[0]

    def all_entries(self, folder: str) -> dict[str, Entry]:
        entries, hidden = self._listed(folder)
        if hidden:
            raise OSError(errno.EPERM, f"the keys that start with {hidden[0]} are out of reach. Rename them")
        return entries

    def _listed(self, folder: str) -> tuple[dict[str, Entry], list[str]]:
        """The entries, and the starts of an object store's keys that they leave out."""
        own, entries, hidden = (self._root + folder).rstrip("/"), dict[str, Entry](), []
        infos = self._files.get_file_info(fs.FileSelector(self._root + folder, allow_not_found=True))
        for info in sorted(infos, key=lambda info: not info.is_file):
            # Arrow lists the keys under folder// as the folder itself, and cannot open them.
            if info.path.rstrip("/") == own:
                hidden.append(f"{own}//")
            elif info.base_name in entries and entries[info.base_name].size:
                hidden.append(f"{info.path}/")
            else:
                entries[info.base_name] = _entry(info)
        return entries, hidden

    def open(self, path: str) -> Any:
        return self._files.open_input_file(self._root + path)

    def create(self, path: str) -> Any:
        return self._files.open_output_stream(self._root + path, compression=None)

    def make_folder(self, path: str) -> None:
        # An object store needs no folders, and Arrow's stand-ins for them would be left behind.
        if self.renames_folders:
            self._files.create_dir(self._root + path)

    def copy(self, path: str, to: str) -> None:
        self._files.copy_file(self._root + path, self._root + to)

    def rename(self, path: str, to: str) -> None:
        self._files.move(self._root + path, self._root + to)

    def delete(self, path: str) -> None:
        if entry := self.entry(path):
            with suppress(FileNotFoundError):
                (self._files.delete_dir if entry.is_folder else self._files.delete_file)(self._root + path)


class LocalFiles(ArrowFiles):
    def __init__(self) -> None:
        super().__init__(fs.LocalFileSystem(), "file:///" if os.name == "nt" else "file://")

    def entry(self, path: str) -> Entry | None:
        try:
            return _local_entry(os.stat(path))
        except (FileNotFoundError, NotADirectoryError):
            return None

    def entries(self, folder: str) -> dict[str, Entry]:
        # Arrow's listing fails as a whole on one link that it cannot follow, however unrelated.
        found = {}
        for name in os.listdir(folder) if os.path.isdir(folder) else []:
            with suppress(OSError):
                path = posixpath.join(folder, name)
                found[name] = _local_entry(os.stat(path) if os.path.exists(path) else os.lstat(path))
        return found

    all_entries = entries

    def make_folder(self, path: str) -> None:
        os.makedirs(path, exist_ok=True)

    def copy(self, path: str, to: str) -> None:
        try:
            os.link(path, to)
        except OSError:  # Some file systems have no hard links.
            shutil.copy(path, to)

    def copy_access(self, path: str, to: str) -> None:
        earlier, status = os.stat(path), os.stat(to)
        if os.name != "posix" or os.geteuid() not in (0, status.st_uid):
            return
        mode = earlier.st_mode & 0o7777
        try:
            os.chown(to, earlier.st_uid if os.geteuid() == 0 else -1, earlier.st_gid)
        except OSError:  # What one group was allowed must not pass to another.
            mode &= ~0o070 if earlier.st_gid != status.st_gid else mode
        # This brings the access lists along, and the times too, which are put back.
        with suppress(PermissionError):  # FAT and some network mounts have no permissions to set.
            shutil.copystat(path, to)
            os.utime(to, ns=(status.st_atime_ns, status.st_mtime_ns))
            os.chmod(to, mode)

    def exchange(self, one: str, other: str) -> bool:
        # Python has no wrapper for these calls. Both take 2 as the flag that asks for a swap.
        first, second, here = os.fsencode(one), os.fsencode(other), -100
        with suppress(AttributeError):
            if sys.platform == "linux":
                return ctypes.CDLL(None).renameat2(here, first, here, second, 2) == 0
            if sys.platform == "darwin":
                return ctypes.CDLL(None).renamex_np(first, second, 2) == 0
        return False


def _local_entry(status: os.stat_result) -> Entry:
    return Entry(
        stat.S_ISDIR(status.st_mode), status.st_size, status.st_mtime, status.st_ino, status.st_ctime
    )


def _entry(info: fs.FileInfo) -> Entry:
    return Entry(info.type == fs.FileType.Directory, info.size or 0, (info.mtime_ns or 0) / 1e9)
