"""The time of a verdict on 10 paths and 200 columns after 1,000 runs, beside ten of `exec`."""

import random
import shlex
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from jobs.history import UUID, copy_rows, number_later_runs
from measure import Contender, Sample, compare, expect, run
from workshop import Workshop

PATHS = 10
COLUMNS = 20
RUNS = 1000
RECORDED = 45


def make_table(chance: random.Random) -> str:
    """Amounts, categories, codes that are sometimes missing, and dates."""
    lines = [",".join(f"column{number}" for number in range(COLUMNS))]
    for _ in range(chance.randint(400, 500)):
        cells = []
        for _ in range(COLUMNS // 4):
            cells += [
                f"{chance.lognormvariate(3, 1):.2f}",
                f"Kind{chance.choice('abcdefghijkl')}",
                f"K-{chance.randrange(10**5)}" if chance.random() < 0.97 else "",
                f"2026-01-{chance.randint(1, 28):02}",
            ]
        lines.append(",".join(cells))
    return "\n".join(lines) + "\n"


def copy_first_run(store: sqlite3.Connection, first: int) -> None:
    """Fills the ids below it, with all that a verdict reads."""
    number_later_runs(store, first - 1)
    copy_rows(store, "runs", f"id = {first}", id="number", uuid=UUID)
    for table, *links in ("tasks", "parent"), ("paths", "task"), ("profiles", "path"):
        ids = {name: f"t.{name} + number * 100000" for name in ["id", *links]}
        copy_rows(store, table, f"run = {first}", run="number", **ids)
    store.execute("DELETE FROM pending_steps WHERE run < ?", [first])  # the copies need no verdict


def record_history(workshop: Workshop, path: Path, runs: int) -> None:
    """The latest runs are recorded, and they are the baseline. The older ones are copies."""
    program, table = shlex.quote(str(workshop.build / "tapline")), workshop.fresh("night.csv")
    probes = " | ".join(f"{program} probe step{number}" for number in range(PATHS))
    line = f"cat {shlex.quote(str(table))} | {probes} > /dev/null"
    chance, first = random.Random(1), runs + 3 - RECORDED
    with workshop.serving(path) as home:
        home.catch_up()
    with closing(sqlite3.connect(path / "store.db")) as store, store:
        store.execute("INSERT INTO sqlite_sequence VALUES ('runs', ?)", [first - 1])
    with workshop.serving(path) as home:
        for _ in range(RECORDED):
            table.write_text(make_table(chance))
            home.tapline("exec", "--name", "wide", "-c", line)
            home.catch_up()
    with closing(sqlite3.connect(path / "store.db")) as store, store:
        copy_first_run(store, first)
    run("sqlite3", path / "store.db", "PRAGMA journal_mode = WAL")


def measure(workshop: Workshop) -> None:
    program, path = shlex.quote(str(workshop.build / "tapline")), workshop.scratch / "judged"
    record_history(workshop, path, RUNS)
    with workshop.serving(path) as home:
        count, last = home.query("SELECT count(*), max(id) FROM runs")
        expect(count, RUNS + 1, "runs")

        def judge(_: bool) -> Sample:
            sample = home.run(workshop.program("judge"), last)
            seconds, baseline, findings = sample.stdout.split()
            expect((int(baseline) >= 35, findings), (True, "0"), "a whole baseline, and findings")
            return replace(sample, seconds=float(seconds))

        def start_ten(_: bool) -> Sample:
            sample = home.run("bash", "-c", f"{program} exec /bin/true; " * 10)
            home.catch_up()
            return sample

        compare(
            f"The verdict on {PATHS} paths and {PATHS * COLUMNS} columns, after {RUNS:,} runs",
            workshop.runs,
            [Contender("the verdict", judge), Contender("ten starts of exec", start_ten, 1)],
        )
