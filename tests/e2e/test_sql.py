"""`tapline sql` and the loadable extension."""

import random
import re
import signal
import sqlite3
import sys
from contextlib import closing
from decimal import Decimal

import pytest

from extension import EXTENSION, host
from harness import BUILD, EXAMPLES, TIMEOUT, job, wait_until
from manual import examples

MANY = 100_000  # several blocks
READ = '"customers/Read Customer"'
FOREVER = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "


def record(tapline, kind, *taps):
    for options in taps or [""]:
        tapline("tap", "add", "--next", "rows", "out", *options.split())
    tapline.execute(job("export_rows"), kind)


def load(tapline, text, status=0):
    (tapline.folder / "in.csv").write_text(text)
    tapline(
        "run", EXAMPLES / "customers.yaml", "--param", f"input={tapline.folder}/in.csv",
        "--param", "output=/dev/null", "--tap", "Read Customer", "--tap", "Capital", status=status,
    )


def load_amounts(tapline, *amounts):
    load(tapline, "CustomerName,amount\n" + "".join(f"c{i},{a}\n" for i, a in enumerate(amounts)))


def rows(tapline, query, **options):
    return [tuple(row.values()) for row in tapline.json("sql", query, **options)]


def column(tapline, query):
    return [value for (value,) in rows(tapline, query)]


def refusal(tapline, query, *options):
    result = tapline("sql", query, *options, status=2)
    assert result.stdout == ""
    return result.stderr


def test_large_integers_keep_every_digit(tapline):
    record(tapline, "integers")
    values = [2**53, 2**53 + 1, -(2**63), 2**63 - 1, -1]
    found = rows(tapline, "SELECT n, u FROM tap_1")
    assert [(int(n), int(u)) for n, u in found] == [(n, n % 2**64) for n in values]
    for name, wanted in [("n", values), ("u", [n % 2**64 for n in values])]:
        ordered = column(tapline, f"SELECT {name} FROM tap_1 ORDER BY 1")
        assert [int(n) for n in ordered] == sorted(wanted)
        for n in wanted:
            assert column(tapline, f"SELECT count(*) FROM tap_1 WHERE {name} = '{n}'") == [1]
    assert column(tapline, f"SELECT count(*) FROM tap_1 WHERE u = '{2**64 - 2}'") == [0]
    assert column(tapline, f"SELECT count(*) FROM tap_1 WHERE n = {2**53 + 1}") == [1]


@pytest.mark.parametrize("zone", ["UTC", "XXX+8"])
def test_times_keep_their_offset_and_compare_as_times(tapline, zone):
    record(tapline, "times")
    query = (
        "SELECT * FROM tap_1 WHERE zoned = '2020-11-03T17:00:00Z' AND zoned < '2020-11-04'"
        " AND plain > '2020-01-01' AND plain < '2020-01-01 00:00:01'"
    )
    assert rows(tapline, query, env={"TZ": zone}) == [
        ("2020-11-04T00:00:00+07:00", "2020-01-01T00:00:00.000001")
    ]


def test_nan_decimals_and_nul_survive(tapline):
    record(tapline, "edges")
    assert rows(tapline, "SELECT count(real), count(*) FROM tap_1") == [(2, 4)]
    assert column(tapline, "SELECT count(*) FROM tap_1 WHERE _strays ->> 'real' = 'NaN'") == [1]
    assert "_strays" in tapline.json("sql", "SELECT * FROM tap_1")[0]
    assert column(tapline, "SELECT text FROM tap_1 WHERE text = 'a' || char(0) || 'b'") == ["a\0b"]
    assert column(tapline, "SELECT _row FROM tap_1 WHERE single = 0.1") == [1]
    assert column(tapline, "SELECT _row FROM tap_1 WHERE exact = 1") == [1]
    assert "every digit, use --as exact=text" in tapline("sql", "SELECT exact FROM tap_1").stderr
    assert column(tapline, "SELECT _row FROM tap_1 ORDER BY exact") == [4, 1, 2, 3]
    recorded = tapline.json("sql", "SELECT exact FROM tap_1", "--as", "exact=text")
    assert recorded == [{"exact": row["exact"]} for row in tapline.json("export", "last", "out")]


def test_sums_of_recorded_decimals_gather_no_error(tapline):
    chance = random.Random(3)
    amounts = [Decimal(chance.randint(-10**6, 10**9)).scaleb(-n % 4 - 3) for n in range(3000)]
    load_amounts(tapline, "n/a", *amounts)
    total = sum(amounts)
    query = f"SELECT sum(amount), TOTAL(amount), avg(amount) FROM {READ}"
    assert rows(tapline, query) == [(float(total), float(total), float(total / len(amounts)))]
    assert rows(tapline, f"{query} WHERE _row = 1") == [(None, 0, None)]
    moving = f"SELECT sum(amount) OVER (ORDER BY _row ROWS 2 PRECEDING) FROM {READ}"
    assert column(tapline, moving)[1:] == [
        float(sum(amounts[max(n - 2, 0):n + 1])) for n in range(len(amounts))
    ]


def test_sums_of_long_or_whole_numbers_are_sqlites_own(tapline):
    load_amounts(tapline, 1)

    def total(values, status=0):
        query = f"SELECT sum(column1) FROM (VALUES ({'), ('.join(values.split())}))"
        return tapline("sql", query, "--format=csv", status=status)

    assert total(f"{2**63 - 1} -1").stdout.split()[1] == str(2**63 - 2)
    assert float(total("2 0.12345678901234567").stdout.split()[1]) == 2 + 0.12345678901234567
    assert float(total("2 1e300").stdout.split()[1]) == 1e300
    assert total("'5' '12kg' '2.5'").stdout.split()[1] == "7.5"
    assert "integer overflow" in total(f"{2**63 - 1} 2", status=2).stderr


@pytest.mark.parametrize("marker", ["?", ":amount", "@amount", "$amount"])
def test_a_parameter_is_refused_and_not_taken_for_null(tapline, marker):
    load_amounts(tapline, 1)
    said = tapline("sql", f"SELECT 1 FROM {READ} WHERE amount > {marker}", status=2).stderr
    assert f"{marker} a value" in said


def test_numbers_act_as_sqlites_own_numbers_and_strays_as_its_null(tapline):
    """Each query is also put to a plain table, which has numbers, and NULL for the strays."""
    chance = random.Random(10)
    cells = ["n/a", "-", "", "0", "9", "10", "-9", "20", "2.50", "7.0", "100"]
    pairs = [(chance.choice(cells), chance.choice(cells)) for _ in range(30)]
    load(tapline, "CustomerName,a,b\n" + "".join(f"x,{a},{b}\n" for a, b in pairs))
    plain = sqlite3.connect(":memory:")
    plain.execute("CREATE TABLE tap_1(a REAL, b REAL, _row INTEGER PRIMARY KEY)")
    numbers = [[cell if cell in cells[3:] else None for cell in pair] for pair in pairs]
    plain.executemany("INSERT INTO tap_1 VALUES (?, ?, NULL)", numbers)

    def value(depth):
        form = chance.choice(["a", "t.b", "[a]", "9", "-9", "2.5", "_row"] + bool(depth) * [
            "({v})", "{v} + {v}", "{v}*2", "- {v}", "abs({v})", "max({v}, {v})", "min({v}, 10)",
            "nullif({v}, 9)", "iif({c}, {v}, {v})", "CASE WHEN {c} THEN {v} ELSE {v} END",
            "CAST({v} AS REAL)", "(SELECT {v})", "(SELECT max(b) FROM tap_1 u WHERE u.a < t.a)",
            "(SELECT y FROM (SELECT x AS y FROM (SELECT t.a x)))",
            "(WITH w(k) AS (SELECT t.b UNION ALL SELECT 1 LIMIT 1) SELECT k FROM w)",
        ])
        return fill(form, depth - 1)

    def condition(depth):
        form = chance.choice([
            "{v} < {v}", "{v}>={v}", "NOT {v} <= {v}", "{v} BETWEEN {v} AND {v}",
            "{v} NOT BETWEEN {v} AND {v}", "({v}, {v}) > ({v}, {v})", "({v} = 7) IS TRUE",
            "(10 IN ({v}, {v})) IS TRUE", "({v} > {v}) IS NULL",
        ])
        return fill(form, depth)

    def fill(form, depth):
        return re.sub(r"{(.)}", lambda part: (value, condition)[part[1] == "c"](depth), form)

    tests = [condition(i % 3) for i in range(300)]
    ranks = [f"rank() OVER (ORDER BY max({value(1)}, a))" for _ in range(20)]
    query = f"SELECT {', '.join(tests + ranks)} FROM tap_1 t ORDER BY _row"
    wanted = zip(*plain.execute(query))
    for test, ours, theirs in zip(tests + ranks, zip(*rows(tapline, query)), wanted, strict=True):
        assert ours == theirs, test
    parts = [f"(SELECT total(_row) FROM tap_1 t WHERE {test})" for test in tests]
    query = f"SELECT {', '.join(parts)}"
    assert rows(tapline, query) == plain.execute(query).fetchall()


def test_a_path_spans_runs_and_joins_columns_by_name(tapline):
    load(tapline, "CustomerName,a,A,_run\nx,1,2,mine\n")
    load(tapline, "new,A,customername\nn,3,y\n")
    assert tapline.json("sql", 'SELECT * FROM "CUSTOMERS/read"') == [
        {"CustomerName": "x", "a": 1, "A_2": 2, "_run_2": "mine", "new": None,
         "_run": 1, "_row": 1},
        {"CustomerName": "y", "a": None, "A_2": 3, "_run_2": None, "new": "n",
         "_run": 2, "_row": 1},
    ]
    assert column(tapline, f"SELECT new FROM {READ} WHERE _run IN (2, 7)") == ["n"]


def test_a_row_that_several_taps_kept_appears_once(tapline):
    record(tapline, MANY, "--max-rows 40000", "--where id%3=0", "--where id%2=0 --columns id")
    kept = [i for i in range(MANY) if i < 40000 or i % 3 == 0 or i % 2 == 0]
    named = [i for i in kept if i % 5 and (i < 40000 or i % 3 == 0)]
    query = 'SELECT count(*), sum(id), sum(_row - 1), count(name) FROM "rows/out"'
    assert rows(tapline, query) == [(len(kept), sum(kept), sum(kept), len(named))]
    assert "tap 1 is capped" in tapline("sql", query).stderr


def test_taps_that_kept_different_columns_make_whole_rows(tapline):
    record(tapline, MANY, "--columns id", "--columns name --where id%2=0")
    ids = [i for i in range(MANY) if i % 2 == 0 and i % 5 and i % 7 == 3]
    query = "SELECT count(*), sum(id) FROM \"rows/out\" WHERE name = 'name 3'"
    assert rows(tapline, query) == [(len(ids), sum(ids))]
    assert rows(tapline, 'SELECT id, name FROM "rows/out" WHERE _row IN (2, 3)') == [
        (1, None), (2, "name 2")
    ]


def test_rows_are_numbered_on_through_a_loop(tapline):
    record(tapline, "passes", "", "")
    assert rows(tapline, 'SELECT _row, id, extra FROM "rows/out"') == [
        (1, 0, None), (2, 0, None), (3, 1, None), (4, None, "new")
    ]


def test_a_miss_names_the_nearest_and_shows_the_place(tapline):
    record(tapline, "tasks")
    assert "the nearest package is 'rows'" in refusal(tapline, 'SELECT * FROM "rowz/out"')
    assert "PACKAGE/TASK/PATH" in refusal(tapline, 'SELECT * FROM "rows/out"')
    assert "several paths" in refusal(tapline, "SELECT * FROM tap_1")
    assert "needs its quotes" in refusal(tapline, "SELECT * FROM rows/out")
    assert "line 2, column 8" in refusal(tapline, "-- a comment\nSELECT nothing")
    assert "has a tap 9" in refusal(tapline, "SELECT * FROM tap_9")
    assert "'catalog.executions'" in refusal(tapline, "SELECT * FROM catalog.execution")
    assert "the nearest is 'v'" in refusal(tapline, 'SELECT "vv" FROM "rows/second/out"')
    assert refusal(tapline, "SELECT 1,\n'é' FORM x").splitlines()[1:] == [
        "  line 2, column 10:", "  'é' FORM x", "           ^"
    ]
    names = [table["name"] for table in tapline.json("sql", "--tables")]
    assert "catalog.executions" in names
    assert [column(tapline, f'SELECT v FROM "{name}"') for name in names[:2]] == [["one"], ["two"]]


def test_sql_can_only_read(tapline):
    record(tapline, 3)
    for query in [
        "DELETE FROM runs", "CREATE TEMP TABLE t(a)", "ATTACH 'other.db' AS other", "VACUUM",
        "VACUUM INTO 'copy.db'", "PRAGMA writable_schema = 1", "SELECT load_extension('x')",
        "BEGIN", "CREATE VIRTUAL TABLE temp.t USING tapline(tap_1)", "PRAGMA wal_checkpoint",
    ]:
        assert "read-only" in refusal(tapline, query), query
    assert "only one statement" in refusal(tapline, "SELECT 1; DELETE FROM runs")
    assert "empty" in refusal(tapline, " -- nothing")
    assert list(tapline.folder.iterdir()) == []
    assert column(tapline, "SELECT value FROM json_each('[1, \"a\", 2.5]');; --") == [1, "a", 2.5]


def test_every_format_shows_mixed_types_and_many_columns(tapline):
    record(tapline, 3)
    query = "SELECT 1 AS a, NULL AS a UNION ALL SELECT 'x,y', x'00ff' UNION ALL SELECT -2.5, ''"
    csv = tapline("sql", "-", "--format", "csv", input=query).stdout
    assert csv.lower() == 'a,a_2\n1,\n"x,y",00ff\n-2.5,""\n'
    wide = tapline("sql", "SELECT " + ", ".join(f"{i} AS c{i}" for i in range(40))).stdout
    assert wide.splitlines()[1].split() == [str(i) for i in range(40)]


def test_a_join_reads_each_table_once(tapline):
    """Pair by pair, any of these would take hours."""
    record(tapline, MANY)
    record(tapline, MANY, "--where id%2=0")
    for query in [
        "tap_1 a JOIN tap_2 b USING (id)",
        "tap_1 a LEFT JOIN tap_2 b ON b.id = a.id AND b.name IS a.name WHERE b.id IS NULL",
        "tap_1 a WHERE EXISTS (SELECT 1 FROM tap_2 b WHERE b.id = a.id || '')",
        '"rows/out" a JOIN "rows/out" b ON b._run = a._run + 1 AND b._row = a._row',
    ]:
        assert column(tapline, f"SELECT count(*) FROM {query}") == [MANY // 2], query


def damage_first_block(tapline):
    tapline("ls")
    tapline("serve", "--stop")
    with closing(sqlite3.connect(tapline.home / "store.db")) as store, store:
        block, data = store.execute("SELECT id, data FROM blocks ORDER BY id").fetchone()
        damaged = data[:-1] + bytes([data[-1] ^ 1])  # in the last column
        store.execute("UPDATE blocks SET data = ? WHERE id = ?", (damaged, block))


def test_only_the_needed_blocks_and_columns_are_read(tapline):
    record(tapline, MANY)
    damage_first_block(tapline)
    assert "damaged" in refusal(tapline, "SELECT max(name) FROM tap_1")
    assert rows(tapline, "SELECT count(*), max(id) FROM tap_1") == [(MANY, MANY - 1)]
    for condition in [f"id = {MANY - 1}", f"_row = {MANY}"]:
        query = f"SELECT count(*) FROM tap_1 WHERE name >= 'n' AND {condition}"
        assert column(tapline, query) == [1]


def test_a_range_of_numerals_reads_only_its_blocks(tapline):
    text = "n\n" + "".join(f"{n}\n" for n in range(MANY))
    tapline("probe", "p", "--tap", "--input=csv", input=text)
    damage_first_block(tapline)
    assert "damaged" in refusal(tapline, "SELECT count(*) FROM tap_1 WHERE n < 5")
    for test in [f"n > {MANY - 3}", f"{MANY - 2} <= n", f"n BETWEEN {MANY - 2} AND 1e9"]:
        assert column(tapline, f"SELECT count(*) FROM tap_1 WHERE {test}") == [2]


def test_a_query_can_be_stopped(tapline):
    record(tapline, 3)
    endless = FOREVER + "SELECT count(*) FROM n"
    assert "its limit of 1 s" in refusal(tapline, endless, "--timeout", 1)
    for stop, status in [(lambda p: p.send_signal(signal.SIGINT), -signal.SIGINT),
                         (lambda p: p.stdout.close(), -signal.SIGPIPE)]:
        process = tapline.start(
            BUILD / "tapline", "sql", FOREVER + "SELECT i FROM n",
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        assert process.stdout.readline().strip() == b"i"
        stop(process)
        assert process.wait(TIMEOUT) == status


@pytest.mark.parametrize("tables", ["tap_1", "tap_1, catalog.executions"])
def test_a_stalled_reader_does_not_pin_the_log(tapline, tables):
    record(tapline, MANY)
    process = tapline.start(BUILD / "tapline", "sql", f"SELECT id FROM {tables}")
    assert process.stdout.readline().strip() == b"id"
    record(tapline, 3)
    tapline("ls")
    tapline("serve", "--stop")
    with closing(sqlite3.connect(tapline.home / "store.db", timeout=0)) as store:
        truncate = "PRAGMA wal_checkpoint(TRUNCATE)"
        wait_until(lambda: store.execute(truncate).fetchone()[0] == 0, "a whole checkpoint")
    assert [int(line) for line in process.stdout] == list(range(MANY))
    assert process.wait(TIMEOUT) == 0


def test_the_cookbook(tapline):
    header = "CustomerCode,CustomerName,CustomerAmount\n"
    load(tapline, header + "1001,ANN,10.50\n1002,bob,9\n1003,CY,100\n")
    load(tapline, header + "1001,ANN,n/a\n1002,bob,-4\n1001,ANN,20\n")
    load(tapline, header + '1004,"unclosed', status=1)
    queries = examples("sql.md", "sql")
    answers = [rows(tapline, query) for query in queries]
    failed, slowest, counts, moved, totals, since, *rest = answers
    assert {row[:2] for row in failed} == {(3, "customers")} and "quote" in str(failed)
    assert ("\\customers\\Data Flow Task", 3) in [row[:2] for row in slowest]
    assert counts[:2] == [(1, 3, None), (2, 3, 0)]
    assert moved[:2] == [(1, 0, 0, 10.5, 100), (2, 0, 1 / 3, -4, 20)]
    assert totals[:2] == [(1, 3, 119.5, 9), (2, 3, 16, -4)]
    assert [(run, count) for run, _, count in since] == [(2, 1)]
    assert rest == [
        [(1, 2, "BOB", 9), (2, 2, "BOB", -4)],
        [(1002, "bob", "BOB")],
        [(1003, "CY")],
        [(2, 1001, 2, "1,3")],
        [(2, 1, "n/a")],
    ]


def test_the_stock_shell_has_the_same_tables(tapline):
    load_amounts(tapline, "123", "9", "10")
    tapline.query("VACUUM INTO '%s'" % (tapline.folder / "copy.db"))
    load_amounts(tapline, "77")
    tapline("ls")  # the stock shell does not ask the collector to catch up
    script = f""".load {EXTENSION}
        SELECT amount FROM {READ} WHERE amount > 9 ORDER BY amount;
        CREATE VIRTUAL TABLE temp.t USING tapline('customers/capit');
        SELECT t.CustomerName FROM t JOIN tap_1 USING (_run, _row, amount) WHERE amount = 9;
    """
    for file, amounts in [(tapline.home / "store.db", "10 77 123"), ("copy.db", "10 123")]:
        assert host(tapline, "sqlite3", "-readonly", file, input=script).split() == [
            *amounts.split(), "C1"
        ]


def test_conditions_and_joins_agree_with_sqlites_own_tables(tapline):
    chance = random.Random(4)
    cells = ["", "0", "7", "-7", "2", "1000", "7.0", "1.10", "1.1", "n/a"]
    words = ["", "a", "A", "b", "ab", "a" * 20, "a" * 20 + "b", "é"]
    for run in range(4):
        some = cells[:5] + [str(2**53 + 1)] if run % 2 else cells
        lines = [f"{chance.choice(words)},{chance.choice(some)}\n" for _ in range(16)]
        load(tapline, "CustomerName,n\n" + "".join(lines))
    tapline("ls")

    def condition():
        name = chance.choice(["n", "CustomerName", "_run", "_row"])
        number = chance.choice(cells[1:-1])
        values = [number, repr(number), "2", "b.n + 0", "b._row", str(2**53)]
        if name == "CustomerName":
            values = [repr(word) for word in words]
        value = chance.choice([*values, "NULL", *[f"b.{name}"] * 3, f"b.{name} COLLATE NOCASE"])
        comparison = chance.choice(["=", "=", "IS", "<>", "<", "<=", ">", ">=", "IN"])
        if comparison == "IN":
            value = value.strip("'") if name != "CustomerName" else value
        return f"a.{name} {comparison} " + (f"(1, {value})" if comparison == "IN" else value)

    program = f"""if True:
        import sqlite3, sys
        db = sqlite3.connect(":memory:")
        db.enable_load_extension(True)
        db.load_extension({str(EXTENSION)!r})
        db.execute("CREATE TABLE own(CustomerName TEXT, n NUMERIC, _run INT, _row INT)")
        db.execute('INSERT INTO own SELECT CustomerName, n, _run, _row FROM {READ}')
        db.execute("PRAGMA automatic_index = off")
        for test in sys.stdin:
            query = "SELECT count(*), total(a._row * b._run) FROM %s b CROSS JOIN %s a WHERE "
            found = [db.execute(query % (t, t) + test).fetchone() for t in ("own", {READ!r})]
            assert found[0] == found[1], (test, found)
            print(found[0][0])
    """
    tests = [" AND ".join(condition() for _ in range(1 + i % 3)) for i in range(300)]
    # Under OR, the extension takes a quoted number for text.
    tests += [each.replace(" AND ", " OR ") for each in tests if not re.search(r"'-?\d", each)]
    counts = host(tapline, sys.executable, "-c", program, input="\n".join(tests)).split()
    assert len(counts) == len(tests) and len(set(counts)) > 50


def test_groups_distinct_rows_and_top_rows_agree_with_sqlites_own_tables(tapline):
    chance = random.Random(9)
    numbers = ["", "0", "7", "-7", "2", str(2**40), str(2**53 + 1)]
    for cells in numbers, numbers[:5] + ["7.0", "1.5", "n/a"], ["", "7", "x", "y", "z", "w", "v"]:
        words = ["", "a", "A", "b", "ab", "é"]
        lines = [f"{chance.choice(words)},{chance.choice(cells)}\n" for _ in range(40)]
        load(tapline, "CustomerName,n\n" + "".join(lines))
    tapline("ls")

    def query():
        one, other = chance.sample(["n", "CustomerName", "_run"], 2)
        keys = chance.choice([one, f"{one}, {other}"])
        order = keys.replace(",", chance.choice([",", " DESC,"])) + chance.choice(["", " DESC"])
        rows = "T WHERE " + chance.choice(
            ["1", "_run = 2", "_run > 1", "_run IN (1, 3)", "_row % 3", "CustomerName > 'a'",
             "CustomerName IN ('a', 'b')", "(_row, _run) > (30, 2)", "n IS NOT NULL", "_row > 50"]
        )
        figures = "count(*), sum(_row * _run), max(CustomerName)"
        limit = f"LIMIT {chance.choice([1, 3, 50])} OFFSET {chance.choice([0, 2])}"
        unmatched = "(SELECT 'a' AS k) RIGHT JOIN T ON k || '' = CustomerName || '' WHERE k IS NULL"
        return chance.choice([
            f"SELECT {keys}, {figures} FROM {rows} GROUP BY {keys}",
            f"SELECT {keys}, {figures} FROM {rows} GROUP BY {keys} ORDER BY {order}",
            f"SELECT DISTINCT {keys} FROM {rows} ORDER BY {order}",
            f"SELECT * FROM (SELECT DISTINCT {keys} FROM {rows} LIMIT 99) ORDER BY {order}",
            f"SELECT * FROM (SELECT DISTINCT {keys} FROM {unmatched} LIMIT 99) ORDER BY {order}",
            f"SELECT {keys}, {figures} FROM {unmatched} GROUP BY {keys}",
            f"SELECT n, _run, _row FROM {rows} ORDER BY {order}, _run, _row {limit}",
        ])

    program = f"""if True:
        import sqlite3, sys
        db = sqlite3.connect(":memory:")
        db.enable_load_extension(True)
        db.load_extension({str(EXTENSION)!r})
        db.execute('CREATE TABLE own AS SELECT CustomerName, n, _run, _row FROM {READ}')
        for query in sys.stdin:
            own, tapped = (query.replace(" T ", f" {{t}} ") for t in ("own", {READ!r}))
            assert db.execute(own).fetchall() == db.execute(tapped).fetchall(), query
            print("USE TEMP B-TREE" in str(db.execute("EXPLAIN QUERY PLAN " + tapped).fetchall()))
    """
    queries = "\n".join(query() for _ in range(500))
    sorted_by_sqlite = host(tapline, sys.executable, "-c", program, input=queries).split()
    assert len(sorted_by_sqlite) == 500 and sorted_by_sqlite.count("False") > 50

    counting = f"SELECT count(DISTINCT n), count({{}} CustomerName) FROM {READ} WHERE _row > 3"
    for word in "DISTINCT", "":
        thinned = counting.format(word)
        assert rows(tapline, thinned) == rows(tapline, thinned + " + (0)")
