"""The SSIS views, read with the stock sqlite3 shell."""

import json
import re
import sys

import pytest

from harness import BUILD, EXAMPLES, act
from python_jobs import sanitizer_settings

# As SSIS has them.
COLUMNS = """
folders: folder_id name description created_by_sid created_by_name created_time
projects: project_id folder_id name description project_format_version deployed_by_sid
    deployed_by_name last_deployed_time created_time object_version_lsn validation_status
    last_validation_time
packages: package_id name package_guid description package_format_version version_major
    version_minor version_build version_comments version_guid project_id entry_point
    validation_status last_validation_time
object_parameters: parameter_id project_id object_type object_name parameter_name data_type
    required sensitive description design_default_value default_value value_type value_set
    referenced_variable_name validation_status last_validation_time
executions: execution_id folder_name project_name package_name reference_id reference_type
    environment_folder_name environment_name project_lsn executed_as_sid executed_as_name
    use32bitruntime operation_type created_time object_type object_id status start_time end_time
    caller_sid caller_name process_id stopped_by_sid stopped_by_name dump_id server_name
    machine_name worker_agent_id total_physical_memory_kb available_physical_memory_kb
    total_page_file_kb available_page_file_kb cpu_count executed_count
operations: operation_id operation_type created_time object_type object_id object_name status
    start_time end_time caller_sid caller_name process_id stopped_by_sid stopped_by_name
    server_name machine_name operation_guid
operation_messages: operation_message_id operation_id message_time message_type message_source_type
    message extended_info_id
event_messages: event_message_id operation_id message_time message_type message_source_type message
    extended_info_id package_name event_name message_source_name message_source_id
    subcomponent_name package_path execution_path threadID message_code event_message_guid
event_message_context: context_id event_message_id context_depth package_path context_type
    context_source_name context_source_id property_name property_value event_message_guid
executables: executable_id execution_id executable_name executable_guid package_name package_path
executable_statistics: statistics_id execution_id executable_id execution_path start_time end_time
    execution_duration execution_result execution_value
execution_data_statistics: data_stats_id execution_id package_name task_name
    dataflow_path_id_string dataflow_path_name source_component_name destination_component_name
    rows_sent created_time execution_path
execution_component_phases: phase_stats_id execution_id package_name task_name subcomponent_name
    phase start_time end_time execution_path
execution_data_taps: data_tap_id execution_id package_path dataflow_path_id_string
    dataflow_task_guid max_rows filename
execution_parameter_values: execution_parameter_id execution_id object_type parameter_data_type
    parameter_name parameter_value sensitive required value_set runtime_override
catalog_properties: property_name property_value
environments: environment_id name folder_id description created_by_sid created_by_name created_time
environment_variables: variable_id environment_id name description type sensitive value
environment_references: reference_id project_id reference_type environment_folder_name
    environment_name validation_status last_validation_time
extended_operation_info: info_id operation_id object_name object_type reference_id status
    start_time end_time
"""
VIEWS = {name: words.split() for name, words in re.findall(r"(\w+):((?:.|\n )*)", COLUMNS)}
CUSTOMERS = [EXAMPLES / "customers.yaml", "--param", "output=out.csv"]


def shell(tapline, sql):
    tapline("ls")
    return tapline.execute("sqlite3", "-readonly", "-json", tapline.home / "store.db", sql).stdout


def select(tapline, sql):
    return [tuple(row.values()) for row in json.loads(shell(tapline, sql) or "[]")]


def test_every_view_has_rows_with_the_columns_of_ssis(tapline):
    tapline("deploy", EXAMPLES, "--folder", "F", "--project", "P")
    tapline("env", "set", "F/E", "output=out.csv")
    tapline("env", "link", "F/E", "F/P")
    tapline("run", "F/P/customers", "--env", "E", "--tap", "Capital")
    tapline("run", *CUSTOMERS, "--param", "input=/dev/stdin", input="other\n1\n", status=1)
    tapline("exec", "-c", "echo a | cat")
    assert len(VIEWS) == 20
    for view, columns in VIEWS.items():
        rows = json.loads(shell(tapline, f"SELECT * FROM {view}") or "[]")
        assert rows and list(rows[0]) == columns, view
        assert len({row[columns[0]] for row in rows}) == len(rows), view


def test_a_query_on_one_run_scans_no_table(tapline):
    act(tapline, "run=job end")
    for view, columns in VIEWS.items():
        for key in {"operation_id", "execution_id", "event_message_id"} & set(columns):
            plan = tapline.query(f"EXPLAIN QUERY PLAN SELECT * FROM {view} WHERE {key} = 1")
            wide = [step for *_, step in plan if re.match("SCAN|.*AUTOMATIC", step)]
            small = r"SCAN (climb|s|CONSTANT ROW|6 CONSTANT ROWS|execution_parameter_values)$"
            assert [step for step in wide if not re.match(small, step)] == [], view


def test_messages_have_the_wording_codes_and_paths_of_ssis(tapline):
    tapline("run", *CUSTOMERS)
    rows = select(
        tapline,
        "SELECT message, message_type, message_source_type, subcomponent_name, package_path,"
        " execution_path FROM event_messages WHERE message_code IN (1001, 1074016267)",
    )
    assert rows == [
        ("Log Values:Information: I am customers", 70, 40, "customers.Log Values",
         "\\Package\\Log Values", "\\customers\\Log Values"),
        ('Data Flow Task:Information: "Write Sorted" wrote 8 rows.', 70, 60, "SSIS.Pipeline",
         "\\Package\\Data Flow Task", "\\customers\\Data Flow Task"),
    ]
    pairs = select(
        tapline,
        "SELECT a.message_source_name, a.message, b.message m, a.message_time < b.message_time,"
        " abs(julianday('now') - julianday(a.message_time)) < 1"
        " FROM event_messages a JOIN event_messages b USING (operation_id, message_source_id)"
        " WHERE a.event_name = 'OnPreExecute' AND b.event_name = 'OnPostExecute'"
        " ORDER BY a.message_time",
    )
    assert [pair[0] for pair in pairs] == ["customers", "Log Values", "Data Flow Task"]
    clock = r"1?\d:\d\d:\d\d [AP]M"
    for source, start, end, in_order, is_today in pairs:
        assert re.fullmatch(rf"{source}:Start, {clock}\.", start) and in_order and is_today
        assert re.fullmatch(rf"{source}:Finished, {clock}, Elapsed time: [\d:]{{8}}\.\d+\.", end)


@pytest.mark.parametrize(
    "level, number, rows", [("none", 0, None), ("basic", 1, 32), ("performance", 2, 32),
                            ("verbose", 3, 32)]
)
def test_row_counts_are_there_at_every_level_but_none(tapline, level, number, rows):
    tapline("run", *CUSTOMERS, "--logging", level)
    assert select(
        tapline,
        "SELECT parameter_value, (SELECT sum(rows_sent) FROM execution_data_statistics)"
        " FROM execution_parameter_values WHERE parameter_name = 'LOGGING_LEVEL'",
    ) == [(number, rows)]


def test_programs_and_commands_are_executions_too(tapline):
    act(tapline, "run=c task=Load path=rows rows=5 end=failed end")
    tapline("exec", "--name", "sh", "--", "sh", "-c", "echo hello; exit 3", status=3)
    act(tapline, "run=lost kill", status=None)
    python = {"PYTHONPATH": str(BUILD / "python"), **sanitizer_settings()}
    tapline.execute(sys.executable, EXAMPLES / "orders.py", env=python)
    assert select(tapline, "SELECT package_name, status, folder_name FROM executions") == [
        ("c", 7, None), ("sh", 4, None), ("lost", 6, None), ("orders", 7, None)
    ]
    assert select(
        tapline, "SELECT execution_path, execution_result FROM executable_statistics LIMIT 2"
    ) == [("\\c", 0), ("\\c\\Load", 1)]
    assert select(tapline, "SELECT execution_id, rows_sent FROM execution_data_statistics") == [
        (1, 5), (4, 100)
    ]
    assert select(
        tapline,
        "SELECT message, subcomponent_name FROM event_messages WHERE event_name = 'OnOutput'",
    ) == [("hello", "stdout")]


def test_a_created_run_shows_its_defaults_and_what_was_set(tapline):
    tapline("deploy", EXAMPLES, "--folder", "F", "--project", "P")
    tapline("create", "F/P/customers", "--param", "output=out.csv")
    values = (
        "SELECT parameter_name, parameter_value, value_set FROM execution_parameter_values"
        " WHERE object_type = 30 ORDER BY 1"
    )
    expected = [("input", "customers.csv", 0), ("output", "out.csv", 1)]
    assert select(tapline, values) == expected
    assert select(tapline, "SELECT status, start_time FROM executions") == [(1, None)]
    tapline("start", "1")
    assert select(tapline, values) == expected


def test_a_left_join_to_one_run_works_out_no_whole_view(tapline):
    act(tapline, "run=job end")
    for view in ["executions", "operations", "event_messages", "operation_messages", "executables",
                 "executable_statistics", "execution_data_statistics", "execution_data_taps"]:
        key = "execution_id" if "execution_id" in VIEWS[view] else "operation_id"
        plan = tapline.query(
            "EXPLAIN QUERY PLAN SELECT * FROM executions x"
            f" LEFT JOIN {view} y ON y.{key} = x.execution_id WHERE x.execution_id = 1"
        )
        assert not [s for *_, s in plan if re.match("(MATERIALIZE|SCAN) (?!climb|CONS)", s)], view
