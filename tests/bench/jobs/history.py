"""Questions to a store of 100,000 runs and 10 million events, and search beside grep."""

import shutil
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from measure import Contender, Sample, compare, expect, heading, report, run
from workshop import Home, Workshop

EVENTS_PER_RUN = 100
ROWS_PER_RUN = 50  # so that --rows scales this job too
RARE_WORD = "Deadlock"
RARE_COUNT = 5
RUNS_PER_PACKAGE = 100

UUID = "printf('%08x', number) || substr(t.uuid, 9)"
MESSAGE = """printf('%-80.80s', 'Batch ' || number || ' of file ' || lower(hex(randomblob(6)))
    || '.csv was loaded: ' || abs(random() % 1000000) || ' rows in ' || abs(random() % 10000)
    || ' ms, none refused')"""


def record_one_run(workshop: Workshop, path: Path) -> None:
    lines = workshop.fresh("one-run.txt")
    lines.write_text(f"{'A message':.<80}\n" * (EVENTS_PER_RUN - 2))  # the start and end are events
    with workshop.serving(path) as home:
        home.run(workshop.program("publish"), lines)
        home.catch_up()
    with closing(sqlite3.connect(path / "store.db")) as store, store:  # so that `why` has work
        store.execute("UPDATE runs SET status = 4, exit_code = 1")
        store.execute(f"UPDATE events SET type = 120 WHERE id = {EVENTS_PER_RUN - 1}")


def copy_rows(store: sqlite3.Connection, table: str, where: str = "1", **changed: str) -> None:
    """Adds the first run's rows again for each later run."""
    names = [row[1] for row in store.execute(f"PRAGMA table_info({table})")]
    values = ", ".join(changed.get(name, f"t.{name}") for name in names)
    store.execute(f"CREATE TEMP TABLE first_{table} AS SELECT * FROM {table} WHERE {where}")
    store.execute(f"INSERT INTO {table} SELECT {values} FROM later CROSS JOIN first_{table} t")


def number_later_runs(store: sqlite3.Connection, runs: int) -> None:
    store.execute("PRAGMA journal_mode = OFF")
    store.execute(
        "CREATE TEMP TABLE later AS WITH RECURSIVE n (number) AS"
        f" (SELECT 2 UNION ALL SELECT number + 1 FROM n WHERE number < {runs}) SELECT * FROM n"
    )


def multiply(path: Path, runs: int, text: Path) -> None:
    """Copies the recorded run in SQL, with new messages and parameters, which `text` gets too."""
    with closing(sqlite3.connect(path / "store.db")) as store, store:
        number_later_runs(store, runs)
        copy_rows(store, "runs", id="number", uuid=UUID, package="'job' || (number % 50)")
        copy_rows(store, "tasks", id="number", run="number")
        copy_rows(store, "events", id="NULL", run="number", task="number", message=MESSAGE)
        store.execute(
            "INSERT INTO task_values (run, task, kind, name, value, sensitive)"
            " SELECT number, number, 0, 'input', '/data/' || hex(randomblob(6)) || '.csv', 0"
            " FROM later"
        )
        for part in range(RARE_COUNT):
            event = runs * EVENTS_PER_RUN * part // RARE_COUNT + 7
            store.execute(f"UPDATE events SET message = 'A {RARE_WORD} arose' WHERE id = {event}")
    everything = "SELECT message FROM events; SELECT name || '=' || value FROM task_values"
    run("sqlite3", path / "store.db", "PRAGMA journal_mode = WAL", f".output '{text}'", everything)


def await_index(home: Home, events: int) -> None:
    start = time.perf_counter()
    home.await_index()
    (size,) = home.query("SELECT total(length(data)) FROM search_index")
    share = size / (home.path / "store.db").stat().st_size
    heading(f"Indexing {events:,} events")
    report("Tapline", f"{time.perf_counter() - start:8.3f} s   {share:.0%} of the store")


def lines_of(command: Callable[[], Sample], lines: int | None) -> Callable[[bool], Sample]:
    def attempt(check: bool) -> Sample:
        sample = command()
        if lines is not None:
            expect(sample.stdout.count("\n"), lines, "lines")
        return sample

    return attempt


def compare_question(workshop: Workshop, big: Home, small: Home, *words: str) -> None:
    lines = {"ls": None, "report": None, "why": None, "log": 50}[words[0]]
    compare(
        f"`{' '.join(words)}`",
        workshop.runs,
        [
            Contender("Tapline", lines_of(lambda: big.tapline(*words), lines)),
            Contender("in a store of one run", lines_of(lambda: small.tapline(*words), lines), 0.5),
        ],
    )


def compare_search(workshop: Workshop, home: Home, text: Path, word: str) -> None:
    lines = int(run("grep", "-icF", word, text).stdout)
    search = ["search", word, "--format", "json"]

    def grep(flags: str) -> Contender:
        words = ["grep", flags, word, str(text)]
        attempt = lines_of(lambda: run(*words, env={"LC_ALL": "C"}), lines)
        return Contender(f"grep {flags}", attempt, target=2)

    ours = Contender("Tapline", lines_of(lambda: home.tapline(*search), lines))
    title = f"Searching for '{word}', which is in {lines} of the messages"
    compare(title, workshop.runs, [ours, grep("-iF"), grep("-F")])


def run_hourly(path: Path, runs: int, packages: int) -> None:
    """Runs start and end in SQL, so that the store's triggers see them. A third of the packages
    have a period, a third have a schedule, and the rest get a suggestion."""
    with closing(sqlite3.connect(path / "store.db")) as store, store:
        number_later_runs(store, runs + 1)
        package = f"'job' || (number % {packages})"
        copy_rows(store, "runs", id="number", uuid=UUID, package=package, status="2")
        start = f"start_time - ({runs + 1} - id) / {packages} * 3600000000000"
        store.execute(f"UPDATE runs SET start_time = {start}, end_time = {start} WHERE id > 1")
        store.execute("UPDATE runs SET status = 7, exit_code = 0, verdict = 'usual'")
        store.execute("DELETE FROM pending_steps")
        store.execute("DELETE FROM events WHERE type = 120")
        store.executemany(
            "INSERT INTO expectations VALUES (?, ?, ?, 'Europe/Paris', 3600, 600, 0)",
            [(f"job{n}", 3600, None) for n in range(0, packages, 3)]
            + [(f"job{n}", None, "15 * * * *") for n in range(1, packages, 3)],
        )
    run("sqlite3", path / "store.db", "PRAGMA journal_mode = WAL")


def compare_health(workshop: Workshop, runs: int) -> None:
    path, packages = workshop.scratch / "hourly", max(runs // RUNS_PER_PACKAGE, 1)
    record_one_run(workshop, path)
    run_hourly(path, runs, packages)
    with workshop.serving(path) as home:
        ours = Contender("Tapline", lines_of(lambda: home.tapline("health"), packages + 1))
        listing = Contender("`ls`", lines_of(lambda: home.tapline("ls"), None), 0.5)
        compare(f"`health` of {packages:,} packages", workshop.runs, [ours, listing])
    shutil.rmtree(path)


def measure(workshop: Workshop) -> None:
    runs = max(workshop.rows // ROWS_PER_RUN, 2)
    one, many, text = (workshop.scratch / name for name in ("one", "many", "history.txt"))
    record_one_run(workshop, one)
    record_one_run(workshop, many)
    multiply(many, runs, text)
    with workshop.serving(one) as small, workshop.serving(many) as big:
        events = runs * EVENTS_PER_RUN
        stored = big.query("SELECT count(*), count(DISTINCT run) FROM events")
        expect(stored, (events, runs), "events and runs")
        await_index(big, events)
        heading(f"In a store of {runs:,} runs:")
        for words in ["ls"], ["report", "last"], ["why", "last"], ["log", "last", "--limit", "50"]:
            compare_question(workshop, big, small, *words)
        (message,) = big.query(f"SELECT message FROM events WHERE id = {events // 2 + 20}")
        for word in RARE_WORD, str(message).split()[4].removesuffix(".csv"):
            compare_search(workshop, big, text, word)
    shutil.rmtree(many)
    text.unlink()
    compare_health(workshop, runs)
