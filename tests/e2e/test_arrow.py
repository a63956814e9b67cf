"""Arrow batches, made by the real pyarrow and Polars."""

import json

from harness import job

# For each column: an array of two values, and what they are shown as.
TYPES = {
    "pa.nulls(2)": [None, None],
    "pa.array([True, False])": [True, False],
    "pa.array([-128, 127], pa.int8())": [-128, 127],
    "pa.array([-32768, None], pa.int16())": [-32768, None],
    "pa.array([-2**31, 1], pa.int32())": [-2**31, 1],
    "pa.array([255, 0], pa.uint8())": [255, 0],
    "pa.array([65535, 0], pa.uint16())": [65535, 0],
    "pa.array([2**32 - 1, 0], pa.uint32())": [2**32 - 1, 0],
    "pa.array([2**64 - 1, 0], pa.uint64())": [str(2**64 - 1), 0],
    "pa.array([-1.5, 2**-24], pa.float32()).cast(pa.float16())": [-1.5, 5.9604645e-08],
    "pa.array([0.1, float('nan')], pa.float32())": [0.1, "NaN"],
    "pa.array(['', None], pa.large_string())": ["", None],
    "pa.array(['twelve bytes', 'thirteen byte'], pa.string_view())":
        ["twelve bytes", "thirteen byte"],
    "pa.array([b'a', b''], pa.binary_view())": ["61", ""],
    "pa.array([b'ab', None], pa.binary(2))": ["6162", None],
    "pa.array([bytes(16), None], pa.uuid())": ["00000000-0000-0000-0000-000000000000", None],
    "pa.array([D('-1.25'), None], pa.decimal32(5, 2))": ["-1.25", None],
    "pa.array([D('-1.25'), None], pa.decimal64(15, 3))": ["-1.250", None],
    "pa.array([D('9' * 38), D(-1)], pa.decimal128(38, 0))": ["9" * 38, "-1"],
    "pa.array([D('12e2'), D(0)], pa.decimal128(5, -2))": ["1200", "0"],
    "pa.array([D('-1.25'), None], pa.decimal256(9, 2))": ["-1.25", None],
    "pa.array([D('-' + '9' * 70), D('0.05')], pa.decimal256(76, 3))": [f"-{'9' * 70}.000", "0.050"],
    "pa.array([-1, 0], pa.date32())": ["1969-12-31", "1970-01-01"],
    "pa.array([-86400000, None], pa.date64())": ["1969-12-31", None],
    "pa.array([61, None], pa.time32('s'))": ["00:01:01", None],
    "pa.array([1, None], pa.time64('ns'))": ["00:00:00.000000001", None],
    "pa.array([-1, None], pa.timestamp('ms'))": ["1969-12-31T23:59:59.999", None],
    "pa.array([0, None], pa.timestamp('s', '-03:30'))": ["1969-12-31T20:30:00-03:30", None],
    "pa.array([0, None], pa.timestamp('s', 'Asia/Tokyo'))": ["1970-01-01T09:00:00+09:00", None],
    "pa.array([1774745999999, 1774746000000], pa.timestamp('ms', 'Europe/Paris'))":
        ["2026-03-29T01:59:59.999+01:00", "2026-03-29T03:00:00+02:00"],
    "pa.array([-1500, None], pa.duration('ms'))": ["-1.500", None],
    "pa.array([(1, 2, 3), None], pa.month_day_nano_interval())": ["P1M2DT0.000000003S", None],
    "pa.DictionaryArray.from_arrays([1, 0], [None, 'b'])": ["b", None],
    "pc.run_end_encode(pa.array([7, 8, 8, 9])).slice(2)": [8, 9],
    "pa.array([[1, None], []])": ["[1,null]", "[]"],
    "pa.array([['a'], None], pa.large_list_view(pa.string()))": ['["a"]', None],
    "pa.array([[0, 0], [1, 2], [3, 4]], pa.list_(pa.int8(), 2)).slice(1)": ["[1,2]", "[3,4]"],
    "pa.array([{'a': {'b': [0.5]}}, None])": ['{"a":{"b":[0.5]}}', None],
    "pa.array([[(1, 'x')], []], pa.map_(pa.int8(), pa.string()))": ['{"1":"x"}', "{}"],
    "pa.UnionArray.from_sparse(pa.array([1, 0], 'int8'), [pa.array([1, 2]), pa.array(['a', 'b'])])":
        ['"a"', "2"],
}


def test_every_type(arrow_python):
    arrow_python(f"""
        import pyarrow as pa, pyarrow.compute as pc
        from decimal import Decimal as D
        table = pa.table({{source: eval(source) for source in {list(TYPES)!r}}})
        with tapline.run("job"):
            assert tapline.tap("whole", table) is table
            tapline.tap("sliced", table.to_batches()[0].slice(1))
    """, tap=True)
    assert arrow_python.columns("whole") == TYPES
    assert arrow_python.columns("sliced") == {name: both[1:] for name, both in TYPES.items()}


def test_any_slice_gives_what_pyarrow_reads(arrow_python):
    result = arrow_python("""
        import json, random, pyarrow as pa
        chance = random.Random(1)
        def column(make, kind=None):
            values = [make() if chance.random() < 0.8 else None for _ in range(1000)]
            return pa.array(values, kind).slice(chance.randrange(20), 980)
        def text():
            return "x" * chance.randrange(30)
        columns = [column(lambda: chance.randrange(2**40)), column(lambda: chance.random() < 0.5),
                   column(text), column(text, pa.string_view()), column(text).dictionary_encode()]
        expected = []
        with tapline.run("job"):
            for turn in range(30):
                mask = pa.array([chance.random() < 0.1 for _ in range(980)]) if turn % 3 else None
                rows = pa.StructArray.from_arrays(columns, list("abcde"), mask=mask)
                rows = tapline.tap("p", rows.slice(chance.randrange(980), chance.randrange(600)))
                expected += [row or dict.fromkeys("abcde") for row in rows.to_pylist()]
        print(json.dumps(expected))
    """, tap=True)
    assert arrow_python.rows("p") == json.loads(result.stdout)


def test_polars_and_streams(arrow_python):
    arrow_python("""
        import polars as pl, pyarrow as pa
        frame = pl.DataFrame({
            "text": ["skipped", "a text of over twelve bytes", None],
            "kind": pl.Series(["x", "y", "x"], dtype=pl.Categorical),
            "wide": pl.Series([0, -2**127, 1], dtype=pl.Int128),
            "nested": [None, {"a": [1]}, {"a": []}],
            "object": pl.Series([0, 1j, None], dtype=pl.Object),
            "nothing": [None] * 3,
        })[1:]
        with tapline.run("job"):
            assert tapline.tap("frame", frame) is frame
            tapline.tap("lazy", pl.LazyFrame({"a": [1]}).map_batches(lambda _: 1 / 0))
            table = pa.concat_tables([pa.table({"a": [1, 2]})] * 2)
            reader = tapline.tap("reader", table.to_reader())
            assert pa.table(reader) == table
    """, tap=True)
    assert arrow_python.columns("frame") == {
        "text": ["a text of over twelve bytes", None], "kind": ["y", "x"],
        "wide": [str(-2**127), "1"], "nested": ['{"a":[1]}', '{"a":[]}'], "object": ["1j", None],
        "nothing": [None, None],
    }
    assert arrow_python.columns("reader") == {"a": [1, 2, 1, 2]}
    [(_, warning)] = arrow_python.said()
    assert "'lazy'" in warning and "collect()" in warning
    assert arrow_python.counts() == {"frame": 2, "lazy": None, "reader": 4}


def test_last_rows_are_kept_and_secrets_are_not(arrow_python):
    arrow_python("""
        import pyarrow as pa
        tapline.secret("p@ss/w0rd")
        with tapline.run("job", last_rows=2):
            tapline.tap("p", pa.record_batch({
                "n": range(1001),
                "view": pa.array(["db://me:p%40ss%2Fw0rd@host"] * 1001, pa.string_view()),
                "nested": [{"raw": b"p@ss/w0rd", "token": "unannounced"}] * 1001,
            }))
            raise ValueError
    """, status=1)
    assert arrow_python.counts() == {"p": 1001}
    assert arrow_python.columns("p", "--at-failure") == {
        "n": [999, 1000], "view": ["db://me:***@host"] * 2,
        "nested": ['{"raw":"2a2a2a","token":"***"}'] * 2,
    }
    arrow_python.assert_nowhere("p@ss/w0rd", "p%40ss%2Fw0rd", "unannounced")


def test_a_column_that_cannot_be_read_costs_no_other(tapline):
    tapline("tap", "add", "--next", "job", "p")
    tapline.execute(job("arrow_batch"))
    unknown, short = "[not shown: Arrow format '+future']", "[not shown: Arrow format 'l']"
    assert tapline.json("export", "last", "p") == [
        {"future": unknown, "id": number, "short": short} for number in (2, 3)]
