"""The example package: read, upper-case, sort and write."""

import csv
import io
from pathlib import Path

from measure import Contender, Sample, compare, expect_same_table, read_csv, report_memory, run
from workshop import HERE, Workshop


def write_answer(table: Path, answer: Path) -> None:
    """Rows are held as lines of CSV, which take a fraction of the memory of lists."""
    line = io.StringIO()
    writer = csv.writer(line, lineterminator="\n")
    by_name: dict[str, list[str]] = {}
    rows = iter(read_csv(table))
    header = next(rows)
    place = header.index("CustomerName")
    for row in rows:
        row[place] = row[place].upper()
        line.seek(0)
        line.truncate()
        writer.writerow(row)
        by_name.setdefault(row[place], []).append(line.getvalue())
    with answer.open("w", encoding="utf-8", newline="") as file:
        file.write(",".join(header) + "\n")
        for name in sorted(by_name):
            file.writelines(by_name[name])


def measure_table(workshop: Workshop, all_peers: bool) -> None:
    answer = workshop.fresh("answer.csv")
    write_answer(workshop.table, answer)

    def tapline(check: bool) -> Sample:
        output = workshop.fresh("output.csv")
        with workshop.empty_home() as home:
            sample = workshop.run_package(home, output)
        if check:
            expect_same_table(output, answer)
        return sample

    def duckdb(check: bool) -> Sample:
        output = workshop.fresh("output.csv")
        # Its sort is not stable. The ids rise, and their texts are all as long as each other.
        query = (
            "FROM (SELECT * REPLACE (upper(CustomerName) AS CustomerName)"
            f" FROM read_csv('{workshop.table}', all_varchar = true))"
            " ORDER BY CustomerName NULLS FIRST, 1"
        )
        sample = run(workshop.peer("duckdb"), "-c", f"COPY ({query}) TO '{output}'")
        if check:
            expect_same_table(output, answer)
        return sample

    def polars(check: bool) -> Sample:
        output = workshop.fresh("output.csv")
        script = HERE / "peers" / "polars_package.py"
        sample = run(workshop.peer_python("polars"), script, workshop.table, output)
        if check:
            expect_same_table(output, answer)
        return sample

    def miller(check: bool) -> Sample:
        program, rows = workshop.peer("mlr"), max(workshop.rows // 50, 1)
        part, output = workshop.head(rows), workshop.fresh("output.csv")
        steps = ["put", "$CustomerName = toupper($CustomerName)", "then", "sort", "-f"]
        command = [program, "--csv", "--infer-none", *steps, "CustomerName", part]
        sample = run("sh", "-c", '"$@" > "$0"', output, *command)
        if check:
            write_answer(part, workshop.fresh("part-answer.csv"))
            expect_same_table(output, workshop.scratch / "part-answer.csv")
        return sample.scaled(workshop.rows / rows)

    contenders = [Contender("Tapline", tapline), Contender("DuckDB", duckdb, target=3)]
    if all_peers:
        contenders += [Contender("Polars", polars), Contender("Miller, on a fiftieth", miller)]
    title = f"The example package, on {workshop.rows:,} {workshop.noun}"
    peaks = compare(title, workshop.runs, contenders)
    if "DuckDB" in peaks:
        report_memory("DuckDB's memory", peaks["Tapline"], peaks["DuckDB"])


def measure(workshop: Workshop) -> None:
    measure_table(workshop, all_peers=True)
    for other in workshop.other_tables:
        measure_table(other, all_peers=False)
