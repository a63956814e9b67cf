"""Each row of docs/limits.md, tried at its limit, just over and far over.

The numbers come from that page, and the cases from limits/. All run under a cap on memory and on
CPU time.
"""

import re
import shutil

import pytest

import packages
from harness import ROOT, SOAK
from limits.case import CASES, GIB, KIB, MIB, WORKS, Capped
from packages import task

pytestmark = pytest.mark.ordinary_build


def read_table():
    units = {"KiB": KIB, "MiB": MIB, "GiB": GIB}
    page = (ROOT / "docs/limits.md").read_text()
    rows = re.findall(r"^\| (.+?) \| ([\d,]+) ?(\w*) \|", page, re.MULTILINE)
    return {what: int(number.replace(",", "")) * units.get(unit, 1) for what, number, unit in rows}


LIMITS = read_table()

# These are too costly or too slow at full size. Each test meets the limit, or a smaller setting.
ELSEWHERE = {
    "Input files that `exec --reads` copies": "test_a_file_too_large_to_copy_is_right_or_is_said",
    "The spool": "test_with_a_frozen_collector_rows_go_before_events_and_are_counted",
    "The store": "the_writer_cannot_grow_the_store_to_2560_gib",
    "Steps of a script under `python -m tapline`": "test_long_loops_are_counted",
    "Memory to load a package": "test_small_packages_whose_paths_multiply_are_refused",
    "Growth of the store's log during a query": "only_a_query_that_pins_the_log_is_stopped",
    "Time for a receiver to take a notice": "test_a_receiver_that_takes_too_long_is_given_up",
    "Downloads at once": "test_downloads_are_limited_and_one_that_is_given_up_makes_room",
    "Time for a query in the dashboard": "test_sql_only_reads_and_has_limits",
    "Memory for a query in the dashboard": "test_sql_only_reads_and_has_limits",
    "Memory for the joins of one table": "a_table_may_hold_4_gib_in_memory",
}


def test_the_table_and_the_tests_have_the_same_limits():
    assert sorted(LIMITS) == sorted([*CASES, *ELSEWHERE])
    tests = "".join(file.read_text() for file in ROOT.glob("tests/*/*test*.*"))
    assert [name for name in ELSEWHERE.values() if not re.search(rf"(def |\(){name}", tests)] == []


def parameter(what):
    skip = pytest.mark.skipif(CASES[what].heavy and not SOAK, reason="it is for `make soak`")
    return pytest.param(what, id=re.sub(r"\W+", "_", what).strip("_"), marks=skip)


@pytest.mark.parametrize("what", map(parameter, CASES))
def test_a_limit(what, tmp_path, target, figures):
    case, most = CASES[what], LIMITS[what]
    sizes = [most - case.slack, most + case.slack + 1, int(most * case.far)]
    outcomes = []
    for size in sizes:
        program = Capped(tmp_path / str(size), case.memory)
        program.target = target
        try:
            outcomes.append(case.attempt(program, size))
        finally:
            program.close()
            shutil.rmtree(tmp_path / str(size))
    under, *over = outcomes
    assert under == WORKS, under[-1000:]
    for said in over:
        assert re.search(case.said, said), said[-1000:]
    figures["limits tried"] += 1


@pytest.mark.parametrize(
    "words",
    [
        "sql - < /dev/zero",
        "tsql - < /dev/zero",
        "run /dev/zero",
        "import /dev/zero",
        "forward otlp $URL --headers /dev/zero",
        "run job.yaml --param-file p=/dev/zero",
        "run job.yaml --param p=/dev/zero",
        "keygen /dev/zero",
    ],
)
def test_an_endless_input_is_refused(words, tmp_path, target):
    program = Capped(tmp_path / "endless", GIB // 2)
    read = task("Read", "flat file source", file="=@p")
    packages.write(program, task("Flow", "data flow", components=[read]), parameters={"p": ""})
    result = program.execute("sh", "-c", f"tapline {words}", env={"URL": target.url}, status=None)
    program.close()
    assert result.returncode in (1, 2) and "memory" not in result.stderr, result.stderr
