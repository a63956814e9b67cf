"""Execution scripts, in the shapes that Management Studio and its users write."""

import pytest

from harness import EXAMPLES, parse_csv, wait_until

STUDIO = r"""Declare @execution_id bigint
EXEC [SSISDB].[catalog].[create_execution] @package_name=N'customers.dtsx',
    @execution_id=@execution_id OUTPUT, @folder_name=N'DEMO', @project_name=N'examples',
    @use32bitruntime=False, @reference_id=Null, @runinscaleout=False
Select @execution_id
DECLARE @var0 sql_variant = N'résumé.csv'
EXEC [SSISDB].[catalog].[set_execution_parameter_value] @execution_id,  @object_type=30,
    @parameter_name=N'output', @parameter_value=@var0
DECLARE @var1 smallint = 1
EXEC [SSISDB].[catalog].[set_execution_parameter_value] @execution_id,  @object_type=50,
    @parameter_name=N'LOGGING_LEVEL', @parameter_value=@var1
EXEC SSISDB.[catalog].add_data_tap @execution_id, -- the tap
    @task_package_path = '\Package\Data Flow Task', /* its /* nested */ path */
    @dataflow_path_id_string = 'Paths[Capital.Derived Column Output]',
    @data_filename = 'capital.csv'
EXEC [SSISDB].[catalog].[start_execution] @execution_id
GO
"""
CREATE = (
    "DECLARE @e bigint, @t bigint\n"
    "EXEC catalog.create_execution 'Demo', 'examples', 'customers', NULL, 0, @e OUT\n"
)
TAP = r"EXEC catalog.add_data_tap @e, '\Package\Data Flow Task', 'Capital', 'a.csv', 2, @t OUTPUT "
WAIT = "EXEC catalog.set_execution_parameter_value @e, 50, N'SYNCHRONIZED', 1\n"
START = "EXEC catalog.start_execution @e\n"
BY_GUID = "EXEC catalog.add_data_tap_by_guid @e, '{0a1b2c3d-0000-4000-8000-00000000000f}', p, f\n"


@pytest.fixture
def demo(tapline):
    tapline("deploy", EXAMPLES, "--folder", "Demo")
    return tapline


def dump(tapline, name):
    return parse_csv((tapline.home / "dumps" / name).read_text())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_management_studios_script_leaves_the_dump(demo, encoding):
    (demo.folder / "run.sql").write_bytes(STUDIO.replace("\n", "\r\n").encode(encoding))
    assert demo.json("tsql", "run.sql") == [{"@execution_id": 1}]
    wait_until((demo.home / "dumps" / "capital.csv").exists, "the dump")
    header, *rows = parse_csv((EXAMPLES / "customers.csv").read_text())
    name = header.index("CustomerName")
    assert [row[name] for row in dump(demo, "capital.csv")[1:]] == [r[name].upper() for r in rows]
    assert (demo.folder / "résumé.csv").exists()


def test_a_script_in_a_code_page_needs_its_name(demo):
    script = "-- é\nSELECT 'é' AS a".encode("cp1252")
    assert "line 2: the byte 0xE9" in demo("tsql", input=script, status=2).stderr
    assert demo.json("tsql", "--encoding", "cp1252", input=script) == [{"a": "é"}]


def test_both_signatures_take_positional_arguments(demo):
    script = f"""{CREATE} SELECT @e AS id
        GO
        DECLARE @e AS bigint, @t bigint, @status int = 9
        EXECUTE @status = Catalog.CREATE_EXECUTION Demo, examples, [customers.dtsx], DEFAULT, 0, 0,
            1, @e OUTPUT;
        {TAP} {WAIT} {START} SELECT @e AS id, @t AS tap, @status AS status"""
    assert demo.json("tsql", input=script) == [{"id": 1}, {"id": 2, "tap": 1, "status": 0}]
    assert len(dump(demo, "a.csv")) == 3


def test_a_script_looks_up_its_reference_and_polls(demo):
    demo("env", "set", "Demo/prod", "output=prod.csv")
    demo("env", "link", "Demo/prod", "Demo/examples")
    script = f"""USE SSISDB
        GO
        DECLARE @e bigint, @r bigint = (SELECT reference_id FROM catalog.environment_references r
            JOIN catalog.projects p ON p.project_id = r.project_id WHERE environment_name = 'PROD')
        EXEC catalog.create_execution 'Demo', 'examples', 'customers', @r, @execution_id = @e OUT
        {START}
        WHILE (SELECT status FROM catalog.executions WHERE execution_id = @e) IN (1, 2, 5)
            WAITFOR DELAY '00:00:00.02'
        SELECT status FROM catalog.executions"""
    assert demo.json("tsql", input=script) == [{"status": 7}]
    assert (demo.folder / "prod.csv").exists()


def test_a_failed_run_lets_the_script_go_on_and_exits_with_1(demo):
    (demo.folder / "bad.csv").write_text("CustomerName\n" + "a\n" * 5000 + "too,wide\n")
    script = f"""{CREATE}EXEC catalog.set_execution_parameter_value @e, 30, 'input', 'bad.csv'
        {WAIT} {START} PRINT 'went on'
    """
    assert "went on" in demo("tsql", input=script, status=1).stderr
    script += """IF 7 <> (SELECT [status] FROM [catalog].[executions] WHERE execution_id = @e)
        RAISERROR('Run %d of %s failed', 16, 1, @e, 'it') PRINT 'too far'"""
    said = demo("tsql", input=script, status=1).stderr
    assert "line 8: error 50000: Run 2 of it failed" in said and "too far" not in said


def test_stop_operation_cancels(demo):
    script = CREATE + "EXEC catalog.stop_operation @e SELECT status FROM catalog.operations"
    assert demo.json("tsql", input=script) == [{"status": 3}]


def test_errors_have_their_numbers_in_their_order(demo):
    set_value = "EXEC catalog.set_execution_parameter_value"
    for number, script in [
        (27189, "EXEC catalog.create_folder NULL"),
        (27199, "EXEC catalog.create_folder 'a|b'"),
        (27190, "EXEC catalog.create_folder 'demo'"),
        (27138, "EXEC catalog.create_execution x, y, z, 9, NULL, @e OUT"),
        (27146, "EXEC catalog.create_execution x, y, z, 9, 0, @e OUT"),
        (27208, "EXEC catalog.create_execution Demo, examples, customers, 0, 0, @e OUT"),
        (27138, f"{set_value} NULL, 40, x, 1"),
        (27138, f"{set_value} 99, 40, x, NULL"),
        (27101, f"{set_value} 99, 40, x, 1"),
        (27103, f"{set_value} 99, 30, x, 1"),
        (27224, f"{WAIT} {START} {set_value} @e, 30, x, 1"),
        (27176, f"{set_value} @e, 30, x, 1"),
        (27147, f"{set_value} @e, 50, SYNCHRONIZED, maybe"),
        (27103, "SET @e = 99 " + TAP),
        (27213, TAP + TAP),
        (27214, BY_GUID + BY_GUID),
        (27212, TAP + WAIT + START + TAP),
        (27215, TAP + "EXEC catalog.remove_data_tap @t " * 2),
        (27138, "EXEC catalog.start_execution NULL, -1"),
        (27101, "EXEC catalog.start_execution 0"),
        (27101, "EXEC catalog.start_execution 99, -1"),
        (27103, "EXEC catalog.start_execution 99"),
        (27121, WAIT + START + START),
        (27124, "EXEC catalog.stop_operation 99"),
        (27138, "EXEC catalog.configure_catalog RETENTION_WINDOW, NULL"),
        (27101, "EXEC catalog.configure_catalog RETENTION_WINDOW, -1"),
        (27101, "EXEC catalog.configure_catalog SCHEMA_BUILD, 1"),
        (27217, "EXEC catalog.configure_catalog SERVER_LOGGING_LEVEL, 7"),
    ]:
        assert f"error {number}: " in demo("tsql", input=CREATE + script, status=1).stderr, script


def test_a_script_can_be_the_first_thing_in_a_home(tapline):
    script = """DECLARE @f bigint EXEC catalog.create_folder N'O''Neil', @f OUTPUT
        EXEC catalog.configure_catalog @property_name = 'RETENTION_WINDOW', @property_value = 100
        SELECT name, property_value FROM catalog.folders, catalog.catalog_properties
        WHERE folder_id = @f AND property_name = 'retention_window'"""
    assert tapline.json("tsql", input=script) == [{"name": "O'Neil", "property_value": "100"}]


def test_what_is_refused_has_its_name_and_line_and_changes_nothing(tapline):
    runs = "FROM catalog.executions"
    for name, script in [
        ("CREATE VIEW", "CREATE VIEW v AS SELECT 1"),
        ("internal.packages", "SELECT name FROM internal.packages"),
        ("* is not supported", "SELECT * FROM internal.executions"),
        ("catalog.runs", "SELECT * FROM catalog.runs"),
        ("catalog.deploy_project", "DECLARE @b varbinary(9) EXEC catalog.deploy_project a, b, @b"),
        ("_counters", f"SELECT 1 {runs} CROSS APPLY catalog.dm_execution_performance_counters(1)"),
        ("dynamic SQL", "EXEC ('SELECT ' + '1')"),
        ("BEGIN TRAN", "BEGIN TRAN"),
        ("a table variable", "DECLARE @t TABLE (a int)"),
        ("DELETE", f"DELETE {runs}"),
        ("PIVOT", f"SELECT * {runs} PIVOT (count(status) FOR status IN ([7])) p"),
        ("WITH ROLLUP", f"SELECT status {runs} GROUP BY status WITH ROLLUP"),
        ("OPENROWSET", "SELECT * FROM OPENROWSET(BULK 'a', SINGLE_BLOB) x"),
        ("APPLY", f"SELECT * {runs} CROSS APPLY (SELECT name FROM catalog.folders) x"),
        ("recursive", "WITH a AS (SELECT 1 n UNION ALL SELECT n FROM a) SELECT * FROM a"),
        ("load_extension", "SELECT load_extension('x')"),
        ("SET ANSI_NULLS OFF", "SET ANSI_NULLS OFF"),
        ("style 130", "SELECT CONVERT(varchar, GETDATE(), 130)"),
        ("pattern 'C'", "SELECT FORMAT(1, 'C')"),
        ("@e is not declared", "SELECT @e"),
        ("the nearest is 'status'", f"SELECT statis {runs}"),
        ("'status' must be in GROUP BY", f"SELECT status, count(*) {runs}"),
        ("'*' must be in GROUP BY", f"SELECT * {runs} GROUP BY status"),
        ("reading @s", f"DECLARE @s varchar(9) SELECT @s = @s + package_name {runs}"),
        ("needs @execution_id", "EXEC catalog.create_execution a, b, c"),
        ("no parameter @name", "EXEC catalog.create_folder @name = a"),
        ("marker ? number 1", "SELECT ?"),
        ("curly quote", "SELECT ‘a’"),
        ("never closed", "SELECT 'a"),
        ("too large", "SELECT " + "NULLIF(" * 40 + "1" + ", 2)" * 40),
        ("1000 terms", "SELECT 1" + " + 1" * 50000),
        ("200 tables", f"SELECT 1 {runs}" + "".join(f", (SELECT 1 a) t{n}" for n in range(200))),
        ("nested more than", "SELECT " + "(" * 5000 + "1" + ")" * 5000),
    ]:
        script = f"DECLARE @e int EXEC catalog.create_folder made\nGO\n{script}"
        said = tapline("tsql", input=script, status=2).stderr
        assert "line 3: " in said and name in said, said
    tapline("tsql", "--check", input="EXEC catalog.create_folder made")
    assert tapline.query("SELECT * FROM folders") == []


def test_create_writes_a_script_in_which_text_stays_text(demo):
    value = "a'\nGO\nEXEC catalog.create_folder x -- $(HOME) ?\\"
    script = demo("create", "Demo/examples/customers", "--script", "-p", f"output={value}").stdout
    assert demo.query("SELECT * FROM executions") == []
    assert demo.json("tsql", input=script) == [{"execution_id": 1}]
    assert (demo.folder / value).exists() and demo.query("SELECT name FROM folders") == [("Demo",)]
    assert len(dump(demo, "tap2.csv")) == 9


def test_create_refuses_what_a_script_cannot_say(demo):
    for words, cause in [
        ([EXAMPLES / "customers.yaml"], "tapline deploy"),
        (["Demo/examples/customers", "--param-env", "output=HOME"], "sensitive"),
        (["Demo/examples/customers", "--mask", "CustomerName"], "--mask"),
    ]:
        refusal = demo("create", "--script", *words, status=2)
        assert cause in refusal.stderr and not refusal.stdout
