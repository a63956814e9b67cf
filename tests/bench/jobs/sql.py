"""Questions in SQL about a tap's rows."""

from functools import partial

from measure import Contender, Sample, compare, expect, run
from workshop import TAPPED_PATH, Home, Workshop

QUERIES = {
    "Find the rows where two columns match": (
        "SELECT count(*) FROM {orders} WHERE Country = 'GB' AND Amount > 1000"
    ),
    "Total by country": (
        "SELECT Country, count(*), CAST(round(sum(Amount) / 1000) AS BIGINT) FROM {orders}"
        " GROUP BY Country ORDER BY Country"
    ),
    "Take the ten greatest": "SELECT Amount FROM {orders} ORDER BY Amount DESC LIMIT 10",
    "Join the table to itself": (
        "SELECT count(*) FROM {orders} a JOIN {orders} b USING (OrderId)"
        " WHERE a.Country = b.Country"
    ),
}


def by_tapline(home: Home, answers: dict[str, list[str]], query: str, _check: bool) -> Sample:
    text = query.format(orders=f'"customers/{TAPPED_PATH}"')
    sample = home.tapline("sql", text, "--format", "csv")
    answers[query] = sample.stdout.splitlines()[1:]
    return sample


def by_duckdb(
    workshop: Workshop, answers: dict[str, list[str]], query: str, _check: bool
) -> Sample:
    text = query.format(orders="orders")
    sample = run(workshop.peer("duckdb"), "-csv", workshop.duckdb_table, "-c", text)
    expect(answers[query], sample.stdout.splitlines()[1:], "Tapline's answer")
    return sample


def measure(workshop: Workshop) -> None:
    answers: dict[str, list[str]] = {}
    with workshop.serving(workshop.tapped.home) as home:
        for title, query in QUERIES.items():
            compare(
                f"{title}, in SQL over {workshop.rows:,} rows",
                workshop.runs,
                [
                    Contender("Tapline", partial(by_tapline, home, answers, query)),
                    Contender("DuckDB", partial(by_duckdb, workshop, answers, query)),
                ],
            )
