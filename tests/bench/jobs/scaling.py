"""CPU time of recording and of every question, at ten times the paths, tasks, columns or runs."""

import json
import os
import re
import resource
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from urllib.error import HTTPError

from jobs.web import serving
from measure import Word, Wrong, expect, heading, report, show, verdict
from workshop import HERE, Home, Workshop

FACTOR = 10
MOST_GROWTH = 15
LEAST_SECONDS = 0.002  # less than this is noise, and is taken for this much
ROWS_AT_FULL_SIZE = 5_000_000  # so that --rows scales this job too
GOOD_NIGHTS = ["good"] * 5  # enough for a verdict

# Every shape has the path `orders`. {wrong} is the last run but one, and the last run failed.
QUESTIONS = """ls --all
    report last
    report last --all --format json
    why last
    why {wrong}
    log last
    search loaded --all
    paths last
    diff last
    diff last 1 --all
    diff last --path orders --key id
    trace last id=3
    export last orders
    view last orders
    tap list
    sql --tables
    sql 'SELECT count(*) FROM "job/orders"'
    sql 'SELECT sum(id) FROM "job/rows"'
    sql 'SELECT sum(id) FROM tap_{tap}'
    sql 'SELECT * FROM catalog.profiles'
    sql 'SELECT * FROM catalog.executables'
    sql 'SELECT * FROM catalog.executable_statistics'
    sql 'SELECT * FROM catalog.execution_data_statistics'
    sql 'SELECT * FROM catalog.execution_component_phases'
    sql 'SELECT * FROM catalog.event_messages'
    sql 'SELECT * FROM catalog.event_message_context'
    health
    top --once
    status
    metrics
    check
    bundle last -o bundle.zip
    bundle last -o masked.zip --mask amount
    backup backup.db"""
CHANGES = ["prune last", "import bundle.zip", "prune --older-than 0s"]
ADDRESSES = """runs packages health search?q=loaded runs/last runs/last/graph runs/last/tasks
    runs/last/why runs/last/log runs/last/path?path=orders runs/last/profile?path=orders
    runs/last/rows?path=orders runs/last/diff runs/last/trace?column=id&value=3"""

# In some shapes these tables do not exist, or are too wide. The refusal is timed.
REFUSAL = re.compile("no path 'rows'|could be any of|on several paths|columns that SQL can take")


def cpu_seconds(pid: int) -> float:
    """Of a process that is still running. This is the clock that clock_getcpuclockid gives."""
    return time.clock_gettime(~pid << 3 | 2)


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@dataclass
class Trial:
    """One shape at one size, in a home of its own."""

    workshop: Workshop
    home: Home
    size: int
    seconds: dict[str, float] = field(default_factory=dict)

    @contextmanager
    def timing(self, name: str, *clocks: Callable[[], float]) -> Iterator[None]:
        before = sum(clock() for clock in clocks)
        yield
        self.seconds[name] = self.seconds.get(name, 0) + sum(clock() for clock in clocks) - before

    def collector_seconds(self) -> float:
        return cpu_seconds(self.home.pid)

    def call(self, *command: Word) -> None:
        """Exit status 1 is bad news, which these runs are meant to give."""
        environment = {
            "TAPLINE_HOME": str(self.home.path),
            "PYTHONPATH": str(self.workshop.build / "python"),
            "PATH": f"{self.workshop.build}:{os.defpath}",
        }
        words = list(map(str, command))
        result = subprocess.run(
            words, env=environment, cwd=self.home.path.parent, input=b"", capture_output=True
        )
        complaint = result.stderr.decode().strip()
        if result.returncode not in (0, 1) and not ("sql" in words and REFUSAL.search(complaint)):
            raise Wrong(f"{shlex.join(words)} failed: {complaint}")

    def record(self, *command: Word) -> None:
        with self.timing("the collector, with verdicts", self.collector_seconds):
            with self.timing("the job", children_seconds):
                self.call(*command)
            while self.home.catch_up() and self.home.query("SELECT count(*) FROM pending_steps")[0]:
                time.sleep(0.05)

    def ask(self, line: str, **values: object) -> None:
        with self.timing(line, children_seconds, self.collector_seconds):
            self.call("tapline", *shlex.split(line.format(**values)))

    def ask_dashboard(self) -> None:
        with serving(self.home) as server:
            for address in ADDRESSES.split():
                with self.timing(f"/api/{address}", partial(cpu_seconds, server.pid)):
                    try:
                        server.fetch(f"/api/{address}")
                    except HTTPError as error:
                        raise Wrong(f"{address} failed: {error.read().decode()}") from error

    def write(self, name: str, text: str) -> Path:
        path = self.home.path.parent / name
        path.write_text(text)
        return path


def record_python(shape: str, trial: Trial) -> None:
    good = ["good"] * trial.size if shape == "runs" else GOOD_NIGHTS
    job = [sys.executable, HERE / "programs" / "shaped_job.py", shape, trial.size]
    trial.record(*job, *good[1:])
    trial.ask("tap add --always job *")
    for night in "good", "wrong", "failed":
        trial.record(*job, night)


def record_probes(trial: Trial) -> None:
    """A loop in a shell script, with a process for each pass."""
    trial.write("orders.csv", "id,amount\n" + "".join(f"{id},1.5\n" for id in range(8)))
    loop = "for i in $(seq $1); do tapline probe orders --tap < orders.csv; done"
    script = trial.write("job.sh", f"{loop} > /dev/null; echo loaded; exit $2")
    for passes, status in (1, 0), (trial.size, 1):
        trial.record("tapline", "exec", "--name", "job", "--", "bash", script, passes, status)


def record_package(trial: Trial, components: list[dict[str, object]], names: list[str]) -> None:
    """The last run meets an amount that is not a number."""
    columns = {"id": "int", "amount": "double"} | dict.fromkeys(names, "int")
    source = {"name": "orders", "type": "flat file source", "file": "in.csv", "columns": columns}
    target = {"name": "write", "type": "flat file destination", "file": "out.csv"}
    flow = [source, *components, target | {"columns": list(columns)}]
    tasks = [{"name": "load", "type": "data flow", "components": flow}]
    trial.write("job.yaml", json.dumps({"tasks": tasks}, indent=1))
    for last in "1.5", "many":
        rows = [[str(id), "1.5" if id < 7 else last, *["1"] * len(names)] for id in range(8)]
        trial.write("in.csv", "".join(",".join(row) + "\n" for row in [list(columns), *rows]))
        trial.record("tapline", "run", "job.yaml", "--tap", "*")
    trial.ask("paths job.yaml")
    trial.ask("create job.yaml")
    trial.call("tapline", "prune", "last")


def record_wide_package(trial: Trial) -> None:
    names = [f"c{number}" for number in range(trial.size)]
    components: list[dict[str, object]] = [
        {"name": "add", "type": "derived column", "columns": {n: f"{n} + 1" for n in names}},
        {"name": "convert", "type": "data conversion", "columns": dict.fromkeys(names, "double")},
        {"name": "rows", "type": "sort", "by": names},
    ]
    record_package(trial, components, names)


def record_long_package(trial: Trial) -> None:
    step = {"type": "derived column", "columns": {"amount": "amount + 1"}}
    record_package(trial, [{"name": f"step{n}", **step} for n in range(trial.size)], [])


# The larger size of each shape, and how it is recorded.
SHAPES: dict[str, tuple[int, Callable[[Trial], None]]] = {
    "paths": (2000, partial(record_python, "paths")),
    "passes": (4000, partial(record_python, "passes")),
    "tasks": (4000, partial(record_python, "tasks")),
    "columns": (1900, partial(record_python, "columns")),
    "runs": (1000, partial(record_python, "runs")),
    "passes of a probe": (4000, record_probes),
    "columns of a package": (8000, record_wide_package),
    "components of a package": (990, record_long_package),
}


def try_size(workshop: Workshop, record: Callable[[Trial], None], size: int) -> dict[str, float]:
    with workshop.empty_home() as home:
        trial = Trial(workshop, home, size)
        record(trial)
        last, status = home.query("SELECT max(id), status FROM runs")
        expect(status, 4, "the status of the last run, which is meant to fail")
        (tap,) = home.query("SELECT max(id) FROM taps")
        home.await_index()
        for line in QUESTIONS.splitlines():
            trial.ask(line.strip(), wrong=last - 1, tap=tap)
        trial.ask_dashboard()
        for line in CHANGES:
            trial.ask(line)
    return trial.seconds


def measure(workshop: Workshop) -> None:
    for shape, (full_size, record) in SHAPES.items():
        size = max(min(full_size, full_size * workshop.rows // ROWS_AT_FULL_SIZE) // FACTOR, 1)
        heading(f"CPU time from {size:,} {shape} to {size * FACTOR:,}")
        small, large = (try_size(workshop, record, size * factor) for factor in (1, FACTOR))
        growth = {name: large[name] / max(small[name], LEAST_SECONDS) for name in small}
        for name, ratio in growth.items():
            flag = "  TOO STEEP" if ratio > MOST_GROWTH else ""
            times = f"{small[name] * 1000:7.1f} ms to {large[name] * 1000:8.1f} ms"
            show(f"{name:<58}", f"{times} {ratio:5.1f}x{flag}")
        worst = max(growth, key=growth.__getitem__)
        met = verdict(f"{MOST_GROWTH}x at most", growth[worst] <= MOST_GROWTH)
        report("The steepest", f"{growth[worst]:.1f}x, for {worst} {met}")
