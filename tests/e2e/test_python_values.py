"""A value has one exact text, whichever container or library brings it."""

import pytest

from harness import outside
from python_jobs import Python
from test_arrow import TYPES as ARROW_TYPES

BIG = 2**53 + 1
PRELUDE = f"""
        import array, collections, enum, fractions, pathlib, uuid, warnings
        import datetime as dt, numpy as np, pandas as pd
        from decimal import Decimal as D
        BIG = {BIG}
        class Bare:
            pass
        Size = enum.IntEnum("Size", "SMALL")
"""

# A column of one value and then a missing one, and the text of the value.
DTYPES = {
    **{f"pd.array([7, None], '{kind}{bits}')": "7"
       for kind in ("Int", "UInt") for bits in (8, 16, 32, 64)},
    "pd.array([BIG, None], 'Int64')": str(BIG),
    "pd.arrays.IntegerArray(np.array([2**64 - 1] * 2, 'u8'), np.array([False, True]))":
        str(2**64 - 1),
    "pd.array([0.1, None], 'Float32')": "0.1",
    "pd.array([0.1, None], 'Float64')": "0.1",
    "pd.array([True, None], 'boolean')": "true",
    "pd.array(['nan', None], 'string')": "nan",
    "pd.Series(['nan', None])": "nan",
    "np.array([0.5, np.nan], 'f2')": "0.5",
    "np.array([0.1, np.nan], 'f4')": "0.1",
    "np.array([np.inf, np.nan])": "Infinity",
    "np.array([0.5, np.nan], np.longdouble)": "0.5",
    "np.array([1j, np.nan])": "1j",
    "pd.Series([BIG, np.nan], dtype=object)": str(BIG),
    "pd.Series([D('1.50'), D('NaN')])": "1.50",
    "pd.Series([dt.date(2026, 1, 2), pd.NaT], dtype=object)": "2026-01-02",
    "pd.Series([[1, None], pd.NA])": "[1,null]",
    "pd.Categorical([BIG, None])": str(BIG),
    "pd.Categorical(['a', None])": "a",
    "pd.Categorical([(1, 2), None])": "[1,2]",
    "pd.Categorical(pd.to_datetime(['2026-01-02', None]))": "2026-01-02T00:00:00",
    "pd.cut([1, np.nan], [0, 2])": "(0, 2]",
    "pd.arrays.SparseArray(np.array([0.1, np.nan], 'f4'))": "0.1",
    "pd.arrays.SparseArray([0, np.nan], fill_value=0)": "0",
    "pd.to_datetime(['2026-01-02 03:04:05.000000001', None])": "2026-01-02T03:04:05.000000001",
    "pd.to_datetime(['2026-01-02', None]).tz_localize('CET')": "2026-01-02T00:00:00+01:00",
    "pd.to_timedelta(['-1.5s', None])": "-1.500000000",
    "pd.PeriodIndex(['2026-01', None], freq='M')": "2026-01",
    "pd.arrays.IntervalArray.from_tuples([(0.5, 1.5), None])": "(0.5, 1.5]",
}

OBJECTS = {
    "np.float32(0.1)": "0.1",
    "np.float64(0.1)": "0.1",
    "np.int8(-3)": "-3",
    "np.uint64(2**64 - 1)": str(2**64 - 1),
    "np.bool_(True)": "true",
    "np.str_('a')": "a",
    "np.array(5)": "5",
    "np.datetime64('2026-01-02')": "2026-01-02",
    "np.datetime64('2026-01-02T03')": "2026-01-02T03:00:00",
    "np.datetime64('2026-01-02T03:04:05.000000001')": "2026-01-02T03:04:05.000000001",
    "pd.Timestamp('2026-01-02 03:04:05.000000001')": "2026-01-02T03:04:05.000000001",
    "dt.datetime(2026, 1, 2, 3, 4, 5, 1)": "2026-01-02T03:04:05.000001",
    "np.timedelta64(-1500, 'ms')": "-1.500000000",
    "np.timedelta64(1, 'D')": "86400.000000000",
    "D('1E+2')": "100",
    "fractions.Fraction(1, 3)": "1/3",
    "pathlib.PurePosixPath('a/b')": "a/b",
    "Size.SMALL": "1",
    "Bare()": "[not shown: Bare has no text]",
    "set('badc')": '["a","b","c","d"]',
    "frozenset([100, 9, 10])": "[9,10,100]",
    "collections.deque([1, '1'])": '[1,"1"]',
    "range(2)": "[0,1]",
    "array.array('i', [1])": "[1]",
    "[BIG, None, float('nan'), pd.NA, pd.NaT]": f'["{BIG}",null,"NaN",null,null]',
    "{'at': dt.datetime(2026, 1, 2), 'n': D('1.50')}": '{"at":"2026-01-02T00:00:00","n":"1.50"}',
    "np.array([[0.1], [2]], 'f4')": "[[0.1],[2]]",
    "np.array(['2026-01-02', 'NaT'], 'M8[ns]')": '["2026-01-02T00:00:00",null]',
    "np.array(['x'] * 2000)": "[" + ",".join(['"x"'] * 2000) + "]",
    "np.ma.array([1, 2], mask=[0, 1])": "[1,null]",
    "np.array([(1, 'a')], [('n', 'i4'), ('s', 'U1')])[0]": '{"n":1,"s":"a"}',
    "pd.Series(range(100))": str(list(range(100))).replace(" ", ""),
    "pd.DataFrame({'a': [1, 2]})": '{"a":[1,2]}',
}


@pytest.fixture(params=["oldest", "newest"])
def each_python(request, tapline):
    if request.param == "oldest":
        return Python(tapline)
    return Python(tapline, outside("TAPLINE_ARROW_PYTHON"))


def texts(python, path):
    """Each column's cells as an export has them, with None for NULL."""
    names, *rows = python.tapline.csv("export", "last", path, "--exact")
    nulls = python.columns(path)
    return {name: [None if cell is None else row[place] for row, cell in zip(rows, nulls[name])]
            for place, name in enumerate(names)}


def test_every_dtype_of_pandas(each_python):
    result = each_python(PRELUDE + f"""
        frame = pd.DataFrame({{source: eval(source) for source in {list(DTYPES)!r}}})
        assert all(list(column.isna()) == [False, True] for _, column in frame.items())
        levels = pd.MultiIndex([[BIG], ["a"]], [[0, -1], [-1, 0]], names=["id", "kind"])
        warnings.simplefilter("error")
        with tapline.run("job"):
            tapline.tap("whole", frame)
            tapline.tap("apart", frame[:1])
            tapline.tap("apart", frame[1:])
            tapline.tap("indexed", pd.Series([1, 2], levels))
    """, tap=True)
    for path in "whole", "apart":
        assert texts(each_python, path) == {name: [text, None] for name, text in DTYPES.items()}
    assert texts(each_python, "indexed") == {
        "id": [str(BIG), None], "kind": [None, "a"], "value": ["1", "2"]}
    assert (result.stdout, result.stderr, each_python.said()) == ("", "", [])


def test_every_object_in_a_cell(each_python):
    result = each_python(PRELUDE + f"""
        row = {{source: eval(source) for source in {list(OBJECTS)!r}}}
        frame = pd.DataFrame({{name: np.array([None, "x"]) for name in row}}, dtype=object)
        for name, value in row.items():
            cells = np.array([None, "x"])
            cells[0] = [value]
            frame[name] = pd.Series(np.frompyfunc(lambda cell: cell[0], 1, 1)(cells), dtype=object)
        warnings.simplefilter("error")
        with tapline.run("job"):
            tapline.tap("alone", row)
            tapline.tap("mixed", frame)
            tapline.tap("times", np.array([1, "NaT"], "m8[ns]"))
            tapline.tap("masked", np.ma.array([0.1, 1], "f4", mask=[0, 1]))
    """, tap=True)
    assert texts(each_python, "alone") == {name: [text] for name, text in OBJECTS.items()}
    assert texts(each_python, "mixed") == {name: [text, "x"] for name, text in OBJECTS.items()}
    assert each_python.columns("times") == {"value": ["0.000000001", None]}
    assert each_python.columns("masked") == {"value": [0.1, None]}
    assert (result.stdout, result.stderr, each_python.said()) == ("", "", [])


def test_a_column_of_arrow_is_the_same_in_pandas(arrow_python):
    types = {source: both for source, both in ARROW_TYPES.items() if "nan" not in source}
    types[f"pa.array([[{BIG}, None], None])"] = [f'["{BIG}",null]', None]
    result = arrow_python(PRELUDE + f"""
        import pyarrow as pa, pyarrow.compute as pc
        wrap = pd.arrays.ArrowExtensionArray
        frame = pd.DataFrame({{source: wrap(eval(source)) for source in {list(types)!r}}})
        warnings.simplefilter("error")
        with tapline.run("job"):
            tapline.tap("frame", frame)
    """, tap=True)
    assert (result.stdout, result.stderr, arrow_python.said()) == ("", "", [])
    assert arrow_python.columns("frame") == types


def test_a_row_that_a_left_join_misses_is_null(python, tapline):
    python("""
        import pandas as pd
        rates = pd.DataFrame({"id": range(60), "rate": 5.0, "name": "x"})
        with tapline.run("job"):
            tapline.tap("joined", pd.DataFrame({"id": range(100)}).merge(rates, how="left"))
    """, tap=True)
    query = 'SELECT count(rate) rates, count(name) names, sum(rate > 4) high FROM "job/joined"'
    assert tapline.json("sql", query) == [{"rates": 60, "names": 60, "high": 60}]
