"""The components of a data flow, each held to the same job in plain Python or SQLite."""

import csv
import io
import random
import sqlite3
from decimal import ROUND_HALF_UP, Decimal

import pytest
import yaml

from harness import parse_csv
from manual import examples


def step(name, kind, **settings):
    return {"name": name, "type": kind, **{key.rstrip("_"): v for key, v in settings.items()}}


def source(name="In", **settings):
    return step(name, "flat file source", file=f"{name}.csv", **settings)


def sink(name, **settings):
    return step(name, "flat file destination", file=f"{name}.csv", **settings)


def table(header, rows):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header.split(), *rows])
    return text.getvalue()


def run(tapline, *components, status=0, **files):
    """The last component's rows go to standard output, unless it is a destination."""
    for name, text in files.items():
        data = text.encode() if isinstance(text, str) else text
        (tapline.folder / f"{name}.csv").write_bytes(data)
    if "destination" not in components[-1]["type"]:
        components += (step("Show", "data reader destination"),)
    package = {"tasks": [step("Load", "data flow", components=list(components))]}
    (tapline.folder / "job.yaml").write_text(yaml.safe_dump(package, sort_keys=False))
    return tapline("run", "job.yaml", status=status)


def written(tapline, name):
    return (tapline.folder / f"{name}.csv").read_bytes().decode()


def texts(rows):
    return [["" if cell is None else str(cell) for cell in row] for row in rows]


def test_the_example_in_the_docs_runs(tapline):
    (example,) = examples("data-flows.md", "yaml")
    result = run(
        tapline,
        *yaml.safe_load(example.replace(" on:", " 'on':"))[0]["components"],
        shops="Shop,Region\na,North\nb,South\n",
        sales="shop;AMOUNT;Day\na;1.200,50;1.3.2024\nb;-3;2.3.24\na;x;3.3.24\na;0,5;4. März 2024\n",
    )
    assert result.stdout == "Region,Sum\nNorth,1201.00\n"
    assert parse_csv(written(tapline, "rejects"))[1] == ["a;x;3.3.24", "-1071607676", "2"]
    assert '"Sales" redirected 1 row(s). The first: ' in result.stderr
    assert "sales.csv:4: column 'Amount' is 'x'" in result.stderr


@pytest.mark.parametrize(
    "kind, locale, spellings, value",
    [
        ("decimal(9,2)", None, ["1234.5", "1,234.50", " $1 234.5 ", "1'234.5"], "1234.50"),
        ("decimal(9,2)", "de-DE", ["1234,5", "1.234,50", "1\u00a0234,5 €"], "1234.50"),
        ("DT_CY", "16393", ["1,23,456", "123456"], "123456.0000"),
        ("int", None, ["(12)", "12-", "-$12", "\u221212", "-12.00", "-1.2e1"], "-12"),
        ("double", "fr-FR", ["1,5", "1,5e0", "15E-1"], "1.5"),
        ("date", None, ["2024/3/1", "20240301", "01-MAR-24", "Fri, March 1st, 2024"], "2024-03-01"),
        ("date", "1031", ["01.03.2024", "1.3.24", "1. MÄRZ 2024", "2024-03-01"], "2024-03-01"),
        ("date", "es", ["1 de marzo de 2024"], "2024-03-01"),
        ("timestamp(0)", "en-US", ["3/1/24 12:05 AM", "3/1/2024 0:05:00"], "2024-03-01T00:05:00"),
        ("timestamptz(0)", None, ["1 Mar 2024 9:00 +01:00"], "2024-03-01T09:00:00+01:00"),
        ("time(0)", None, ["2:30 pm", "14:30"], "14:30:00"),
        ("bool", None, ["TRUE", " yes ", "1"], "true"),
        ("int", None, ["", "  "], ""),
    ],
)
def test_values_are_read_as_people_write_them(tapline, kind, locale, spellings, value):
    rows = table("n x", enumerate(spellings))
    result = run(tapline, source(columns={"n": None, "x": kind}, locale=locale), In=rows)
    assert [row[1] for row in parse_csv(result.stdout)[1:]] == [value] * len(spellings)


@pytest.mark.parametrize(
    "kind, locale, text, cause",
    [
        ("int", None, "1,234", "set 'locale'"),
        ("double", None, "1,5", "set 'locale'"),
        ("double", None, "1.234,5", "set 'locale'"),
        ("double", "de", "1.5", "is a comma"),
        ("double", "de", "0.125", "is a comma"),
        ("double", "en", "12,34", "is a point"),
        ("int", None, "1.5", "not whole"),
        ("int", None, "-", "not a number"),
        ("DT_I1", None, "128", "DT_I1"),
        ("date", None, "01/02/2024", "set 'locale' or 'date_order'"),
        ("date", "en-US", "13/02/2024", "not a date"),
        ("text(3)", None, "abcé", "longer than 3"),
    ],
)
def test_a_value_that_does_not_fit_is_named_with_its_line(tapline, kind, locale, text, cause):
    result = run(
        tapline,
        source(),
        step("Odd", "conditional split", cases={"Odd": "(DT_I4)n % 2 == 1"}),
        step("Convert", "data conversion", columns={"x": kind}, locale=locale),
        In=table("n x", [(0, ""), (1, ""), (2, ""), (3, text)]),
        status=1,
    )
    assert f"In.csv:5: column 'x' is '{text}'" in result.stderr and cause in result.stderr
    assert result.stdout == "n,x\n1,\n"


def test_each_column_fails_redirects_or_ignores_as_it_is_told(tapline):
    columns = {
        "q": 'ISNULL(8 / n) ? "null" : "some"',
        "r": {"value": "8 / (n - 1)", "on_error": "ignore"},
        "s": {"value": "s", "type": "text(2)", "on_truncation": "ignore"},
        "t": {"value": "s", "type": "text(3)"},
    }
    result = run(
        tapline,
        source(columns={"n": "int", "s": None}),
        step("Derive", "derived column", columns=columns),
        step("Show", "data reader destination"),
        sink("Bad", from_="Derive.errors"),
        In="n,s\n0,a\n1,äbc\n2,abcd\n3,a\n0,abcd\n",
    )
    assert result.stdout == "n,s,q,r,t\n1,äb,some,,äbc\n3,a,some,4,a\n"
    assert written(tapline, "Bad") == (
        "n,s,ErrorCode,ErrorColumn\n0,a,-1073442768,3\n2,abcd,-1071607766,5\n0,abcd,-1073442768,3\n"
    )


def test_a_split_takes_the_first_case_and_a_null_condition_is_an_error(tapline):
    cases = {"Zero": "n == 0", "Small": "10 / n > 2"}
    head = source(columns={"k": None, "n": "int"}), step("S", "conditional split", cases=cases)
    rows = "k,n\na,0\nb,1\nc,\nd,9\n"
    sinks = [sink(name, from_=f"S.{name}") for name in ("Zero", "Small", "default", "errors")]
    run(tapline, *head, *sinks, In=rows)
    assert [parse_csv(written(tapline, each["name"]))[1:] for each in sinks] == [
        [["a", "0"]],
        [["b", "1"]],
        [["d", "9"]],
        [["c", "", "-1071607764", "0"]],
    ]
    assert "In.csv:4: cannot decide 'Zero'" in run(tapline, *head, status=1).stderr


def test_lookups_cascade_into_a_union(tapline):
    result = run(
        tapline,
        source(),
        source("A", columns={"id": "int", "x": "int"}),
        source("B", columns={"name": None, "x": "decimal(3,1)", "y": None}),
        step("ByA", "lookup", from_=["In", "A"], on="k", reference_on="id", columns="x"),
        step("ByB", "lookup", from_=["ByA.no match", "B"], on="k", reference_on="name",
             columns=["x", "y"], ignore_case=True, on_error="ignore"),
        step("All", "union all", from_=["ByA", "ByB"]),
        In="k\n007\nÉVA\nnobody\n",
        A="id,x\n7,1\n7,2\n,3\n",
        B="name,x,y\néva,0.5,yes\n",
    )  # fmt: skip
    assert result.stdout == "k,x,y\n007,1.0,\nÉVA,0.5,yes\nnobody,,\n"


def test_a_miss_fails_a_lookup_that_has_nowhere_to_put_it(tapline):
    find = step("Find", "lookup", from_=["In", "A"], on="k")
    result = run(tapline, source(), source("A"), find, In="k\na\nb\n", A="k,x\na,1\n", status=1)
    assert "In.csv:3: the reference has no match where 'k' is 'b'" in result.stderr


def test_rows_wait_on_disk_for_a_total_of_their_own(tapline):
    rows = [(i % 7, "x" * 100 + str(i)) for i in range(60_000)]
    result = run(
        tapline,
        source(),
        step("Copy", "multicast"),
        step("Count", "aggregate", by="k", columns={"n": "count(*)"}),
        step("Find", "lookup", from_=["Copy", "Count"], on="k"),
        In=table("k s", rows),
    )
    assert parse_csv(result.stdout)[1:] == texts((k, s, len(range(k, 60_000, 7))) for k, s in rows)


@pytest.mark.parametrize("join", ["inner", "left", "full"])
@pytest.mark.parametrize("sizes", [(9000, 12_000), (0, 5), (5, 0)])
def test_a_merge_join_agrees_with_sqlite(tapline, join, sizes):
    chance = random.Random(join)
    keys = [None] * 20 + list(range(9000))
    left, right = ([(chance.choice(keys), i) for i in range(size)] for size in sizes)
    if len(right) > 5:  # one key that spans several batches
        left, right = left + [(4000, -1)], right + [(4000, i) for i in range(20_000)]
    result = run(
        tapline,
        source("L", columns={"k": "int", "a": None}),
        step("SortL", "sort", by="k desc"),
        source("R", columns={"k": "int", "b": None}),
        step("SortR", "sort", by="k desc"),
        step("Join", "merge join", from_=["SortL", "SortR"], on="k desc", join=join),
        L=table("k a", left),
        R=table("k b", right),
    )
    database = sqlite3.connect(":memory:")
    database.executescript("create table l(k, a); create table r(k, b); create index i on r(k)")
    database.executemany("insert into l values (?, ?)", left)
    database.executemany("insert into r values (?, ?)", right)
    expected = database.execute(f"select k, a, b from l {join} join r using (k)")
    assert sorted(parse_csv(result.stdout)[1:]) == sorted(texts(expected))


def test_a_merge_join_refuses_rows_out_of_order(tapline):
    join = step("Join", "merge join", from_=["L", "R"], on="k")
    result = run(tapline, source("L"), source("R"), join, L="k\nb\na\n", R="k\na\n", status=1)
    assert "L.csv:3: the left input is out of order where 'k' is 'a'" in result.stderr


def test_a_merge_is_a_stable_sort_of_both_inputs(tapline):
    chance = random.Random(6)
    left, right = (
        sorted((chance.randrange(9000), f"{side}{n:05}" * 3) for n in range(count))
        for side, count in (("l", 20_000), ("r", 30_000))
    )
    columns = {"k": "int", "s": None}
    merge = step("Both", "merge", from_=["L", "R"], on="k", columns={"k": None, "s": ["s", None]})
    sources = source("L", columns=columns), source("R", columns=dict(columns))
    result = run(tapline, *sources, merge, L=table("k s", left), R=table("k s", right))
    wanted = sorted(left + [(key, None) for key, _ in right], key=lambda row: row[0])
    assert parse_csv(result.stdout)[1:] == texts(wanted)


def test_an_aggregate_is_exact(tapline):
    chance = random.Random(1)
    amounts = [None] + [Decimal(cents).scaleb(-2) for cents in range(-500, 500, 97)]
    rows = [(chance.randrange(5000), chance.choice(amounts), f"t{i}") for i in range(30_000)]
    calls = ["count(*)", "count(x)", "count(distinct x)", "sum(x)", "avg(x)", "min(x)", "max(t)"]
    result = run(
        tapline,
        source(columns={"k": None, "x": "decimal(9,2)", "t": None}),
        step("Total", "aggregate", by="k", columns={call: call for call in calls}),
        In=table("k x t", rows),
    )
    groups = {}
    for key, *rest in rows:
        groups.setdefault(key, []).append(rest)
    expected = []
    for key, members in groups.items():
        xs = [x for x, _ in members if x is not None]
        mean = xs and f"{(sum(xs) / len(xs)).quantize(Decimal('1e-8'), ROUND_HALF_UP):f}"
        sums = [sum(xs), mean, min(xs)] if xs else [None] * 3
        counts = len(members), len(xs), len(set(xs))
        expected.append([key, *counts, *sums, max(t for _, t in members)])
    assert parse_csv(result.stdout)[1:] == texts(expected)


def test_an_aggregate_of_no_rows_has_one_and_a_sum_cannot_wrap(tapline):
    total = step("Total", "aggregate", columns={"n": "count(*)", "s": "sum(x)", "m": "max(x)"})
    head = source(columns={"x": "int"}), total
    assert run(tapline, *head, In="x\n").stdout == "n,s,m\n0,,\n"
    assert "too large" in run(tapline, *head, In=f"x\n{2**63 - 1}\n1\n", status=1).stderr


def test_a_sort_ignores_case_drops_repeats_and_chooses_columns(tapline):
    columns = {"n": None, "key": "k"}
    sort = step("Sort", "sort", by="k", ignore_case="k", unique=True, columns=columns)
    assert run(tapline, source(), sort, In="k,n\nb,1\nÄ,2\nB,3\nä,4\na,5\n").stdout == (
        "n,key\n5,a\n1,b\n2,Ä\n"
    )


SSIS = {"qualifier": "none", "separator": ",", "columns": {"Id": "int", "Name": None}}
ENDS = {"Id": {"delimiter": ":"}, "Name": {"delimiter": ";"}}
WIDTHS = {"Id": {"type": "int", "width": 3}, "Name": {"width": 3}}


@pytest.mark.parametrize(
    "settings, data",
    [
        (SSIS, "Id,Name\r\n1,Zoë\r\n2,Ann"),
        (SSIS, "Id,Name\r1,Zoë\r\r2,Ann\r".encode("utf-16")),
        (SSIS, "Staff, 2024\n\n name ;note;ID;\nZoë;x;1;\n;;;\nAnn;y;2;\n"),
        (SSIS | {"header": False}, "sep=|\n1|Zoë\n2|Ann\n"),
        (SSIS | {"by_position": True, "encoding": 1252}, "a,b\n1,Zoë\n2,Ann\n".encode("cp1252")),
        (SSIS | {"separator": "~|~", "row_delimiter": "##"}, "Id~|~Name##1~|~Zoë##2~|~Ann##"),
        (SSIS | {"qualifier": "'"}, "'Id','Name'\n'1','Zoë'\n2,'Ann'\n"),
        (SSIS, '"Id","Name"\n"1","Zoë"\n"2","Ann"\n'),
        (SSIS, "```csv\nId, Name\n1, Zoë\n2, Ann\n```\n"),
        ({}, "```csv\nId, Name\n1, Zoë\n2, Ann\n```\n"),
        (SSIS | {"encoding": 1252}, "\ufeffId,Name\n1,Zoë\n2,Ann\n"),
        ({"columns": ENDS}, "Id:Name;1:Zoë;2:Ann"),
        ({"format": "fixed width", "columns": WIDTHS}, "Id Nam\r\n  1Zoë\r\n002Ann  \r\n"),
        ({"format": "fixed width", "columns": WIDTHS, "header": False}, "  1Zoë2  Ann\n"),
        ({"format": "ragged right", "columns": WIDTHS}, "Staff\nId Name\n1  Zoë\n\n2  Ann\n"),
        ({"columns": SSIS["columns"]}, "note\tNAME\tid\nx\tZoë\t1\ny\tAnn\t2\n"),
    ],
)
def test_every_layout_gives_the_same_rows(tapline, settings, data):
    assert run(tapline, source(**settings), In=data).stdout == "Id,Name\n1,Zoë\n2,Ann\n"


def test_a_layout_takes_short_and_long_rows_as_ssis_does(tapline):
    read = source(**SSIS, keep_nulls=False, file_name_column="File")
    rows = parse_csv(run(tapline, read, In='Id,Name\n1\n,a "b", c\n').stdout)
    assert [row[:2] for row in rows[1:]] == [["1", ""], ["0", 'a "b", c']]
    assert rows[2][2].endswith("In.csv")


@pytest.mark.parametrize(
    "settings, data, cause",
    [
        (SSIS, "Id,Nom\n1,a\n", "has no column 'Name'"),
        (SSIS | {"by_position": True}, "Name\na\n", "has 1 of 2 columns"),
        (SSIS | {"header": False}, "1;a\n", "set `separator`"),
        ({"columns": ["Id", "Name"]}, "Id,Nam\n1,a\n", "the nearest is 'Nam'"),
        (SSIS | {"by_position": True}, "Id,Name\n1,a\n".encode("utf-16-le"), "holds NUL bytes"),
        (SSIS | {"encoding": 1252}, "Id,Name\n1,Zoë", "line 2: the text is UTF-8"),
        (SSIS | {"encoding": 1252}, "Id,Name\n1,Zoe\u0308", "line 2: the text is UTF-8"),
        ({"qualifier": "none"}, "a\n", "needs its 'columns'"),
        ({"format": "fixed width", "columns": ["a"]}, "a\n", "needs a 'width'"),
        ({"locale": "xx-YY"}, "a\n", "no locale 'xx-YY'"),
        ({"columns": {"a": "integer"}}, "a\n", "the nearest is 'int'"),
    ],
)
def test_a_file_that_is_not_as_declared_is_refused(tapline, settings, data, cause):
    assert cause in run(tapline, source(**settings), In=data, status=2).stderr


def test_a_code_page_is_told_from_utf8_anywhere_in_a_file(tapline):
    read, start = source(encoding=1252), "Name\n" + "x\n" * 131_069 + "x"
    for name in ("JOSÉ’S", "Zoë", "Ã© and é"):
        text = f"{start}{name}\n"
        assert run(tapline, read, In=text.encode("cp1252")).stdout == text
    for padding in ("", "x", "xx"):
        message = run(tapline, read, In=f"{start}{padding}€\n", status=1).stderr
        assert "line 131071: the text is UTF-8" in message


@pytest.mark.parametrize(
    "settings, data, words",
    [
        ({}, "Id,Name\n1,a\n2,Zoë\n".encode("cp1252"), "In.csv:3: the byte 0xEB is not UTF-8"),
        (SSIS, 'Id,Name\n1,a\n2,"b, c"\n3\n', "In.csv:3: the row does not have 2 fields"),
        (SSIS, "", "In.csv is empty"),
    ],
)
def test_a_doubtful_file_gets_one_warning(tapline, settings, data, words):
    message = run(tapline, source(**settings), sink("Out"), In=data).stderr
    assert words in message and message.count("warning: ") == 1


@pytest.mark.parametrize("layout, record", [({}, "3,4,5"), ({"qualifier": '"'}, '"3"x,4')])
def test_malformed_records_are_redirected_whole(tapline, layout, record):
    read = source(columns=["a", "b"], **layout)
    show, bad = step("Show", "data reader destination"), sink("Bad", from_="In.errors")
    result = run(tapline, read, show, bad, In=f"a,b\n1,2\n{record}\n5,6\n")
    assert result.stdout == "a,b\n1,2\n5,6\n"
    assert parse_csv(written(tapline, "Bad"))[1:] == [[record, "-1071607676", "0"]]


def test_a_large_file_comes_back_through_a_layout(tapline):
    chance = random.Random(2)
    letters = "aé'|\r\n,"
    rows = [(i, "".join(chance.choices(letters, k=chance.randint(1, 90)))) for i in range(50_000)]
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows([("n", "s"), *rows])
    layout = {"separator": ";|", "qualifier": "'", "row_delimiter": "crlf", "encoding": 1200}
    run(tapline, source(), sink("Mid", **layout), In=text.getvalue())
    run(tapline, source("Mid", columns=["n", "s"], **layout), sink("Out"))
    assert list(csv.reader(io.StringIO(written(tapline, "Out"), newline="")))[1:] == texts(rows)


def test_a_destination_spells_pads_and_appends(tapline):
    columns = {
        "Sum": {"from": "x", "type": "DT_CY", "width": 6},
        "Ok": {"type": "bool", "width": 5},
        "At": {"type": "DT_DBTIMESTAMP"},
    }
    layout = {"format": "ragged right", "columns": columns, "locale": "de"}
    write = sink("Out", **layout, append=True, preamble="Hi")
    run(tapline, source(), write, In="x,Ok,At\n100.00,1,2024-03-01\n")
    (tapline.folder / "Out.csv").write_text(written(tapline, "Out").rstrip())
    run(tapline, source(), write, In="x,Ok,At\n-0.5,0,\n")
    expected = "Hi\nSum   Ok   At\n100   True 2024-03-01 00:00:00\n-0,5  False\n"
    assert written(tapline, "Out") == expected
    result = run(tapline, source(), write, In="x,Ok,At\n1,0,\n1234567,0,\n", status=1)
    assert "In.csv:3: column 'Sum' is '1234567', which is wider than 6" in result.stderr
    assert written(tapline, "Out") == expected


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32"])
def test_appending_adds_no_second_byte_order_mark_or_line_break(tapline, encoding):
    for value in "xy":
        run(tapline, source(), sink("Out", encoding=encoding, append=True), In=f"a\n{value}\n")
    assert (tapline.folder / "Out.csv").read_bytes().decode(encoding) == "a\nx\ny\n"


def test_a_character_that_the_code_page_lacks_fails_the_flow(tapline):
    result = run(tapline, source(), sink("Out", encoding=1252), In="a\nŁódź\n", status=1)
    assert "CP1252 has no 'Ł'" in result.stderr
    assert not (tapline.folder / "Out.csv").exists()


@pytest.mark.parametrize("layout", [{}, {"qualifier": '"', "columns": ["a", "b", "c"]}])
@pytest.mark.parametrize("bad", ['0,"x"y,z', '0,"x,z', '0,"x\ny","z"z'])
def test_a_redirected_bad_quote_takes_no_other_line_with_it(tapline, layout, bad):
    plain = [[str(n), "p", "q"] for n in range(9000)]
    good = [*plain, ["1", "two\nlines", "a,b"], *plain]
    body = table("a b c", good).split("\n", 1)[1]
    result = run(
        tapline,
        source(**layout),
        sink("bad", from_="In.errors"),
        step("Show", "data reader destination", from_="In"),
        In=f"a,b,c\n1,p,q\n{bad}\n{bad}\r\n{body}{bad}\n2,p,q\n",
    )
    assert parse_csv(result.stdout)[1:] == [["1", "p", "q"], *good, ["2", "p", "q"]]
    assert [row[0] for row in parse_csv(written(tapline, "bad"))[1:]] == [bad] * 3


@pytest.mark.parametrize(
    "locale, row, money",
    [
        ("en-US", ["12/25/2017", "1,200.50"], "1200.5"),
        ("1031", ["25.12.17", "1.200"], "1200"),
        ("de-DE", ["2017-12-25", "1200,5"], "1200,5"),
    ],
)
def test_casts_go_by_the_locale(tapline, locale, row, money):
    columns = {"d": "(DT_DBDATE)d", "n": "(DT_WSTR,20)(DT_CY)n"}
    result = run(
        tapline,
        source(separator=","),
        step("Split", "conditional split", locale=locale, cases={"Big": "(DT_R8)n > 1000"}),
        step("Cast", "derived column", locale=locale, columns=columns),
        In=table("d n", [row]),
    )
    assert parse_csv(result.stdout)[1:] == [["2017-12-25", money]]


def test_each_component_has_a_phase_that_ends_after_those_above_it(tapline):
    run(tapline, source(), step("Order", "sort", by="a"), In="a,b\n2,x\n1,y\n")
    phases = tapline.csv(
        "sql",
        "--format=csv",
        "SELECT task_name, subcomponent_name, phase FROM catalog.execution_component_phases p"
        " JOIN catalog.executable_statistics s USING (execution_id, execution_path)"
        " WHERE s.start_time < p.start_time AND p.start_time < p.end_time"
        " AND p.end_time < s.end_time ORDER BY p.end_time",
    )
    assert [" ".join(row) for row in phases[1:]] == [
        "Load In PrimeOutput",
        "Load Order ProcessInput",
        "Load Show ProcessInput",
    ]
