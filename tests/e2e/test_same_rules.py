"""A probe and a package read a file by the same rules, and warn of the same things."""

import csv
import io
import random

import pytest

import packages
from harness import assert_nowhere

TAKEN_AS_ROW = "taken as a row"
RUN_OVER = "both quotes are taken as text"


def warnings(tapline):
    return tapline.messages(event_name="OnWarning")


def through_probe(tapline, text, *options):
    assert tapline("probe", "p", "--tap", *options, input=text).stdout == text
    return tapline.csv("export", "last", "p", "--exact")


def run_package(tapline, text, status=0, options=(), **keys):
    (tapline.folder / "in.csv").write_text(text)
    source = packages.task("read", "flat file source", file="in.csv", **keys)
    destination = packages.task("write", "flat file destination", file="out.csv")
    flow = packages.task("copy", "data flow", components=[source, destination])
    return packages.run(tapline, flow, status=status, options=options)


def through_package(tapline, text, **keys):
    run_package(tapline, text, **keys)
    return list(csv.reader(io.StringIO((tapline.folder / "out.csv").read_text())))


@pytest.fixture(params=[through_probe, through_package])
def read(request, tapline):
    def check(text, expected, warning=None):
        assert request.param(tapline, text) == expected
        assert [warning in each for each in warnings(tapline)] == ([True] if warning else [])

    return check


def cut(text, separator=","):
    return [line.split(separator) for line in text.splitlines()]


@pytest.mark.parametrize(
    "text",
    [
        "eve@x.no,Eve Doe\nbo@y.se,Bo Li\n",
        "eve@x.no,Eve Doe\n",
        "2024-01-31,12.50\n2024-02-01,7.00\n",
        "Ann,1984\nBo,1990\n",
        "1,n/a\n2,5\n",
        "1,pending\n2,5\n",
        "INV-1001,Ann\nINV-1002,Bo\n",
        "3 Jan 2024,Ann\n14 Feb 2024,Bo\n",
        "Ann,https://x.no/a\nBo,https://y.se\n",
        "Ann,Oslo\nBo,Oslo\nCy,Bergen\nDi,Oslo\n",
    ],
)
def test_a_file_with_no_header_keeps_its_first_row(read, text):
    read(text, [["Column 0", "Column 1"], *cut(text)], TAKEN_AS_ROW)


@pytest.mark.parametrize(
    "text",
    [
        "name,city\nAnn,Oslo\n",
        "email,name\neve@x.no,Eve Doe\n",
        "city,2023,2024\nOslo,1,2\n",
        "col1,col2\nval1,val2\n",
        "sales2023,@type\n12,a\n",
        "name,type\nname,text\nid,int\n",
        "a,b\nx,y\na,b\nz,w\na,b\n",
    ],
)
def test_a_header_gets_no_warning(read, text):
    read(text, cut(text))


@pytest.mark.parametrize("text", ["id,1,2\n7,8,9\n", "Ann,2000\nBo,350\n"])
def test_a_header_that_could_be_a_row_is_pointed_out(read, text):
    read(text, cut(text), "could be a row")


def test_the_user_has_the_last_word_on_a_header(tapline):
    text = "1,2\n3,4\n"
    assert through_probe(tapline, text, "--header") == cut(text) and not warnings(tapline)
    assert through_package(tapline, text, header=True) == cut(text) and not warnings(tapline)
    assert through_package(tapline, text, columns={"2": "int"}) == [["2"], ["4"]]
    assert not warnings(tapline)


@pytest.mark.parametrize(
    "text, keys",
    [
        ("1,Ann\n2,Bo\n", {}),
        ("1,Ann\n2,Bo\n", {"by_position": True}),
        ("1,Ann\n2,Bo\n", {"qualifier": "none"}),
        ("1Ann\n2Bo\n", {"format": "ragged right"}),
    ],
)
def test_declared_columns_keep_the_first_row_too(tapline, text, keys):
    columns = {"id": {"width": 1} if "format" in keys else {}, "name": {}}
    assert through_package(tapline, text, columns=columns, **keys) == cut("id,name\n1,Ann\n2,Bo")
    assert TAKEN_AS_ROW in warnings(tapline)[0]


def test_fixed_widths_keep_the_first_row_too(tapline):
    assert through_probe(tapline, "1Ann\n2Bo\n", "--widths", "1,3")[1:] == cut("1,Ann\n2,Bo")


@pytest.mark.parametrize(
    "first, second",
    [
        ("id,a\n" + "".join(f"{i},x\n" for i in range(8)), "id,a,b"),
        ("id,a\n1,x\n\n", "id,a,b"),
        ("name,city\nAnn,Oslo\nBo,Bergen\n", "id,a,b"),
        ("id,full name,c,d\n1,Ann Lee,x,y\n", "id,a,b"),
        ("no,a\n1,x\n2,y\n\n", "id,a,b"),
    ],
)
def test_rows_above_other_columns_are_no_title(tapline, first, second):
    text = first + second + "\n" + "".join(f"{i},y,z\n" for i in range(1000))
    above = [row for row in cut(first) if row != [""]]
    hint = f"seems to start on line {first.count(chr(10)) + 1}"
    found = through_probe(tapline, text)
    assert [row[:-1] for row in found[:len(above)]] == above
    assert [row[-1] for row in found[len(above):]] == text[len(first):].splitlines()
    assert hint in warnings(tapline)[0]
    run_package(tapline, text, status=1)
    assert hint in warnings(tapline)[0]


def test_a_later_header_may_name_a_secret(tapline):
    through_probe(tapline, "id,a\n1,x\n2,y\n3,z\nid,a,password\n" + "4,w,hunter2\n" * 9)
    assert tapline.json("tap", "list", "last")[0]["rows_dropped"] == 9
    assert_nowhere(tapline, "hunter2")


def test_a_title_of_labels_and_values_is_skipped_and_counted(read, tapline):
    table = "day,what,amount\n2024-01-31,rent,900\n2024-02-01,food,12\n"
    read("Account,1234\nOwner,Ann\nFrom,2024-01-01\n\n" + table, cut(table))
    assert any("are not rows: 3" in each for each in tapline.messages(event_name="OnInformation"))


def test_a_typed_table_loses_the_spaces_after_its_separators(read):
    read("id, name\n1, Ann\n", cut("id,name\n1,Ann"))


@pytest.mark.parametrize(
    "rows, warning",
    [
        ('1\ta\n2\t"Big\n3\tc\n4\tTV 36"\n5\te\n', RUN_OVER),
        ('"1\ta\n2"\tb\n', RUN_OVER),
        ('1\t"Weird Al" Yankovic\n2\tb\n3\t"c" d\n', None),
        ('1\t"never closed\n2\tb\n', None),
    ],
)
def test_quotes_in_a_tsv_do_not_join_rows(read, rows, warning):
    read("id\tname\n" + rows, cut("id\tname\n" + rows, "\t"), warning)


def test_a_tsv_that_was_written_with_quotes_keeps_its_lines_together(read):
    chance = random.Random(5)
    table = [["id", "a", "b"]]
    table += [[str(i), *("".join(chance.choices('ab "\n', k=6)) for _ in "ab")] for i in range(300)]
    table.append(["300", "a\tb", "c\nd"])
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(table)
    read(text.getvalue(), table)


def test_rows_that_a_quote_ran_over_are_counted_with_no_tap(tapline):
    plain = "".join(f"{i}\tname\n" for i in range(50_000))
    tapline("probe", "p", input=f'id\tname\n{plain}1\t"a\n2\tb\n3\t36"\n{plain}')
    assert tapline.json("paths", "last")[0]["rows_sent"] == 100_003


def test_lines_that_may_be_inside_a_masked_value_of_a_tsv_are_only_counted(tapline):
    text = 'id\tnote\n1\ta\n2\t"b\nhunter2\tc"\n'
    assert through_probe(tapline, text, "--mask", "note") == [["id", "note"], ["1", "***"]]
    assert_nowhere(tapline, "hunter2")


@pytest.mark.parametrize("value", ["x" * (6 << 20), "a, b\n" * (1 << 20)], ids=["line", "lines"])
def test_a_long_record_is_kept_whole(read, value):
    csv.field_size_limit(1 << 30)
    quoted = f'"{value}"' if "\n" in value else value
    read(f"id,text\n1,a\n2,{quoted}\n3,c\n", [["id", "text"], ["1", "a"], ["2", value], ["3", "c"]])


def mask_every_column(tapline):
    (tapline.folder / "tapline.conf").write_text("mask = *\n")
    tapline.env["TAPLINE_CONFIG"] = str(tapline.folder / "tapline.conf")


@pytest.mark.parametrize("first", ["evedoe@x.no,Eve Doe", "evedoe,Eve Doe"])
@pytest.mark.parametrize("kind", ["probe", "fixed", "package"])
def test_a_row_does_not_become_names_when_every_column_is_masked(tapline, kind, first):
    text = first + "\nbo,Bo Li\n"
    mask_every_column(tapline)
    if kind == "package":
        assert first.split(",") in through_package(tapline, text, options=["--tap", "*"])
    else:
        found = through_probe(tapline, text, *(["--widths", "7,20"] if kind == "fixed" else []))
        assert found[:2] == [["Column 0", "Column 1"], ["***", "***"]]
    assert_nowhere(tapline, "evedoe")
    assert_nowhere(tapline, "Eve Doe")


def test_an_evident_header_is_kept_when_every_column_is_masked(tapline):
    mask_every_column(tapline)
    assert through_probe(tapline, "id,name\n1,Ann\n") == cut("id,name\n***,***")
    run_package(tapline, "id,name\n1,Ann\n", options=["--tap", "read"])
    assert tapline.csv("export", "last", "read") == cut("id,name\n***,***")


def test_a_package_taps_a_table_of_text_by_its_names(tapline):
    run_package(tapline, "a,b\nx,y\n", options=["--tap", "read", "--mask", "b"])
    assert tapline.csv("export", "last", "read") == cut("a,b\nx,***")
