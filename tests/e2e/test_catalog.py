"""Deploying, environments, and running from the catalog."""

import re
import shutil

import pytest

from harness import EXAMPLES, files_holding, parse_csv

GREETER = """\
description: Says a word
parameters:
  word: %s
  times: {type: int, default: 1}
  key: {sensitive: true, default: ""}
tasks:
  - name: Say
    type: log
    message: =@[$Package::word] + " " + (DT_WSTR, 9) LEN(@[$Package::key])
"""
GREET = "Sales/jobs/greet"


def deploy(tapline, status=0, folder="Sales", **packages):
    source = tapline.folder / "jobs"
    source.mkdir(exist_ok=True)
    for name, text in packages.items():
        (source / f"{name}.yaml").write_text(text)
    return tapline("deploy", "jobs/", "--folder", folder, status=status)


def said(tapline, *arguments, **options):
    tapline("run", *arguments, **options)
    return tapline.messages()[-1]


def test_the_example_is_deployed_listed_tapped_and_run(tapline):
    assert tapline("deploy", EXAMPLES, "--folder", "Demo", "--project", "Crm").stdout == "1\n"
    assert ("Demo", "Crm", "customers") in [tuple(p.values())[:3] for p in tapline.json("deployed")]
    package = ["demo/crm/Customers.dtsx", "--param", "output=out.csv"]
    assert len(tapline.json("paths", *package)) == 4
    run = tapline("create", *package).stdout.strip()
    tapline("tap", "add", run, "Capital", "--file", "capital.csv")
    tapline("start", run)
    tapline("tap", "add", "--next", package[0], "Sort")
    tapline("run", *package, "--tap", "Capital=capital.csv")
    assert len(tapline.csv("export", "last", "Sort")) == 9
    dump = (tapline.home / "dumps" / "capital.csv").read_text()
    assert len(parse_csv(dump)) == 9 and dump == (tapline.folder / "capital.csv").read_text()
    assert tapline.query(
        "SELECT folder_name, project_name, package_name, project_lsn, status FROM executions"
    ) == [("Demo", "Crm", "customers", 1, 7)] * 2


def test_a_version_lives_in_the_store_and_a_run_records_its_own(tapline):
    deploy(tapline, greet=GREETER % "one")
    (tapline.folder / "jobs" / "greet.yaml").write_text(GREETER % "two")
    assert said(tapline, GREET) == "one 0"
    deploy(tapline)
    shutil.rmtree(tapline.folder / "jobs")
    assert said(tapline, GREET + ".yaml") == "two 0"
    assert tapline.query("SELECT project_lsn FROM executions") == [(1,), (2,)]


@pytest.mark.parametrize(
    "text, expected",
    [
        ("tasks:\n  - {name: A, type: lag}\n", "other.yaml:2"),
        ("", "other.yaml"),
        ("name: GREET\n" + GREETER % "x", "are both the package"),
        (GREETER.replace('""', "hunter2-hunter2") % "x", "its default cannot be stored"),
    ],
)
def test_a_failed_deploy_leaves_the_previous_version_in_use(tapline, text, expected):
    deploy(tapline, greet=GREETER % "one")
    assert expected in deploy(tapline, status=2, greet=GREETER % "two", other=text).stderr
    assert said(tapline, GREET) == "one 0"
    assert len(tapline.json("deployed", "--versions")) == 1
    assert not files_holding(tapline.home, "hunter2")


def test_what_cannot_be_deployed_or_found_is_named(tapline):
    assert "no packages" in tapline("deployed").stderr
    assert "there is no package in" in deploy(tapline, status=2).stderr
    for name in ["", "a/b", "@a", "a ", "a|b", "a\tb", "é" * 129]:
        refusal = deploy(tapline, status=2, folder=name, greet=GREETER % "x")
        assert "cannot be the folder's name" in refusal.stderr
    deploy(tapline, folder="é" * 128)
    deploy(tapline)
    assert "is a file" in tapline("deploy", "jobs/greet.yaml", "--folder", "A", status=2).stderr
    for typed, nearest in [("Sale/jobs/greet", "Sales"), ("Sales/job/greet", "jobs"),
                           ("Sales/jobs/gret", "greet")]:
        assert f"the nearest is '{nearest}'" in tapline("run", typed, status=2).stderr
    assert tapline.json("ls") == []
    assert len(tapline.json("deployed", "sales/JOBS", "--parameters")) == 3


def test_only_the_newest_versions_are_kept(tapline):
    deploy(tapline, greet=GREETER % "one")
    tapline("run", GREET)
    waiting = tapline("create", GREET).stdout.strip()
    for _ in range(11):
        deploy(tapline)
    versions = [v["project_lsn"] for v in tapline.json("deployed", "--versions")]
    assert versions == list(range(12, 2, -1))
    assert "deployed anew" in tapline("start", waiting, status=2).stderr
    assert tapline.query(
        "SELECT project_lsn, parameter_value FROM executions JOIN execution_parameter_values"
        " USING (execution_id) WHERE execution_id = 1 AND parameter_name = 'times'"
    ) == [(1, 1)]


def test_an_environment_supplies_what_the_command_line_does_not(tapline):
    deploy(tapline, greet=GREETER % "default")
    tapline("env", "set", "Shared/prod", "WORD=prod", "unrelated=1")
    assert "env link" in tapline("run", GREET, "--env", "Shared/prod", status=2).stderr
    assert tapline("env", "link", "Shared/prod", "Sales/jobs").stdout == "1\n"
    assert said(tapline, GREET, "--env", "Shared/prod") == "prod 0"
    assert said(tapline, GREET, "--env", "Shared/prod", "--param", "word=mine") == "mine 0"
    assert said(tapline, GREET) == "default 0"
    tapline("env", "set", "Shared/prod", "--unset", "word")
    assert said(tapline, GREET, "--env", "Shared/prod") == "default 0"
    assert tapline.query(
        "SELECT reference_id, reference_type, environment_folder_name, environment_name"
        " FROM executions WHERE execution_id IN (1, 3)"
    ) == [(1, "A", "Shared", "prod"), (None,) * 4]
    (variable,) = tapline.json("deployed", "Sales/jobs", "--environments")
    assert (variable["name"], variable["projects"]) == ("unrelated", ["Sales/jobs"])


def test_a_sensitive_value_is_stored_only_as_a_name(tapline):
    secret = "correct-horse"
    deploy(tapline, greet=GREETER % "w")
    for name in ["key", "db_password"]:
        refusal = tapline("env", "set", "Sales/a", f"{name}={secret}", status=2)
        assert "--from-env" in refusal.stderr
    tapline("env", "set", "Sales/a", "--from-env", "key=K")
    tapline("env", "set", "Sales/b", "--from-file", "key=key.txt")
    for name in "ab":
        tapline("env", "link", f"Sales/{name}", "Sales/jobs")
    run = tapline("create", GREET, "--env", "a").stdout.strip()
    assert "K is not set" in tapline("start", run, status=2).stderr
    tapline("start", run, env={"K": secret})
    assert tapline.messages()[-1] == "w 13"
    (tapline.folder / "key.txt").write_text(secret + "!\n")
    assert said(tapline, GREET, "--env", "b") == "w 14"
    assert said(tapline, GREET, "--param", f"key={secret}!!") == "w 15"
    assert tapline.query("SELECT sensitive, value FROM environment_variables") == [(1, None)] * 2
    assert not files_holding(tapline.home, secret)


def test_a_package_sees_its_execution_id_however_it_is_run(tapline):
    text = "tasks: [{name: Id, type: log, message: '=@[System::ServerExecutionID]'}]"
    deploy(tapline, id=text)
    assert [said(tapline, p) for p in ["jobs/id.yaml", "Sales/jobs/id", "jobs/id.yaml"]] == [*"123"]


def linked(tapline):
    deploy(tapline, greet=GREETER % "hello")
    tapline("env", "set", "Shared/prod", "word=hi", "times=2")
    return tapline("env", "link", "Shared/prod", "Sales/jobs").stdout.strip()


def catalog_size(tapline):
    tables = ["deployed_folders", "deployed_projects", "project_versions", "project_files",
              "folder_environments", "environment_values", "project_references"]
    return [tapline.query(f"SELECT count(*) FROM {table}")[0][0] for table in tables]


def test_runs_outlast_their_project_and_environment(tapline):
    reference = linked(tapline)
    assert said(tapline, GREET, "--env", "Shared/prod") == "hi 0"
    waiting = tapline("create", GREET).stdout.strip()
    views = ["executions", "execution_parameter_values", "operations"]
    before = [tapline.query(f"SELECT * FROM {view}") for view in views]
    assert before[0][0][1:8] == ("Sales", "jobs", "greet", int(reference), "A", "Shared", "prod")

    assert "not empty" in tapline("undeploy", "Sales", status=2).stderr
    assert "nearest is 'jobs'" in tapline("undeploy", "Sales/job", status=2).stderr
    tapline("env", "unlink", "Shared/prod", "Sales/jobs")
    assert "no reference" in tapline("env", "unlink", "Shared/prod", "Sales/jobs", status=2).stderr
    assert tapline("env", "link", "Shared/prod", "Sales/jobs").stdout.strip() != reference
    for words in ["undeploy sales/JOBS", "undeploy Sales", "env remove Shared/prod",
                  "undeploy Shared"]:
        tapline(*words.split())
    assert catalog_size(tapline) == [0] * 7

    deploy(tapline, folder="Other", greet=GREETER % "new")
    assert [tapline.query(f"SELECT * FROM {view}") for view in views] == before
    assert tapline.query("SELECT * FROM executions JOIN projects ON project_id = object_id") == []
    assert "deleted" in tapline("start", waiting, status=2).stderr
    tapline("check")


def test_a_script_deletes_as_in_ssis(tapline):
    reference = linked(tapline)
    steps = {
        "delete_environment_variable Shared, prod, @variable_name = WORD": [2, 1, 1, 1, 1, 1, 1],
        f"delete_environment_reference {reference}": [2, 1, 1, 1, 1, 1, 0],
        "delete_environment @environment_name = prod, @folder_name = Shared": [2, 1, 1, 1, 0, 0, 0],
        "delete_project Sales, @project_name = jobs": [2, 0, 0, 0, 0, 0, 0],
        "delete_folder Sales": [1, 0, 0, 0, 0, 0, 0],
    }
    for call, left in steps.items():
        tapline("tsql", "-", input=f"EXEC catalog.{call}")
        assert catalog_size(tapline) == left, call
        assert "there is no" in tapline("tsql", "-", input=f"EXEC catalog.{call}", status=1).stderr
    nameless = "EXEC catalog.delete_project Shared, NULL"
    assert "27138" in tapline("tsql", "-", input=nameless, status=1).stderr


def test_packages_of_one_name_in_two_projects_are_apart(tapline, target):
    flow = (
        "tasks:\n- name: Copy\n  type: data flow\n  components:\n"
        "  - {name: Read, type: flat file source, file: in.csv}\n"
        "  - {name: Write, type: flat file destination, file: out.csv}\n"
    )
    east, west = "East/jobs/load", "West/jobs/load"
    tapline("expect", "load", "--every", "1d")
    deploy(tapline, folder="East", load=flow)
    (tapline.folder / "jobs/in.csv").write_text("id\n1\n")
    tapline("tap", "add", "--always", east, "Read")
    tapline("run", east)
    assert [row["package_name"] for row in tapline.json("health", "LOAD")] == [east]
    assert [row["package_name"] for row in tapline.json("expect", "load")] == [east]
    assert [run["package_name"] for run in tapline.json("ls", "load")] == ["load"]

    deploy(tapline, folder="West")
    assert f"'{east}' or '{west}'" in tapline("expect", "load", "--every", "1h", status=2).stderr
    tapline("run", west)
    tapline("run", east)
    (tapline.folder / "jobs/in.csv").write_text("id\n1,2,3\n")
    tapline("run", east, status=1)
    (tapline.folder / "jobs/in.csv").write_text("id\n1\n")
    tapline("run", west)

    health = tapline.json("health", status=1)
    assert [(row["package_name"], row["state"]) for row in health] == [
        (east, "failed"),
        (west, "ok"),
    ]
    assert tapline.query("SELECT DISTINCT tap.run FROM captures JOIN taps tap ON tap.id = tap") == [
        (1,),
        (3,),
        (4,),
    ]
    runs = tapline.json("ls", west.lower())
    assert [(run["package_full_name"], run["baseline_runs"]) for run in runs] == [
        (west, 1),
        (west, 0),
    ]
    assert "give its full name" in tapline("why", "load", status=2).stderr
    assert tapline.query("SELECT DISTINCT package_name FROM executions") == [("load",)]
    assert tapline.query("SELECT DISTINCT name FROM tasks WHERE key = 0") == [("load",)]
    assert {
        f'tapline_last_run_success{{package="{east}"}} 0',
        f'tapline_last_run_success{{package="{west}"}} 1',
    } <= set(tapline("metrics").stdout.splitlines())
    tapline("forward", "openlineage", target.url, "--once")
    assert {event["job"]["name"] for _, event in target.taken} == {east, west}


def test_spellings_of_one_name_get_one_label(tapline):
    for name, command in ("load", "true"), ("Load", "false"), ("Été", "false"), ("ÉTÉ", "true"):
        tapline("exec", "--name", name, "--", command, status=command == "false")
    metrics = tapline("metrics").stdout
    assert set(re.findall('package="(.*?)"', metrics)) == {"load", "Été"}
    assert 'tapline_last_run_success{package="Été"} 1' in metrics
    assert [run["package_name"] for run in tapline.json("ls", "LOAD")] == ["Load", "load"]
