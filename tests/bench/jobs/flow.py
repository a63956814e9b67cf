"""A flow that converts, looks up, splits and aggregates."""

from collections import defaultdict
from decimal import Decimal
from pathlib import Path

from measure import Contender, Sample, compare, expect, read_csv, run
from workshop import HERE, Workshop

CITY, DAY, QUANTITY, AMOUNT = 3, 5, 6, 7
REGIONS = 12


def prepare(table: Path, regions: Path) -> list[list[str]]:
    """Gives nine cities in ten a region, and returns the answer."""
    region_of: dict[str, str | None] = {}
    totals: dict[str, list[int]] = defaultdict(lambda: [0, 0, 0])
    latest: dict[str, str] = {}
    rows = iter(read_csv(table))
    next(rows)
    for row in rows:
        count = len(region_of)
        region = region_of.setdefault(row[CITY], f"R{count % REGIONS}" if count % 10 < 9 else None)
        cents = int(row[AMOUNT].replace(".", ""))
        if region and int(row[QUANTITY]) > 1 and cents > 0:
            for index, part in enumerate((1, int(row[QUANTITY]), cents)):
                totals[region][index] += part
            latest[region] = max(latest.get(region, ""), row[DAY])
    lines = [f"{city},{region}\n" for city, region in region_of.items() if region]
    regions.write_text("City,Region\n" + "".join(lines), encoding="utf-8")
    return sorted(
        [region, str(orders), str(items), str(Decimal(cents).scaleb(-2)), latest[region]]
        for region, (orders, items, cents) in totals.items()
    )


def measure(workshop: Workshop) -> None:
    regions, output = workshop.fresh("regions.csv"), workshop.fresh("totals.csv")
    answer = prepare(workshop.table, regions)

    def checked(sample: Sample) -> Sample:
        expect(sorted(list(read_csv(output))[1:]), answer, "the totals")
        output.unlink()
        return sample

    def tapline(_check: bool) -> Sample:
        files = {"orders": workshop.table, "regions": regions, "output": output}
        options = [f"--param={name}={path}" for name, path in files.items()]
        with workshop.empty_home() as home:
            return checked(home.tapline("run", HERE / "programs" / "totals.yaml", *options))

    def duckdb(_check: bool) -> Sample:
        types = "{Quantity: 'BIGINT', Amount: 'DECIMAL(12,2)', OrderDate: 'DATE'}"
        query = (
            "SELECT Region, count(*), sum(Quantity), sum(Amount), max(OrderDate)"
            f" FROM read_csv('{workshop.table}', types = {types})"
            f" JOIN read_csv('{regions}') USING (City)"
            " WHERE Quantity > 1 AND Amount > 0 GROUP BY Region"
        )
        return checked(run(workshop.peer("duckdb"), "-c", f"COPY ({query}) TO '{output}'"))

    compare(
        f"Convert, look up, split and aggregate, on {workshop.rows:,} rows",
        workshop.runs,
        [Contender("Tapline", tapline), Contender("DuckDB", duckdb, target=1)],
    )
