"""A whole tap, loaded into Polars by tapline.read."""

import lzma
import os
from functools import partial
from pathlib import Path

from measure import Contender, Sample, compare, report
from workshop import HERE, Home, Workshop


def load(workshop: Workshop, home: Home, table: Path, source: str, check: bool) -> Sample:
    """Starting Python and importing are not timed."""
    python = ["env", f"PYTHONPATH={workshop.build / 'python'}", workshop.peer_python("polars")]
    script, parquet = HERE / "peers" / "polars_read.py", table.with_suffix(".parquet")
    return home.run(*python, script, source, parquet, *[table] * check).by_its_own_clock()


def measure_table(workshop: Workshop, title: str, table: Path) -> None:
    with workshop.empty_home() as home:
        home.tapline("tap", "add", "--next", "job", "raw")
        probe = ["sh", "-c", '"$0" probe raw < "$1" > /dev/null', home.program, table]
        home.tapline("exec", "--name=job", "--", *probe)
        by = partial(load, workshop, home, table)
        compare(
            f"Load {title} into Polars",
            workshop.runs,
            [
                Contender("Tapline", partial(by, "tapline")),
                Contender("Polars from Parquet", partial(by, "parquet"), target=2),
            ],
        )


def measure(workshop: Workshop) -> None:
    measure_table(workshop, f"{workshop.rows:,} orders", workshop.table)
    if not (corpus := os.environ.get("TAPLINE_CORPUS")):
        report("flights", "missing: TAPLINE_CORPUS is not set")
        return
    with lzma.open(Path(corpus) / "daily" / "flights.csv.xz") as file:
        header, *rows = file
    copies = max(1, workshop.rows // len(rows))
    table = workshop.fresh("flights.csv")
    table.write_bytes(header + b"".join(rows) * copies)
    measure_table(workshop, f"{copies * len(rows):,} flights", table)
