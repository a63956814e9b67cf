"""tapline.tap, with Python's own values and with pandas."""

import pytest

from harness import outside
from python_jobs import Python


def test_a_row_is_kept_as_it_was_at_the_call(python):
    """Scenario 8."""
    python("""
        tapline.start("job")
        row = {"id": 1, "tags": ["a"], "raw": bytearray(b"x")}
        assert tapline.tap("p", row) is row
        row["id"], row["tags"][0], row["raw"][0] = 2, "b", 0
        for row in tapline.tap("p", iter([row])):
            row.clear()
    """, tap=True)
    assert python.rows("p") == [{"id": 1, "tags": '["a"]', "raw": "78"},
                                {"id": 2, "tags": '["b"]', "raw": "00"}]


def test_values_are_exact(python):
    python(r"""
        import uuid
        from datetime import date, datetime, time, timedelta, timezone
        from decimal import Decimal
        class Hostile:
            def __str__(self):
                raise RuntimeError
        loop = []
        loop.append(loop)
        east = timezone(timedelta(hours=5, minutes=30))
        columns = {
            "int": [2**63 - 1, -2**63, None],
            "big": [2**64, -10**5000, 1],
            "real": [float("nan"), None, 0.1],
            "money": [Decimal("1.50"), Decimal("-0.01"), None],
            "odd": [Decimal("1.5"), Decimal("1e-50"), Decimal("NaN")],
            "text": ["", None, "\udcff\u00e9"],
            "bytes": [b"\0\xff", b"", None],
            "mixed": [True, 2.5, "x"],
            "day": [date(1, 1, 1), date(9999, 12, 31), None],
            "at": [datetime(2026, 3, 1, 2, 3, 4, 5), None, None],
            "zoned": [datetime(2026, 3, 1, microsecond=1, tzinfo=east), None, None],
            "time": [time(23, 59, 59, 999999), None, None],
            "took": [timedelta(microseconds=-1), timedelta(days=1), None],
            "guid": [uuid.UUID(int=1), None, None],
            "other": [Hostile(), loop, {"a": [2**60, None]}],
        }
        with tapline.run("job"):
            tapline.tap("p", list(zip(*columns.values())), columns=columns)
    """, tap=True)
    assert python.columns("p") == {
        "int": [str(2**63 - 1), str(-2**63), None],
        "big": [str(2**64), "-1" + "0" * 5000, "1"],
        "real": ["NaN", None, 0.1],
        "money": ["1.50", "-0.01", None],
        "odd": ["1.5", "1E-50", "NaN"],
        "text": ["", None, "\\xFF\u00e9"],
        "bytes": ["00ff", "", None],
        "mixed": ["true", "2.5", "x"],
        "day": ["0001-01-01", "9999-12-31", None],
        "at": ["2026-03-01T02:03:04.000005", None, None],
        "zoned": ["2026-03-01T00:00:00.000001+05:30", None, None],
        "time": ["23:59:59.999999", None, None],
        "took": ["-0.000001", "86400.000000", None],
        "guid": ["00000000-0000-0000-0000-000000000001", None, None],
        "other": ["[not shown: Hostile raised RuntimeError]",
                  "[not shown: list raised RecursionError]", '{"a":["1152921504606846976",null]}'],
    }


def test_rows_may_have_any_shape(python):
    python("""
        import collections, dataclasses
        Pair = collections.namedtuple("Pair", "a b")
        Item = dataclasses.make_dataclass("Item", ["b", "c"])
        with tapline.run("job"):
            tapline.tap("keyed", [{"a": 1}, {"b": 2, "a": 3}, Pair(4, 5), Item(6, 7)])
            tapline.tap("ragged", [(1,), [2, 3]], columns=["a"])
            tapline.tap("plain", range(5000))
            for _ in range(2):
                tapline.tap("unknown", object())
    """, tap=True)
    assert python.columns("keyed") == {
        "a": [1, 3, 4, None], "b": [None, 2, 5, 6], "c": [None, None, None, 7]}
    assert python.columns("ragged") == {"a": [1, 2], "column_2": [None, 3]}
    assert python.columns("plain") == {"value": list(range(5000))}
    assert [text.split(":")[0] for _, text in python.said()] == [
        "Rows of 'unknown' are not recorded"]


def test_iterators_and_cursors_are_read_only_by_the_job(python):
    python("""
        import asyncio, csv, itertools, sqlite3
        async def later():
            yield {"a": 1}
        async def drain():
            return [row async for row in tapline.tap("later", later())]
        with tapline.run("job"):
            numbers = itertools.count()
            with tapline.task("brief"):
                tapped = tapline.tap("numbers", numbers)
            assert [next(tapped), next(tapped), next(numbers)] == [0, 1, 2]
            reader = tapline.tap("csv", csv.DictReader(["a,b", "1,2"]))
            assert reader.fieldnames == ["a", "b"] and list(reader) == [{"a": "1", "b": "2"}]
            assert asyncio.run(drain()) == [{"a": 1}]
            cursor = tapline.tap("sql", sqlite3.connect(":memory:").cursor())
            query = "SELECT column1 AS n FROM (VALUES (1), (NULL), (3), (4), (5))"
            cursor.arraysize = 2
            assert cursor.execute(query).fetchone() == (1,)
            assert cursor.fetchmany() == [(None,), (3,)] and list(cursor) == [(4,), (5,)]
            assert cursor.fetchall() == [] and cursor.fetchone() is None
            cursor.row_factory = sqlite3.Row
            assert len(cursor.execute("SELECT 6 AS n").fetchall()) == 1
    """, tap=True)
    assert python.counts() == {"numbers": 2, "csv": 1, "later": 1, "sql": 6}
    assert python.columns("sql") == {"n": [1, None, 3, 4, 5, 6]}


def test_a_filter_waits_for_the_columns(python, tapline):
    tapline("tap", "add", "--next", "job", "p", "--where", "n > 97")
    python("tapline.start('job'); tapline.tap('p', ({'n': n} for n in range(100))).__next__()\n"
           "tapline.tap('p', [{'n': n} for n in range(100)])")
    assert python.columns("p") == {"n": [98, 99]}
    assert python.report()["taps"][0]["status"] == "done"


def test_an_untapped_path_reads_only_a_sample_and_its_last_rows(python):
    result = python("""
        class Cell:
            def __str__(self):
                print("read")
                return "cell"
        with tapline.run("job", last_rows=3, mask=["b"]):
            tapline.tap("p", [(n, Cell()) for n in range(50000)], columns=["a", "b"])
            raise ValueError
    """, status=1)
    assert 1024 <= result.stdout.count("read") <= 2048 + 3
    assert python.counts() == {"p": 50000}
    assert python.columns("p", "--at-failure") == {"a": [49997, 49998, 49999], "b": ["***"] * 3}


@pytest.mark.parametrize("newest", [False, True])
def test_pandas(tapline, newest):
    python = Python(tapline, outside("TAPLINE_ARROW_PYTHON")) if newest else Python(tapline)
    python("""
        import io, numpy, pandas
        frame = pandas.DataFrame({
            "key": ["a", "b"],
            "small": numpy.array([-1, 2], "i1"),
            "single": numpy.array([0.1, numpy.nan], "f4"),
            "flag": [True, False],
            "maybe": pandas.array([2**53 + 1, None], "Int64"),
            "object": pandas.Series([float("nan"), None], dtype=object),
            "kind": pandas.Categorical([7, None]),
            "at": pandas.to_datetime(["2026-01-01 00:00:00.000000001", None]),
            "zoned": pandas.to_datetime(["2026-07-01 00:00:00.000000001", None]).tz_localize("CET"),
            "took": pandas.to_timedelta([1, None]),
        }).set_index("key")
        with tapline.run("job"):
            assert tapline.tap("frame", frame) is frame
            tapline.tap("series", pandas.Series(range(40000), name="n")[::2])
            tapline.tap("matrix", numpy.eye(2))
            tapline.tap("empty", frame[:0])
            chunks = pandas.read_csv(io.StringIO("a\\n1\\n2\\n3\\n"), chunksize=2)
            assert len(list(tapline.tap("chunks", chunks))) == 2
    """, tap=True)
    assert python.columns("frame") == {
        "key": ["a", "b"], "small": [-1, 2], "single": [0.1, None], "flag": [True, False],
        "maybe": [str(2**53 + 1), None], "object": [None, None], "kind": [7, None],
        "at": ["2026-01-01T00:00:00.000000001", None],
        "zoned": ["2026-07-01T00:00:00.000000001+02:00", None], "took": ["0.000000001", None],
    }
    assert python.columns("series") == {"n": list(range(0, 40000, 2))}
    assert python.columns("matrix") == {"column_1": [1, 0], "column_2": [0, 1]}
    assert python.columns("chunks") == {"a": [1, 2, 3]}
    assert tapline.csv("export", "last", "empty") == [list(python.columns("frame"))]
    assert python.said() == []


def test_a_secret_is_hidden_in_cells_that_are_not_text(tapline, python):
    guid = "0b9e4c52-7a31-4f6d-9c0e-5d2a8f71b3e4"
    python(f"""
        import decimal, uuid
        with tapline.run("job"):
            for pin, guid in (1, None), (48151623, uuid.UUID("{guid}")), (2, uuid.UUID(int=0)):
                tapline.tap("p", dict(a=pin, b=pin + 0.5, c=decimal.Decimal(pin), d=guid, e=7))
            raise SystemExit(3)
    """, tap=True, env={"PIN_SECRET": "48151623", "API_TOKEN": guid}, status=3)
    for options in ([], ["--at-failure"]):
        assert tapline.csv("export", "job", "p", *options)[1:] == [
            ["1", "1.5", "1", "", "7"],
            ["***", "***.5", "***", "***", "7"],
            ["2", "2.5", "2", "00000000-0000-0000-0000-000000000000", "7"],
        ]
    assert [row["e"] for row in tapline.json("export", "job", "p")] == [7, 7, 7]


def test_a_column_that_begins_with_none_takes_the_type_of_its_values(tapline, python):
    rows = [{"ok": None, "n": None, "no": None}, {"ok": True, "n": 5, "no": None},
            {"ok": False, "n": None, "no": None}]
    for some in rows[:1], rows:
        python(f"""
            with tapline.run("job"):
                list(tapline.tap("p", iter({some})))
                raise SystemExit(3)
        """, tap=True, status=3)
        assert tapline.json("export", "job", "p") == some
        assert tapline.json("export", "job", "p", "--at-failure") == some
    assert tapline.json("export", "job", "p", "--where", "ok") == [rows[1]]
    assert tapline.json("sql", 'SELECT n, no FROM "job/p" WHERE ok') == [{"n": 5, "no": None}]
    assert "text(" not in tapline("diff", "2", "1", status=None).stdout
