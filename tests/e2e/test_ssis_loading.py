"""SSIS packages of our own: their control flow, their projects, and what is refused."""

import random
import re

import pytest

from ssis import (
    archive,
    assign,
    component,
    constraints,
    dts,
    flat_file,
    flow,
    manager,
    new,
    output,
    override,
    package,
    plain,
    save,
    show,
    sql,
    take,
    task,
    tasks,
    variable,
    variables,
)

DB = manager("Db", "OLEDB", ConnectionString="Data Source=THEIRS")


def bound(name, marker=0):
    return plain("ParameterBinding", ParameterName=marker, DtsVariableName=name)


def note(name, value):
    return sql(name, "INSERT INTO notes VALUES (?)", bound(value))


@pytest.fixture
def run(tapline, sqlite):
    """Runs a package, and gives what its `note` tasks inserted."""
    sqlite.execute("CREATE TABLE notes (text)")

    def run(*words, **options):
        tapline("run", *words, "--connection", f"db={sqlite.string}", **options)
        return [str(row[0]) for row in sqlite.rows("SELECT text FROM notes")]

    return run


def refusal(tapline, name, *options):
    said = tapline("run", name, *options, status=2).stderr
    assert tapline.json("ls", status=None) == []
    return said


def test_constraints_decide_what_runs_and_not_the_order_in_the_file(tapline, run):
    words = [variable(name, name) for name in ("after", "rescue", "never", "either")]
    name = package(
        tapline.folder / "p.dtsx",
        variables(variable("n", 1, 3), *words),
        tasks(
            note("Either", "User::either"),
            note("Never", "User::never"),
            note("Rescue", "User::rescue"),
            sql("Fail", "no such statement"),
            note("After", "User::after"),
            assign("Set", "@[User::n] = @n + 1"),
        ),
        constraints(
            ("Set", "After", {"EvalOp": 3, "Expression": "@n == 2"}),
            ("After", "Fail"),
            ("Fail", "Never"),
            ("Fail", "Rescue", {"Value": 1}),
            ("Never", "Either", {"LogicalAnd": False}),
            ("Rescue", "Either", {"LogicalAnd": False}),
        ),
        managers=[DB],
    )
    assert run(name, status=1) == ["after", "rescue", "either"]


def test_variables_have_their_types_scopes_and_expressions(tapline, run):
    spelled = '(DT_WSTR,4)YEAR(@day) + "-" + (DT_WSTR,2)MONTH(@day) + "-" + (DT_WSTR,2)DAY(@day)'
    expression = f'{spelled} + (@on ? " " : "") + @[System::PackageName] + @who'
    inner = variables(
        variable("who", "/inner"),
        variable("all", "stale", EvaluateAsExpression=True, Expression=expression),
    )
    name = package(
        tapline.folder / "p.dtsx",
        variables(
            variable("who", "/outer"),
            variable("day", "2/6/2017 11:02:53 PM", 7),
            variable("on", -1, 11),
        ),
        tasks(task("Box", "STOCK:SEQUENCE", inner, tasks(note("Note", "User::all")))),
        managers=[DB],
    )
    assert run(name) == ["2017-2-6 Package1/inner"]


def test_a_handler_runs_and_can_keep_an_error_from_its_container(tapline, run):
    failing = sql("Fail", "no such statement")
    held = variables(variable("Propagate", 0, 11, Namespace="System"))
    body = tasks(note("Log", "System::SourceName"))
    handler = dts("EventHandler", held, body, EventName="OnError")
    failing.append(dts("EventHandlers", handler))
    assert run(package(tapline.folder / "p.dtsx", tasks(failing), managers=[DB])) == ["Fail"]


def test_a_command_stands_in_for_any_task_that_is_named(tapline):
    name = package(tapline.folder / "p.dtsx", tasks(task("Mail", "Microsoft.SendMailTask")))
    refused = tapline("run", name, "--script-task", "*=true", status=2).stderr
    assert "--script-task 'Mail=COMMAND'" in refused
    tapline("run", name, "--script-task", "Mail=touch sent")
    assert (tapline.folder / "sent").exists()


def test_what_a_connection_loses_is_said(tapline, sqlite):
    def run(text, status):
        managers = [manager("Db", "OLEDB", override("ServerName", "@[User::Host]"), Retain=True)]
        name = package(tapline.folder / "p.dtsx", tasks(sql("Sql", text)), managers=managers)
        return tapline("run", name, f"--connection=*={sqlite.string}", status=status).stderr

    assert "RetainSameConnection" in (said := run("SELECT 1", 0)) and "is not used" in said
    assert "outlasts its task is not supported" in run("begin transaction", 2)


def test_named_markers_become_question_marks(tapline, run):
    text = "INSERT INTO notes VALUES (@b || '@a' || @a || @B) -- @a"
    name = package(
        tapline.folder / "p.dtsx",
        variables(variable("a", "1"), variable("b", "2")),
        tasks(sql("Note", text, bound("User::a", "@a"), bound("User::b", "@b"))),
        managers=[manager("Db", "ADO.NET:System.Data.SqlClient.SqlConnection, System.Data")],
    )
    assert run(name) == ["2@a12"]


def test_files_programs_and_scripts(tapline, run):
    (tapline.folder / "Data" / "done").mkdir(parents=True)
    (tapline.folder / "Data" / "A.txt").write_text("a")
    move = plain(
        "FileSystemData",
        TaskOperationType="MoveFile",
        TaskIsSourceVariable=True,
        TaskSourcePath="User::file",
        TaskDestinationPath="Done",
    )
    found = plain("List", plain("P", Folder="C:\\stale"), plain("P", FileSpec="*.TXT"))
    enumerator = dts(
        "ForEachEnumerator",
        override("Directory", '"D:\\\\" + "data"'),
        dts("ObjectData", found),
        CreationName="Microsoft.ForEachFileEnumerator",
    )
    mapping = dts("ForEachVariableMappings", dts("Mapping", VariableName="User::file"))
    body = tasks(task("Move", "Microsoft.FileSystemTask", data=move))
    echo = plain(
        "ExecuteProcessData", Executable="printf", Arguments='"a b"', StandardOutputVariable="said"
    )
    script = plain("ScriptProject", ReadWriteVariables="User::said")
    name = package(
        tapline.folder / "p.dtsx",
        variables(variable("file", ""), variable("said", "")),
        tasks(
            task("Each", "STOCK:FOREACHLOOP", enumerator, body, mapping),
            task("Echo", "Microsoft.ExecuteProcess", data=echo),
            task("Code", "Microsoft.ScriptTask", data=script),
            note("Note", "User::said"),
        ),
        constraints(("Echo", "Code"), ("Code", "Note")),
        managers=[DB, manager("Done", "FILE", ConnectionString="d:\\DATA\\Done")],
    )
    assert "--script-task 'Code=COMMAND'" in refusal(tapline, name)
    command = 'Code=echo "said=$VAR_said!" >> $TAPLINE_SET'
    assert run(name, "--map-path", "D:\\Data=Data", "--script-task", command) == ["a b!"]
    assert (tapline.folder / "Data" / "done" / "A.txt").read_text() == "a"


# ---- Projects ----


def project_parameter(name, value, **more):
    values = {"Value": value, "DataType": "18", **more}
    listed = [plain("Property", Name=key, text=text) for key, text in values.items()]
    return plain("Parameter", plain("Properties", *listed), Name=name)


def parameter(name, value):
    stored = dts("Property", Name="ParameterValue", text=value)
    return dts("PackageParameters", dts("PackageParameter", stored, ObjectName=name, DataType=8))


def execute(name, child, **passed):
    pairs = [
        plain(
            "ParameterAssignment",
            plain("ParameterName", text=key),
            plain("BindedVariableOrParameterName", text=value),
        )
        for key, value in passed.items()
    ]
    named = plain("UseProjectReference", text="True"), plain("PackageName", text=child)
    return task(name, "Microsoft.ExecutePackageTask", data=plain("Data", *named, *pairs))


@pytest.fixture
def project(tapline):
    folder = tapline.folder / "Sales"
    folder.mkdir()
    save(folder / "Db.conmgr", DB)
    secret = project_parameter("Key", "AQAAciphertext", Sensitive="1")
    save(folder / "Project.params", plain("Parameters", project_parameter("who", "all"), secret))
    package(
        folder / "The child.dtsx",
        parameter("given", "nothing"),
        tasks(note("Given", "$Package::given"), note("Shared", "$Project::who")),
    )
    call = execute("Call", "the CHILD.dtsx", given="$Package::who")
    package(folder / "Parent.dtsx", parameter("who", "mine"), tasks(call))
    entries = {file.name.replace(" ", "%20"): file.read_bytes() for file in folder.iterdir()}
    archive(tapline.folder / "built.ispac", entries)
    return folder


@pytest.mark.parametrize("source", ["Sales", "built.ispac"])
@pytest.mark.parametrize("deployed", [False, True])
def test_a_project_is_the_same_wherever_it_is(tapline, run, project, source, deployed):
    name = f"{source}/Parent.dtsx"
    if deployed:
        assert "F/Sales now has 2 packages" in tapline("deploy", source, "--folder", "F").stderr
        for file in [*project.iterdir(), tapline.folder / "built.ispac"]:
            file.unlink()
        name = "F/Sales/Parent"
    assert run(name, "--param", "$Project::who=ours") == ["mine", "ours"]


def test_tsql_tells_a_projects_parameter_from_a_packages(tapline, sqlite, project):
    sqlite.execute("CREATE TABLE notes (text)")
    tapline("deploy", "built.ispac", "--folder", "F")
    script = """
        DECLARE @id bigint
        EXEC catalog.create_execution 'F', 'Sales', 'Parent.dtsx', @execution_id = @id OUTPUT
        EXEC catalog.set_execution_parameter_value @id, 20, 'who', 'twenty'
        EXEC catalog.set_execution_parameter_value @id, 30, 'who', 'thirty'
        EXEC catalog.set_execution_parameter_value @id, 50, 'SYNCHRONIZED', 1
        EXEC catalog.start_execution @id"""
    tapline("tsql", "--connection-env", "*=DB", "-", input=script, env={"DB": sqlite.string})
    assert sqlite.rows("SELECT text FROM notes") == [["thirty"], ["twenty"]]
    listed = tapline.query("SELECT object_type, parameter_name FROM object_parameters")
    of_manager = {row for row in listed if row[1].startswith("CM.Db.")}
    assert (20, "CM.Db.ConnectionString") in of_manager
    assert sorted({*listed} - of_manager) == [(20, "Key"), (20, "who"), (30, "given"), (30, "who")]


def test_a_script_that_is_written_gives_each_parameter_to_its_owner(tapline, sqlite, project):
    sqlite.execute("CREATE TABLE notes (text)")
    tapline("deploy", "built.ispac", "--folder", "F")
    given = ["-p", "$Project::who=twenty", "-p", "$Package::who=thirty"]
    script = tapline("create", "F/Sales/Parent", "--script", *given).stdout
    tapline("tsql", "--connection-env", "*=DB", "-", input=script, env={"DB": sqlite.string})
    assert sqlite.rows("SELECT text FROM notes") == [["thirty"], ["twenty"]]


def test_a_password_in_the_clear_is_not_deployed(tapline, project):
    save(project / "Db.conmgr", manager("Db", "OLEDB", ConnectionString="User ID=a;Password=hush"))
    said = tapline("deploy", "Sales", "--folder", "F", status=2).stderr
    assert "Db.conmgr:1: a password is written here" in said and "hush" not in said


# ---- Bad input ----


def test_one_message_lists_all_that_is_not_supported(tapline):
    source = component("Read", "ExcelSource", output(new("a")))
    ports = take("Read"), output(passes=True)
    tuned = component("Count", "RowCount", *ports, VariableName="n", Odd=7)
    package(tapline.folder / "child.dtsx", tasks(task("Send", "Microsoft.FtpTask")))
    name = package(
        tapline.folder / "p.dtsx",
        tasks(
            task("Mail", "Microsoft.SendMailTask", override("Subject", '"x"')),
            task("Off", "Microsoft.WmiTask", Disabled=True),
            task("Rows", "STOCK:FOREACHLOOP", dts("ForEachEnumerator", CreationName="A.ADO")),
            assign("Set", "@n=NOSUCH(1)", override("MaximumErrorCount", "2"), TransactionOption=2),
            sql("Query", "SELECT 1", ResultType="ResultSetType_XML"),
            flow(source, tuned),
            execute("Call", "child.dtsx"),
            execute("Again", "p.dtsx"),
        ),
    )
    *lines, last = refusal(tapline, name).splitlines()
    wanted = [
        "Package\\Mail: the task type SendMailTask is not supported",
        "Package\\Rows: the enumerator ADO is not supported",
        "NOSUCH",
        "TransactionOption Required",
        "an expression for MaximumErrorCount is not supported",
        "ResultType=ResultSetType_XML is not supported",
        "Package\\Flow\\Read: the component type ExcelSource is not supported",
        "Package\\Flow\\Count: Odd=7 is not supported",
        "Package\\Send: the task type FtpTask is not supported",
        "p.dtsx executes itself",
    ]
    assert len(lines) == len(wanted) and "10 reason(s)" in last
    for line, part in zip(lines, wanted):
        assert part in line
    [path] = tapline.json("paths", name)
    assert path["package_path"] == "\\Package\\Flow"
    assert path["dataflow_path_id_string"] == "Paths[Read.Out]"


ENTITY = '<!DOCTYPE a [<!ENTITY e SYSTEM "beside.txt">]><Executable>&e;</Executable>'
OLD = '<Executable><Property Name="PackageFormatVersion">3</Property></Executable>'


@pytest.mark.parametrize(
    "text, said",
    [
        (OLD, "the format of SSIS 2008"),
        ('<EncryptedData xmlns="http://www.w3.org/2001/04/xmlenc#"/>', "this file is encrypted"),
        (ENTITY, "entities are not expanded"),
        ("<html/>", "not an SSIS package"),
        ("<a>\n<b></a>", "p.dtsx:2: this is not well-formed XML"),
        ("<a>" * 5000, "not well-formed XML"),
        ("", "is empty"),
    ],
    ids=range(7),
)
def test_a_file_that_is_no_package_of_ours_is_refused_by_name(tapline, text, said):
    (tapline.folder / "beside.txt").write_text("kept to itself")
    (tapline.folder / "p.dtsx").write_text(text)
    message = tapline("paths", "p.dtsx", status=2).stderr
    assert said in message and "kept to itself" not in message


@pytest.mark.parametrize(
    "entries, said",
    [
        ({"../out.dtsx": "x"}, "has no folders"),
        ({"..%2Fout.dtsx": "x"}, "has no folders"),
        ({"a.dtsx": "x", "A.dtsx": "x"}, "two entries"),
        ({"big.dtsx": 33 << 20}, "over 32 MiB"),
        ({f"{n}.dtsx": 30 << 20 for n in range(3)}, "at most 64 MiB in all"),
        ({"a.dtsx": "x", "b.dtsx": "x"}, "name a package of the project, as p.ispac/PACKAGE"),
    ],
)
def test_an_archive_has_limits(tapline, entries, said):
    entries = {k: bytes(v) if isinstance(v, int) else v for k, v in entries.items()}
    assert said in tapline("paths", archive(tapline.folder / "p.ispac", entries), status=2).stderr
    assert not list(tapline.folder.parent.rglob("out.dtsx"))


def test_a_damaged_package_gets_an_answer(tapline):
    """Takes away or garbles one attribute or element at a time."""
    (tapline.folder / "in.csv").write_text("a\n1\n")
    chance = random.Random(8)
    for _ in range(60):
        source = component("Read", "FlatFileSource", output(new("a")), connection="In")
        added = output(new("b", Expression="#{Read/a}"), passes=True)
        whole = flow(source, component("Add", "DerivedColumn", take("Read"), added), show("Add"))
        file = flat_file("In", "in.csv", ["a"])
        element = chance.choice([*whole.iter(), *file.iter()])
        if element.attrib and chance.random() < 0.7:
            element.set(chance.choice(sorted(element.attrib)), chance.choice(["", "-1", "#{"]))
        else:
            element.clear()
        name = package(tapline.folder / "p.dtsx", tasks(whole), managers=[file])
        tapline("paths", name)
        assert tapline("run", name, status=None).returncode in (0, 1, 2)


def test_small_packages_whose_paths_multiply_are_refused(tapline):
    source = component("Read", "Multicast", output(new("a")))
    package(tapline.folder / "p8.dtsx", tasks(flow(source, show("Read", "Read/a"))))
    for n in range(8):
        calls = [execute(f"Call {each}", f"p{n + 1}.dtsx") for each in range(12)]
        package(tapline.folder / f"p{n}.dtsx", tasks(*calls))
    said = tapline("run", "p0.dtsx", status=2).stderr
    assert int(re.search(r"needs more memory than there is, or over (\d+) MiB", said)[1]) < 128


def test_a_task_out_of_its_place_is_not_passed_over(tapline):
    name = package(tapline.folder / "p.dtsx", task("Lost", "STOCK:SEQUENCE"))
    assert "outside Executables" in tapline("run", name, status=2).stderr
