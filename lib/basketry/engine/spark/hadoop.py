"""Hadoop's file systems, through the JVM of a classic Spark session."""

import errno
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from basketry.engine.spark.starting.session import is_classic
from basketry.errors import InputError
from basketry.locations.locate import OBJECT_STORES, URI, locate
from basketry.locations.location import Entry, FileSystem, Location
from basketry.redact import redact

# Each write is a call to the JVM, so small ones are gathered.
_WRITE_BYTES = 2**20
_RENAMING_SCHEMES = ("hdfs", "webhdfs", "swebhdfs", "viewfs", "ofs")
_NO_CONNECTOR = re.compile("UnsupportedFileSystemException|ClassNotFoundException")
_ERROR_NUMBERS = {
    "FileNotFoundException": errno.ENOENT,
    "AccessControlException": errno.EACCES,
    "AccessDeniedException": errno.EACCES,
    "ParentNotDirectoryException": errno.ENOTDIR,
}


@contextmanager
def _os_errors() -> Iterator[None]:
    try:
        yield
    except Py4JJavaError as error:
        cause = error.java_exception
        number = _ERROR_NUMBERS.get(cause.getClass().getSimpleName(), errno.EIO)
        raise OSError(number, redact(cause.toString())) from error


def locate_on(spark: SparkSession, path: str | os.PathLike[str]) -> Location:
    """Where Spark would look for `path`. Without a scheme, that is on Hadoop's default file system."""
    path = os.path.expanduser(path)
    if not path or not is_classic(spark):
        return locate(path, any_scheme=True)
    try:
        location = _hadoop_location(spark, path)
    except (OSError, PySparkException) as error:
        if (uri := URI.match(path)) and uri[1] in OBJECT_STORES and _NO_CONNECTOR.search(str(error)):
            location = locate(path)
            location.system.lacks_connector = True
            return location
        raise InputError(redact(f"Cannot reach {path} from this machine: {error}")) from error
    # The JVM's working folder is the one it started in, which need not be ours any more.
    return locate(path) if location.system.prefix == "file://" else location


@_os_errors()
def _hadoop_location(spark: Any, path: str) -> Location:
    jvm, settings = spark._jvm, spark._jsparkSession.sessionState().newHadoopConf()
    given = jvm.org.apache.hadoop.fs.Path(path)
    files = given.getFileSystem(settings)
    uri = files.makeQualified(given).toUri()
    return Location(HadoopFiles(jvm, files, uri.getScheme(), uri.getAuthority() or ""), uri.getPath())


class HadoopFiles(FileSystem):
    def __init__(self, jvm: Any, files: Any, scheme: str, authority: str) -> None:
        self._jvm, self._files = jvm, files
        self._hadoop = jvm.org.apache.hadoop.fs
        self.prefix = f"{scheme}://{authority}"
        self.renames_folders = scheme in _RENAMING_SCHEMES

    def _at(self, path: str) -> Any:
        return self._hadoop.Path(self.prefix + path)

    def entry(self, path: str) -> Entry | None:
        try:
            with _os_errors():
                return _entry(self._files.getFileStatus(self._at(path)))
        except FileNotFoundError:
            return None

    def entries(self, folder: str) -> dict[str, Entry]:
        try:
            with _os_errors():
                return {s.getPath().getName(): _entry(s) for s in self._files.listStatus(self._at(folder))}
        except FileNotFoundError:
            return {}

    @_os_errors()
    def open(self, path: str) -> Any:
        size = self._files.getFileStatus(self._at(path)).getLen()
        return _Reader(self._jvm, self._files.open(self._at(path)), size)

    @_os_errors()
    def create(self, path: str) -> Any:
        return io.BufferedWriter(_Writer(self._files.create(self._at(path), True)), _WRITE_BYTES)

    @_os_errors()
    def make_folder(self, path: str) -> None:
        if self.renames_folders:
            self._files.mkdirs(self._at(path))

    @_os_errors()
    def copy_access(self, path: str, to: str) -> None:
        if self.renames_folders:
            earlier = self._files.getFileStatus(self._at(path))
            self._files.setPermission(self._at(to), earlier.getPermission())
            if earlier.getGroup() != self._files.getFileStatus(self._at(to)).getGroup():
                self._files.setOwner(self._at(to), None, earlier.getGroup())

    @_os_errors()
    def copy(self, path: str, to: str) -> None:
        files = self._files
        self._hadoop.FileUtil.copy(files, self._at(path), files, self._at(to), False, files.getConf())

    @_os_errors()
    def rename(self, path: str, to: str) -> None:
        # Onto an existing folder, Hadoop would nest the one in the other and report success.
        if self.entry(to) or not self._files.rename(self._at(path), self._at(to)):
            raise OSError(f"could not rename {path} to {to}")

    @_os_errors()
    def delete(self, path: str) -> None:
        if not self._files.delete(self._at(path), True) and self.entry(path):
            raise OSError(f"could not delete {path}")


def _entry(status: Any) -> Entry:
    return Entry(status.isDirectory(), status.getLen(), status.getModificationTime() / 1000)


class _Writer(io.RawIOBase):
    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def writable(self) -> bool:
        return True

    @_os_errors()
    def write(self, content: Any) -> int:
        self._stream.write(bytes(content))
        return len(content)

    @_os_errors()
    def close(self) -> None:
        if not self.closed:
            super().close()
            self._stream.close()


class _Reader(io.RawIOBase):
    """A Hadoop input stream as a Python file, so that Arrow can read just the parts that it needs."""

    def __init__(self, jvm: Any, stream: Any, size: int) -> None:
        self._read = jvm.org.apache.commons.io.IOUtils.toByteArray
        self._stream, self._size, self._position = stream, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    @_os_errors()
    def readinto(self, buffer: Any) -> int:
        count = max(0, min(len(buffer), self._size - self._position))
        if count:
            self._stream.seek(self._position)
            buffer[:count] = self._read(self._stream, count)
            self._position += count
        return count

    def close(self) -> None:
        if not self.closed:
            self._stream.close()
        super().close()
