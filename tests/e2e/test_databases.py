"""Databases: exact values, whole loads, named rows and hidden passwords, on real servers."""

import random
import sqlite3
import subprocess
from contextlib import closing

import pytest

from databases import Sqlite
from harness import BUILD, EXAMPLES, files_holding, parse_csv, wait_until
from packages import run, said, say, task, write

LONG = "é𝄞'\"\\\r\n" * 20_000


def source(name="Read", **keys):
    return task(name, "database source", connection="Db", **keys)


def destination(table, name="Write", **keys):
    return task(name, "database destination", connection="Db", table=table, **keys)


def sql(text, name="Sql", **keys):
    return task(name, "execute sql", connection="Db", sql=text, **keys)


def flow(*components):
    return task("Load", "data flow", components=list(components))


FROM_FILE = task("Read", "flat file source", file="in.csv")
TO_FILE = task("Save", "flat file destination", file="out.csv", null_text="NULL")


def use(tapline, database, *tasks, **keys):
    return run(tapline, *tasks, connections={"Db": database.string}, **keys)


def saved(tapline):
    return parse_csv((tapline.folder / "out.csv").read_bytes().decode())


def numbers(tapline, values):
    (tapline.folder / "in.csv").write_text("n\n" + "".join(f"{value}\n" for value in values))


def test_the_employee_example_is_seen_before_and_after_its_step(tapline):
    files = ["--param", "database=staff.db", "--param", "output=out.csv"]
    tapline("run", EXAMPLES / "employees.yaml", *files, "--tap", "*")
    before, after = (tapline.csv("export", "last", path) for path in ("Read Emp", "Full Name"))
    assert before[2] == ["2", "Björn", "", "Sample", "2021-11-15"]
    assert [row[:-1] for row in after] == before and after == saved(tapline)
    names = ["FullName", "Ada M Example", "Björn Sample", "Chloé R O'Placeholder"]
    assert [row[-1] for row in after] == names
    assert (tapline.folder / "staff.db").exists()


VALUES = {
    "sqlite": [
        ("integer", "-9223372036854775808", "9223372036854775807"),
        ("real", "0.30000000000000004", "-1.7976931348623157e+308"),
        ("decimal(12,2)", "1234567890.12", "-0.01"),
        ("text", "007", "12345678901234567890.123456789"),
        ("varchar(2)", "Zoë 日本", ""),
        ("date", "0001-01-01", "9999-12-31"),
        ("datetime", "2024-02-29 23:59:59.1234567", "1969-12-31 00:00:00.0000001"),
        ("time", "23:59:59.5000000", "00:00:00"),
    ],
    "postgres": [
        ("bigint", "-9223372036854775808", "9223372036854775807"),
        ("float8", "0.30000000000000004", "-1.7976931348623157e+308"),
        ("real", "0.1", "NaN"),
        ("numeric(38,10)", "9" * 28 + "." + "9" * 10, "-0.0000000001"),
        ("numeric", "1" * 50 + ".5", "0.1234567890123"),
        ("varchar(20)", "Zoë 日本", ""),
        ("boolean", "True", "False"),
        ("date", "0001-01-01", "9999-12-31"),
        ("timestamp", "2024-02-29 23:59:59.123456", "1969-12-31 00:00:00.000001"),
        ("timestamptz", "2024-10-27 00:30:00.000001+00:00", "1999-01-01 01:30:00+00:00"),
        ("time", "23:59:59.500000", "00:00:00"),
        ("uuid", "00112233-4455-6677-8899-aabbccddeeff", "ffffffff-0000-0000-0000-000000000000"),
    ],
}


BY_QUERY = {"query": "SELECT * FROM a WHERE 1 = ? -- all of it", "parameters": "=1"}


@pytest.mark.parametrize("language, how", [("C.UTF-8", {"table": "[dbo].[A]"}), ("C", BY_QUERY)])
def test_values_cross_the_driver_exactly(tapline, database, language, how):
    types, *rows = zip(*VALUES[database.name])
    names = [f'"c.é {number}"' for number in range(len(types))]
    for table in ("a", '"b ""é"'):
        database.execute(f"CREATE TABLE {table} ({', '.join(map(' '.join, zip(names, types)))})")
    for row in [[f"'{value}'" for value in row] for row in rows] + [["NULL"] * len(types)]:
        database.execute(f"INSERT INTO a VALUES ({', '.join(row)})")
    copy = flow(source(**how), destination('Shop.dbo.[b "é]'))
    show = {**flow(source(table='"b ""é"'), TO_FILE), "name": "Show"}
    use(tapline, database, copy, show, env={"LANG": language})
    assert database.rows('SELECT * FROM "b ""é"') == database.rows("SELECT * FROM a")

    def plain(row):
        return [value.lower().replace("t", " ").strip("{}") for value in row]

    header, *found = saved(tapline)
    assert header == [name.strip('"') for name in names]
    assert [*map(plain, found)] == [*map(plain, [*rows, ["NULL"] * len(types)])]


def test_sqlite_keeps_every_digit_of_a_double(tapline, sqlite):
    chance = random.Random(8)
    reals = [chance.choice([chance.random(), 2.5, None, 7]) for _ in range(5000)]
    with closing(sqlite3.connect(sqlite.path)) as connection, connection:
        connection.execute("CREATE TABLE t (x)")
        connection.execute("CREATE VIRTUAL TABLE words USING fts5 (word)")
        connection.execute("INSERT INTO words VALUES ('one')")
        connection.executemany("INSERT INTO t VALUES (?)", zip(reals))
    query = "-- all\nSELECT t.x, x * 1 AS [a.b] FROM t, words('one') ORDER BY t.rowid"
    use(tapline, sqlite, flow(source(query=query), TO_FILE))
    assert saved(tapline) == [["x", "a.b"]] + [[str(real or "NULL")] * 2 for real in reals]

    variables = {"real": {"type": "double"}, "money": {"type": "decimal", "scale": 2}}
    add = sql("SELECT 0.1 + 0.2, 0.1 + 0.2", results={"real": 0, "money": 1})
    tell = say("Tell", '=(DT_WSTR,30)(@real == 0.1e0 + 0.2e0) + (DT_WSTR,30)@money')
    use(tapline, sqlite, add, tell, variables=variables)
    assert said(tapline) == ["True0.30"]


def test_postgres_keeps_offsets_or_says_that_it_cannot(tapline, postgres):
    postgres.string += ";ConnSettings=SET TIME ZONE 'Europe/Oslo'"
    postgres.execute("CREATE TABLE t (z timestamptz); CREATE SEQUENCE s")
    postgres.execute("INSERT INTO t VALUES ('2024-10-27 00:30Z'), ('2024-10-27 01:30Z')")
    query = "SELECT z, nextval('s') AS n FROM t ORDER BY z DESC;\n"
    assert "arning" not in use(tapline, postgres, flow(source(query=query), TO_FILE))
    assert saved(tapline)[1:] == [
        ["2024-10-27T02:30:00+01:00", "1"],
        ["2024-10-27T02:30:00+02:00", "2"],
    ]
    latest = sql("SELECT max(z) FROM t", results={"z": 0})
    use(tapline, postgres, latest, say("Tell", "=@z"), variables={"z": {"type": "timestamptz"}})
    assert said(tapline) == ["2024-10-27T02:30:00+01:00"]
    endless = source(query="SELECT 'infinity'::timestamp AS z")
    assert "'infinity'" in use(tapline, postgres, flow(endless, TO_FILE), status=1)
    several = "SET search_path = public; SELECT {} AS z FROM t"
    zoned, dated = (flow(source(query=several.format(x)), TO_FILE) for x in ("z", "z::date"))
    assert "drops the offset of the column 'z'" in use(tapline, postgres, zoned, status=1)
    assert "era or infinity of the column 'z'" in use(tapline, postgres, dated)
    insert = sql("INSERT INTO t VALUES (?) RETURNING z", parameters="2024-07-01Z", results="z")
    use(tapline, postgres, insert, say("Tell", "=@z"), variables={"z": {"type": "timestamptz"}})
    assert said(tapline) == ["2024-07-01T02:00:00+02:00"] and len(postgres.rows("TABLE t")) == 3


def test_text_and_bytes_of_any_length_among_many_rows(tapline, database):
    chance = random.Random(5)
    sizes = [*range(500, 520), 65_535, 65_536, 65_537, *(chance.randrange(9) for _ in range(5000))]
    texts = [LONG] + ["x" * size for size in sizes]
    chance.shuffle(texts)
    blob, literal = ("blob", "x'{}'") if database.name == "sqlite" else ("bytea", "'\\x{}'")
    quoted = [
        (number, text.replace("'", "''"), literal.format(chance.randbytes(len(text)).hex()))
        for number, text in enumerate(texts)
    ]
    database.execute(
        "".join(f"CREATE TABLE {table} (n integer, t text, b {blob});" for table in "ab")
        + f"INSERT INTO a VALUES {', '.join('''(%d, '%s', %s)''' % row for row in quoted)}"
    )
    use(tapline, database, flow(source(query="SELECT * FROM a"), destination("b")))
    found, wanted = (database.rows(f"SELECT * FROM {table} ORDER BY n") for table in "ba")
    assert [a[0] for a, b in zip(wanted, found) if a != b] == [] and len(found) == len(texts)


def test_a_refused_row_is_named_and_nothing_is_kept(tapline, database):
    database.execute("CREATE TABLE t (n integer CHECK (n <> 7001)); CREATE TABLE other (n integer)")
    numbers(tapline, range(1, 10_000))
    second = [{**FROM_FILE, "name": "Again"}, destination("t", name="Second")]
    message = use(tapline, database, flow(FROM_FILE, destination("other"), *second), status=1)
    assert "in.csv:7002: t refused the row: " in message and "constraint" in message
    assert database.rows("SELECT * FROM t UNION ALL SELECT * FROM other") == []


def test_refused_rows_can_be_redirected(tapline, database):
    database.execute("CREATE TABLE t (n integer PRIMARY KEY)")
    chance = random.Random(3)
    values = [chance.randrange(n + 1) if chance.random() < 0.02 else n for n in range(1500)]
    numbers(tapline, values)
    rejects = {**TO_FILE, "from": "Write.errors"}
    message = use(tapline, database, flow(FROM_FILE, destination("t"), rejects))
    repeats = [str(value) for at, value in enumerate(values) if value in values[:at]]
    assert [row[0] for row in saved(tapline)[1:]] == repeats and repeats
    assert database.rows("SELECT n FROM t ORDER BY n") == [[n] for n in sorted(set(values))]
    assert f"wrote {len(set(values))} rows" in message


def test_a_table_that_rolls_back_ends_the_load(tapline, sqlite):
    sqlite.execute("CREATE TABLE t (n integer UNIQUE ON CONFLICT ROLLBACK)")
    numbers(tapline, [*range(600), 1, *range(600, 900)])
    use(tapline, sqlite, flow(FROM_FILE, destination("t", on_error="ignore")), status=1)
    assert sqlite.rows("SELECT * FROM t") == []


def test_a_commit_that_is_refused_changes_no_file(tapline, postgres):
    postgres.execute("CREATE TABLE t (n integer UNIQUE DEFERRABLE INITIALLY DEFERRED)")
    numbers(tapline, [1, 1])
    load = flow(FROM_FILE, TO_FILE, {**FROM_FILE, "name": "Again"}, destination("t"))
    assert "did not commit" in use(tapline, postgres, load, status=1)
    assert not (tapline.folder / "out.csv").exists()


def test_a_flow_can_load_the_table_that_it_reads(tapline, database):
    database.execute(
        "CREATE TABLE t AS WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r"
        f" WHERE n < 20000) SELECT n, CAST('{'x' * 200}' AS text) AS pad FROM r"
    )
    use(tapline, database, flow(source(table="t"), destination("t")))
    assert database.rows("SELECT count(*) FROM t") == [[40_000]]


def test_what_would_change_on_the_way_is_refused(tapline, sqlite, postgres):
    numbers(tapline, ["1234567890123456789", "12345678901234567.89"])
    for kind in ("decimal(30,2)", "string"):
        sqlite.execute(f"CREATE TABLE t (n {kind})")
        message = use(tapline, sqlite, flow(FROM_FILE, destination("t")), status=1)
        assert "in.csv:3: " in message and "would round" in message
        sqlite.execute("DROP TABLE t")
    sqlite.execute("CREATE TABLE u (n int); CREATE TABLE t (n real)")
    numbers(tapline, [1.5, "NaN"])
    reals = flow({**FROM_FILE, "columns": {"n": "double"}}, destination("t"))
    assert "column 'n': SQLite has no NaN" in use(tapline, sqlite, reals, status=1)
    sqlite.execute("INSERT INTO u VALUES (1), ('many')")
    message = use(tapline, sqlite, flow(source(table="u"), TO_FILE), status=1)
    assert "row 2: column 'n' has 'many'" in message
    cut = flow(source(query="SELECT 1.5, 'a' || char(0) || 'b' AS s"), TO_FILE)
    assert "row 1: the driver cuts column 's'" in use(tapline, sqlite, cut, status=1)
    postgres.execute("CREATE TABLE t AS SELECT 'infinity'::date AS d")
    assert "'infinity'" in use(tapline, postgres, flow(source(table="t"), TO_FILE), status=1)


def test_execute_sql_takes_parameters_and_sets_variables(tapline, database):
    variables = {"big": {"type": "int", "value": 2**63 - 1}, "n": {"type": "int"}, "s": "", "d": ""}
    text = "'); DROP TABLE t; -- é?"
    use(
        tapline,
        database,
        sql("CREATE TABLE t (n bigint, s text, d date)\n go \nDELETE FROM t\nGO\n", name="Make"),
        sql("INSERT INTO t VALUES (?, ?, ?)", parameters=["=@big", text, None]),
        sql("SELECT n - 1, s, d FROM t", name="Get", results={"n": 0, "s": "S", "d": None}),
        say("Tell", '=(DT_WSTR,30)@n + @s + REPLACENULL(@d, "!")'),
        variables=variables,
    )
    assert said(tapline) == [f"{2**63 - 2}{text}!"]
    for bad, message in [
        (sql("SELECT n FROM t WHERE n = 0", results="n"), "gave no row"),
        (sql("SELECT n FROM t", parameters=[1]), "has 0 `?`"),
        (sql("SELECT n FROM t WHERE n = ?"), "job.yaml:"),
        (sql("SELECT n FROM missing"), "missing"),
    ]:
        assert message in use(tapline, database, bad, variables=variables, status=1)


def test_a_command_runs_for_each_row(tapline, database):
    database.execute("CREATE TABLE t (n integer CHECK (n < 30))")
    database.execute("INSERT INTO t VALUES (1), (2), (3)")
    update = "UPDATE t SET n = n * 10 WHERE n = ?"
    command = task("Update", "database command", connection="Db", sql=update, parameters="n")
    numbers(tapline, [1, 3, 2])
    assert "in.csv:3: " in use(tapline, database, flow(FROM_FILE, command), status=1)
    use(tapline, database, flow(FROM_FILE, command, {**TO_FILE, "from": "Update.errors"}))
    assert database.rows("SELECT n FROM t ORDER BY n") == [[3], [10], [20]]


@pytest.mark.parametrize("cache", ["partial", "none"])
def test_a_lookup_can_ask_about_each_row(tapline, database, cache):
    database.execute("CREATE TABLE t (n integer, x float8, d date, s text)")
    rows = {n: [str(n), str(n / 7 + 0.1), f"2024-01-{n + 1:02}", "é" * n * 40] for n in range(20)}
    database.execute(f"INSERT INTO t VALUES {', '.join(str(tuple(r)) for r in rows.values())}")
    keys = random.Random(4).choices(range(25), k=300)
    numbers(tapline, keys)
    query = "SELECT x, d, s FROM t, (SELECT 1 UNION ALL SELECT 2) twice WHERE n = ?"
    find = task("Find", "lookup", connection="Db", query=query, cache=cache, on="n")
    read = {**FROM_FILE, "columns": {"n": "int"}}
    use(tapline, database, flow(read, {**find, "on_error": "ignore"}, TO_FILE))
    assert saved(tapline)[1:] == [rows.get(n, [str(n)] + ["NULL"] * 3) for n in keys]


@pytest.mark.parametrize("written, password", [("hunt3r", "hunt3r"), ("{a;b}}c-9}", "a;b}c-9")])
def test_a_password_is_never_recorded(tapline, postgres, written, password):
    string = f'="PWD=" + @word + ";{postgres.string}"'
    bad = sql(f"SELECT '{password}'::integer")
    run(tapline, bad, connections={"Db": string}, parameters={"word": written}, status=1)
    assert 'integer: "***"' in tapline.messages(event_name="OnError")[0]
    assert files_holding(tapline.home, password) + files_holding(tapline.home, written) == []


def test_a_cancel_stops_the_server_too(tapline, postgres):
    write(tapline, sql("SELECT pg_sleep(600)"), connections={"Db": postgres.string})
    running = tapline.start(BUILD / "tapline", "run", "job.yaml", stderr=subprocess.PIPE)
    sleepers = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    wait_until(lambda: postgres.rows(sleepers), "the statement")
    running.terminate()
    assert b"was canceled" in running.communicate()[1] and postgres.rows(sleepers) == []


ENDLESS = "WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n FROM r) SELECT max(n) FROM r"


def test_sqlite_stops_at_a_timeout_and_at_a_cancel(tapline, sqlite):
    assert "ended after 1 s" in use(tapline, sqlite, sql(ENDLESS, timeout=1), status=1)
    write(tapline, sql(f"CREATE TABLE t (n)\nGO\n{ENDLESS}"), connections={"Db": sqlite.string})
    running = tapline.start(BUILD / "tapline", "run", "job.yaml", stderr=subprocess.PIPE)
    wait_until(lambda: sqlite.rows("SELECT name FROM sqlite_master"), "the first batch")
    running.terminate()
    assert b"was canceled" in running.communicate()[1] and running.returncode == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_sql_can_be_in_a_file_that_windows_saved(tapline, sqlite, encoding):
    script = task("Make", "execute sql", connection="Db", file="make.sql")
    text = "CREATE TABLE t (s)\r\nGO\r\nINSERT INTO t VALUES ('é')\r\n"
    (tapline.folder / "make.sql").write_text(text, "cp1252")
    assert "is not UTF-8" in use(tapline, sqlite, script, status=2)
    (tapline.folder / "make.sql").write_text(text, encoding)
    use(tapline, sqlite, script)
    assert sqlite.rows("SELECT s FROM t") == [["é"]]


def test_a_script_may_have_several_statements(tapline, database):
    script = """CREATE TABLE t (s text);;
        BEGIN; INSERT INTO t VALUES ('a;b'); /* c */ INSERT INTO t VALUES ('c'); COMMIT; -- ; end"""
    twice = flow(source(query="SELECT s, s FROM t ORDER BY 1"), TO_FILE)
    use(tapline, database, sql(script), twice)
    assert saved(tapline) == [["s", "s_2"], ["a;b", "a;b"], ["c", "c"]]


def test_a_trigger_is_one_statement_of_sqlite(tapline, sqlite):
    script = """CREATE TABLE t (n); CREATE TABLE u (n);
        CREATE TRIGGER g AFTER INSERT ON t BEGIN SELECT 1; INSERT INTO u VALUES (new.n); END;
        INSERT INTO t VALUES (?); -- last"""
    use(tapline, sqlite, sql(script, parameters="=5"))
    assert sqlite.rows("SELECT n FROM u") == [[5]]


def test_a_null_can_give_way_to_a_default(tapline, database):
    database.execute(
        "CREATE TABLE t (n integer, a text DEFAULT 'it''s ?', b numeric DEFAULT 7 CHECK (b < 9),"
        " c text)"
    )
    chance = random.Random(6)
    rows = [[n, *(chance.choice([x, None]) for x in ("x", 1.5, "y"))] for n in range(600)]
    lines = [",".join("" if cell is None else str(cell) for cell in row) for row in rows]
    (tapline.folder / "in.csv").write_text("\n".join(["n,a,b,c", "-1,,10,", *lines]))
    load = destination("dbo.T", keep_nulls=False, on_error="ignore")
    use(tapline, database, flow(FROM_FILE, load))
    filled = [[n, a or "it's ?", b or 7, c] for n, a, b, c in rows]
    assert database.rows("SELECT * FROM t ORDER BY n") == filled


def test_connections_can_be_redirected(tapline, sqlite):
    tasks = [{**sql(f"CREATE TABLE {name} (n)", name), "connection": name} for name in "ab"]
    options = ["--connection", f"A={sqlite.string}", "--connection", "*=Driver=SQLite3;Database=x"]
    run(tapline, *tasks, connections={"a": None, "b": "Driver=Missing"}, options=options)
    names = "SELECT name FROM sqlite_master"
    assert sqlite.rows(names) == [["a"]] and Sqlite(tapline.folder / "x").rows(names) == [["b"]]


def test_connections_are_checked_before_anything_runs(tapline):
    read = flow(source(table="t"))
    assert "--connection 'Db=" in run(tapline, say("a"), read, connections={"Db": None}, status=2)
    assert "no connection 'Db'" in run(tapline, sql("SELECT 1"), status=2)
    missing = {"Db": "Driver=SQLite3;Database=none.db"}
    assert "connect to 'Db': there is no file" in run(tapline, read, connections=missing, status=1)
    assert not (tapline.folder / "none.db").exists()
    misspelled = flow(source(table="t", on_error="skip"))
    assert "'on_error'" in run(tapline, misspelled, connections=missing, status=2)


def test_odbc_is_not_loaded_until_it_is_needed(tapline):
    assert "odbc" not in tapline.execute("ldd", BUILD / "tapline").stdout
