"""The SQL that SSIS's designer writes runs unedited on SQLite and PostgreSQL."""

from ssis import (
    component, constraints, flow, manager, new, output, package, plain, show, sql, take, tasks,
    used, variable, variables,
)

DB = manager("Db", "OLEDB")


def run(tapline, database, *steps, options=(), managers=(DB,), status=0, declared=()):
    names = [step.get("{www.microsoft.com/SqlServer/Dts}ObjectName") for step in steps]
    parts = variables(*declared), tasks(*steps), constraints(*zip(names, names[1:]))
    file = package(tapline.folder / "Job.dtsx", *parts, managers=managers)
    return tapline("run", file, "--connection", f"*={database.string}", *options, status=status)


def source(query, *columns, connection="Db", **values):
    ports = output(*map(new, columns))
    values.update(AccessMode=2, SqlCommand=query)
    return component("Read", "OLEDBSource", ports, connection=connection, **values)


SCRIPT = """USE [Shop]
GO
SET ANSI_NULLS ON
SET NOCOUNT ON;
GO
-- nothing but a comment, and it's here
go -- again
CREATE TABLE [dbo].[Order Lines] ([Id] int, [Note] nvarchar(max), [a]]b] int) ON [PRIMARY]
INSERT INTO Shop.dbo.[Order Lines] ([Id]) VALUES (0)
TRUNCATE TABLE [Shop]..[order lines]
INSERT INTO "dbo".[Order Lines] (Id, NOTE, [a]]b]) VALUES (1, N'[dbo].[x] it''s
GO
TRUNCATE TABLE ?', 2), (2, NULL, 3) /* [ ' dbo.
GO
*/
UPDATE [dbo].[Order Lines] SET [Note] = ISNULL([Note], N'no') + N' ' + 'ne' WHERE [Id] + 1 = 3
DELETE FROM dbo.[Order Lines] WHERE GETDATE() < '2000-01-01'
"""


def test_a_script_keeps_its_strings_and_comments(tapline, database):
    run(tapline, database, sql("Make", SCRIPT), sql("Later", "-- nothing yet\n/* at all */"))
    assert database.rows('SELECT id, note, "a]b" FROM "order lines" ORDER BY 1') == [
        [1, "[dbo].[x] it's\nGO\nTRUNCATE TABLE ?", 2],
        [2, "no ne", 3],
    ]


QUERIES = {
    "SELECT x = COUNT(*) FROM dbo.t;": "3",
    "SELECT TOP 1 [x] = n + 1, s FROM t WITH (NOLOCK) ORDER BY n DESC": "4",
    "SELECT x = (SELECT TOP (1) y = n FROM t ORDER BY 1)": "1",
    "SELECT s + COALESCE(N' ' + s, N'') + N', ' + t.s AS x FROM t WHERE n = 2": "b b, b",
    "SELECT x = ISNULL(s, '') + s FROM t WHERE n = 2": "bb",
    "SELECT x = s + CAST(n AS varchar(9)) FROM t WHERE n = 2": "b2",
    "SELECT x = s + CASE n WHEN 2 THEN s END + '!' FROM t WHERE n = 2": "bb!",
    "SELECT x = ISNULL(n, 0) + CAST(n AS int) FROM t WHERE n = 2": "4",
    "SELECT x = CAST(CAST(CAST('2024-03-01 13:04' AS datetime) AS date) AS text)": "2024-03-01",
    "SELECT n + '1' + 1 AS x FROM t WHERE n = 2": "4",
    "SELECT CASE WHEN s = 'a' THEN n + n ELSE 0 END AS x FROM t WHERE n = 1": "2",
    "select * from (SELECT CAST(s AS NVARCHAR(9)) x FROM t;) [refTable]\n"
    "where [refTable].[x] = 'c'": "c",
    "SELECT [MixedCase] AS x FROM [dbo].[Quoted]": "7",
    "SELECT Sales.n + o.n AS x FROM Sales.Sales JOIN [Shop].[Sales].[Sales] o ON 1 = 1": "10",
}


def test_queries_give_what_sql_server_would(tapline, database):
    sales = '"Sales.Sales"' if database.name == "sqlite" else "sales.sales"
    database.execute(
        ("CREATE SCHEMA sales;" if database.name == "postgres" else "")
        + f"""CREATE TABLE {sales} AS SELECT 5 AS n;
        CREATE TABLE "Quoted" AS SELECT 7 AS "MixedCase";
        CREATE TABLE t (n int, s text); INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c');
        CREATE TABLE answers (n int, x text);"""
    )
    steps = []
    for number, query in enumerate(QUERIES):
        result = plain("ResultBinding", ResultName="x", DtsVariableName="User::x")
        value = plain("ParameterBinding", ParameterName=0, DtsVariableName="User::x")
        steps.append(sql(f"Ask {number}", query, result, ResultType="ResultSetType_SingleRow"))
        steps.append(sql(f"Keep {number}", f"INSERT INTO answers VALUES ({number}, ?)", value))
    run(tapline, database, *steps, declared=[variable("x", "")])
    assert database.rows("SELECT x FROM answers ORDER BY n") == [[x] for x in QUERIES.values()]


def test_days_are_not_taken_from_a_text(tapline, sqlite):
    assert "GETDATE" in run(tapline, sqlite, sql("Ask", "SELECT GETDATE() - 1"), status=1).stderr


def test_truncating_starts_an_identity_again(tapline, database):
    key = "integer PRIMARY KEY AUTOINCREMENT" if database.name == "sqlite" else "serial"
    database.execute(f"CREATE TABLE t (id {key}, n int); INSERT INTO t (n) VALUES (1), (2)")
    run(tapline, database, sql("Again", "truncate table [dbo].[T]; INSERT INTO t (n) VALUES (3)"))
    assert database.rows("SELECT * FROM t") == [[1, 3]]


def test_postgres_keeps_its_own_spellings(tapline, postgres):
    postgres.execute("CREATE SCHEMA dbo; CREATE TABLE dbo.t (a int[], s text)")
    text = "INSERT INTO dbo.t SELECT ARRAY[(ARRAY[4, 5])[2]]::int[], $q$[it's]$q$ || E'\\'[x]'"
    run(tapline, postgres, sql("Native", text))
    assert postgres.rows("TABLE dbo.t") == [[[5], "[it's]'[x]"]]


def test_a_value_gets_the_type_that_the_package_gives_its_column(tapline, database):
    database.execute("CREATE TABLE t (n int, s text, d date)")

    def load(query, disposition, status=0):
        port = take("Read", *(used(f"Read/{x}") for x in "nsd"), errorRowDisposition=disposition)
        for column, kind in zip(port.iter("externalMetadataColumn"), ["i4", "wstr", "dbDate"]):
            column.attrib.update(dataType=kind, length="3")
        write = component("Write", "OLEDBDestination", port, connection="Db", OpenRowset="t")
        steps = flow(source(query, *"nsd"), write, LocaleID=2057)
        return run(tapline, database, steps, status=status)

    good = "SELECT '3' AS n, 'abc' AS s, '01/03/2024' AS d"
    query = f"{good} UNION ALL SELECT 'lots', '', NULL UNION ALL SELECT '4', 'abcd', NULL"
    assert "column 'n' is 'lots'" in load(query, "FailComponent", status=1).stderr
    load(query, "IgnoreFailure")
    assert database.rows("SELECT * FROM t") == [[3, "abc", "2024-03-01"]]


def test_a_stale_mapping_and_an_absent_manager_are_no_obstacle(tapline, sqlite):
    sqlite.execute("CREATE TABLE t (n)")
    stale = '"Parameter0",{99999999-0000-0000-0000-000000000000};'
    absent = "Project.ConnectionManagers[Gone]"
    read = source("SELECT '?' AS x", "x", connection=absent, ParameterMapping=stale)
    steps = flow(read, show("Read", "Read/x"))
    assert run(tapline, sqlite, steps, managers=()).stdout.split() == ["x", "?"]
    assert "--connection 'Gone=" in tapline("run", "Job.dtsx", status=2).stderr


def test_an_option_replaces_sql(tapline, sqlite):
    value = plain("ParameterBinding", ParameterName=0, DtsVariableName="User::x")
    load = flow(source("EXEC q", "x"), show("Read", "Read/x"))
    steps = sql("Begin", "EXEC begin_load ?", value), load
    options = "--sql", "begin=CREATE TABLE t AS SELECT 5 AS x", "--sql", "Read=SELECT x FROM t"
    done = run(tapline, sqlite, *steps, options=options, declared=[variable("x", "")])
    assert done.stdout.split() == ["x", "5"] and "--sql" not in done.stderr
    misspelled = run(tapline, sqlite, sql("Ask", "SELECT 1"), options=["--sql", "Asc=SELECT 2"])
    assert "--sql names 'Asc', but" in misspelled.stderr


def test_sqlite_joins_two_columns_of_text_and_adds_two_of_numbers(tapline, sqlite):
    sqlite.execute("CREATE TABLE t (n int, s text, x); INSERT INTO t (n, s) VALUES (2, '7')")
    for sum, wanted in {"s + t.s + [s]": "777", "n + n": 4, "n + s": 9, "n + n * n": 6}.items():
        run(tapline, sqlite, sql("Set", f"UPDATE t SET x = {sum}"))
        assert sqlite.rows("SELECT x FROM t") == [[wanted]]
