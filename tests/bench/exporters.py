"""The contenders that write the table, or some of its rows, as CSV."""

from dataclasses import dataclass
from pathlib import Path

from measure import Sample, Word, expect_same_table, run
from workshop import HERE, TAPPED_PATH, Home, Workshop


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

    def tapline(self, check: bool) -> Sample:
        output = self.workshop.fresh("output.csv")
        where = ["--where", str(self.condition)] if self.condition else []
        sample = self.home.tapline("export", "last", TAPPED_PATH, "-o", output, *where)
        return self.checked(sample, output, check)

    def duckdb(self, check: bool) -> Sample:
        output = self.workshop.fresh("output.csv")
        copy = f"COPY (FROM orders WHERE {self.condition or 'true'}) TO '{output}'"
        sample = run(self.workshop.peer("duckdb"), self.workshop.duckdb_table, "-c", copy)
        return self.checked(sample, output, check)

    def polars(self, form: str, check: bool) -> Sample:
        """Starting Python and loading the table are not timed."""
        output = self.workshop.fresh("output.csv")
        arguments: list[Word] = [self.workshop.table, output, form]
        if self.condition:
            arguments += [self.condition.country, self.condition.amount]
        script = HERE / "peers" / "polars_export.py"
        sample = run(self.workshop.peer_python("polars"), script, *arguments)
        return self.checked(sample.by_its_own_clock(), output, check)

    def checked(self, sample: Sample, output: Path, check: bool) -> Sample:
        if check:
            expect_same_table(output, self.answer)
        return sample
