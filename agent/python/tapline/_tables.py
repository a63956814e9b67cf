"""Tables of pandas, NumPy, Polars and pyarrow. None of them is imported unless the job has."""

import sys
from collections.abc import Callable
from typing import Any

from . import _native
from ._path import PIECE_ROWS, Names, Path, Piece
from ._values import TIME_SCALES, is_a, text_of

Adder = Callable[[Path, Any, Names], None]

_NUMBERS = {
    **dict.fromkeys("bhilqBHI", (_native.INT, "i8")),
    **dict.fromkeys("LQ", (_native.UINT, "u8")),
    **dict.fromkeys("ef", (_native.FLOAT, "f4")),
    "d": (_native.DOUBLE, "f8"),
}


def _validity(missing: Any) -> bytes | None:
    if missing is None or not missing.any():
        return None
    return bytes(sys.modules["numpy"].packbits(~missing, bitorder="little"))


def _cells(values: Any, missing: Any) -> list[object]:
    if missing is None or not missing.any():
        return list(values)
    return [None if gone else value for value, gone in zip(values, missing.tolist())]


def _pack(values: Any, missing: Any = None) -> object:
    """A NumPy array as a column: its bytes where we have its type, and otherwise a list."""
    numpy = sys.modules["numpy"]
    if values.ndim > 1 or values.dtype.names:
        return list(values)
    if is_a(values, "numpy.ma", "MaskedArray"):
        values, missing = values.data, numpy.ma.getmaskarray(values)
    if number := _NUMBERS.get(values.dtype.char):
        return number[0], 0, values.astype(number[1], copy=False).tobytes(), _validity(missing)
    if values.dtype.kind == "M":
        unit, step = numpy.datetime_data(values.dtype)
        if step == 1 and (scale := TIME_SCALES.get(unit, 10)) <= 9:
            missing = numpy.isnat(values) if missing is None else numpy.isnat(values) | missing
            return _native.TIMESTAMP, scale, values.astype("i8").tobytes(), _validity(missing)
    # tolist() is quick, but it makes plain integers of nanoseconds.
    return _cells(values if values.dtype.kind in "Mm" else values.tolist(), missing)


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

    def add(piece: Piece) -> None:
        parts = [column[piece] for column in columns]
        rows = len(piece) if isinstance(piece, list) else piece.stop - piece.start
        path.handle.columns(tuple(map(_pack, parts)), names, rows)

    path.give(len(array), names, add, PIECE_ROWS)


def _array_of(column: Any) -> Any:
    """The values of a series or an index. Each step on a series would cost more than its cells."""
    is_plain = isinstance(column.dtype, sys.modules["numpy"].dtype)
    return column.to_numpy() if is_plain else column.array


def _pandas_column(values: Any, absent: Any = False) -> object:
    """What pandas calls missing is NULL, and so NaN is too."""
    numpy, dtype = sys.modules["numpy"], values.dtype
    if is_a(dtype, "pandas", "CategoricalDtype"):
        return _decode(dtype.categories, numpy.where(absent, -1, values.codes))
    missing = numpy.asarray(sys.modules["pandas"].isna(values)) | absent
    if is_a(dtype, "pandas", "ArrowDtype"):
        # Through NumPy, the integers of a list that has a NULL would become floats.
        return *values.__arrow_array__().combine_chunks().__arrow_c_array__(), _validity(missing)
    if isinstance(dtype, numpy.dtype):
        return _pack(values, missing)
    if dtype.kind in "biuf" and hasattr(dtype, "numpy_dtype"):  # Int64, Float32, boolean and so on
        return _pack(values.to_numpy(dtype.numpy_dtype, na_value=dtype.type(0)), missing)
    if is_a(dtype, "pandas", "SparseDtype"):
        # The fill value may be NaN among integers, or have more digits than the others.
        dense = numpy.zeros(len(values), dtype.subtype)
        if not sys.modules["pandas"].isna(dtype.fill_value):
            dense[:] = dtype.fill_value
        dense[values.sp_index.to_int_index().indices] = values.sp_values
        return _pack(dense, missing)
    return _cells(values.astype(object), missing)


def _decode(labels: Any, codes: Any) -> object:
    """Categories, or a level of an index. pandas would make floats of them where one is missing."""
    if not len(labels):
        return [None] * len(codes)
    taken, missing = labels.take(codes), codes < 0
    if hasattr(taken, "levels"):  # tuples
        return _cells(taken, missing)
    return _pandas_column(_array_of(taken), missing)


def _index_column(index: Any, level: int) -> object:
    if hasattr(index, "levels"):
        return _decode(index.levels[level], index.codes[level])
    return _pandas_column(_array_of(index))


def _arrays_of(data: Any) -> list[Any]:
    """A frame remembers the series that it has given out, so a view of it is asked."""
    if data.ndim == 1:
        return [_array_of(data)]
    return [_array_of(column) for _, column in data.iloc[:].items()]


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
    arrays: list[Any] = []

    def add(rows: Piece) -> None:
        arrays[:] = arrays or _arrays_of(data)
        places = rows if isinstance(rows, slice) else sys.modules["numpy"].array(rows)
        labels = index[places]
        columns = [_index_column(labels, level) for level in levels]
        columns += [_pandas_column(values[places]) for values in arrays]
        path.handle.columns(tuple(columns), names, len(labels))

    path.give(len(data), names, add, PIECE_ROWS * 8)


def _add_polars(path: Path, data: Any, names: Names) -> None:
    polars = sys.modules["polars"]
    frame = data.to_frame(data.name or "value") if isinstance(data, polars.Series) else data

    def exportable(column: Any) -> Any:
        if column.dtype.is_object():  # it would be exported as addresses
            return polars.Series([path.text_of(cell) for cell in column], dtype=polars.String)
        return column.rechunk()

    def add(rows: Piece) -> None:
        """Polars gathers or rechunks a whole frame with its threads, which a forked child would
        wait for without end. So that is done a column at a time."""
        index_type = polars.get_index_type()
        places = rows if isinstance(rows, slice) else polars.Series(rows, dtype=index_type)
        columns = {column.name: exportable(column[places]) for column in frame.get_columns()}
        piece = polars.DataFrame(columns) if columns else frame[places]
        path.handle.stream(piece.__arrow_c_stream__())

    # Exporting may copy, so it is done in pieces.
    path.give(frame.height, frame.columns, add, PIECE_ROWS * 32)


def _add_pyarrow(path: Path, data: Any, names: Names) -> None:
    """Exporting copies nothing, and the library reads only the rows that are of use."""
    if len(data):
        path.handle.stream(data.__arrow_c_stream__())
    else:
        path.give(0, getattr(data, "column_names", ()), lambda _: None, 1)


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
