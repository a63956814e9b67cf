"""The components of SSIS packages of our own, with answers that are worked out here."""

import pytest

from ssis import (
    component,
    dts,
    error_output,
    flat_file,
    flow,
    manager,
    new,
    output,
    override,
    package,
    show,
    take,
    tasks,
    used,
    variable,
    variables,
)

SALES = "Shop,Amount\nb,5\na,1.5\nB,-2\nc,7\na,3\n"


def read():
    columns = output(new("Shop"), new("Amount", "numeric"))
    return component("Read", "FlatFileSource", columns, connection="In")


@pytest.fixture
def run(tapline, sqlite):
    """Also checks that each path had the columns that `paths` promised."""
    (tapline.folder / "in.csv").write_text(SALES)

    def run(*components, files=(), declared=(), status=0, **options):
        managers = [*files, flat_file("In", "in.csv", ["Shop", "Amount"]), manager("Db", "OLEDB")]
        whole = tasks(flow(*components, **options))
        name = package(tapline.folder / "p.dtsx", variables(*declared), whole, managers=managers)
        done = tapline("run", name, "--connection", f"*={sqlite.string}", status=status)
        if status:
            return done.stderr
        promised, seen = (
            sorted((p["dataflow_path_id_string"], p["columns"]) for p in tapline.json("paths", of))
            for of in (name, "last")
        )
        assert promised == seen
        return done.stdout.splitlines()

    return run


def test_lineage_ids_tell_columns_of_one_name_apart(run):
    text = new("Amount", SourceInputColumnLineageID="#{Read/Amount}")
    convert = component("As text", "DataConvert", take("Read"), output(text, passes=True))
    both = new("x]}", Expression='#{As text/Amount} + "#{a\\"}" + (DT_WSTR,9)(#{Read/Amount} * 2)')
    derive = component(
        "Add",
        "DTSTransform.DerivedColumn.3",
        take("As text", used("Read/Shop", Expression="[UPPER](#{Read/Shop})")),
        output(both, passes=True),
    )
    rows = run(show("Add", "Read/Shop", "As text/Amount", "Add/x]}"), derive, convert, read())
    assert rows[:2] == ["Shop,As text.Amount,x]}", 'B,5.00,"5.00#{a""}10.00"']


def test_a_split_goes_by_evaluation_order_and_a_union_by_its_mapping(run):
    def case(name, order, least):
        test = f"#{{Read/Amount}} > {least}"
        return output(name=name, passes=True, Expression=test, EvaluationOrder=order)

    def feed(source, lineage, column):
        return take(source, used(lineage, OutputColumnLineageID=f"#{{All/{column}}}"))

    rest = output(name="Rest", passes=True, IsDefaultOut="true")
    outputs = case("Some", 1, 2), rest, case("Big", 0, 6)
    split = component("Split", "ConditionalSplit", take("Read"), *outputs)
    feeds = feed("Split.Big", "Read/Shop", "big"), feed("Split.Some", "Read/Shop", "some")
    union = component("All", "UnionAll", *feeds, output(new("big"), new("some")))
    assert sorted(run(read(), split, union, show("All"))) == [",a", ",b", "big,some", "c,"]


def test_a_multicast_an_aggregate_sorts_and_a_merge_join(run):
    def sort(name, source, key, *others):
        key_column = used(key, NewSortKeyPosition=-1, NewComparisonFlags=0)
        columns = [new("k", SortColumnId=f"#{{{key}}}", attributes={"sortKeyPosition": -1})]
        columns += [new("v", "numeric", SortColumnId=f"#{{{other}}}") for other in others]
        return component(name, "Sort", take(source, key_column), output(*columns))

    copies = output(name="One", passes=True), output(name="Two", passes=True)
    group = output(
        new("Shop", AggregationType=0, AggregationColumnId="#{Read/Shop}"),
        new("Sum", "numeric", AggregationType=4, AggregationColumnId="#{Read/Amount}"),
        new("Rows", "ui8", AggregationType=2, AggregationColumnId="0"),
    )
    joined = output(
        new("Shop", InputColumnID="#{in:Left/k}"),
        new("Amount", "numeric", InputColumnID="#{in:Left/v}"),
        new("Total", "numeric", InputColumnID="#{in:Right/v}"),
    )
    sides = take("Left", used("Left/k"), used("Left/v")), take("Right", used("Right/v"))
    assert run(
        read(),
        component("Copy", "Multicast", take("Read"), *copies),
        component("Total", "Aggregate", take("Copy.Two"), group),
        sort("Left", "Copy.One", "Read/Shop", "Read/Amount"),
        sort("Right", "Total", "Total/Shop", "Total/Sum"),
        component("Join", "MergeJoin", *sides, joined, JoinType=2, NumKeyColumns=1),
        show("Join"),
    ) == "Shop,Amount,Total c,7.00,7.00 b,5.00,5.00 a,1.50,4.50 a,3.00,4.50 B,-2.00,-2.00".split()


def test_flat_files_follow_their_connection_managers(tapline, run):
    (tapline.folder / "de.txt").write_bytes('Titel\r\nA;B;C\r\n"é;1";x;1,5\r\n'.encode("cp1252"))
    (tapline.folder / "out.txt").write_text("old\r\n")
    source = flat_file(
        "De",
        "C:\\stale.txt",
        ["A", "B", "C"],
        override("ConnectionString", '@name + ".txt"'),
        separator="_x003B_",
        TextQualifier="_x0022_",
        CodePage=1252,
        HeaderRowsToSkip=1,
    )
    target = flat_file("Out", "out.txt", ["n", "gap", "t"], separator="||")
    columns = output(new("Text", external="A"), new("C", "cy"))
    mapped = take("Read", used("Read/Text", "t"), used("Read/C", "n"))
    run(
        component("Read", "FlatFileSource", columns, connection="De"),
        component("Write", "FlatFileDestination", mapped, connection="Out", Overwrite="false"),
        files=[source, target],
        declared=[variable("name", "de")],
        LocaleID=1031,
    )
    assert (tapline.folder / "out.txt").read_bytes().decode() == "old\r\n1,5||||é;1\r\n"


def test_a_ragged_file_and_a_class_that_is_a_guid(tapline, run):
    (tapline.folder / "fixed.txt").write_text("ab 12\r\ncd 345\r\n")
    columns = [
        dts("FlatFileColumn", ObjectName="Code", ColumnWidth=3),
        dts("FlatFileColumn", ObjectName="Rest", ColumnDelimiter="_x000D__x000A_"),
    ]
    settings = {"Format": "RaggedRight", "ConnectionString": "fixed.txt"}
    file = manager("Fixed", "FLATFILE", columns=columns, **settings)
    source = component("Read", "{0123}", output(new("Code"), new("Rest", "i4")), connection="Fixed")
    source.set("contactInfo", "Flat File Source;Microsoft Corporation")
    assert run(source, show("Read"), files=[file]) == ["Code,Rest", "ab ,12", "cd ,345"]


def test_a_disposition_redirects_or_fails(run):
    def convert(disposition):
        settings = {"errorRowDisposition": disposition}
        column = new("n", "ui1", attributes=settings, SourceInputColumnLineageID="#{Read/Amount}")
        outputs = output(column, passes=True), error_output()
        return component("Narrow", "DataConvert", take("Read"), *outputs)

    assert run(read(), convert("RedirectRow"), show("Narrow.Errors", "Read/Shop")) == ["Shop", "B"]
    said = run(read(), convert("FailComponent"), show("Narrow.Errors"), status=1)
    assert "in.csv:4" in said and "-2" in said


def test_a_query_takes_its_parameters_and_a_table_its_name_from_an_expression(run, sqlite):
    sqlite.execute("CREATE TABLE t (a, b); INSERT INTO t VALUES (1, 'x'), (2, 'y')")
    sqlite.execute("CREATE TABLE u (c)")
    source = component(
        "Read",
        "OLEDBSource",
        output(new("Renamed", external="b")),
        connection="Db",
        AccessMode=2,
        OpenRowset="[leftover]",
        SqlCommand="SELECT a, b FROM [dbo].[t] WHERE a > ?",
        ParameterMapping='"Parameter0:Input",{AB};',
    )
    mapped = take("Read", used("Read/Renamed", "c"))
    target = component("Load", "Microsoft.SSISODBCDst", mapped, connection="Db", TableName="stale")
    declared = [variable("least", 1, 3, DTSID="{ab}")]
    run(source, target, declared=declared, overrides=[override("[Load].[TableName]", '"u"')])
    assert sqlite.rows("SELECT c FROM u") == [["y"]]


def test_a_lookup_gives_its_columns_their_declared_types(run, sqlite):
    sqlite.execute("CREATE TABLE shops (name, open); INSERT INTO shops VALUES ('a', 1), ('b', 0)")
    lookup = component(
        "Find",
        "Lookup",
        take("Read", used("Read/Shop", JoinToReferenceColumn="name")),
        output(new("Open", "bool", CopyFromReferenceColumn="open"), passes=True),
        output(name="Misses", passes=True),
        connection="Db",
        SqlCommand="SELECT * FROM shops",
        NoMatchBehavior=1,
    )
    rows = run(read(), lookup, show("Find", "Read/Shop", "Find/Open"))
    assert [row.lower() for row in rows] == ["shop,open", "b,false", "a,true", "a,true"]


@pytest.mark.parametrize("role, changed", [(2, "Changing"), (3, "Historical"), (4, "Fixed")])
def test_a_dimension_sorts_rows_by_what_changed(run, sqlite, role, changed):
    sqlite.execute(
        "CREATE TABLE d (Shop text, Amount real, now int);"
        "INSERT INTO d VALUES ('b', 4, 0), ('b', 5, 1), ('c', 8, 1), ('B', -2, 0)"
    )

    def shops(wanted, **options):
        names = "Same", "New", "Fixed", "Changing", "Historical", "Inferred"
        dimension = component(
            "Sort out",
            "SCD",
            take("Read", used("Read/Shop", ColumnType=1), used("Read/Amount", ColumnType=role)),
            *(output(name=name, passes=True) for name in names),
            connection="Db",
            SqlCommand="SELECT * FROM d",
            CurrentRowWhere="now = 1",
            FailOnFixedAttributeChange=bool(options),
        )
        return run(read(), dimension, show(f"Sort out.{wanted}", "Read/Shop"), **options)

    assert [shops(name)[1:] for name in ("Same", "New", changed)] == [["b"], ["a", "B", "a"], ["c"]]
    if changed == "Fixed":
        assert "in.csv:5: a fixed attribute has changed" in shops("New", status=1)
