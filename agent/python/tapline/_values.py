"""What a Python value is, in terms that the library reads."""

import array
import collections
import dataclasses
import datetime
import sys
from collections.abc import Callable, Iterable, Mapping, MappingView, Set, ValuesView
from decimal import Decimal
from typing import Any

from . import _native

Hides = Callable[[str], bool]
HIDDEN = "***"
_BUILT_IN = (str, float, bool, bytes, type(None))
_COMMON_SCALARS = (*_BUILT_IN, int, Decimal, datetime.date, datetime.time, datetime.timedelta)
_SEQUENCES = (list, tuple, range, collections.deque, array.array, ValuesView)

# For each of NumPy's units of time, the decimal places of a second that it needs.
TIME_SCALES = {"s": 0, "ms": 3, "us": 6, "ns": 9, "ps": 12, "fs": 15, "as": 18}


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


def _parts_of(value: Any) -> Mapping[Any, Any] | Iterable[Any] | None:
    """The members or items of a container. The text of a large array or frame leaves some out."""
    if (members := members_of(value)) is not None:
        return members
    if isinstance(value, (*_SEQUENCES, Set)):
        return value
    library = type(value).__module__.partition(".")[0]
    if library == "numpy" and hasattr(value, "dtype"):
        if value.ndim:
            return list(getattr(value, "A", value))  # each row of a matrix is a matrix again
        return {name: value[name] for name in value.dtype.names} if value.dtype.names else None
    if library in ("pandas", "polars", "pyarrow"):
        if is_a(value, "pandas", "DataFrame"):
            return dict(value.items())
        if is_a(value, "polars", "DataFrame"):
            return dict(value.to_dict())
        if hasattr(value, "to_pylist"):
            return list(value.to_pylist())
        if hasattr(value, "to_list") or hasattr(value, "tolist"):
            return list(value)
    return None


def _unwrap(value: Any) -> Any:
    """The value inside a pyarrow scalar, or a NumPy array of no dimensions."""
    if is_a(value, "pyarrow", "Scalar"):
        return value.as_py()
    if is_a(value, "numpy", "ndarray") and value.ndim == 0:
        return None if is_a(value[()], "numpy.ma.core", "MaskedConstant") else value[()]
    return value


def _json(value: Any, hides: Hides) -> str:
    """The library writes each scalar, so a list has the text that it has when it comes by Arrow.

    A member with a secret's name is masked, as such a column would be. Bytes are written as text,
    since a secret would not be found in hexadecimal.
    """
    if not isinstance(value, _COMMON_SCALARS):
        value = _unwrap(value)
        if (parts := _parts_of(value)) is not None:
            return _json_of_parts(parts, hides)
    is_bytes = isinstance(value, (bytes, bytearray, memoryview))
    return _native.text(text_of(bytes(value)) if is_bytes else _describe_scalar(value), True)


def _json_of_parts(parts: Mapping[Any, Any] | Iterable[Any], hides: Hides) -> str:
    if isinstance(parts, Mapping):
        named = ((text_of(key), member) for key, member in parts.items())
        members = [_json(name, hides) + ":" + _json(HIDDEN if hides(name) else member, hides)
                   for name, member in named]
        return "{" + ",".join(members) + "}"
    items = [_json(item, hides) for item in parts]
    if isinstance(parts, Set) and not isinstance(parts, MappingView):
        items.sort(key=lambda item: (len(item), item))  # its own order differs in each process
    return "[" + ",".join(items) + "]"


def flatten(value: object, hides: Hides) -> str:
    """JSON for a container, and otherwise the value's own text."""
    try:
        parts = _parts_of(value)
        return text_of(value) if parts is None else _json_of_parts(parts, hides)
    except Exception as fault:
        return _not_shown(value, fault)


def _describe_moment(value: Any) -> object:
    if value != value:  # pandas's NaT
        return None
    kind = _native.TIMESTAMP if value.utcoffset() is None else _native.TIMESTAMPTZ
    is_fine = hasattr(value, "nanosecond") and getattr(value, "unit", "ns") == "ns"
    return kind, 9 if is_fine else 6, value.isoformat()


def _describe_duration(value: Any) -> object:
    microseconds = (value.days * 86400 + value.seconds) * 10**6 + value.microseconds
    if hasattr(value, "nanoseconds"):
        return _native.DECIMAL, 9, f"{microseconds * 1000 + value.nanoseconds}e-9"
    return _native.DECIMAL, 6, f"{microseconds}e-6"


def _describe_numpy_time(value: Any) -> object:
    numpy = sys.modules["numpy"]
    if numpy.isnat(value):
        return None
    unit = numpy.datetime_data(value.dtype)[0]
    if value.dtype.kind == "M":
        if unit in ("Y", "M", "W", "D"):
            return _native.DATE, 0, str(value.astype("M8[D]"))
        text = str(value if unit in TIME_SCALES else value.astype("M8[s]"))
        return _native.TIMESTAMP, TIME_SCALES.get(unit, 0), text
    if unit in ("Y", "M", "generic"):  # these have no length in seconds
        return str(value)
    unit = unit if unit in TIME_SCALES else "s"
    ticks, scale = int(value.astype(f"m8[{unit}]").astype("i8")), TIME_SCALES[unit]
    return _native.DECIMAL, max(scale, 9), f"{ticks}e-{scale}"


def _describe_numpy(value: Any) -> object:
    if value.dtype.char in "ef":
        return _native.FLOAT, 0, repr(float(value))
    if value.dtype.kind in "biu":
        return value.item() if int(value) < 2**63 else text_of(value)
    return _describe_numpy_time(value) if value.dtype.kind in "Mm" else text_of(value)


def _describe_scalar(value: Any) -> object:
    if isinstance(value, _BUILT_IN) or (type(value) is int and -2**63 <= value < 2**63):
        return value
    if isinstance(value, datetime.datetime):
        return _describe_moment(value)
    if isinstance(value, Decimal):
        exponent = value.as_tuple().exponent
        if not isinstance(exponent, int):
            return str(value)
        return _native.DECIMAL, max(-exponent, 0), str(value)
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
    if is_a(value, "numpy", "generic"):
        return _describe_numpy(value)
    if is_a(value, "uuid", "UUID"):
        return _native.GUID, 0, str(value)
    if value is getattr(sys.modules.get("pandas"), "NA", None):
        return None
    kind: Any = type(value)
    if kind.__str__ is object.__str__ and kind.__repr__ is object.__repr__:
        return f"[not shown: {kind.__name__} has no text]"  # but an address, which always differs
    return text_of(value)


def describe(hides: Hides, value: Any) -> object:
    """For a cell of no built-in type: a value that is of one, or a type, a scale and a text."""
    try:
        if not isinstance(value, _COMMON_SCALARS):
            value = _unwrap(value)
            if (parts := _parts_of(value)) is not None:
                return _json_of_parts(parts, hides)
        return _describe_scalar(value)
    except Exception as fault:
        return _not_shown(value, fault)
