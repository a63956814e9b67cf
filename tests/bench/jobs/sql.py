"""Questions in SQL about a tap of the real flights, beside a typed SQLite table and DuckDB."""

import subprocess
from functools import partial
from pathlib import Path

from measure import Contender, Sample, compare, expect, run
from workshop import Home, Workshop

TEXT_COLUMNS = {"carrier", "tailnum", "origin", "dest", "time_hour"}
QUERIES = {
    "Count and average by carrier": (
        "SELECT carrier, count(*), CAST(round(avg(arr_delay) * 100) AS BIGINT) FROM {flights}"
        " GROUP BY carrier ORDER BY carrier"
    ),
    "Take the five greatest sums by plane": (
        "SELECT tailnum, sum(distance) AS miles FROM {flights} GROUP BY tailnum"
        " ORDER BY miles DESC LIMIT 5"
    ),
    "Count the different planes": "SELECT count(DISTINCT tailnum) FROM {flights}",
    "Take the ten greatest delays": (
        "SELECT carrier, flight, arr_delay FROM {flights} ORDER BY arr_delay DESC LIMIT 10"
    ),
    "Count the rows where two columns match": (
        "SELECT count(*) FROM {flights} WHERE origin = 'JFK' AND dep_delay > 60"
    ),
    "Join the table to some of its own rows": (
        "SELECT count(*) FROM {flights} a"
        " JOIN (SELECT DISTINCT dest FROM {flights} WHERE distance > 2000) b USING (dest)"
    ),
}


def sqlite_table(workshop: Workshop) -> Path:
    """With no index, and with NULL for each empty field."""
    path = workshop.fresh("flights.sqlite")
    with workshop.flights.open() as file:
        names = file.readline().strip().split(",")
    columns = ", ".join(f"{name} {'TEXT' if name in TEXT_COLUMNS else 'INT'}" for name in names)
    cells = ", ".join(f"nullif({name}, '')" for name in names)
    run(
        *(workshop.peer("sqlite3"), path, f".import --csv --schema temp {workshop.flights} raw"),
        f"CREATE TABLE flights ({columns}); INSERT INTO flights SELECT {cells} FROM raw",
    )
    return path


def by_tapline(home: Home, answers: dict[str, list[str]], query: str, _check: bool) -> Sample:
    sample = home.tapline("sql", query.format(flights='"flights/flights"'), "--format", "csv")
    answers[query] = sample.stdout.splitlines()[1:]
    return sample


def by_peer(
    program: str, database: Path, answers: dict[str, list[str]], query: str, _check: bool
) -> Sample:
    options = ["-csv", "-header", "-nullvalue", ""]
    sample = run(program, *options, database, query.format(flights="flights"))
    expect(answers[query], sample.stdout.splitlines()[1:], "Tapline's answer")
    return sample


def measure(workshop: Workshop) -> None:
    answers: dict[str, list[str]] = {}
    sqlite, duckdb = workshop.peer("sqlite3"), workshop.peer("duckdb")
    typed, columnar = sqlite_table(workshop), workshop.fresh("flights.duckdb")
    run(duckdb, columnar, f"CREATE TABLE flights AS FROM '{workshop.flights}'")
    with workshop.empty_home() as home, workshop.flights.open() as rows:
        probe = [home.program, "--home", home.path, "probe", "flights", "--tap"]
        subprocess.run(probe, stdin=rows, stdout=subprocess.DEVNULL, check=True)
        home.catch_up()
        (count,) = home.query("SELECT sum(rows) FROM blocks")
        for title, query in QUERIES.items():
            compare(
                f"{title}, in SQL over {count:,} rows",
                workshop.runs,
                [
                    Contender("Tapline", partial(by_tapline, home, answers, query)),
                    Contender("SQLite", partial(by_peer, sqlite, typed, answers, query), 2),
                    Contender("DuckDB", partial(by_peer, duckdb, columnar, answers, query)),
                ],
            )
