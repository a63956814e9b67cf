"""Points on which a .dtsx must behave as SSIS does, and not as a YAML package would."""

import random
import re
from pathlib import Path

from ssis import (
    assign,
    component,
    constraints,
    dts,
    error_output,
    flat_file,
    flow,
    manager,
    new,
    output,
    package,
    plain,
    save,
    show,
    take,
    task,
    tasks,
    used,
    variable,
    variables,
)

ROOT = Path(__file__).parents[2]


def read(name="In", kind="wstr"):
    return component(name, "FlatFileSource", output(new("k"), new("v", kind)), connection=name)


def write(tapline, *children, file="p.dtsx", managers=(), inputs=None, **options):
    """Each of `inputs` is a file of the columns k and v, with a manager of the same name."""
    for name, rows in (inputs or {}).items():
        (tapline.folder / name).write_text("k,v\n" + rows)
    files = [flat_file(name, name, "kv") for name in inputs or {}]
    return package(tapline.folder / file, *children, managers=[*managers, *files], **options)


def named(name, element):
    element.set(dts("ObjectName").tag, name)
    return element


def test_a_redirected_row_has_the_computed_values_and_the_cause(tapline):
    formula = '(DT_WSTR,9)(#{In/v} == "s" ? LEN(LEFT("", -1)) : 8 / (DT_I4)#{In/v})'
    columns = used("In/k", Expression="UPPER(#{In/k})"), used("In/v", Expression=formula)
    columns[1].set("errorRowDisposition", "RedirectRow")
    derive = component(
        "Clean", "DerivedColumn", take("In", *columns), output(passes=True), error_output()
    )
    body = tasks(flow(read(), derive, show("Clean.Errors", "In/k", "In/v", "Clean/ErrorCode")))
    name = write(tapline, body, inputs={"In": "fig,2\nplum,lots\npear,0\nlime,s\n"})
    cast, zero, function = (code - 2**32 for code in (0xC0049064, 0xC0049030, 0xC0049067))
    rows = tapline("run", name).stdout.split()
    assert rows[1:] == [f"PLUM,,{cast}", f"PEAR,,{zero}", f"LIME,,{function}"]


def test_expressions_know_the_widths_of_columns_and_variables_and_the_locale(tapline):
    formula = 'HEX(#{In/v}) + " " + HEX(@n) + " " + (DT_WSTR,9)~@[User::b] + " " + @month'
    added = output(new("x", attributes={"length": 40}, Expression=formula), passes=True)
    derive = component("Add", "DerivedColumn", take("In"), added)
    body = tasks(
        assign("Set", '@month := (DT_WSTR,2)MONTH((DT_DBTIMESTAMP)"11/04/2002")'),
        assign("Idle", '@[User::month] == "1"'),
        flow(read(kind="i2"), derive, show("Add", "Add/x")),
    )
    for locale, month in ({}, 11), ({"LocaleID": 2057}, 4):
        declared = variables(variable("n", -28, 3), variable("b", 170, 17), variable("month", ""))
        order = constraints(("Set", "Idle"), ("Idle", "Flow"))
        name = write(tapline, declared, body, order, inputs={"In": "a,-2\n"}, **locale)
        done = tapline("run", name)
        assert done.stdout == f"x\nFFFE FFFFFFE4 85 {month}\n"
        assert "assigns to no variable" in done.stderr


def test_text_sorts_by_the_locale(tapline):
    words = "co-op Zebra ärlig Banana coop apple Apple apple".split()
    for locale, expected in (
        (1033, "apple Apple ärlig Banana coop co-op Zebra"),
        (1053, "apple Apple Banana coop co-op Zebra ärlig"),
    ):
        key = used("In/k", NewSortKeyPosition=1)
        ports = take("In", key), output(new("k", SortColumnId="In/k"))
        sort = component("Sort", "Sort", *ports, EliminateDuplicates="true")
        rows = "".join(f"{word},1\n" for word in words)
        body = tasks(flow(read(), sort, show("Sort")))
        name = write(tapline, body, inputs={"In": rows}, LocaleID=locale)
        assert tapline("run", name).stdout.split()[1:] == expected.split()


def test_a_merge_join_takes_text_in_the_order_of_any_database(tapline):
    def side(name):
        source = read(name)
        next(source.iter("outputColumn")).set("sortKeyPosition", "1")
        return source

    chance = random.Random(5)
    left, right = (
        ["apple", "Banana", *("".join(chance.choices("aAbB-é_", k=5)) for _ in range(6000))]
        for _ in "LR"
    )
    left, right = sorted(set(left), key=str.lower), sorted(set(right))
    joined = output(new("l", InputColumnID="in:L/k"), new("r", InputColumnID="in:R/k"))
    inputs = take("L", used("L/k")), take("R", used("R/k"))
    join = component("Join", "MergeJoin", *inputs, joined, JoinType=0, NumKeyColumns=1)
    files = {name: "".join(f"{k},1\n" for k in keys) for name, keys in zip("LR", (left, right))}
    name = write(tapline, tasks(flow(side("L"), side("R"), join, show("Join"))), inputs=files)
    rows = tapline("run", name).stdout.split()[1:]
    left, right = set(left), set(right)
    assert sorted(rows) == sorted(f"{k * (k in left)},{k * (k in right)}" for k in left | right)
    assert rows.index("apple,apple") < rows.index("Banana,Banana")


def test_a_file_moves_to_a_whole_name_but_not_to_that_of_a_missing_folder(tapline):
    def move(to, status):
        data = plain("FileSystemData", TaskOperationType="MoveFile")
        for role in "Source", "Destination":
            data.attrib.update({f"Task{role}Path": role, f"TaskIs{role}Variable": "True"})
        declared = variables(variable("Source", "a.txt"), variable("Destination", to))
        body = tasks(task("Move", "Microsoft.FileSystemTask", data=data))
        return tapline("run", write(tapline, declared, body), status=status).stderr

    for name in "a.txt", "taken.txt":
        (tapline.folder / name).write_text(name)
    assert "there is no folder" in move("2024.03.01", 1)
    assert "set OverwriteDestinationFile" in move("taken.txt", 1)
    move("b.txt", 0)
    assert (tapline.folder / "b.txt").read_text() == "a.txt"


def fill_cache():
    kept = used("Ref/k", CacheColumnName="Key"), used("Ref/v", CacheColumnName="Town")
    ports = take("Ref", *kept), output(passes=True)
    cache = component("Keep", "Cache", *ports, connection="Towns")
    return named("Fill", flow(read("Ref"), cache))


def use_cache():
    ports = (
        take("In", used("In/k", JoinToReferenceColumn="Key")),
        output(new("Town", CopyFromReferenceColumn="Town"), passes=True),
        output(name="Misses", passes=True),
    )
    settings = {"ConnectionType": 1, "NoMatchBehavior": 1, "SqlCommand": "a leftover"}
    find = component("Find", "Lookup", *ports, connection="Towns", **settings)
    return flow(read(), find, show("Find", "In/k", "Find/Town"))


def test_a_lookup_reads_the_cache_of_its_package_or_its_project(tapline):
    inputs = {"In": "a,1\nb,2\nc,3\n", "Ref": "c,Oslo\na,Bodø\nc,Again\n"}
    towns, expected = manager("Towns", "CACHE"), "k,Town\na,Bodø\nc,Oslo\n"
    both = tasks(use_cache(), fill_cache()), constraints(("Fill", "Flow"))
    assert tapline("run", write(tapline, *both, managers=[towns], inputs=inputs)).stdout == expected
    name = write(tapline, tasks(use_cache()), managers=[towns], inputs=inputs)
    assert "no cache transform of the package fills" in tapline("create", name, status=2).stderr

    def call(child):
        names = plain("UseProjectReference", text="True"), plain("PackageName", text=child)
        return task(child, "Microsoft.ExecutePackageTask", data=plain("Data", *names))

    save(tapline.folder / "Towns.conmgr", towns)
    fill = write(tapline, tasks(fill_cache()), file="fill.dtsx", inputs=inputs)
    use = write(tapline, tasks(use_cache()), file="use.dtsx", inputs=inputs)
    name = write(tapline, tasks(call(fill), call(use)), constraints((fill, use)))
    assert tapline("run", name).stdout == expected
    assert "no earlier task of this run has filled 'Towns'" in tapline("run", use, status=1).stderr


def test_configurations_come_from_files_and_the_environment(tapline):
    def configuration(kind, where, **more):
        return dts("Configuration", ConfigurationType=kind, ConfigurationString=where, **more)

    def settings(file, values):
        items = (
            plain("Configuration", plain("ConfiguredValue", text=text), Path=path, ValueType=kind)
            for path, (kind, text) in values.items()
        )
        save(tapline.folder / file, plain("DTSConfiguration", *items))

    def run(*listed, words=(), status=0, enabled=True):
        added = output(new("x", Expression="#{In/k} + @who + @inner"), passes=True)
        derive = component("Add", "DerivedColumn", take("In"), added)
        load = flow(read(), derive, show("Add", "Add/x"))
        load.append(variables(variable("inner", "")))
        children = variables(variable("who", "-saved")), tasks(named("Load v1.2", load))
        name = write(
            tapline,
            *children,
            dts("Configurations", *listed),
            inputs={"In": "old,1\n", "Other": "new,1\n"},
            EnableConfig=enabled,
        )
        done = tapline("run", name, *words, status=status)
        return done.stdout.split()[1:], done.stderr

    who = r"\Package.Variables[User::who].Properties[Value]"
    (tapline.folder / "etc").mkdir()
    settings(
        "main.dtsconfig",
        {
            who: ("String", "-file"),
            r"\Package\Load v1.2.Variables[inner].Value": ("String", "!"),
            r"\Package.Connections[In].Properties[ConnectionString]": ("String", "Other"),
            r"\Package.Connections[Gone].Properties[ConnectionString]": ("String", "x"),
        },
    )
    settings("etc/main.dtsConfig", {r"\Package\Load v1.2.Properties[Disable]": ("Boolean", "-1")})
    file = configuration(1, r"D:\Etc\Main.dtsConfig")
    single = configuration(2, "WHO", ConfigurationVariable=who)
    rows, said = run(file, single)
    assert rows == ["new-file!"] and "Connections[Gone]" in said and "WHO is not set" in said
    assert run(file, words=[r"--map-path=D:\Etc=etc"])[0] == []
    rows, said = run(configuration(1, r"D:\Etc\none.dtsConfig"))
    assert rows == ["old-saved"] and "--map-path" in said

    tapline.env.update(WHO="-env", WHERE="main.dtsconfig")
    assert run(configuration(5, "WHERE"), single)[0] == ["new-env!"]
    assert run(file, single, enabled=False)[0] == ["old-saved"]
    assert "neither an XML file" in run(configuration(7, "Db"), status=2)[1]
    assert "not an SSIS configuration" in run(configuration(1, "p.dtsx"), status=2)[1]


def test_create_refuses_what_no_option_of_start_is_sure_to_mend(tapline):
    name = write(tapline, tasks(task("Ask", "Microsoft.WmiDataReaderTask")))
    assert "--script-task 'Ask=COMMAND'" in tapline("create", name, status=2).stderr
    created = tapline("create", name, "--script-task=Ask=true").stdout.strip()
    tapline("start", created, "--script-task=Ask=true")
    name = write(tapline, variables(variable("a", "")), tasks(assign("Set", "@a = @missing")))
    assert "there is no variable 'missing'" in tapline("create", name, status=2).stderr
    body = tasks(task("Code", "Microsoft.ScriptTask"), flow(read(), show("In")))
    tapline("create", write(tapline, body, managers=[flat_file("In", r"\\host\in.csv", "kv")]))


def test_advice_names_a_property_of_the_package(tapline):
    (tapline.folder / "in.csv").write_text("k,v\npêche,1\n")
    managers = [flat_file("In", "in.csv", "kv", CodePage=1252)]
    name = write(tapline, tasks(flow(read(), show("In"))), managers=managers)
    said = tapline("run", name, status=None).stderr
    assert "set its connection manager's CodePage to 65001" in said and "encoding" not in said
    name = write(tapline, tasks(assign("Set", "")))
    assert "it has no Expression" in tapline("run", name, status=2).stderr


def test_each_phrase_that_is_reworded_is_still_in_a_message():
    def text(path):
        return re.sub(r'"\s+"', "", path.read_text())

    table = ROOT / "agent/runtime/engine/ssis_advice.c"
    others = [p for top in ("agent/runtime", "proto") for p in (ROOT / top).rglob("*.[ch]")]
    source = "".join(text(path) for path in others if path != table)
    phrases = re.findall(r'\{"([^"]+)",', text(table))
    assert phrases and [phrase for phrase in phrases if phrase not in source] == []
