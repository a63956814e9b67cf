"""The models and tests of each dbt command that a job runs become tasks."""

import os
import re

import pytest

from harness import ROOT, TIMEOUT, wait_until

MODELS = [("model.shop.orders", 7), ("model.shop.totals", 7)]
TESTS = [("test.shop.unique_id.1f", 7), ("test.shop.fresh.2e", 7)]


@pytest.fixture(autouse=True)
def project(tapline):
    (tapline.folder / "shop/models").mkdir(parents=True)
    (tapline.folder / "shop/dbt_project.yml").write_text("name: shop\n")
    (tapline.folder / "shop/models/orders.sql").write_text("select 1\n")
    tapline.env["PATH"] += f":{ROOT / 'tests/jobs'}"


def nodes(tapline):
    return tapline.query("SELECT name, status FROM tasks WHERE name GLOB '*.shop.*'"
                         " AND run = (SELECT max(id) FROM runs) ORDER BY id")


def run_script(tapline, script, **options):
    (tapline.folder / "job.sh").write_text(script)
    return tapline("exec", "sh", "job.sh", **options)


@pytest.mark.parametrize("script, env", [
    ("cd shop; dbt run", {}),
    ("dbt run --project-dir shop --target-path out", {}),
    ("cd shop; DBT_TARGET_PATH=out dbt run", {}),
    ("dbt run", {"DBT_PROJECT_DIR": "shop", "DBT_TARGET_PATH": "out"}),
    ("cd shop; tapline exec dbt run", {}),
])
def test_results_are_found_where_dbt_puts_them(tapline, script, env):
    run_script(tapline, script, env=env)
    assert nodes(tapline) == MODELS


def test_each_command_is_recorded_although_the_next_overwrites_it(tapline):
    """Only the running dbt can tell where its project is."""
    line = "cd $(echo pohs | rev); UNTIL=../go dbt run --target-path $$; dbt test --target-path $$"
    job = tapline.start("tapline", "exec", "-c", line)
    wait_until(lambda: tapline.json("ls") and nodes(tapline) == MODELS, "the models")
    (tapline.folder / "go").touch()
    assert job.wait(TIMEOUT) == 0
    assert nodes(tapline) == MODELS + TESTS
    assert "Got 3 results" in tapline("log", "last", "--level", "warning").stdout
    assert tapline.query("SELECT source, rows FROM paths") == [("orders", 1000)]
    assert tapline.query("SELECT duration FROM tasks WHERE name GLOB 'model*'") == [(5000000,)] * 2


def test_why_names_the_failed_model_its_message_and_the_edit(tapline):
    script = "cd shop; date +%N >models/generated.sql; dbt run"
    for _ in range(2):
        run_script(tapline, script)
    (tapline.folder / "shop/models/orders.sql").write_text("select typo\n")
    run_script(tapline, script, env={"ROWS": "error"}, status=1)
    assert nodes(tapline) == [("model.shop.orders", 4), ("model.shop.totals", 3)]
    why, = tapline.json("why", "last")
    assert why["summary"] == "The task 'model.shop.orders' failed."
    assert why["paths"] == []
    assert why["cause"].endswith('(orders.sql): column "typo" does not exist')
    assert [each["name"] for each in why["code"]] == ["shop/models/orders.sql"]


def test_rows_affected_are_judged_and_compared(tapline):
    for rows in 1000, 1010, 990, 1005, 995, 1002, 2000:
        run_script(tapline, "cd shop; dbt run", env={"ROWS": str(rows)})
    run, = tapline.json("ls", "--trouble")
    assert run["unusual"][0]["message"].startswith("2,000 rows came")
    assert "1,002 → 2,000" in tapline("diff", "last", status=None).stdout


def test_results_that_are_stale_or_of_no_run_are_ignored(tapline):
    results = tapline.folder / "shop/target/run_results.json"
    tapline.execute("dbt", "run", "--project-dir", "shop")
    (tapline.folder / "old").write_text(re.sub(r'_at": "\d+', '_at": "2016', results.read_text()))
    os.utime(tapline.folder / "old", (0, 0))
    for script in "echo dbt", "cp -p ../old target/run_results.json; : dbt", "dbt compile":
        run_script(tapline, f"cd shop; {script}")
        assert nodes(tapline) == [], script

    # The job restores an earlier night's results, which dbt then replaces or leaves.
    restore = "cd shop; cp ../old target/run_results.json; sleep 0.1"
    run_script(tapline, f"{restore}; dbt test")
    assert nodes(tapline) == TESTS
    line = f"{restore}; UNTIL=../go dbt test --target-path $$"
    runs = len(tapline.json("ls"))
    job = tapline.start("tapline", "exec", "-c", line)
    wait_until(lambda: len(tapline.json("ls")) > runs and nodes(tapline) == TESTS, "dbt to be seen")
    (tapline.folder / "go").touch()
    assert job.wait(TIMEOUT) == 0
    assert nodes(tapline) == TESTS


def test_results_that_the_job_fetches_count_whatever_their_clock(tapline):
    tapline.execute("dbt", "run", "--target-path", "far")
    results = tapline.folder / "far/run_results.json"
    results.write_text(re.sub(r'_at": "\d+', '_at": "2016', results.read_text()))
    for _ in range(2):
        run_script(tapline, "cd shop; mkdir -p target; cp ../far/* target; : dbt")
        assert nodes(tapline) == MODELS


def test_results_that_are_cut_short_give_a_warning(tapline):
    run_script(tapline, "cd shop; mkdir target; echo '{' >target/run_results.json; : dbt")
    assert "run_results.json are not recorded: line 2" in tapline("log", "last").stdout
