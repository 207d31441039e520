"""Telling a place that can never work from storage that failed this time, which a scheduler may retry."""

import errno
import re
from collections.abc import Iterator
from contextlib import contextmanager

from basketry.errors import BasketryError, InputError
from basketry.redact import redact

_LASTING = {
    errno.EACCES,
    errno.EEXIST,
    errno.EISDIR,
    errno.ELOOP,
    errno.ENAMETOOLONG,
    errno.ENOTDIR,
    errno.EPERM,
    errno.EROFS,
}
# Arrow gives an object store's errors no number.
_OBJECT_STORE = re.compile(r"AWS Error|google::cloud")
_REFUSED = re.compile(
    r"ACCESS_DENIED|NO_SUCH_BUCKET|INVALID_ACCESS_KEY_ID|SIGNATURE_DOES_NOT_MATCH|PERMISSION_DENIED"
    r"|UNAUTHENTICATED|Bucket '.*' not found"
)


def is_storage_fault(error: Exception) -> bool:
    """Arrow also raises OSError for bytes that came through well, but make no sense."""
    return isinstance(error, OSError) and (error.errno is not None or bool(_OBJECT_STORE.search(str(error))))


@contextmanager
def storage_errors(verb: str, place: object) -> Iterator[None]:
    """An OSError becomes "Cannot VERB PLACE", with status 2 only if trying again cannot help."""
    try:
        yield
    except OSError as error:
        lasting = error.errno in _LASTING or _REFUSED.search(str(error))
        raise (InputError if lasting else BasketryError)(redact(f"Cannot {verb} {place}: {error}")) from error
