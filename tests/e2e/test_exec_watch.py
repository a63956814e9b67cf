"""What `exec` sees of a job's processes: its commands, its waits, and where `set -e` ended it.

A job here waits on its stdin, a lock or a socket until the test has seen what it expects.
"""

import fcntl
import os
import re
import socket
import subprocess
import sys

import pytest

from harness import TIMEOUT, assert_nowhere, wait_until


def start(tapline, name, *job):
    return tapline.start("tapline", "exec", "--name", name, *job, stderr=subprocess.DEVNULL)


def write_script(tapline, text, name="job.sh"):
    script = tapline.folder / name
    script.write_text(text)
    script.chmod(0o755)
    return f"./{name}"


def tasks(tapline, run="last"):
    return {task["executable_name"]: task for task in tapline.json("report", run)[0]["tasks"]}


def await_stalls(tapline, expected):
    """`expected` has a pattern for the sentence of each package."""
    said = {}

    def all_seen():
        live = tapline.json("top", "--stalled-after", "0")
        said.update({r["package_name"]: r["waiting"] for r in live if r["state"] == "stalled"})
        return all(re.fullmatch(expected[name], said.get(name) or "") for name in expected)

    wait_until(all_seen, (expected, said))


def why(tapline, run="last"):
    return tapline.json("why", run)[0]


def test_a_command_that_lasts_is_a_task_with_its_figures_and_without_its_secrets(tapline):
    (tapline.folder / "load.py").write_text(
        "import sys, time\nheld = b'x' * (64 << 20)\n"
        "while time.process_time() < 0.1: pass\nsys.stdin.read(); sys.exit(3)\n"
    )
    load = f"{sys.executable} load.py --password hunter2222 --day 7"
    job = f'#!/bin/sh\ntest "$IDLE" || {load} || true\n'
    process = start(tapline, "job", write_script(tapline, job))
    await_stalls(tapline, {"job": r"`python.* load.py --password .*` waits to read from a pipe.*"})
    process.communicate(timeout=TIMEOUT)

    (command,) = [task for task in tasks(tapline).values() if task["kind"] == "command"]
    assert re.fullmatch(r"python\S* load.py --password \S+ --day 7", command["executable_name"])
    assert (command["status"], command["exit_code"]) == ("ended", None)
    assert command["cpu_time"] >= 80 and command["peak_memory"] >= 64 << 20
    assert command["execution_duration"] >= 500
    assert tapline.json("ls", "--trouble") == []
    assert why(tapline)["summary"] == "Nothing failed."
    assert "load.py" not in tapline("log", "last").stdout
    assert_nowhere(tapline, "hunter2222")

    # On another night the command is not seen.
    tapline("exec", "--name", "job", "./job.sh", env={"IDLE": "1"})
    assert "load.py" not in tapline("diff", "1", "2", status=None).stdout


def test_stages_have_their_own_ends_and_the_slow_one_is_named(tapline):
    slow = write_script(tapline, "#!/bin/sh\nread -r go <&3; cat\n", "slow")
    pipelines = {
        "line": ["-c", f"exec 3<&0; echo id | seq 5 | {slow} | sort | wc -l"],
        "script": [write_script(tapline, f"#!/bin/sh\nexec 3<&0; seq 99999 | {slow} | wc -l\n")],
    }
    processes = [start(tapline, name, *job) for name, job in pipelines.items()]
    await_stalls(tapline, dict.fromkeys(pipelines, ".* pipe.*"))
    for process in processes:
        process.communicate(b"go\n", timeout=TIMEOUT)

    took = {name: task["execution_duration"] for name, task in tasks(tapline, "line").items()}
    assert max(took["echo id"], took["seq 5"]) + 100 < min(took[slow], took["sort"], took["wc -l"])
    for name in pipelines:
        for command in ("report", "why"):
            said = tapline(command, name).stdout
            assert re.findall(r"the stage `(.*)` held its pipeline up", said) == [slow]


def test_top_and_why_say_what_a_stalled_job_waits_for_even_after_it_is_ended(tapline):
    me = rf"`.*` \(pid {os.getpid()}\)"
    lock = tapline.folder / "lock"
    connect = f"{sys.executable} -Sc 'import socket as s, select; c = s.socket(%s); c.connect(%s); "
    with (
        open(lock, "w") as held,
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.create_server(str(tapline.folder / "s"), family=socket.AF_UNIX) as unix,
    ):
        fcntl.flock(held, fcntl.LOCK_EX)
        port = tcp.getsockname()[1]
        jobs = {
            "lock": (
                "flock lock true",
                rf"`flock lock true` waits for a lock on {lock}, held by {me}",
            ),
            "script's lock": (
                "exec 9>own; flock 9; timeout 600 flock own true; :",
                r"`flock own true` waits for a lock on .*/own, held by `bash -c .*",
            ),
            "full pipe": (
                "yes | cat | sleep 600",
                r"`cat` waits to write to a pipe, whose other end is `sleep 600` \(pid \d+\)",
            ),
            "named pipe": ("mkfifo p; cat p; :", "`cat p` waits to read from the named pipe p"),
            "child": ("sleep 600; :", "`.*` waits for its child `sleep 600`, which is sleeping"),
            "event loop": (
                f"exec {sys.executable} -Sc 'import asyncio; asyncio.run(asyncio.sleep(600))'",
                "`python.*` is idle",
            ),
            "tcp": (
                connect % ("", f'("127.0.0.1", {port})') + "select.select([c], [], [])'",
                rf".* waits to read from a socket to 127.0.0.1:{port}, whose other end is {me}",
            ),
            "unix": (
                connect % ("s.AF_UNIX", '"s"') + "e = select.epoll(); e.register(c, 1); e.poll()'",
                rf".* waits to read from a socket to {tapline.folder}/s, whose other end is {me}",
            ),
        }
        started = {name: start(tapline, name, "bash", "-c", job[0]) for name, job in jobs.items()}
        with tcp.accept()[0], unix.accept()[0]:
            await_stalls(tapline, {name: job[1] for name, job in jobs.items()})
            assert re.search(rf"run \d+: {jobs['lock'][1]}", tapline("top").stdout)
            assert re.search(rf"For the last .*: {jobs['tcp'][1]}", why(tapline, "tcp")["summary"])
            started["lock"].terminate()
            started["tcp"].kill()
            for name, process in started.items():
                if name not in ("lock", "tcp"):
                    tapline("stop", name)
                process.wait(TIMEOUT)
    wait_until(lambda: tapline.json("ls", "tcp")[0]["status"] == "crashed", "the crash")
    for name, (_, sentence) in jobs.items():
        assert re.search(rf"For its last .*: {sentence}", why(tapline, name)["summary"]), name


def test_psql_that_waits_for_a_table_is_named_with_its_server(tapline, postgres):
    postgres.execute("CREATE TABLE t (n int)")
    holder = tapline.start(*postgres.psql)
    holder.stdin.write(b"BEGIN; LOCK t; SELECT 1;\n")
    holder.stdin.flush()
    assert holder.stdout.readline() == b"1\n"
    job = write_script(tapline, '#!/bin/bash\nset -e\n"$@" -c "TABLE t" | gzip >t.gz\n')
    process = start(tapline, "job", "--", job, *postgres.psql)
    sentence = r"`psql .*` waits to read from a socket to .*PGSQL.5432, .*`postgres: .* waiting`.*"
    await_stalls(tapline, {"job": sentence})
    holder.communicate(timeout=TIMEOUT)
    assert process.wait(TIMEOUT) == 0
    assert " waits " not in tapline("why", "job").stdout + tapline("report", "job").stdout


@pytest.mark.parametrize(
    "text, place",
    [
        ("set -e\ntrue\ngrep -q x /dev/null\ntrue", "at line 4 of job.sh: `grep -q x /dev/null`"),
        ("set -e\ntrap : EXIT\nf() {\n  false\n}\nf", "at line 5 of job.sh: `false`"),
        ("set -e\n. /dev/null\nf() {\n  test -f no\n}\nf", "at line 5 of job.sh: `test -f no`"),
        ("set -e\ntrap : ERR\n\ntest -f no", "at line 5 of job.sh: `test -f no`"),
        ("set -e\necho false >lib\n. ./lib", "at line 1 of lib: `false`"),
        (
            "set -eo pipefail\nfalse |\n  cat",
            r"at line \d of job.sh: `false \|\s+cat`, whose stages exited with 1 0",
        ),
        ("set -e\nfalse --password=hunter2222", r"at line 3 of job.sh: `false --password=\*+`"),
        ("set -e\nfalse <<END\nhunter2222\nEND", "at line 3 of job.sh: `false <<END`"),
        ("set -e\nfalse || true\nif false; then :; fi\nexit 1", None),
        ("set -e\n. /dev/null\nset +e\nfalse\nset -e\nexit 1", None),
        ("set -e\n. /dev/null\ntrue\nfi", None),
        ("false", None),
    ],
)
def test_why_gives_the_line_and_command_at_which_set_e_ended_a_script(tapline, text, place):
    tapline("exec", write_script(tapline, f"#!/usr/bin/env bash\n{text}\n"), status=None)
    said = why(tapline)["summary"].partition(". `set -e` stopped it ")[2]
    assert re.fullmatch(rf"{place}\." if place else "", said)


def test_set_e_is_followed_however_bash_is_started(tapline):
    write_script(tapline, "true\nfalse\ntrue\n")
    for job, place in [
        (["--", "bash", "-eu", "job.sh"], "at line 2 of job.sh: `false`"),
        (["--", "bash", "-c", "set -e; test -f no; echo done"], "at line 1: `test -f no`"),
        (["--", "bash", "-ec", "true\nfalse\ntrue | cat"], "at line 2: `false`"),
        (["-c", "set -e\nfalse\ntrue"], "at line 2: `false`"),
        (["-c", "set -e\ntrue | cat\ntest -f no\ntrue"], "at line 3: `test -f no`"),
    ]:
        tapline("exec", *job, status=1)
        assert why(tapline)["summary"].endswith(f"`set -e` stopped it {place}.")

    # The trap that reports the line is not taken for another pass of the pipeline.
    tapline("exec", "-c", "set -eo pipefail; (exit 3) | cat; true | true", status=3)
    stages = tapline.json("report", "last")[0]["tasks"][1:]
    assert [stage["executable_name"] for stage in stages] == ["(exit 3)", "cat"]
