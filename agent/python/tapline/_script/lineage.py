"""Which paths the rows of a frame came from. Nothing is stored in a frame, or keeps one alive."""

import functools
import weakref
from typing import Any

Origins = frozenset[str]
NONE: Origins = frozenset()

frame_types: tuple[type, ...] = ()  # the frames and series of the libraries that are watched
_known: dict[int, tuple[object, Origins]] = {}  # by id, with the weak reference that removes it


def mark(value: object, origins: Origins) -> None:
    key = id(value)
    known = _known.get(key)
    forget = known[0] if known else weakref.ref(value, functools.partial(_known.pop, key))
    _known[key] = forget, origins


def _holds_rows(value: object) -> bool:
    return isinstance(value, frame_types) or type(value).__name__.endswith(("GroupBy", "LazyFrame"))


def origins_of(value: Any) -> Origins:
    """Of a frame, a collection of frames, or a grouping or an indexer of pandas."""
    if known := _known.get(id(value)):
        return known[1]
    if isinstance(value, frame_types):
        return NONE
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, (list, tuple)):
        return of_all(value) if value and _holds_rows(value[0]) else NONE
    if type(value).__module__.startswith(("pandas", "types")):  # concat passes a SimpleNamespace
        for name in "obj", "objs":
            if (held := getattr(value, name, None)) is not None:
                return origins_of(held)
    return NONE


def of_all(values: Any) -> Origins:
    return NONE.union(*map(origins_of, values))


def carry(result: object, origins: Origins) -> None:
    """Adds to the origins of what an unrecorded step has made."""
    if not origins:
        return
    if _holds_rows(result):
        known = _known.get(id(result))
        mark(result, known[1] | origins if known else origins)
    elif type(result) is list and result and _holds_rows(result[0]):
        for part in result:
            carry(part, origins)


def after_finalize(result: object, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> None:
    """pandas calls `new.__finalize__(old)` for nearly all that it derives from a frame."""
    carry(result, origins_of(arguments[1] if len(arguments) > 1 else keywords["other"]))
