"""The contenders that write the table, or some of its rows, as CSV or JSON."""

import itertools
import json
from dataclasses import dataclass
from pathlib import Path

from measure import Sample, Word, expect, expect_same_table, read_csv, run
from workshop import HERE, TAPPED_PATH, Home, Workshop


def expect_same_objects(found: Path, wanted: Path) -> None:
    """DuckDB writes numbers where Tapline keeps their text, so those are compared by value.
    Every row is counted, and one in sixteen is parsed."""
    rows = iter(read_csv(wanted))
    header = next(rows)
    with found.open(encoding="utf-8", newline="\n") as lines:
        for number, (line, row) in enumerate(itertools.zip_longest(lines, rows)):
            expect(line is None, row is None, f"the end of {found.name} at row {number}")
            if number % 16:
                continue
            cells = json.loads(line)
            expect(list(cells), header, f"the keys in row {number} of {found.name}")
            for cell, text in zip(cells.values(), row):
                value = float(text) if isinstance(cell, int | float) else text or None
                expect(cell, value, f"row {number} of {found.name}")


@dataclass(frozen=True)
class Condition:
    country: str
    amount: int

    def __str__(self) -> str:
        return f"Country = '{self.country}' AND Amount > {self.amount}"


@dataclass(frozen=True)
class Exporters:
    workshop: Workshop
    home: Home
    answer: Path
    condition: Condition | None = None
    suffix: str = "csv"

    def tapline(self, check: bool) -> Sample:
        output = self.workshop.fresh(f"output.{self.suffix}")
        where = ["--where", str(self.condition)] if self.condition else []
        sample = self.home.tapline("export", "last", TAPPED_PATH, "-o", output, *where)
        return self.checked(sample, output, check)

    def duckdb(self, check: bool) -> Sample:
        output = self.workshop.fresh(f"output.{self.suffix}")
        copy = f"COPY (FROM orders WHERE {self.condition or 'true'}) TO '{output}'"
        sample = run(self.workshop.peer("duckdb"), self.workshop.duckdb_table, "-c", copy)
        return self.checked(sample, output, check)

    def polars(self, form: str, check: bool) -> Sample:
        """Starting Python and loading the table are not timed."""
        output = self.workshop.fresh(f"output.{self.suffix}")
        arguments: list[Word] = [self.workshop.table, output, form]
        if self.condition:
            arguments += [self.condition.country, self.condition.amount]
        script = HERE / "peers" / "polars_export.py"
        sample = run(self.workshop.peer_python("polars"), script, *arguments)
        return self.checked(sample.by_its_own_clock(), output, check)

    def dd(self, _check: bool) -> Sample:
        """The cost of writing the same bytes."""
        output = self.workshop.fresh("output.csv")
        return run("dd", f"if={self.answer}", f"of={output}", "bs=1M")

    def checked(self, sample: Sample, output: Path, check: bool) -> Sample:
        if check:
            expect_same = expect_same_table if self.suffix == "csv" else expect_same_objects
            expect_same(output, self.answer)
        return sample
