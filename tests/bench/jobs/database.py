"""Loading a table through ODBC, and reading it back."""

import importlib
import importlib.util
import itertools
import json
import sys
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

from measure import Contender, Missing, Sample, compare, expect, read_csv, run
from workshop import HERE, SETUP_HINT, Workshop

FILE = {"name": "File", "file": "=@file"}
TABLE = {"name": "Table", "connection": "Db", "table": "orders"}
FLOWS = {
    "load": [{**FILE, "type": "flat file source"}, {**TABLE, "type": "database destination"}],
    "read": [{**TABLE, "type": "database source"}, {**FILE, "type": "flat file destination"}],
}
TYPES = {"OrderId": "bigint", "Amount": "decimal(9,2)", "Quantity": "integer"}


def copy(workshop: Workshop, who: str, direction: str, string: str, file: Path) -> Sample:
    if who == "pyodbc":
        if not importlib.util.find_spec("pyodbc"):
            raise Missing(f"there is no pyodbc; {SETUP_HINT}")
        return run(sys.executable, HERE / "peers" / "pyodbc_copy.py", direction, string, file)
    package = workshop.fresh("copy.yaml")
    tasks = [{"name": "Copy", "type": "data flow", "components": FLOWS[direction]}]
    settings = {"parameters": {"file": str(file)}, "connections": {"Db": string}, "tasks": tasks}
    package.write_text(json.dumps(settings))
    with workshop.empty_home() as home:
        return home.tapline("run", package)


def count_rows(table: Path, amount: int) -> Counter[str]:
    """SQLite does not keep the zeros at the end of an amount."""
    rows = itertools.islice(read_csv(table), 1, None)
    return Counter(repr([*row[:amount], float(row[amount]), *row[amount + 1:]]) for row in rows)


def expect_same_rows(found: Path, wanted: Path, amount: int) -> None:
    """In any order, since PostgreSQL puts a short row into an earlier page that has room."""
    difference = count_rows(found, amount)
    difference.subtract(count_rows(wanted, amount))
    for row, extra in difference.items():
        expect(extra, 0, f"extra copies in {found.name} of {row}")


def measure_on(workshop: Workshop, title: str, database: Any, table: Path) -> None:
    header = next(iter(read_csv(table)))
    columns = ", ".join(f"{name} {TYPES.get(name, 'text')}" for name in header)

    def read(who: str, check: bool) -> Sample:
        output = workshop.fresh("output.csv")
        sample = copy(workshop, who, "read", database.string, output)
        if check:
            expect_same_rows(output, table, header.index("Amount"))
        return sample

    def load(who: str, check: bool) -> Sample:
        database.execute(f"DROP TABLE IF EXISTS orders; CREATE TABLE orders ({columns})")
        sample = copy(workshop, who, "load", database.string, table)
        if check:
            read("Tapline", check)
        return sample

    for doing, attempt in (("Loading", load), ("Reading", read)):
        ours = Contender("Tapline", partial(attempt, "Tapline"))
        theirs = Contender("pyodbc", partial(attempt, "pyodbc"), target=2)
        compare(f"{doing} {workshop.rows:,} rows, with {title}", workshop.runs, [ours, theirs])


def measure(workshop: Workshop) -> None:
    sys.path.append(str(HERE.parent / "e2e"))
    databases = importlib.import_module("databases")
    measure_on(workshop, "SQLite", databases.Sqlite(workshop.fresh("orders.db")), workshop.table)
    workshop.fresh("orders.db")
    with databases.postgres_server() as server:
        measure_on(workshop, "PostgreSQL", server, workshop.table)
