"""Running the real program and real jobs."""

import csv
import io
import json
import os
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TAPLINE_BUILD", ROOT / "build"))
EXAMPLES = ROOT / "agent" / "examples"
TIMEOUT = 120
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
NO_COLLECTOR = {"PATH": "/nowhere"}  # a C job then finds no program to start
SOAK = bool(os.environ.get("TAPLINE_SOAK"))  # try all that `make test` only samples


def outside(variable):
    """Where a corpus, a server or a library is. Without it a test is skipped, but fails in CI."""
    if not os.environ.get(variable):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{variable} is not set")
    return os.environ[variable]


def job(name):
    """The program built from tests/jobs/<name>.c."""
    return BUILD / "tests" / "jobs" / name


def wait_until(condition, what):
    """For things that nothing announces, such as a process going away."""
    deadline = time.monotonic() + TIMEOUT
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return result


def parse_csv(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def _refuse_constant(name):
    raise AssertionError(f"{name} is not JSON")


def parse_json_lines(text):
    return [json.loads(line, parse_constant=_refuse_constant) for line in text.split("\n") if line]


class Tapline:
    def __init__(self, scratch, home=None):
        self.home = home or scratch / "home"
        self.folder = scratch / "work"
        self.folder.mkdir(exist_ok=True)
        self.env = {
            "PATH": f"{BUILD}:/usr/bin:/bin",
            "HOME": str(scratch),
            "TAPLINE_HOME": str(self.home),
            "LANG": "C.UTF-8",
            "TZ": "UTC",
        }
        self.wrapper = []  # a command that every other is run through
        self._started = []

    def __call__(self, *arguments, **options):
        """Runs `tapline ARGUMENTS`; see `execute`."""
        return self.execute(BUILD / "tapline", *arguments, **options)

    def execute(self, *command, status=0, env=None, input=b"", text=True):
        """Runs a program to its end and checks its exit status, unless that is None."""
        result = subprocess.run(
            [str(word) for word in (*self.wrapper, *command)],
            cwd=self.folder,
            env={**self.env, **(env or {})},
            input=input.encode() if isinstance(input, str) else input,
            capture_output=True,
            timeout=TIMEOUT,
        )
        result.stderr = result.stderr.decode(errors="backslashreplace")
        assert "Sanitizer" not in result.stderr and "runtime error:" not in result.stderr, (
            result.stderr
        )
        assert status is None or result.returncode == status, (result.returncode, result.stderr)
        if text:
            result.stdout = result.stdout.decode()
        return result

    def start(self, *command, env=None, **options):
        """Starts a program with pipes for stdin and stdout. It is killed when the test ends."""
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, **options}
        process = subprocess.Popen(
            [str(word) for word in (*self.wrapper, *command)],
            cwd=self.folder,
            env={**self.env, **(env or {})},
            **options,
        )
        self._started.append(process)
        return process

    def json(self, *arguments, **options):
        return parse_json_lines(self(*arguments, "--format", "json", **options).stdout)

    def csv(self, *arguments, **options):
        return parse_csv(self(*arguments, **options).stdout)

    def messages(self, run="last", event_name="OnInformation"):
        return [e["message"] for e in self.json("log", run) if e["event_name"] == event_name]

    def query(self, sql):
        """Rows straight from the store, once the collector has caught up."""
        self("ls")
        return self.stored(sql)

    def stored(self, sql):
        with closing(sqlite3.connect(f"file:{self.home}/store.db?mode=ro", uri=True)) as store:
            return store.execute(sql).fetchall()

    def collector(self):
        """The pid of this home's collector, or None."""
        return self.json("status")[0]["pid"]

    def segments(self):
        files = self.home.glob("spool/*.seg")
        return sorted(files, key=lambda file: int(file.stem.split("-")[-1]))

    def unshipped(self):
        """The segments in the spool, and the folders of runs that the shipper is not done with."""
        return self.segments() + list(self.home.glob("runs/*/control"))

    def stop_started(self):
        for process in self._started:
            process.kill()
            process.wait()

    def close(self):
        self.stop_started()
        if not (self.home / "collector.lock").exists():
            return
        self("serve", "--stop")
        log = self.home / "collector.log"
        said = log.read_text(errors="replace") if log.exists() else ""
        assert "Sanitizer" not in said and "runtime error:" not in said, said


class Actor:
    """tests/jobs/actor.c, held at each of its `wait` steps."""

    def __init__(self, tapline, *steps, **options):
        self.process = tapline.start(job("actor"), *steps, **options)
        self.await_ready()

    def await_ready(self):
        assert self.process.stdout.readline() == b"ready\n"

    def advance(self):
        """Lets it go on to its next `wait`."""
        self.process.stdin.write(b"\n")
        self.process.stdin.flush()
        self.await_ready()

    def finish(self):
        self.process.stdin.close()
        return self.process.wait(TIMEOUT)

    def kill(self):
        self.process.kill()
        self.process.wait()


def act(tapline, steps, **options):
    """Runs tests/jobs/actor.c to its end."""
    return tapline.execute(job("actor"), *steps.split(), **options)


def actor_rows(ids):
    """What the actor's rows with these ids are as CSV."""
    return [["id", "name"]] + [[str(n), f"name-{n}"] for n in ids]


def files_holding(folder, text):
    def holds(path):
        try:
            return path.is_file() and text.encode() in path.read_bytes()
        except FileNotFoundError:  # the collector has just removed it
            return False

    files = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return [path for path in files if holds(path)]


def assert_nowhere(tapline, *secrets):
    """Stored rows are compressed, so callers look at those themselves."""
    commands = [("report", "last", "--all"), ("log", "last"), ("paths", "last")]
    shown = "".join(tapline(*command).stdout for command in commands)
    tapline("serve", "--stop")
    for secret in secrets:
        assert secret not in shown and not files_holding(tapline.home, secret), secret
