"""Names the file that a step reads or writes as OpenLineage does: see proto/wire/provenance.h."""

import os
import re
from typing import Any

_ARGUMENTS = "filepath_or_buffer path_or_buf path io excel_writer source file workbook".split()
_NOT_OF_FILES = re.compile(r"sql|database|clipboard|gbq|normalize|^(__next__|get_chunk|read)$")

# A URL's user, password and query are left out, since they may be credentials.
_URL = re.compile(r"(\w+)://(?:[^/]*:.*@|[^/]*@)?([^/?#\s]*)([^?#]*)")
_BUCKETS = {"s3": "s3", "s3a": "s3", "gs": "gs", "gcs": "gs"}


def place_of(function: str, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> str | None:
    """Returns a namespace, a space and a name. The `arguments` leave out a written frame."""
    target = arguments[0] if arguments else next(filter(None, map(keywords.get, _ARGUMENTS)), None)
    if _NOT_OF_FILES.search(function) or not isinstance(target, (str, os.PathLike)):
        return None
    name = os.fsdecode(target)
    if url := _URL.match(name):
        scheme, host, name = url.groups()
        if scheme in _BUCKETS:
            return f"{_BUCKETS[scheme]}://{host} {name.lstrip('/')}"
        if scheme != "file":
            return None  # the path of a web address may be a credential too
    name = os.path.expanduser(name)
    exists = os.path.isfile(name) or os.path.isdir(name)  # some readers take the text itself
    return f"file {os.path.abspath(name)}" if exists else None
