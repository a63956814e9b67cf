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
    ) == "Shop,Amount,Total c,7.00,7.00 B,-2.00,-2.00 b,5.00,5.00 a,1.50,4.50 a,3.00,4.50".split()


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


def test_currency_becomes_text_without_its_last_zeros(run):
    money = new("Money", "cy", SourceInputColumnLineageID="#{Read/Amount}")
    text = new("Text", SourceInputColumnLineageID="#{Money/Money}")
    cast = new("Cast", Expression='(DT_WSTR,9) #{Money/Money} + "!"')
    assert run(
        read(),
        component("Money", "DataConvert", take("Read"), output(money, passes=True)),
        component("Text", "DataConvert", take("Money"), output(text, passes=True)),
        component("Cast", "DerivedColumn", take("Text"), output(cast, passes=True)),
        show("Cast", "Text/Text", "Cast/Cast"),
    )[1:3] == ["5,5!", "1.5,1.5!"]


def test_copy_column_character_map_and_audit(run):
    def mapped(flags):
        lower = new("Lower", InputColumnLineageID="#{Read/Shop}", MapFlags=256)
        ports = take("Copy", used("Read/Shop", MapFlags=flags)), output(lower, passes=True)
        return component("Map", "CharacterMap", *ports)

    copy = output(new("Copy", copyColumnId="#{Read/Shop}"), passes=True)
    audit = output(new("P", LineageItemSelected=2), new("T", LineageItemSelected=7), passes=True)

    def parts(flags):
        return (
            read(),
            component("Copy", "CopyMap", take("Read"), copy),
            mapped(flags),
            component("Audit", "Lineage", take("Map"), audit),
            show("Audit", "Read/Shop", "Copy/Copy", "Map/Lower", "Audit/P", "Audit/T"),
        )

    assert run(*parts(512))[2:4] == ["A,a,a,Package1,Flow", "B,B,b,Package1,Flow"]
    assert "MapFlags=2048 is not supported" in run(*parts(2048), status=2)


def test_a_merge_keeps_the_order_of_its_inputs(tapline, run):
    (tapline.folder / "l.csv").write_text("k\nd\nb\n")
    (tapline.folder / "r.csv").write_text("k\ne\nc\na\n")
    down = {"sortKeyPosition": -1}
    sources = [
        component(side, "FlatFileSource", output(new("k", attributes=down)), connection=side)
        for side in "lr"
    ]
    inputs = [take(side, used(f"{side}/k", OutputColumnLineageID="#{Both/k}")) for side in "lr"]
    merge = component("Both", "Merge", *inputs, output(new("k", attributes=down)))
    files = [flat_file(side, f"{side}.csv", ["k"]) for side in "lr"]
    assert run(*sources, merge, show("Both"), files=files) == list("kedcba")


def test_an_unpivot_leaves_out_nulls(tapline, run):
    (tapline.folder / "w.csv").write_text("Shop,Jan,Feb\na,1,2\nb,,3\n")
    columns = output(new("Shop"), new("Jan", "i4"), new("Feb", "i4"))
    wide = component("Wide", "FlatFileSource", columns, connection="W", RetainNulls="true")
    taken = take(
        "Wide",
        used("Wide/Shop", DestinationColumn="#{Long/Shop}", PivotKeyValue=""),
        used("Wide/Jan", DestinationColumn="#{Long/Sold}", PivotKeyValue=1),
        used("Wide/Feb", DestinationColumn="#{Long/Sold}", PivotKeyValue=2),
    )
    made = output(new("Shop"), new("Month", "i4", PivotKey="true"), new("Sold", "i4"))
    files = [flat_file("W", "w.csv", ["Shop", "Jan", "Feb"])]
    assert run(wide, component("Long", "UnPivot", taken, made), show("Long"), files=files) == [
        "Shop,Month,Sold", "a,1,1", "a,2,2", "b,2,3",
    ]


@pytest.mark.parametrize("cache", [1, 2])
def test_a_lookup_without_a_full_cache_lets_the_database_compare(run, sqlite, cache):
    sqlite.execute("CREATE TABLE s (Shop COLLATE nocase, Town); INSERT INTO s VALUES ('B', 'Oslo')")
    find = component(
        "Find",
        "Lookup",
        take("Read", used("Read/Shop", JoinToReferenceColumn="Shop")),
        output(new("Town", CopyFromReferenceColumn="Town"), passes=True),
        connection="Db",
        CacheType=cache,
        NoMatchBehavior=1,
        SqlCommand="select * from s",
        SqlCommandParam="select * from (select * from s) [refTable] where [refTable].[Shop] = ?",
        ParameterMap="#{Read/Shop};",
    )
    assert run(read(), find, show("Find"))[1:] == ["b,5.00,Oslo", "B,-2.00,Oslo"]


@pytest.mark.parametrize(
    "kind, scale, average",
    [("r8", 0, "2.3333333333333335"), ("numeric", 8, "2.33333333"), ("cy", 0, "2.3333")],
)
def test_an_average_has_the_type_of_its_column(run, tapline, kind, scale, average):
    (tapline.folder / "in.csv").write_text("Shop,Amount\na,1\nb,2\nc,4\n")
    column = new(
        "Mean", kind, None, {"scale": scale}, AggregationType=5, AggregationColumnId="Read/Amount"
    )
    total = component("Total", "Aggregate", take("Read"), output(column))
    assert run(read(), total, show("Total")) == ["Mean", average]


def test_a_file_is_read_by_the_locale_of_its_manager(run, tapline):
    (tapline.folder / "de.csv").write_text("n\n1.234\n")
    source = component("Read", "FlatFileSource", output(new("n", "numeric")), connection="De")
    files = [flat_file("De", "de.csv", ["n"], LocaleID=1031)]
    assert run(source, show("Read"), files=files, LocaleID=1033) == ["n", "1234.00"]


@pytest.mark.parametrize("mode, keeps, stored", [(3, False, 9), (3, True, None), (0, False, None)])
def test_only_a_fast_load_takes_defaults(run, tapline, sqlite, mode, keeps, stored):
    (tapline.folder / "in.csv").write_text("Shop,Amount\na,\n")
    sqlite.execute("CREATE TABLE t (Amount DEFAULT 9)")
    columns = output(new("Amount", "i4"))
    source = component("Read", "FlatFileSource", columns, connection="In", RetainNulls=True)
    options = {"AccessMode": mode, "OpenRowset": "t", "FastLoadKeepNulls": keeps}
    into = take("Read", used("Read/Amount"))
    run(source, component("Load", "OLEDBDestination", into, connection="Db", **options))
    assert sqlite.rows("SELECT * FROM t") == [[stored]]


def test_a_package_with_hundreds_of_columns_finds_each(run, tapline):
    names = [f"Column {{{n}}}" for n in range(600)]
    (tapline.folder / "wide.csv").write_text(",".join(names) + "\n" + ",".join(names))
    source = component("Read", "FlatFileSource", output(*map(new, names)), connection="W")
    copies = [new(name.upper(), Expression=f"#{{Read/{name}}}") for name in names]
    derive = component("Add", "DerivedColumn", take("Read"), output(*copies, passes=True))
    shown = show("Add", *(f"Add/{name.upper()}" for name in names))
    header, row = run(source, derive, shown, files=[flat_file("W", "wide.csv", names)])
    assert header.split(",") == [f"Add.{name.upper()}" for name in names]
    assert row.split(",") == names
