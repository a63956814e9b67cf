"""A probe in a pipe: with no tap, and with every row tapped until it is committed."""

import filecmp
import shlex
from dataclasses import replace

from measure import MIB, Contender, Sample, Word, compare, expect, report_memory, run
from workshop import Home, Workshop

MEMORY_LIMIT = 32 * MIB

# The file, then where the output goes, and then the command in the middle.
PIPELINE = ["bash", "-o", "pipefail", "-c", 'cat "$0" | "${@:2}" | cat > "$1"']


def through(workshop: Workshop, home: Home, check: bool, *command: Word) -> Sample:
    output = workshop.fresh("passed.csv") if check else "/dev/null"
    sample = home.run(*PIPELINE, workshop.table, output, *command)
    if check:
        expect(filecmp.cmp(output, workshop.table, shallow=False), True, "the same bytes")
        workshop.fresh("passed.csv")
    return sample


def measure_untapped(workshop: Workshop, home: Home) -> None:
    def tapline(check: bool) -> Sample:
        sample = through(workshop, home, check, home.program, "probe", "orders")
        home.catch_up()
        expect(home.query("SELECT min(rows), max(rows) FROM paths"), (workshop.rows,) * 2, "rows")
        expect(home.query("SELECT count(*) FROM profiles"),
               home.query("SELECT count(*) FROM paths"), "profiles")
        return sample

    def cat(check: bool) -> Sample:
        return through(workshop, home, check, "cat")

    def tee(check: bool) -> Sample:
        return through(workshop, home, check, "tee", workshop.fresh("copy.csv"))

    peaks = compare(
        f"A probe with no tap, on {workshop.rows:,} rows",
        workshop.runs,
        [
            Contender("Tapline", tapline),
            Contender("cat", cat, target=1 / 1.25),
            Contender("tee to a file", tee, target=2),
        ],
    )
    workshop.fresh("copy.csv")
    report_memory("The probe's memory", peaks["Tapline"], MEMORY_LIMIT)


def measure_in_run(workshop: Workshop, home: Home) -> None:
    """Only inside a run does a probe hold rows back for the failure of a later stage."""

    def in_run(*command: Word) -> Sample:
        line = f"cat {shlex.quote(str(workshop.table))} | {shlex.join(map(str, command))} | cat"
        return home.run(home.program, "exec", "-c", f"{line} > /dev/null")

    def tapline(check: bool) -> Sample:
        sample = in_run(home.program, "probe", "orders")
        home.catch_up()
        expect(home.query("SELECT min(rows), max(rows) FROM paths"), (workshop.rows,) * 2, "rows")
        return sample

    peaks = compare(
        "The same between two stages of a run",
        workshop.runs,
        [Contender("Tapline", tapline), Contender("cat", lambda _: in_run("cat"), target=1 / 1.25)],
    )
    report_memory("The probe's memory", peaks["Tapline"], MEMORY_LIMIT)


def measure_tapped(workshop: Workshop) -> None:
    def tapline(check: bool) -> Sample:
        with workshop.empty_home() as home:
            sample = through(workshop, home, check, home.program, "probe", "orders", "--tap")
            seconds = sample.seconds + home.catch_up().seconds
            expect(home.query("SELECT sum(rows) FROM blocks"), (workshop.rows,), "rows stored")
            return replace(sample, seconds=seconds)

    def duckdb(check: bool) -> Sample:
        shell = [workshop.peer("duckdb"), workshop.fresh("loaded.duckdb"), "-list", "-noheader"]
        sample = run(*shell, "-c", f"CREATE TABLE orders AS FROM read_csv('{workshop.table}')")
        loaded = run(*shell, "-c", "SELECT count(*) FROM orders").stdout
        expect(int(loaded), workshop.rows, "rows loaded")
        return sample

    def sqlite(check: bool) -> Sample:
        rows = max(workshop.rows // 10, 1)
        shell = [workshop.peer("sqlite3"), workshop.fresh("loaded.db")]
        load = f".import --csv '{workshop.head(rows)}' orders"
        sample = run(*shell, "PRAGMA page_size = 65536", load)
        expect(int(run(*shell, "SELECT count(*) FROM orders").stdout), rows, "rows imported")
        return sample.scaled(workshop.rows / rows)

    peaks = compare(
        f"Tap {workshop.rows:,} rows through a probe, until committed",
        workshop.runs,
        [
            Contender("Tapline", tapline),
            Contender("DuckDB load", duckdb, target=4),
            Contender("sqlite3 .import, on a tenth", sqlite),
        ],
    )
    report_memory("Its memory, with the spool", peaks["Tapline"], MEMORY_LIMIT)
    workshop.fresh("loaded.duckdb")


def measure(workshop: Workshop) -> None:
    with workshop.empty_home() as home:
        measure_untapped(workshop, home)
        measure_in_run(workshop, home)
    measure_tapped(workshop)
