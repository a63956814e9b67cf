"""How many spoilt runs and clean runs the verdict marks. --runs is the number of seeds."""

import csv
import json
import os
import random
import shlex
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import series
from measure import heading, report
from workshop import Workshop


def replay(workshop: Workshop, deliveries: Iterator[series.Delivery]) -> Counter[str]:
    """Each table is one run, of one probe with no tap."""
    counts: Counter[str] = Counter()
    file = workshop.scratch / "delivery.csv"
    with workshop.empty_home() as home:
        line = f"{shlex.quote(str(home.program))} probe --header rows < {shlex.quote(str(file))}"
        for number, delivery in enumerate(deliveries):
            with file.open("w", newline="", encoding="utf-8") as out:
                csv.writer(out, lineterminator="\n").writerows(delivery.table)
            home.run("sh", "-c", line + " > /dev/null")
            run = json.loads(home.tapline("ls", "--limit", 1, "--format", "json").stdout)
            if number < series.CLEAN_START:
                continue
            counts["spoilt" if delivery.fault else "clean"] += 1
            if run["unusual"] and delivery.fault:
                counts["marked"] += 1
                first = run["unusual"][0]["column"]
                counts["named"] += not delivery.columns or first in delivery.columns
            elif run["unusual"]:
                counts["false"] += 1
    return counts


def measure(workshop: Workshop) -> None:
    heading("Spoilt runs that are marked, those with the right column first, and clean runs marked")
    sources: dict[str, Callable[[random.Random], Iterator[series.Table]]] = dict(series.MADE)
    if corpus := os.environ.get("TAPLINE_CORPUS"):
        sources["flights"] = lambda _: series.flights(Path(corpus))
    else:
        report("flights", "missing: TAPLINE_CORPUS is not set")
    for name, tables in sources.items():
        counts: Counter[str] = Counter()
        for seed in range(workshop.runs):
            chance = random.Random(f"{name} {seed}")
            counts += replay(workshop, series.deliveries(tables(chance), chance))
        spoilt, clean = counts["spoilt"], counts["clean"]
        text = f"{counts['marked'] / spoilt:4.0%} and {counts['named'] / spoilt:4.0%} of {spoilt}; "
        report(name, text + f"{counts['false'] / clean:.1%} of {clean:,}", scored=True)
