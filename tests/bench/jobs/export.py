"""A whole tap, written as CSV and as JSON Lines."""

from dataclasses import replace
from functools import partial

from exporters import Exporters
from measure import MIB, Contender, compare, report_memory
from workshop import Workshop


def measure_table(workshop: Workshop, is_main: bool) -> None:
    size = workshop.table.stat().st_size
    title = f"Export {workshop.rows:,} {workshop.noun}, {size / 1e6:,.0f} MB"
    with workshop.serving(workshop.tapped.home) as home:
        by = Exporters(workshop, home, answer=workshop.table)
        # Where writing the bytes takes most of the time, being level with dd is as good as 5x.
        contenders = [
            Contender("Tapline", by.tapline),
            Contender("DuckDB", by.duckdb, target=5),
            Contender("dd of the same bytes", by.dd),
        ]
        if is_main:
            contenders += [
                Contender(f"Polars from memory, {form}", partial(by.polars, form), target=2)
                for form in ("typed", "text")
            ]
        peaks = compare(f"{title}, as CSV", workshop.runs, contenders)
        report_memory("Its memory", peaks["Tapline"], 64 * MIB)
        if not is_main:
            by = replace(by, suffix="jsonl")
            peer = Contender("DuckDB", by.duckdb, target=4)
            compare(f"{title}, as JSON", workshop.runs, [Contender("Tapline", by.tapline), peer])


def measure(workshop: Workshop) -> None:
    measure_table(workshop, is_main=True)
    for other in workshop.other_tables:
        measure_table(other, is_main=False)
