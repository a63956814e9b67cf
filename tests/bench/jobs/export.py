"""A whole tap, written as CSV."""

from functools import partial

from exporters import Exporters
from measure import MIB, Contender, compare, report_memory
from workshop import Workshop


def measure(workshop: Workshop) -> None:
    with workshop.serving(workshop.tapped.home) as home:
        by = Exporters(workshop, home, answer=workshop.table)
        peaks = compare(
            f"Export {workshop.rows:,} rows, {workshop.table.stat().st_size / 1e6:,.0f} MB, as CSV",
            workshop.runs,
            [
                Contender("Tapline", by.tapline),
                Contender("Polars from memory, typed", partial(by.polars, "typed"), target=2),
                Contender("Polars from memory, text", partial(by.polars, "text"), target=2),
                Contender("DuckDB", by.duckdb, target=5),
            ],
        )
    report_memory("Its memory", peaks["Tapline"], 64 * MIB)
