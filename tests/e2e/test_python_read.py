"""tapline.read, runs and sql: with no Arrow library, and through those that users have."""

import csv
import random
import sqlite3
from contextlib import closing

from manual import examples

PRELUDE = """
import datetime, sys, warnings
from decimal import Decimal
from pathlib import Path
warnings.simplefilter("error")

def warned(function, *arguments, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        table = function(*arguments, **options)
    assert all(w.category is tapline.ReadWarning and w.filename == __file__ for w in caught)
    assert table.notes == [str(w.message) for w in caught]
    return table, "\\n".join(table.notes)

def refused(words, function, *arguments, kind=None, **options):
    try:
        function(*arguments, **options)
    except kind or tapline.ReadError as error:
        assert words in str(error), error
    else:
        raise AssertionError(words)
"""


def check(python, source, **options):
    result = python(PRELUDE + "if True:" + source, **options)
    assert result.stderr == ""
    return result.stdout


def record(tapline, text, *tap_options):
    (tapline.folder / "in.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    tapline("tap", "add", "--next", "job", "raw", *tap_options)
    tapline("exec", "--name=job", "--", "sh", "-c", "tapline probe raw < in.csv > /dev/null")


def test_plain_rows_are_typed_and_strays_are_kept(tapline, python):
    record(tapline, "id,zip,amount,day,at,ok\n"
                    "1,007,1.50,2026-01-31,2026-01-31T10:00:00+01:00,true\n"
                    "2,123,n/a,,2026-02-01T00:00:00.25Z,false\n"
                    "3,,-2.25,2026-02-02,,\n")
    check(python, """
    assert not [name for name in sys.modules if name.startswith("tapline._read")]
    assert "sqlite" not in Path("/proc/self/maps").read_text()
    table, notes = warned(tapline.read, "job", "raw")
    assert notes == "amount has 1 value that is not a number, and counts as NULL"
    assert table.columns == {"id": "int", "zip": "text", "amount": "decimal", "day": "date",
                             "at": "timestamptz", "ok": "bool", "_strays": "text"}
    first, second, third = table
    assert first == {"id": 1, "zip": "007", "amount": Decimal("1.50"), "ok": True, "_strays": None,
                     "day": datetime.date(2026, 1, 31),
                     "at": datetime.datetime(2026, 1, 31, 9, tzinfo=datetime.UTC)}
    assert (second["amount"], second["day"], second["at"].microsecond) == (None, None, 250000)
    query, _ = warned(tapline.sql, 'SELECT _strays FROM "job/raw"')
    assert [{"_strays": row["_strays"]} for row in table] == list(query)
    assert second["_strays"] == '{"amount":"n/a"}'
    lines = repr(table).splitlines()
    assert lines[0] == "tapline.Table (rows: 3, columns: 7)" and lines[-1] == "Note: " + notes
    assert lines[3].split()[:4] == ["1", "007", "1.50", "2026-01-31"]

    assert list(tapline.read(1, "raw", ["amount", "ID"], "id > 1", text=True)) == [
        {"amount": "n/a", "id": "2"}, {"amount": "-2.25", "id": "3"}]
    assert [row["zip"] for row in tapline.read(1, "raw", "zip", as_={"zip": "integer"})] == [
        7, 123, None]
    assert list(tapline.read(1, "raw", ["id"], "id > 5")) == []
    refused("amount", tapline.read, 1, "raw", ["amuont"])
    refused("raw", tapline.read, 1, "rwa")
    refused("nope", tapline.read, 1, "raw", where="nope > 1")
    refused("nope", tapline.read, 1, "raw", as_={"nope": "text"})
    refused("99", tapline.read, [1, 99], "raw")
    refused("list of runs is empty", tapline.read, [], "raw")
    refused("list of columns is empty", tapline.read, 1, "raw", [])
    """)


def test_several_runs_are_one_table(tapline, python):
    record(tapline, "id,amount,day,code,late\n1,5,2026-01-01,10,\n2,6,2026-01-02,11,\n")
    record(tapline, "id,code,amount,day,late,email\n3,A1,7.25,2026-01-03 10:30:00,4,a@b.example\n"
                    "4,B2,n/a,2026-01-03 11:00:00,5,c@d.example\n", "--mask", "email")
    check(python, """
    table, notes = warned(tapline.read, [1, 2], "raw")
    assert table.columns == {"id": "int", "amount": "decimal", "day": "timestamp", "code": "text",
                             "late": "int", "email": "text", "_run": "int", "_strays": "text"}
    columns = {name: [row[name] for row in table] for name in table.columns}
    assert columns["_run"] == [1, 1, 2, 2] and columns["late"] == [None, None, 4, 5]
    assert columns["amount"] == [5, 6, Decimal("7.25"), None]
    assert columns["code"] == ["10", "11", "A1", "B2"]
    assert columns["day"][1:3] == [datetime.datetime(2026, 1, 2),
                                   datetime.datetime(2026, 1, 3, 10, 30)]
    assert columns["email"][:2] == [None, None] and "example" not in str(columns)
    assert "run 1: code is read as integer, but is given as text" in notes
    assert any(line.startswith("run 2:") and "masked" in line for line in notes.splitlines())
    table, _ = warned(tapline.read, [2, 1], "raw", ["_run", "id"], "id % 2 = 1")
    assert [list(row.values()) for row in table] == [[2, 3], [1, 1]]
    """)


def test_advice_names_the_arguments_of_python(tapline, python):
    record(tapline, "id,due day\n1,03/04/2026\n")
    tapline("exec", "--", "sh", "-c", "tapline probe raw < in.csv; false", status=1)
    check(python, """
    assert 'as_={"due day": "day-first"} or' in warned(tapline.read, 1, "raw")[1]
    [row] = tapline.read(2, "raw", as_={"due day": "day-first"}, at_failure=True)
    assert row["due day"] == datetime.date(2026, 4, 3)
    refused("at_failure=True", tapline.read, 2, "raw")
    """)


def test_runs_and_sql(tapline, python):
    check(python, """
    table, notes = warned(tapline.runs)
    assert list(table) == [] and "nothing has been recorded" in notes
    refused("nothing has been recorded", tapline.read, "last", "raw")
    for name in "a", "b", "a":
        with tapline.run(name):
            pass
    assert [run["execution_id"] for run in tapline.runs("a")] == [3, 1]
    [run] = tapline.runs(status="succeeded", since="1h", limit=1)
    assert abs(run["start_time"] - datetime.datetime.now(datetime.UTC)).days == 0
    refused("'status'", tapline.runs, status="fine")

    table = tapline.sql("SELECT column1 a, column2 a, column3 c, column4 d, NULL e, x'00' f FROM"
                        " (VALUES (NULL, 1, 1, 9007199254740993), (2, 2.5, 'x', 0.5))")
    assert table.columns == {"a": "int", "a_2": "double", "c": "text", "d": "text", "e": "text",
                             "f": "bytes"}
    assert [list(row.values()) for row in table] == [
        [None, 1.0, "1", "9007199254740993", None, b"\\0"], [2, 2.5, "x", "0.5", None, b"\\0"]]
    count = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT %s FROM n"
    assert [row["i"] for row in tapline.sql(count % "i" + " LIMIT 40000")] == [*range(1, 40001)]
    refused("no such table", tapline.sql, "SELECT * FROM nothing_here")
    refused("", tapline.sql, "DELETE FROM runs")

    import signal
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    refused("", tapline.sql, count % "count(*)", kind=KeyboardInterrupt)
    """)


def large_table(path):
    """Its columns are stored in each of the encodings, with NULLs, blanks and strays in some."""
    chance = random.Random(1)
    with path.open("w") as file:
        print("id,count,price,day,at,word,rare", file=file)
        for row in range(100_000):
            count = "" if chance.random() < 0.1 else chance.randrange(-50, 10 ** (row % 17 + 1))
            price = chance.choice(["", '""', "1.5", "0.25", "-3", f"{row / 100:.2f}"])
            day = f"2026-0{chance.randrange(1, 10)}-{chance.randrange(10, 29)}"
            at = "" if row % 1000 == 7 else f"2026-01-01 {row % 24:02}:00:00"
            rare = "n/a" if row == 70_000 else row % 5
            word = chance.choice(["a", "é", "中" * 4, "x" * 13])
            print(row, count, price, day, at, word, rare, sep=",", file=file)
    return path.read_text()


def test_arrow_libraries_read_what_was_tapped(tapline, arrow_python):
    record(tapline, large_table(tapline.folder / "large.csv"))
    with (tapline.folder / "large.csv").open() as file:
        total = sum(int(row["id"]) for row in csv.DictReader(file) if row["word"] == "é")
    check(arrow_python, f"""
    import duckdb, polars, pyarrow as pa, pyarrow.csv, pyarrow.compute as pc, sqlite3, os
    table, _ = warned(tapline.read, "last", "raw")
    found = pa.table(table)
    found.validate(full=True)
    types = dict(zip(found.column_names, found.schema.types))
    assert list(map(str, types.values())) == [
        "int64", "int64", "decimal128(38, 2)", "date32[day]", "timestamp[us]", "string", "int64",
        "string"]
    wanted = pa.csv.read_csv("large.csv", convert_options=pa.csv.ConvertOptions(column_types=types))
    assert found.drop_columns("_strays").equals(wanted)
    assert found["_strays"].drop_null().to_pylist() == ['{{"rare":"n/a"}}']
    assert polars.DataFrame(table).equals(polars.from_arrow(found))
    assert duckdb.sql("SELECT sum(a.id) FROM 'table' a JOIN 'table' b USING (id)"
                      " WHERE b.word = 'é'").fetchall() == [({total},)]
    some, _ = warned(tapline.read, "last", "raw", wanted.column_names, "word = 'é'")
    assert pa.table(some).equals(wanted.filter(pc.field("word") == "é"))
    assert pa.table(tapline.read(1, "raw", "id", "id < 0")).shape == (0, 1)
    assert polars.DataFrame(tapline.runs())["package_name"].to_list() == ["job"]
    assert pa.table(tapline.sql('SELECT count(*) n FROM "job/raw"'))["n"][0].as_py() == 100_000

    # A stream that waits has no transaction open, so the log can be emptied.
    waiting = pa.RecordBatchReader.from_stream(table)
    first = waiting.read_next_batch()
    store = sqlite3.connect(os.environ["TAPLINE_HOME"] + "/store.db", timeout=30)
    store.execute("CREATE TABLE scratch(a)")
    assert store.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0] == 0
    mapped = Path("/proc/self/maps").read_text().split()
    assert len({{word for word in mapped if "libsqlite3" in word}}) == 1
    assert first.num_rows + waiting.read_all().num_rows == 100_000
    """)


def test_recorded_types_and_bad_bytes_reach_arrow(tapline, arrow_python):
    record(tapline, b"name,n\n" + b"caf\xc3\xa9,1\n" * 5 + b"a\xc3,2\n\xa9b,3\n")
    tapline("tap", "add", "--next", "typed", "rows")
    check(arrow_python, """
    import pyarrow as pa
    names = pa.table(tapline.read(1, "raw"))
    names.validate(full=True)
    assert names["name"].to_pylist()[4:] == ["café", "a\\\\xC3", "\\\\xA9b"]
    moment = datetime.datetime(2026, 1, 31, 1, 2, 3, 4000)
    sent = pa.table({
        "u": pa.array([2**64 - 1, None], pa.uint64()), "f": pa.array([0.5, None], pa.float32()),
        "b": [b"\\xff", None], "t": [moment.time(), None], "d": [None, Decimal("1.230")],
        "ms": pa.array([moment, None], pa.timestamp("ms")), "ok": [None, True],
        "ns": pa.array([moment, None], pa.timestamp("ns", "UTC")), "none": pa.nulls(2)})
    with tapline.run("typed"):
        tapline.tap("rows", sent)
    table = tapline.read("typed", "rows")
    assert pa.table(table).to_pylist() == list(table) == sent.to_pylist()
    assert next(iter(tapline.read("typed", "rows", text=True)))["u"] == str(2**64 - 1)
    """)


def test_damage_in_mid_stream_reaches_the_user(tapline, arrow_python):
    record(tapline, "id,n\n" + "".join(f"{row},1\n" for row in range(100_000)))
    assert tapline.csv("sql", "SELECT count(*) FROM blocks", "--format=csv")[1] != ["1"]
    tapline("serve", "--stop")
    with closing(sqlite3.connect(tapline.home / "store.db")) as store, store:
        store.execute("UPDATE blocks SET data = zeroblob(length(data))"
                      " WHERE id = (SELECT max(id) FROM blocks)")
    check(arrow_python, """
    import duckdb, polars, pyarrow
    rows = tapline.read("last", "raw")
    assert next(iter(rows)) == {"id": 0, "n": 1}
    refused("is damaged", list, rows)
    for take in pyarrow.table, polars.DataFrame, lambda rows: duckdb.sql("FROM rows").fetchall():
        refused("is damaged", take, rows, kind=Exception)
    """)


def test_the_manuals_example_runs(tapline, arrow_python):
    [example] = [text for text in examples("python.md", "python") if "tapline.read(" in text]
    tapline("tap", "add", "--next", "nightly", "orders")
    arrow_python("with tapline.run('nightly'): tapline.tap('orders', [{'id': 1}, {'id': 2}])")
    shown = arrow_python(example + "print(orders.rows(), history.rows())").stdout.splitlines()
    assert (shown[-2].split(), shown[-1]) == (["1", "2"], "[(2,)] [(1, 1), (2, 1)]")
