"""A job under `exec` ends, finds its programs and runs its traps as it does unwrapped."""

import os
import signal

import pytest

from harness import BUILD

CRON = {"PATH": "/usr/bin:/bin"}


@pytest.mark.parametrize("name", ["HUP", "INT", "QUIT", "ABRT", "KILL", "SEGV", "PIPE", "XFSZ"])
def test_exec_dies_of_the_jobs_signal_and_leaves_no_core(tapline, name):
    number = signal.Signals[f"SIG{name}"]
    allow_cores = 'ulimit -c "$(ulimit -Hc)"; exec env --default-signal "$@"'
    job = ["sh", "-c", f"ulimit -c 0; kill -{name} $$"]
    process = tapline.start("sh", "-c", allow_cores, "-", "tapline", "exec", "--", *job)
    status = os.waitpid(process.pid, 0)[1]
    assert os.WIFSIGNALED(status) and os.WTERMSIG(status) == number and not os.WCOREDUMP(status)
    assert tapline.json("ls")[0]["signal"] == number


def test_xargs_stops_at_a_job_that_was_killed_and_not_at_one_that_exits_with_143(tapline):
    def xargs(ending, status):
        job = ["tapline", "exec", "--", "sh", "-c", f"echo $0; {ending}"]
        return tapline.execute("xargs", "-n1", *job, input="a b", status=status).stdout

    assert xargs("kill $$", 125) == "a\n"
    assert xargs("exit 143", 123) == "a\nb\n"


def test_a_small_stack_is_enough(tapline):
    line = "seq 50000 | tapline probe p --no-header | wc -l; tapline fire info counted"
    small = ["sh", "-c", 'ulimit -s 128; exec "$@"', "-"]
    result = tapline.execute(*small, "tapline", "exec", "--tap", "p=p.csv", "-c", line)
    assert (result.stdout, result.stderr.count("warning")) == ("50000\n", 0)
    assert len((tapline.folder / "p.csv").read_text().splitlines()) == 50001
    assert "counted" in tapline.messages()
    tapline("serve", "--stop")
    assert (tapline.home / "collector.log").read_text() == ""


@pytest.mark.parametrize("home", [{}, {"TAPLINE_HOME": "/dev/null/home"}])
def test_a_line_finds_tapline_under_crons_path(tapline, home):
    line = "echo row | tapline probe p | cat"
    assert tapline("exec", "-c", line, env={**CRON, **home}).stdout == "row\n"


def test_the_job_gets_this_tapline_and_no_other_program_from_its_folder(tapline):
    other = tapline.folder / "tapline"
    other.write_text("#!/bin/sh\necho another\n")
    other.chmod(0o755)
    env = {"PATH": f"{tapline.folder}:{CRON['PATH']}"}
    script = 'realpath "$(command -v tapline)"; ls "${PATH%%:*}"; echo "${PATH#*:}"'
    found = tapline("exec", "--", "sh", "-c", script, env=env).stdout.split()
    assert found == [str((BUILD / "tapline").resolve()), "tapline", env["PATH"]]


def test_a_path_that_leads_to_tapline_is_left_alone(tapline):
    assert tapline("exec", "--", "printenv", "PATH").stdout == tapline.env["PATH"] + "\n"


def run_both_ways(tapline, line):
    """Checks that bash does the same as it does unwrapped, and returns the stages that failed."""
    plain = tapline.execute("bash", "-c", line, status=None)
    wrapped = tapline("exec", "-c", line, status=plain.returncode)
    assert (wrapped.stdout, wrapped.stderr) == (plain.stdout, plain.stderr)
    return [name for (name,) in tapline.query("SELECT name FROM tasks WHERE key AND status = 4")]


@pytest.mark.parametrize(
    "line",
    [
        "trap 'echo returned' RETURN; f; : | :; (f)",
        "g() { trap 'echo returned' return; f; }; : | :; (g); g; f",
        "echo 'trap \"echo returned\" RETURN' >lib; . ./lib; f; : | :; (f; . /dev/null)",
        "for i in {1..600}; do :; done; trap 'echo returned' RETURN; f; : | :; (f)",
        "set -T; trap 'echo returned' RETURN; f; : | :; (f)",
        "set -o functrace; trap 'echo returned' RETURN; f; : | :; (f)",
        ": | :; (f); trap 'echo next' DEBUG; f",
    ],
)
def test_the_lines_own_traps_fire_as_in_plain_bash(tapline, line):
    run_both_ways(tapline, "f() { echo f; }; " + line)


def test_a_stage_that_fails_after_many_commands_is_recorded(tapline):
    line = "for i in {1..10500}; do :; done; sh -c 'exit 3' | cat; echo $? $_"
    assert run_both_ways(tapline, line) == ["sh -c 'exit 3'"]


@pytest.mark.parametrize("options", ["set -euo pipefail", "set -a", ": | :; (:)"])
@pytest.mark.parametrize(
    "stage", ["false", "false  a", "2>&1 false", "X=$'a' false", "false 2>/dev/null a", "(exit 1)"]
)
def test_no_stage_is_missed_between_busy_loops(tapline, options, stage):
    loop = 'for i in {1..510}; do : "$i"; [[ $_ == "$i" ]] || echo "lost $i"; done'
    line = f"{options}; for n in 1 2; do {loop}; {stage} | cat || :; done; printenv _tapline"
    assert run_both_ways(tapline, line) == [stage] * 2
