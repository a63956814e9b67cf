"""What a message, and a table that nobody taps, cost a Python job."""

import sys
from functools import partial

from measure import Contender, Missing, Sample, Word, compare, expect, report
from workshop import HERE, Home, Workshop

MOST_RUNS = 3
TAPS = 1000
FEW_ROWS = 1000
FRAME_TARGETS = {1: 20, 10: 1}  # by how many times the rows of the smaller frame


def measure_frames(workshop: Workshop, runs: int) -> None:
    """The frames have a million and ten million rows, unless the benchmark is made smaller."""
    def timed(library: str, way: str, rows: int, check: bool) -> Sample:
        interpreter = sys.executable if library == "pandas" else workshop.peer_python(library)
        command = [interpreter, HERE / "programs" / "frame_job.py", library, way, rows]
        with workshop.empty_home() as home:
            sample = home.run("env", f"PYTHONPATH={workshop.build / 'python'}", *command)
            home.catch_up()
            if way == "tap":
                stored = home.query("SELECT max(rows), (SELECT count(*) FROM profiles) FROM paths")
                expect(stored, (rows, 2), "rows counted, and profiles")
        return sample.by_its_own_clock()

    for times, target in FRAME_TARGETS.items():
        rows = min(workshop.rows, 1_000_000) * times
        describe = partial(timed, "polars", "describe", rows)
        for library in "polars", "pandas":
            contenders = [
                Contender("Tapline", partial(timed, library, "tap", rows)),
                Contender("Polars' describe()", describe, target=target),
            ]
            title = f"An untapped tap() of {rows:,} rows of 20 columns in {library}, profiled"
            compare(title, runs, contenders)


def measure(workshop: Workshop) -> None:
    count, runs = workshop.message_count, min(workshop.runs, MOST_RUNS)

    def job(home: Home, interpreter: Word, *arguments: Word) -> Sample:
        command = [interpreter, HERE / "programs" / "python_job.py", *arguments]
        sample = home.run("env", f"PYTHONPATH={workshop.build / 'python'}", *command)
        home.catch_up()
        return sample.by_its_own_clock()

    def messages(way: str, check: bool) -> Sample:
        file = workshop.fresh("python.log")
        with workshop.empty_home() as home:
            sample = job(home, sys.executable, way, count, file)
            (stored,) = home.query("SELECT count(*) FROM events WHERE length(message) = 80")
        kept = file.stat().st_size // 81 if way == "file" else stored
        expect(kept, 0 if way == "null" else count, "messages kept")
        return sample

    def taps(library: str, rows: int, check: bool) -> Sample:
        interpreter = sys.executable if library == "pandas" else workshop.peer_python(library)
        with workshop.empty_home() as home:
            sample = job(home, interpreter, library, TAPS, rows)
            expect(home.query("SELECT sum(rows) FROM paths"), (TAPS * rows,), "rows counted")
        return sample

    for way, title, target in ("info", "tapline.info", 2), ("handler", "tapline.LogHandler", None):
        peer = Contender("logging.FileHandler", partial(messages, "file"), target)
        contenders = [Contender("Tapline", partial(messages, way)), peer]
        if way == "handler":  # the limit: `logging` makes a record before any handler is called
            contenders.append(Contender("logging.NullHandler", partial(messages, "null"), 0.9))
        compare(f"A message by {title}, {count:,} in a row", runs, contenders, per=count)

    for library in "pandas", "polars", "pyarrow":
        contenders = [
            Contender("Tapline", partial(taps, library, workshop.rows)),
            Contender(f"with {FEW_ROWS:,} rows", partial(taps, library, FEW_ROWS)),
        ]
        try:
            if library != "pandas":
                workshop.peer_python(library)
        except Missing as reason:
            report(library, f"missing: {reason}")
            continue
        title = f"An untapped tap() of {workshop.rows:,} rows in {library}"
        compare(title, runs, contenders, per=TAPS)
    try:
        workshop.peer_python("polars")
    except Missing as reason:
        report("Polars' describe()", f"missing: {reason}")
        return
    measure_frames(workshop, runs)
