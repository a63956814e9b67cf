"""Tables of odd shapes through a probe, a tap, an export and the example package."""

import csv
import random
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from jobs.calls import MOST_RUNS, report_collector
from jobs.package import write_answer
from jobs.probe import through
from measure import MIB, Contender, Sample, compare, expect, expect_same_table, run
from workshop import Home, Workshop

BYTES_PER_ROW = 4  # of the benchmark's main table: each shape is a twentieth of its size
PLAIN = "abcdefghijklmnopqrstuvwxyz    "
FOREIGN = "абвгдежзиклмнопрстαβγδεζéèçñøå東京都大阪市名古屋한국어🙂 "

Cell = Callable[[random.Random], str]


def words(letters: str, size: int) -> Cell:
    return lambda chance: f"x{''.join(chance.choices(letters, k=chance.randint(1, size)))}z"


def mixed(chance: random.Random) -> str:
    return words(PLAIN, 12)(chance)


@dataclass(frozen=True)
class Shape:
    """An id, a name to sort by, and other columns."""

    title: str
    others: int = 8
    cell: Cell = mixed
    name: Cell = mixed
    in_order: bool = False


SHAPES = [
    Shape("2 columns", others=0),
    Shape("500 columns", others=498),
    Shape("cells of 1 MB", others=1, cell=lambda chance: f"x{chance.randbytes(500_000).hex()}"),
    Shape("long text", others=3, cell=words(PLAIN + ",", 2000)),
    Shape("heavy quoting", cell=words('abcdef,,""\n', 16)),
    Shape("text that is not ASCII", cell=words(FOREIGN, 8), name=words(FOREIGN, 8)),
    Shape("nine cells in ten NULL", 38, lambda chance: mixed(chance) * (chance.random() < 0.1)),
    Shape("sorted keys", in_order=True),
    Shape("equal keys", name=lambda _: "a name that all the rows share"),
]


def write_table(shape: Shape, size: int, path: Path) -> int:
    """Cells are drawn from a pool, since making each would take longer than the benchmark."""
    chance = random.Random(1)
    pool, pooled = [], 0
    while pooled < size // 8:
        pool.append(shape.cell(chance))
        pooled += len(pool[-1].encode()) + 1
    count = max(size // (20 + shape.others * pooled // len(pool)), 1)
    names = chance.choices([shape.name(chance) for _ in range(min(count, 100_000))], k=count)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["Id", "CustomerName", *(f"Column{n}" for n in range(shape.others))])
        for row in enumerate(sorted(names) if shape.in_order else names, 100_000_000):
            writer.writerow([*row, *chance.choices(pool, k=shape.others)])
    return count


@dataclass
class Ways:
    """The contenders, on a workshop whose table has the shape."""

    workshop: Workshop
    home: Home
    answer: Path

    def probe(self, check: bool) -> Sample:
        sample = through(self.workshop, self.home, check, self.home.program, "probe", "rows")
        self.expect_rows("SELECT rows FROM paths ORDER BY run DESC")
        return sample

    def tee(self, check: bool) -> Sample:
        return through(self.workshop, self.home, check, "tee", self.workshop.fresh("copy.csv"))

    def tap(self, check: bool) -> Sample:
        command = [self.home.program, "probe", "rows", "--tap"]
        sample = through(self.workshop, self.home, check, *command)
        seconds = sample.seconds + self.home.catch_up().seconds
        self.expect_rows("SELECT sum(rows) FROM blocks GROUP BY tap ORDER BY tap DESC")
        return replace(sample, seconds=seconds)

    def load(self, _check: bool) -> Sample:
        create = f"CREATE TABLE rows AS FROM {self.source}"
        return self.duckdb(self.workshop.fresh("rows.duckdb"), create)

    def export(self, check: bool) -> Sample:
        output = self.workshop.fresh("output.csv")
        sample = self.home.tapline("export", "last", "rows", "-o", output)
        return self.checked(sample, self.workshop.table, check)

    def copy(self, check: bool) -> Sample:
        copy = f"COPY rows TO '{self.workshop.fresh('output.csv')}'"
        sample = self.duckdb(self.workshop.scratch / "rows.duckdb", copy)
        return self.checked(sample, self.workshop.table, check)

    def package(self, check: bool) -> Sample:
        sample = self.workshop.run_package(self.home, self.workshop.fresh("output.csv"))
        return self.checked(sample, self.answer, check)

    def order_by(self, check: bool) -> Sample:
        query = f"SELECT * REPLACE (upper(CustomerName) AS CustomerName) FROM {self.source}"
        copy = f"COPY ({query} ORDER BY 2, 1) TO '{self.workshop.fresh('output.csv')}'"
        return self.checked(self.duckdb(":memory:", copy), self.answer, check)

    @property
    def source(self) -> str:
        """DuckDB is told the dialect, which spares it the sniffing that Tapline does."""
        with self.workshop.table.open(encoding="utf-8") as file:
            columns = dict.fromkeys(file.readline().strip().split(","), "VARCHAR")
        dialect = "auto_detect = false, header = true, quote = '\"', escape = '\"'"
        return f"read_csv('{self.workshop.table}', {dialect}, columns = {columns})"

    def duckdb(self, database: Path | str, sql: str) -> Sample:
        return run(self.workshop.peer("duckdb"), database, "-c", sql)

    def expect_rows(self, sql: str) -> None:
        self.home.catch_up()
        expect(self.home.query(sql), (self.workshop.rows,), "rows")

    def checked(self, sample: Sample, answer: Path, check: bool) -> Sample:
        if check:
            expect_same_table(self.workshop.scratch / "output.csv", answer)
        return sample


def measure_shape(workshop: Workshop, shape: Shape, folder: Path) -> None:
    table, answer = folder / "table.csv", folder / "answer.csv"
    rows = write_table(shape, workshop.rows * BYTES_PER_ROW + 100, table)
    write_answer(table, answer)
    shaped = workshop.with_table(table, rows, "rows")
    with shaped.empty_home() as home:
        by = Ways(shaped, home, answer)
        timed = partial(compare, runs=min(workshop.runs, MOST_RUNS))
        for doing, ours, peer, theirs in (
            ("Probe", by.probe, "tee to a file", by.tee),
            ("Tap", by.tap, "DuckDB load", by.load),
            ("Export", by.export, "DuckDB", by.copy),
            ("Sort", by.package, "DuckDB", by.order_by),
        ):
            title = f"{doing} {rows:,} rows with {shape.title}, {table.stat().st_size / 1e6:.0f} MB"
            timed(title, contenders=[Contender("Tapline", ours), Contender(peer, theirs, target=1)])
        report_collector([home.collector_peak()])


def measure(workshop: Workshop) -> None:
    csv.field_size_limit(2 * MIB)
    for shape in SHAPES:
        with tempfile.TemporaryDirectory(dir=workshop.scratch) as folder:
            measure_shape(workshop, shape, Path(folder))
