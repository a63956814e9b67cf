"""The profile of every row of a tap."""

import json
import time
from urllib.parse import quote

from jobs.web import serving
from measure import Contender, Sample, compare, expect, run
from workshop import TAPPED_PATH, Workshop


def measure(workshop: Workshop) -> None:
    ranges: list[tuple[str, str]] = []

    def check_range(least: str, greatest: str) -> None:
        ranges.append((least, greatest))
        expect(ranges[-1], ranges[0], "the range of Amount")

    def duckdb(_check: bool) -> Sample:
        query = "SUMMARIZE orders"
        sample = run(workshop.peer("duckdb"), "-json", workshop.duckdb_table, "-c", query)
        amount = next(row for row in json.loads(sample.stdout) if row["column_name"] == "Amount")
        expect(amount["count"], workshop.rows, "DuckDB's rows")
        check_range(amount["min"], amount["max"])
        return sample

    with workshop.serving(workshop.tapped.home) as home:

        def tapline(_check: bool) -> Sample:
            """A new server has nothing in its cache. Its start is timed, as DuckDB's is."""
            began = time.perf_counter()
            with serving(home) as server:
                answer = server.ask(f"/api/runs/last/profile?path={quote(TAPPED_PATH)}&whole=1")
                seconds = time.perf_counter() - began
            amount = next(row for row in answer["profiles"] if row["column"] == "Amount")
            expect(amount["rows_profiled"], workshop.rows, "Tapline's rows")
            check_range(amount["min"], amount["max"])
            return Sample(seconds, 0, "")

        compare(
            f"Profile every one of {workshop.rows:,} tapped rows",
            workshop.runs,
            [Contender("Tapline", tapline), Contender("DuckDB, SUMMARIZE", duckdb, target=8)],
        )
