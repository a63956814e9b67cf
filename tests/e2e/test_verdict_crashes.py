"""The collector is killed before, during and after verdicts, which must come out the same."""

import shutil
import signal
import sqlite3
import subprocess

from faults import Injector
from harness import BUILD, NO_COLLECTOR, TIMEOUT, job, wait_until
from test_crashes import kill_lock_holder

# Each verdict depends on those before it: the second spoilt night is not taught by the first.
ROWS = [500, 510, 495, 505, 490, 515, 502, 20, 21, 507]
UNUSUAL = [8, 9]


def spool_nights(tapline):
    for count in ROWS:
        script = f"rows raw {count}\nend 7\n"
        tapline.execute(job("puppet"), "job", input=script, env=NO_COLLECTOR)


def verdicts(tapline):
    keys = "execution_id", "verdict", "baseline_runs", "unusual"
    return [[run[key] for key in keys] for run in reversed(tapline.json("ls"))]


def stage_of(tapline):
    try:
        ((judged,),) = tapline.stored("SELECT count(verdict) FROM runs")
    except sqlite3.OperationalError:  # the store was still being made
        judged = 0
    return {0: "before", len(ROWS): "after"}.get(judged, "amid")


def test_verdicts_are_the_same_wherever_the_collector_dies(tapline, tmp_path, figures):
    spool_nights(tapline)
    start = shutil.copytree(tapline.home, tmp_path / "start")
    injector, expected = Injector(tmp_path, "kill"), None

    def is_done():
        return not tapline.unshipped() and not tapline.stored("SELECT * FROM pending_steps")

    for step in injector.steps(figures, few=12):
        shutil.rmtree(tapline.home)
        shutil.copytree(start, tapline.home)
        server = tapline.start(BUILD / "tapline", "serve", env=injector.env, stderr=subprocess.PIPE)
        wait_until(lambda: server.poll() is not None or is_done(), step)
        server.terminate()
        said = server.communicate(timeout=TIMEOUT)[1].decode()
        assert server.returncode in (0, -signal.SIGKILL) and "Sanitizer" not in said, (step, said)
        figures[f"collectors killed {stage_of(tapline)} verdicts"] += server.returncode != 0

        expected = expected or verdicts(tapline)
        assert verdicts(tapline) == expected, step
        assert [run for run, verdict, *_ in expected if verdict == "unusual"] == UNUSUAL
        assert len(tapline.json("why", UNUSUAL[0])[0]["examples"]["rows"]) == 20, step
        figures["verdicts checked"] += len(expected)
        tapline("serve", "--stop")


def test_a_verdict_that_was_stored_is_not_made_again(tapline):
    spool_nights(tapline)
    before = verdicts(tapline)
    for run in range(1, UNUSUAL[0]):
        tapline("mark", run, "bad")  # a new verdict would now have too few runs
    assert kill_lock_holder(tapline)
    tapline("exec", "--name", "other", "--", "true")
    assert verdicts(tapline)[:-1] == before
