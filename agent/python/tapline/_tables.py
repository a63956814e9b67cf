"""Tables of pandas, NumPy, Polars and pyarrow. None of them is imported unless the job has."""

import sys
from collections.abc import Callable
from typing import Any

from . import _native
from ._path import PIECE_ROWS, Names, Path
from ._values import is_a, text_of

Adder = Callable[[Path, Any, Names], None]

_NUMBERS = {
    **dict.fromkeys("bhilqBHI", (_native.INT, "i8")),
    **dict.fromkeys("LQ", (_native.UINT, "u8")),
    **dict.fromkeys("ef", (_native.FLOAT, "f4")),
    "d": (_native.DOUBLE, "f8"),
}
_TIME_SCALES = {"s": 0, "ms": 3, "us": 6, "ns": 9}


def _pack(values: Any) -> object:
    """A NumPy array as a column: its bytes where we have its type, and otherwise a list."""
    numpy = sys.modules["numpy"]
    if values.ndim > 1 or is_a(values, "numpy.ma", "MaskedArray"):
        return values.tolist()
    if number := _NUMBERS.get(values.dtype.char):
        return number[0], 0, values.astype(number[1], copy=False).tobytes(), None
    if values.dtype.kind == "M":
        scale = _TIME_SCALES.get(numpy.datetime_data(values.dtype)[0])
        if scale is not None:
            validity = numpy.packbits(~numpy.isnat(values), bitorder="little")
            return _native.TIMESTAMP, scale, values.astype("i8").tobytes(), validity.tobytes()
    return values.tolist()


def _add_numpy(path: Path, array: Any, names: Names) -> None:
    array = array.reshape(1) if array.ndim == 0 else array
    if array.dtype.names:
        names, columns = array.dtype.names, [array[name] for name in array.dtype.names]
    elif array.ndim == 1:
        names, columns = names[:1] or ("value",), [array]
    else:
        columns = [array[:, place] for place in range(array.shape[1])]
        names = names[:len(columns)]
        names += tuple(f"column_{place + 1}" for place in range(len(names), len(columns)))
    for first in path.wanted(len(array), names)[::PIECE_ROWS]:
        pieces = tuple(_pack(column[first:first + PIECE_ROWS]) for column in columns)
        path.handle.columns(pieces, names, min(PIECE_ROWS, len(array) - first))


def _pandas_column(series: Any) -> object:
    """In NumPy's types NaN is a value. The types of pandas itself say which cells are missing."""
    if is_a(series.dtype, "numpy", "dtype") and series.dtype.kind != "m":
        return _pack(series.to_numpy())
    values = series.array
    return [None if gone else value for value, gone in zip(values.astype(object), values.isna())]


def _add_pandas(path: Path, data: Any, names: Names) -> None:
    """An index is shown unless it is only the rows' numbers."""
    if data.ndim == 1:
        own = [names[0] if names else "value" if data.name is None else data.name]
    else:
        own = list(data.columns)
    index = data.index
    numbers = index.nlevels == 1 and index.name is None and index.dtype.kind in "iu"
    levels = range(0 if numbers or (len(index) == 0 and not any(index.names)) else index.nlevels)
    names = tuple(map(text_of, [index.names[level] or "index" for level in levels] + own))
    piece_rows = PIECE_ROWS * 8
    for first in path.wanted(len(data), names)[::piece_rows]:
        piece = data.iloc[first:first + piece_rows]
        columns = [piece.index.get_level_values(level) for level in levels]
        columns += [piece] if data.ndim == 1 else [column for _, column in piece.items()]
        path.handle.columns(tuple(map(_pandas_column, columns)), names, len(piece))


def _add_polars(path: Path, data: Any, names: Names) -> None:
    polars = sys.modules["polars"]
    frame = data.to_frame(data.name or "value") if isinstance(data, polars.Series) else data
    # Exporting may copy, so it is done in pieces.
    piece_rows = PIECE_ROWS * 32
    for first in path.wanted(frame.height, frame.columns)[::piece_rows]:
        piece = frame.slice(first, piece_rows)
        for name, dtype in zip(piece.columns, piece.dtypes):
            if dtype.is_object():  # it would be exported as addresses
                texts = [None if cell is None else text_of(cell) for cell in piece[name]]
                piece = piece.with_columns(polars.Series(name, texts, polars.String))
        path.handle.stream(piece.__arrow_c_stream__())


def _add_pyarrow(path: Path, data: Any, names: Names) -> None:
    if rows := path.wanted(len(data), getattr(data, "column_names", ())):
        path.handle.stream(data.slice(rows.start).__arrow_c_stream__())


def _add_arrow_array(path: Path, data: Any, names: Names) -> None:
    path.handle.array(*data.__arrow_c_array__())


def adder_for(data: object) -> Adder | None:
    """How to record `data`, if it is a table that reading leaves as it was."""
    if is_a(data, "pandas", "DataFrame", "Series"):
        return _add_pandas
    if is_a(data, "polars", "DataFrame", "Series"):
        return _add_polars
    if is_a(data, "pyarrow", "Table", "ChunkedArray"):
        return _add_pyarrow
    if hasattr(type(data), "__arrow_c_array__"):
        return _add_arrow_array
    if is_a(data, "numpy", "ndarray"):
        return _add_numpy
    return None
