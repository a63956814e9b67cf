"""What the jobs share: the programs, the peers, and data that is made when first asked for."""

import itertools
import json
import lzma
import os
import random
import shutil
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from measure import Missing, Sample, Word, expect, report, run, wait_until
from reviews import write_reviews

HERE = Path(__file__).resolve().parent
PACKAGE = HERE.parents[1] / "agent" / "examples" / "customers.yaml"
TAPPED_PATH = "Read Customer"
SETUP_HINT = "run `make bench-setup`"


def peak_memory(pid: int) -> int:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024


@dataclass
class Home:
    """A Tapline home with its collector running."""

    program: Path
    path: Path
    pid: int = 0

    def run(self, *command: Word) -> Sample:
        return run(*command, env={"TAPLINE_HOME": str(self.path)})

    def tapline(self, *arguments: Word) -> Sample:
        return self.run(self.program, *arguments)

    def catch_up(self) -> Sample:
        """Returns once all that was published is committed, as any question does."""
        return self.tapline("ls")

    def store(self) -> closing[sqlite3.Connection]:
        return closing(sqlite3.connect(f"file:{self.path}/store.db?mode=ro", uri=True))

    def query(self, sql: str) -> tuple[int, ...]:
        with self.store() as store:
            return tuple(store.execute(sql).fetchone())

    def await_index(self) -> None:
        """An idle collector indexes its messages for `search`, but for the last few."""
        indexed = "SELECT coalesce(max(last_event), 0) FROM search_index"
        while self.query(f"SELECT max(id) - ({indexed}) FROM events")[0] > 1 << 16:
            time.sleep(0.1)

    def collector_pid(self) -> int:
        """0 if none runs."""
        return json.loads(self.tapline("status", "--format", "json").stdout)["pid"] or 0

    def collector_peak(self) -> int:
        """The most that it has had in memory, counting the spool files that it maps."""
        return peak_memory(self.pid)


@dataclass(frozen=True)
class Tapped:
    """The table, tapped as it was read. The collector has since stopped."""

    home: Path
    collector_peak: int


@dataclass
class Workshop:
    build: Path
    peers: Path
    scratch: Path
    rows: int
    message_count: int
    runs: int
    noun: str = "rows"

    def program(self, name: str) -> Path:
        path = self.build / "bench" / name
        if not path.exists():
            raise Missing(f"{name} was not built; {SETUP_HINT}")
        return path

    def peer(self, name: str) -> str:
        found = shutil.which(name, path=self.peers / "bin") or shutil.which(name)
        if not found:
            raise Missing(f"there is no {name}; {SETUP_HINT}")
        return found

    def head(self, rows: int) -> Path:
        """The table's first rows."""
        path = self.fresh(f"head-{rows}.csv")
        with self.table.open("rb") as lines, path.open("wb") as file:
            file.writelines(itertools.islice(lines, rows + 1))
        return path

    def peer_python(self, module: str) -> Path:
        if not any(self.peers.glob(f"lib/python*/site-packages/{module}")):
            raise Missing(f"there is no {module} in {self.peers}; {SETUP_HINT}")
        return self.peers / "bin" / "python"

    def fresh(self, name: str) -> Path:
        """A name with no file, so that nobody is timed deleting the last one."""
        path = self.scratch / name
        path.unlink(missing_ok=True)
        return path

    @contextmanager
    def serving(self, path: Path) -> Iterator[Home]:
        home = Home(self.build / "tapline", path)
        with subprocess.Popen(
            [home.program, "serve"], env={"TAPLINE_HOME": str(path)}, stderr=subprocess.DEVNULL
        ) as collector:
            try:
                home.pid = collector.pid
                wait_until(home.collector_pid, "the collector")
                yield home
            finally:
                collector.terminate()

    @contextmanager
    def empty_home(self) -> Iterator[Home]:
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            with self.serving(Path(folder) / "home") as home:
                yield home

    def run_package(self, home: Home, output: Path, *options: Word) -> Sample:
        parameters = ["--param", f"input={self.table}", "--param", f"output={output}"]
        return home.tapline("run", PACKAGE, *parameters, *options)

    @cached_property
    def table(self) -> Path:
        path = self.scratch / "table.csv"
        with path.open("wb") as file:
            subprocess.run([self.program("make_table"), str(self.rows)], stdout=file, check=True)
        return path

    @cached_property
    def flights(self) -> Path:
        """A real year of flights, repeated so that it has about two thirds as many rows."""
        if "TAPLINE_CORPUS" not in os.environ:
            raise Missing("TAPLINE_CORPUS is not set")
        packed = Path(os.environ["TAPLINE_CORPUS"], "daily", "flights.csv.xz")
        header, year = lzma.decompress(packed.read_bytes()).split(b"\n", 1)
        path = self.scratch / "flights.csv"
        with path.open("wb") as file:
            file.writelines([header + b"\n"] + [year] * max(self.rows // 500_000, 1))
        return path

    def with_table(self, table: Path, rows: int, noun: str) -> "Workshop":
        other = replace(self, scratch=table.parent, rows=rows, noun=noun)
        other.table = table
        return other

    @cached_property
    def other_tables(self) -> list["Workshop"]:
        """A workshop for each of two tables that are unlike the main one, and a fifth of its size.
        In both, CustomerName is a column of text, and the first column rises."""
        reviews, flights = (Path(tempfile.mkdtemp(dir=self.scratch), "table.csv") for _ in range(2))
        rows = max(self.rows // 15, 1)
        write_reviews(rows, reviews)
        others = [self.with_table(reviews, rows, "long reviews")]
        try:
            with self.flights.open("rb") as lines, flights.open("wb") as file:
                file.write(b"Id," + next(lines).replace(b"tailnum", b"CustomerName"))
                for rows, line in enumerate(itertools.islice(lines, max(self.rows // 5, 1)), 1):
                    file.write(b"%d,%s" % (100_000_000 + rows, line))
        except Missing as reason:
            report("flights", f"missing: {reason}")
            return others
        return [*others, self.with_table(flights, rows, "flights")]

    @cached_property
    def tapped(self) -> Tapped:
        with self.serving(self.scratch / "tapped") as home:
            self.run_package(home, Path("/dev/null"), "--tap", TAPPED_PATH)
            home.catch_up()
            expect(home.query("SELECT sum(rows) FROM blocks"), (self.rows,), "rows stored")
            return Tapped(home.path, home.collector_peak())

    @cached_property
    def duckdb_table(self) -> Path:
        """The table in DuckDB's own file, with the types that it finds and exact amounts."""
        path = self.scratch / "table.duckdb"
        with self.table.open(encoding="utf-8") as file:
            types = ", types = {'Amount': 'DECIMAL(9, 2)'}" * ("Amount" in file.readline())
        source = f"read_csv('{self.table}'{types})"
        run(self.peer("duckdb"), path, "-c", f"CREATE TABLE orders AS FROM {source}")
        return path

    @cached_property
    def messages(self) -> Path:
        """Lines of 80 bytes."""
        chance = random.Random(1)
        path = self.scratch / "messages.txt"
        with path.open("w") as file:
            for number in range(self.message_count):
                text = (
                    f"Batch {number} of file {chance.getrandbits(48):012x}.csv was loaded: "
                    f"{chance.randrange(10**6)} rows in {chance.randrange(10**4)} ms, none refused"
                )
                print(f"{text:.<80.80}", file=file)
        return path

    def expect_messages(self, home: Home) -> None:
        found = home.query(
            "SELECT count(*), count(DISTINCT code) FROM events"
            " WHERE type = 70 AND length(message) = 80"
        )
        expect(found, (self.message_count,) * 2, "messages stored")
