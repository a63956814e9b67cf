"""The time of a verdict on 10 paths and 200 columns after 1,000 runs, beside ten of `exec`."""

import random
import shlex
from dataclasses import replace

from measure import Contender, Sample, compare, expect
from workshop import Workshop

PATHS = 10
COLUMNS = 20
ROWS_PER_RUN = 5000  # so that --rows scales this job too


def make_table(chance: random.Random) -> str:
    """Amounts, categories, codes that are sometimes missing, and dates."""
    lines = [",".join(f"column{number}" for number in range(COLUMNS))]
    for _ in range(chance.randint(400, 500)):
        cells = []
        for _ in range(COLUMNS // 4):
            cells += [
                f"{chance.lognormvariate(3, 1):.2f}",
                f"Kind{chance.choice('abcdefghijkl')}",
                f"K-{chance.randrange(10**5)}" if chance.random() < 0.97 else "",
                f"2026-01-{chance.randint(1, 28):02}",
            ]
        lines.append(",".join(cells))
    return "\n".join(lines) + "\n"


def measure(workshop: Workshop) -> None:
    runs = max(workshop.rows // ROWS_PER_RUN, 40)
    program, table = shlex.quote(str(workshop.build / "tapline")), workshop.fresh("night.csv")
    probes = " | ".join(f"{program} probe step{number}" for number in range(PATHS))
    line = f"cat {shlex.quote(str(table))} | {probes} > /dev/null"
    chance = random.Random(1)
    with workshop.empty_home() as home:
        for _ in range(runs + 1):
            table.write_text(make_table(chance))
            home.tapline("exec", "--name", "wide", "-c", line)
            home.catch_up()

        def judge(_: bool) -> Sample:
            sample = home.run(workshop.program("judge"), runs + 1)
            seconds, baseline, findings = sample.stdout.split()
            expect((int(baseline) >= 35, findings), (True, "0"), "a whole baseline, and findings")
            return replace(sample, seconds=float(seconds))

        def start_ten(_: bool) -> Sample:
            sample = home.run("bash", "-c", f"{program} exec /bin/true; " * 10)
            home.catch_up()
            return sample

        compare(
            f"The verdict on {PATHS} paths and {PATHS * COLUMNS} columns, after {runs:,} runs",
            workshop.runs,
            [Contender("the verdict", judge), Contender("ten starts of exec", start_ten, 1)],
        )
