"""What a Python value is, in terms that the library reads."""

import dataclasses
import datetime
import json
import sys
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

from . import _native

Hides = Callable[[str], bool]
HIDDEN = "***"


def is_a(value: object, module: str, *classes: str) -> bool:
    """As isinstance, without importing: if the job has not, the value is no such thing."""
    found = sys.modules.get(module)
    return bool(found) and any(isinstance(value, getattr(found, name, ())) for name in classes)


def text_of(value: object) -> str:
    try:
        if isinstance(value, (bytes, bytearray)):
            return value.decode(errors="surrogateescape")
        if type(value) is int:
            return str(Decimal(value))  # str() refuses more than 4,300 digits
        return str(value)
    except Exception as fault:
        return _not_shown(value, fault)


def name_of(value: object) -> str:
    """Only a string is a name. The text of anything else could hold rows, which no mask reaches."""
    return text_of(value) if isinstance(value, str) else f"unnamed {type(value).__name__}"


def _not_shown(value: object, fault: Exception) -> str:
    return f"[not shown: {type(value).__name__} raised {type(fault).__name__}]"


def members_of(value: Any) -> Mapping[Any, Any] | None:
    """The parts of a value whose parts have names."""
    if isinstance(value, Mapping):
        return value
    if dataclasses.is_dataclass(type(value)):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(value, "_asdict"):  # a named tuple, or a row of SQLAlchemy's
        return dict(value._asdict())
    if is_a(value, "sqlite3", "Row"):
        return dict(value)
    return None


def _plain(value: Any, hides: Hides) -> object:
    """For JSON. A member with a secret's name is masked, as such a column would be."""
    if value is None or isinstance(value, (str, bool)):
        return value
    if isinstance(value, (int, float)) and abs(value) <= 2**53:
        return value
    if (members := members_of(value)) is not None:
        named = ((text_of(key), member) for key, member in members.items())
        return {name: HIDDEN if hides(name) else _plain(member, hides) for name, member in named}
    if isinstance(value, (list, tuple, set, frozenset)):
        return [_plain(item, hides) for item in value]
    if type(value).__module__ == "numpy" and value.dtype.kind in "biufO":
        return _plain(value.item() if value.ndim == 0 else value.tolist(), hides)
    return text_of(value)


def flatten(value: object, hides: Hides) -> str:
    """JSON for a container, and otherwise the value's own text."""
    try:
        plain = _plain(value, hides)
        if type(plain) is str:
            return plain
        if isinstance(plain, (dict, list)):
            return json.dumps(plain, ensure_ascii=False, separators=(",", ":"))
    except Exception as fault:
        return _not_shown(value, fault)
    return text_of(value)


def _describe_moment(value: Any) -> object:
    if value != value:  # pandas's NaT
        return None
    kind = _native.TIMESTAMP if value.utcoffset() is None else _native.TIMESTAMPTZ
    return kind, 9 if hasattr(value, "nanosecond") else 6, value.isoformat()


def _describe_duration(value: Any) -> object:
    microseconds = (value.days * 86400 + value.seconds) * 10**6 + value.microseconds
    if hasattr(value, "nanoseconds"):
        return _native.DECIMAL, 9, f"{microseconds * 1000 + value.nanoseconds}e-9"
    return _native.DECIMAL, 6, f"{microseconds}e-6"


def _describe_numpy(value: Any, hides: Hides) -> object:
    if value.ndim == 0 and value.dtype.char in "ef":
        return _native.FLOAT, 0, str(value.astype("f"))
    if value.ndim == 0 and value.dtype.kind in "biu":
        return value.item() if int(value) < 2**63 else text_of(value)
    return flatten(value, hides)


def describe(hides: Hides, value: Any) -> object:
    """For a cell of no built-in type: a value that is of one, or a type, a scale and a text."""
    try:
        if isinstance(value, datetime.datetime):
            return _describe_moment(value)
        if isinstance(value, Decimal):
            exponent = value.as_tuple().exponent
            return _native.DECIMAL, -exponent if isinstance(exponent, int) else -1, str(value)
        if isinstance(value, datetime.date):
            return _native.DATE, 0, value.isoformat()
        if isinstance(value, datetime.time):
            return value.isoformat() if value.tzinfo else (_native.TIME, 6, value.isoformat())
        if isinstance(value, datetime.timedelta):
            return _describe_duration(value)
        if isinstance(value, int):
            return _native.INT, 0, text_of(int(value))
        if isinstance(value, (bytearray, memoryview)):
            return bytes(value)
        if type(value).__module__ == "numpy":
            return _describe_numpy(value, hides)
        if is_a(value, "uuid", "UUID"):
            return _native.GUID, 0, str(value)
        if value is getattr(sys.modules.get("pandas"), "NA", None):
            return None
    except Exception as fault:
        return _not_shown(value, fault)
    return flatten(value, hides)
