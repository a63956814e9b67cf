"""`stop`, for every kind of run."""

import os
import pwd
import signal
import subprocess
import sys

import pytest

from harness import BUILD, EXAMPLES, TIMEOUT, Actor, act, wait_until
from python_jobs import sanitizer_settings

CUSTOMERS = [EXAMPLES / "customers.yaml", "--param", "output=out.csv"]


def stop(tapline):
    """Stops the newest run, and returns what `ls` then says of it."""
    tapline("stop", "last")
    user = pwd.getpwuid(os.geteuid()).pw_name
    assert (3, user) in tapline.query("SELECT status, stopped_by_name FROM executions")
    assert tapline.query("SELECT 1 FROM executable_statistics WHERE execution_result = 1") == []
    run = tapline.json("ls")[0]
    assert run["status"] == "canceled"
    return run


def test_a_package_stops_and_leaves_no_output(tapline):
    os.mkfifo(tapline.folder / "pipe")
    options = [*CUSTOMERS, "--param", "input=pipe"]
    process = tapline.start(BUILD / "tapline", "run", *options, stderr=subprocess.DEVNULL)
    with open(tapline.folder / "pipe", "w"):
        stop(tapline)
        assert process.wait(TIMEOUT) == 1
    assert not (tapline.folder / "out.csv").exists()


@pytest.mark.parametrize("trap", ["", "trap 'exit 0' TERM;", "trap 'exit 3' TERM;"])
def test_a_command_is_canceled_however_it_takes_the_signal(tapline, trap):
    line = f"{trap} echo ready; read line"
    process = tapline.start(BUILD / "tapline", "exec", "--", "sh", "-c", line)
    assert process.stdout.readline() == b"ready\n"
    stop(tapline)
    process.wait(TIMEOUT)


def test_a_program_that_dies_of_it_was_canceled_and_no_other_is_touched(tapline):
    bystander = Actor(tapline, "run=other", "wait", "end")
    actor = Actor(tapline, "run=job", "task=Load", "wait")
    assert stop(tapline)["package_name"] == "job"
    assert actor.process.wait(TIMEOUT) == -signal.SIGTERM
    assert bystander.finish() == 0
    assert tapline.json("ls", "other")[0]["status"] == "succeeded"


def test_a_python_job_is_canceled(tapline):
    code = "import tapline\nwith tapline.run('py'):\n    print('ready', flush=True)\n    input()"
    env = {"PYTHONPATH": str(BUILD / "python"), **sanitizer_settings()}
    process = tapline.start(sys.executable, "-c", code, env=env)
    assert process.stdout.readline() == b"ready\n"
    stop(tapline)
    assert process.wait(TIMEOUT) != 0


def test_a_created_run_never_starts_and_its_taps_are_cleared_away(tapline):
    run = tapline("create", *CUSTOMERS).stdout.strip()
    tapline("tap", "add", run, "Capital", "--file", "a.csv")
    stop(tapline)
    assert "already been canceled" in tapline("start", run, status=2).stderr
    wait_until(lambda: not list((tapline.home / "runs").iterdir()), "the run's folder to go")
    tapline("report", run)


def test_a_run_that_has_ended_stays_as_it_was(tapline):
    act(tapline, "run=job kill", status=-signal.SIGKILL)
    assert "already ended" in tapline("stop", "job", status=2).stderr
    assert tapline.json("ls")[0]["status"] == "crashed"


def test_stop_ends_every_stage_of_a_pipeline(tapline):
    line = "(while :; do echo row; sleep 0.05; done) | tapline probe p --input lines"
    pipeline = tapline.start(BUILD / "tapline", "exec", "--no-stdout", "-c", line)
    assert pipeline.stdout.readline() == b"row\n"
    tapline("stop", "last")
    pipeline.communicate(timeout=TIMEOUT)  # its output ends only when no stage is left
    assert tapline.json("ls")[0]["status"] == "canceled"


def is_alive(pid):
    try:
        with open(f"/proc/{pid}/stat") as status:
            return status.read().rpartition(")")[2].split()[0] not in "ZX"
    except (FileNotFoundError, ProcessLookupError):
        return False


# It prints its pid, and lives until it is killed or the test closes the job's stdin.
WORKER = "sh -c 'echo $$ >&2; exec cat <&3'"


def start_job(tapline, workers, *arguments):
    job = tapline.start(BUILD / "tapline", "exec", *arguments, stderr=subprocess.PIPE)
    return job, [int(job.stderr.readline()) for _ in range(workers)]


def test_stop_ends_a_scripts_children_and_orphans_and_spares_the_collector(tapline):
    script = f"""exec 3<&0
        ({WORKER} &)
        setsid {WORKER} &
        timeout 600 {WORKER} &
        tapline serve --stop 2>/dev/null; tapline fire info "this starts a collector"
        tapline exec -- {WORKER}
        touch committed"""
    job, workers = start_job(tapline, 4, "--", "sh", "-c", script)
    collector = tapline.collector()
    stop(tapline)
    assert not any(map(is_alive, workers))
    assert job.wait(TIMEOUT) == -signal.SIGTERM
    assert not (tapline.folder / "committed").exists()
    assert tapline.collector() == collector


def test_stop_names_a_process_that_survives(tapline):
    script = f"exec 3<&0; (trap '' TERM; {WORKER}; :) | {WORKER}"
    job, workers = start_job(tapline, 2, "--", "sh", "-c", script)
    said = tapline("stop", "last", status=2).stderr
    [survivor] = filter(is_alive, workers)
    assert f"{survivor} (cat)" in said and said.count("(cat)") == 1
    assert str(survivor) in said.partition("kill -KILL")[2].split()
    job.stdin.close()


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_killing_exec_ends_the_stages_of_its_line(tapline, number):
    line = f"exec 3<&0; {WORKER} | timeout 600 {WORKER} | ({WORKER}; :); touch committed"
    job, workers = start_job(tapline, 3, "-c", line)
    job.send_signal(number)
    assert job.wait(TIMEOUT) == -number
    wait_until(lambda: not any(map(is_alive, workers)), "the stages to end")
    assert not (tapline.folder / "committed").exists()
