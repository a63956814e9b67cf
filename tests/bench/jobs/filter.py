"""The rows of a tap that match a condition on two columns, written as CSV."""

import csv
from functools import partial

from exporters import Condition, Exporters
from measure import Contender, compare, read_csv
from workshop import Workshop

CONDITION = Condition(country="GB", amount=1000)
COUNTRY, AMOUNT = 4, 7


def measure(workshop: Workshop) -> None:
    rows = iter(read_csv(workshop.table))
    header = next(rows)
    matches = [
        row
        for row in rows
        if row[COUNTRY] == CONDITION.country and float(row[AMOUNT]) > CONDITION.amount
    ]
    answer = workshop.fresh("answer.csv")
    with answer.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *matches])

    with workshop.serving(workshop.tapped.home) as home:
        by = Exporters(workshop, home, answer, CONDITION)
        compare(
            f"Export the {len(matches) / workshop.rows:.1%} of {workshop.rows:,} rows"
            f" where {CONDITION}",
            workshop.runs,
            [
                Contender("Tapline", by.tapline),
                Contender("DuckDB", by.duckdb, target=1),
                Contender("Polars from memory, typed", partial(by.polars, "typed")),
            ],
        )
