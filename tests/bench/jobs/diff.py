"""Two taps of the table compared by a key: the rows added, removed and changed, and where."""

import csv
import json
import random
from collections import Counter
from pathlib import Path

from measure import Contender, Sample, compare, expect, run
from workshop import PACKAGE, TAPPED_PATH, Workshop

KEY = "OrderId"


def write_edited(table: Path, edited: Path) -> Counter[str]:
    """Removes, adds and changes a few rows all through the table. Returns what a diff must find."""
    chance = random.Random(1)
    edits: Counter[str] = Counter()
    with table.open(encoding="utf-8") as lines, edited.open("w", encoding="utf-8") as file:
        header = next(lines)
        file.write(header)
        for line in lines:
            luck = chance.random()
            if luck < 0.005:
                edits["removed"] += 1
            elif luck < 0.01:
                edits["added"] += 1
                file.write(f"{line}9{line}")
            elif luck < 0.02:
                row = next(csv.reader([line]))
                column = chance.choice(["Email", "Quantity", "Status"])
                row[header.split(",").index(column)] += "1"
                edits.update(["changed", column])
                csv.writer(file, lineterminator="\n").writerow(row)
            else:
                file.write(line)
    return edits


def full_join(columns: list[str]) -> str:
    both = f"a.{KEY} = b.{KEY}"
    differs = {name: f"a.{name} IS DISTINCT FROM b.{name}" for name in columns if name != KEY}
    counts = {
        "removed": f"b.{KEY} IS NULL",
        "added": f"a.{KEY} IS NULL",
        "changed": f"{both} AND ({' OR '.join(differs.values())})",
        **{name: f"{both} AND {test}" for name, test in differs.items()},
    }
    listed = ", ".join(f"count(*) FILTER ({test}) AS {name}" for name, test in counts.items())
    return f"SELECT {listed} FROM orders a FULL JOIN edited b ON {both}"


def measure(workshop: Workshop) -> None:
    edited, database = workshop.fresh("edited.csv"), workshop.fresh("pair.duckdb")
    edits = write_edited(workshop.table, edited)
    with edited.open(encoding="utf-8") as file:
        query = full_join(file.readline().strip().split(","))

    def duckdb(check: bool) -> Sample:
        if check:
            for name, table in ("orders", workshop.table), ("edited", edited):
                source = f"read_csv('{table}', types = {{'Amount': 'DECIMAL(9, 2)'}})"
                create = f"CREATE TABLE {name} AS FROM {source}"
                run(workshop.peer("duckdb"), database, "-c", create)
        sample = run(workshop.peer("duckdb"), "-json", database, "-c", query)
        expect(+Counter(json.loads(sample.stdout)[0]), edits, "DuckDB's counts")
        return sample

    with workshop.empty_home() as home:
        for table in workshop.table, edited:
            parameters = ["--param", f"input={table}", "--param", "output=/dev/null"]
            home.tapline("run", PACKAGE, *parameters, "--tap", TAPPED_PATH)
        home.catch_up()

        def tapline(_check: bool) -> Sample:
            words = ["diff", "last", "--path", TAPPED_PATH, "--key", KEY, "--format", "json"]
            sample = home.run("sh", "-c", '"$@"; test $? = 1', "sh", home.program, *words)
            answer = json.loads(sample.stdout)
            found = {kind: answer[f"rows_{kind}"] for kind in ("removed", "added", "changed")}
            found |= {each["column"]: each["rows_changed"] for each in answer["changed_columns"]}
            expect(+Counter(found), edits, "Tapline's counts")
            return sample

        compare(
            f"Compare two taps of {workshop.rows:,} rows by key, of which 2% differ",
            workshop.runs,
            [Contender("Tapline", tapline), Contender("DuckDB, full join", duckdb, target=1)],
        )
    edited.unlink()
    database.unlink(missing_ok=True)
