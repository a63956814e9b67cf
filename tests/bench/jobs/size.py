"""The room that a tap takes in the store."""

from measure import Missing, heading, report, verdict
from workshop import Workshop

TARGET = 0.45


def measure(workshop: Workshop) -> None:
    as_csv = workshop.table.stat().st_size
    heading(f"Stored size of {workshop.rows:,} rows, as a share of their CSV")
    share = sum(file.stat().st_size for file in workshop.tapped.home.glob("store.db*")) / as_csv
    report("Tapline", f"{share:8.3f}  {verdict(str(TARGET), share <= TARGET)}")
    try:
        report("DuckDB", f"{workshop.duckdb_table.stat().st_size / as_csv:8.3f}")
    except Missing as reason:
        report("DuckDB", f"missing: {reason}")
