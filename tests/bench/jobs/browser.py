"""The dashboard in Chromium: first screens and jumps to the end, on a huge run and a tiny one."""

import json
import statistics

from jobs.web import TARGET_RATIO, record, serving
from measure import expect, heading, report, run, verdict
from workshop import HERE, Workshop

TIMING = HERE.parents[1] / "dashboards" / "node_modules" / ".scripts" / "timing.mjs"
TINY_ROWS = 1000  # more than one request brings, so that its jump has to fetch too


def measure(workshop: Workshop) -> None:
    rows, messages = workshop.rows, max(workshop.rows // 25, 1)
    tiny_rows = min(TINY_ROWS, rows)
    heading(f"The dashboard in Chromium, on {rows:,} tapped rows and {messages:,} messages")
    with workshop.empty_home() as home:
        record(workshop, home, "tiny", tiny_rows, TINY_ROWS)
        record(workshop, home, "huge", rows, messages)
        with serving(home) as server:
            address = f"{server.site}/?token={server.token}"
            printed = run("node", TIMING, address, workshop.runs, "tiny", "huge").stdout
    visits = [json.loads(line) for line in printed.splitlines()]
    reached = {(visit["run"], visit["last_row"]) for visit in visits}
    expect(reached, {("tiny", tiny_rows), ("huge", rows)}, "the last rows")
    for screen in visits[0]["times"]:
        huge, tiny = (
            statistics.median(visit["times"][screen] for visit in visits if visit["run"] == name)
            for name in ("huge", "tiny")
        )
        met = verdict(f"{TARGET_RATIO}x at most", huge <= TARGET_RATIO * tiny)
        report(screen, f"{huge:8.0f} ms, against {tiny:.0f} ms for a tiny run  {met}")
