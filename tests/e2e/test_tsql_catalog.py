"""Scripts that configure an SSIS project, and queries about its child packages."""

import pytest

from ssis import (assign, component, dts, flat_file, flow, manager, new, output, override, package,
                  plain, save, show, sql, task, tasks, variable, variables)


def values(tapline, script, *words, **options):
    rows = tapline.json("tsql", "-", *words, input=script, **options)
    return [tuple(row.values()) for row in rows]


def execute(name, child, *children):
    named = plain("UseProjectReference", text="True"), plain("PackageName", text=child)
    return task(name, "Microsoft.ExecutePackageTask", *children, data=plain("Data", *named))


def parameters(**types):
    return dts("PackageParameters", *(
        dts("PackageParameter", ObjectName=name, DataType=code, Sensitive=name == "pin")
        for name, code in types.items()
    ))


@pytest.fixture
def shop(tapline):
    folder = tapline.folder / "shop"
    folder.mkdir()
    for name in ["stored", "other", "third"]:
        (folder / f"{name}.csv").write_text(f"word\r\n{name}\r\n")
    save(folder / "In.conmgr", flat_file("In", "stored.csv", ["word"]))
    source = component("Read", "FlatFileSource", output(new("word")), connection="In")
    package(folder / "Load.dtsx", tasks(flow(source, show("Read", "Read/word"))))
    package(folder / "Middle.dtsx", tasks(execute("Down", "Load.dtsx")))
    package(folder / "Master.dtsx", parameters(days=3, pin=8),
            tasks(execute("First", "Middle.dtsx"), execute("Second", "Load.dtsx")))
    package(folder / "Query.dtsx", tasks(sql("Ask", "SELECT 1")),
            managers=[manager("Db", "OLEDB", ConnectionString="Data Source=theirs")])
    tapline("deploy", "shop", "--folder", "Etl")
    return tapline


def test_a_child_package_has_its_own_name_paths_and_row(shop):
    shop("run", "Etl/shop/Master")
    expected = [
        ("Master", r"\Package", "Master", r"\Master"),
        ("Master", r"\Package\First", "First", r"\Master\First"),
        ("Middle", r"\Package", "Middle", r"\Master\First\Middle"),
        ("Middle", r"\Package\Down", "Down", r"\Master\First\Middle\Down"),
        ("Load", r"\Package", "Load", r"\Master\First\Middle\Down\Load"),
        ("Load", r"\Package\Flow", "Flow", r"\Master\First\Middle\Down\Load\Flow"),
        ("Master", r"\Package\Second", "Second", r"\Master\Second"),
        ("Load", r"\Package", "Load", r"\Master\Second\Load"),
        ("Load", r"\Package\Flow", "Flow", r"\Master\Second\Load\Flow"),
    ]
    assert values(shop, """
        SELECT a.package_name, a.package_path, a.message_source_name, a.execution_path
        FROM catalog.event_messages a JOIN catalog.event_messages b
            ON a.message_source_id = b.message_source_id AND a.execution_path = b.execution_path
            AND a.package_name = b.package_name AND a.event_message_id < b.event_message_id
        WHERE a.event_name = 'OnPreExecute' AND b.event_name = 'OnPostExecute'
            AND IIF(a.package_path = '\\Package', 1, 0) = IIF(a.message_source_type = 30, 1, 0)
        ORDER BY a.event_message_id""") == expected
    assert sorted(values(shop, """
        SELECT package_name, package_path, executable_name, execution_path
        FROM catalog.executables e JOIN catalog.executable_statistics s
            ON s.executable_id = e.executable_id AND s.execution_id = e.execution_id
        WHERE execution_result = 0""")) == sorted(expected)
    assert values(shop, """
        SELECT package_name, SUM(rows_sent) FROM catalog.execution_data_statistics
        GROUP BY package_name
        SELECT DISTINCT package_name FROM catalog.execution_component_phases
        SELECT LEFT(package_name, LEN(package_name) - 5) FROM internal.executions
        SELECT parameter_name, parameter_data_type, parameter_value, value_set
        FROM catalog.execution_parameter_values WHERE parameter_name IN ('days', 'LOGGING_LEVEL')
        ORDER BY 1""") == [
        ("Load", 2), ("Load",), ("Master",), ("days", "Int32", None, 0),
        ("LOGGING_LEVEL", "Int32", 1, 1),
    ]


def test_one_task_that_runs_two_packages_keeps_them_apart(shop):
    for name in "AB":
        package(shop.folder / "shop" / f"{name}.dtsx", variables(variable("n", 0, 3)),
                tasks(assign("Same", "@n = 1")))
    call = execute("Call", "A.dtsx", override("PackageName", '(@i == 0 ? "A" : "B") + ".dtsx"'))
    loop = task("Each", "STOCK:FORLOOP", tasks(call), EvalExpression="@i < 2",
                AssignExpression="@i = @i + 1")
    package(shop.folder / "shop" / "Loop.dtsx", variables(variable("i", 0, 3)), tasks(loop))
    shop("run", "shop/Loop.dtsx")
    assert values(shop, """SELECT package_name, package_path FROM catalog.executables
        WHERE package_name <> 'Loop' ORDER BY 1, 2""") == [
        (name, path) for name in "AB" for path in [r"\Package", r"\Package\Same"]
    ]


def test_a_managers_connection_string_is_a_parameter(shop):
    def start(name, object_type, parameter):
        return f"""DECLARE @e bigint
            EXEC catalog.create_execution Etl, shop, {name}, @execution_id = @e OUT
            EXEC catalog.set_execution_parameter_value @e, 50, SYNCHRONIZED, 1
            EXEC catalog.set_execution_parameter_value @e, {object_type}, '{parameter}',
                'shop/other.csv'
            EXEC catalog.start_execution @e"""

    said = shop("tsql", input=start("Middle", 20, "CM.In.ConnectionString")).stdout
    assert said.split() == ["word", "other"]
    assert "27176" in shop("tsql", input=start("Load", 20, "CM.In.CodePage"), status=1).stderr
    said = shop("tsql", "--connection", "Db=Driver=SQLite3;Database=:memory:",
                input=start("Query", 30, "CM.Db.ServerName")).stderr
    assert "CM.Db.ServerName has no effect" in said


def test_a_parameters_value_in_the_catalog_holds_for_later_runs(shop):
    def word(*words):
        return shop("run", "Etl/shop/Load", *words).stdout.split()[-1]

    name = "'CM.In.ConnectionString'"
    setting = f"EXEC catalog.set_object_parameter_value 20, Etl, shop, {name}, "
    shown = f"""SELECT default_value, value_type, value_set, referenced_variable_name
        FROM catalog.object_parameters WHERE parameter_name = {name}"""
    assert values(shop, f"{setting} 'shop/other.csv' {shown}") == [("shop/other.csv", "V", 1, None)]
    shop("deploy", "shop", "--folder", "Etl")
    assert word() == "other"
    assert word("-p", "CM.In.ConnectionString=shop/third.csv") == "third"

    assert values(shop, f"""DECLARE @r bigint, @e bigint
        EXEC catalog.create_environment Etl, prod, 'Live'
        EXEC catalog.create_environment_variable Etl, prod, [my file], String, 0, 'x', 'Input'
        EXEC catalog.create_environment_variable Etl, prod, span, Int32, False, 7
        EXEC catalog.set_environment_variable_value Etl, prod, [my file], 'shop/third.csv'
        EXEC catalog.create_environment_reference Etl, shop, prod, A, Etl, @r OUT
        {setting} 'My File', @value_type = R {shown}
        EXEC catalog.set_object_parameter_value 30, Etl, shop, days, span, 'Master.dtsx', R
        SELECT environment_folder_name FROM catalog.environment_references WHERE reference_id = @r
        SELECT environment_name, description FROM internal.environments
        SELECT type, value, description FROM catalog.environment_variables ORDER BY name
        EXEC catalog.create_execution Etl, shop, Master, @r, @execution_id = @e OUT
        SELECT parameter_value FROM catalog.execution_parameter_values
        WHERE execution_id = @e AND parameter_name = 'days'""") == [
        (None, "R", 1, "My File"), ("Etl",), ("prod", "Live"),
        ("String", "shop/third.csv", "Input"), ("Int32", 7, None), (7,),
    ]
    assert [word("--env", "prod"), word()] == ["third", "stored"]
    clear = f"EXEC catalog.clear_object_parameter_value Etl, shop, 20, NULL, {name} {shown}"
    assert values(shop, clear) == [(None, "V", 0, None)]
    assert word("--env", "prod") == "stored"
    shop("undeploy", "Etl/shop")


def test_a_script_cannot_store_a_secret_or_a_wrong_value(shop):
    shop("env", "set", "Etl/prod", "--from-env", "held=HELD")
    setting, new_one = "set_object_parameter_value", "create_environment_variable Etl, prod,"
    shop("tsql", input=f"EXEC catalog.{setting} 30, Etl, shop, pin, bound, Master, R")
    for cause, call in [
        ("sensitive", f"{setting} 30, Etl, shop, pin, hunter22, Master"),
        ("sensitive", f"{setting} 30, Etl, shop, 'CM.Db.Password', hunter22, Query"),
        ("sensitive", f"{setting} 30, Etl, shop, 'CM.Db.ConnectionString', 'Pwd=hunter22', Query"),
        ("sensitive", f"{new_one} plain, String, 1, hunter22"),
        ("sensitive", f"{new_one} bound, String, 0, hunter22"),
        ("sensitive", "set_environment_variable_value Etl, prod, held, hunter22"),
        ("27147", f"{setting} 30, Etl, shop, days, many, Master"),
        ("27176", f"{setting} 20, Etl, shop, days, 1"),
        ("27138", f"{setting} 30, Etl, shop, days, 1"),
        ("27101", f"{setting} 30, Etl, shop, days, 1, Master, X"),
        ("already an environment", "create_environment Etl, PROD"),
        ("already a variable", f"{new_one} held, String, 0, x"),
        ("no variable", "set_environment_variable_value Etl, prod, absent, x"),
    ]:
        said = shop("tsql", input=f"EXEC catalog.{call}", status=1).stderr
        assert cause in said and "hunter22" not in said, call
    assert not any(b"hunter22" in file.read_bytes() for file in shop.home.glob("store.db*"))
