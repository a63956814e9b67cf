"""Weeks of a script that knows nothing of Tapline, against a real PostgreSQL."""

import random
import re
import subprocess

import pytest

from harness import wait_until

pytestmark = pytest.mark.ordinary_build

CRONTAB_LINE = "tapline exec --reads 'orders=in/*.csv' -- ./nightly.sh >> nightly.log 2>&1"

SCRIPT = r"""#!/bin/bash
set -euo pipefail
echo "$(date '+%F %T') load $(date +%s%N) begins as process $$"
file=$(ls in/*.csv)
grep -q "^$(basename "$file")" manifest.txt
psql -X -v ON_ERROR_STOP=1 -c 'TRUNCATE staging' -c "\copy staging FROM '$file' CSV HEADER"
psql -X -v ON_ERROR_STOP=1 -c '\timing on' -f revenue.sql
mv "$file" archive/
echo "done in $SECONDS s"
"""

REVENUE = """TRUNCATE revenue;
INSERT INTO revenue SELECT s.id, c.region, s.amount FROM staging s JOIN customers c USING (customer)
WHERE s.status <> 'canceled';
"""

TABLES = """
CREATE TABLE staging (id int, customer int, status text, amount numeric);
CREATE TABLE revenue (id int, region text, amount numeric);
CREATE TABLE customers AS
    SELECT n AS customer, 'r' || n % 4 AS region FROM generate_series(1, 50) n;
"""


class Job:
    def __init__(self, tapline, postgres):
        self.tapline, self.folder, self.day, self.rows = tapline, tapline.folder, 0, ""
        self.chance = random.Random(19)
        postgres.execute(TABLES)
        for name in "in", "archive":
            (self.folder / name).mkdir()
        (self.folder / "revenue.sql").write_text(REVENUE)
        (self.folder / "nightly.sh").write_text(SCRIPT)
        (self.folder / "nightly.sh").chmod(0o755)
        tapline.env.update(
            PATH=f"{postgres.programs}:{tapline.env['PATH']}",
            PGHOST=postgres.socket_folder,
            PGUSER="tester",
            PGDATABASE=postgres.psql[-1],
        )

    def deliver(self, unit=1, stale=False, listed=True):
        self.day += 1
        if not stale:
            self.rows = "".join(
                f"{self.day * 10000 + n},{self.chance.randint(1, 50)},"
                f"{self.chance.choices(['paid', 'open', 'canceled'], [4, 15, 1])[0]},"
                f"{self.chance.lognormvariate(3.5, 0.6) * unit:.2f}\n"
                for n in range(self.chance.randint(900, 1100))
            )
        for left in self.folder.glob("in/*"):
            left.unlink()
        name = f"orders-2026-03-{self.day:02}.csv"
        (self.folder / "in" / name).write_text("id,customer,status,amount\n" + self.rows)
        (self.folder / "manifest.txt").write_text(f"{name}\n" * listed)

    def night(self, status=0, **delivery):
        self.deliver(**delivery)
        self.tapline.execute("sh", "-c", CRONTAB_LINE, status=status)

    def why(self):
        return " ".join(self.tapline("why", "nightly.sh").stdout.split())


@pytest.fixture
def job(tapline, postgres):
    return Job(tapline, postgres)


def test_each_wrong_night_is_explained_by_one_why_and_the_others_raise_nothing(job, postgres):
    tapline = job.tapline
    for _ in range(8):
        job.night()

    postgres.execute("INSERT INTO customers SELECT * FROM customers")
    job.night()
    assert re.search(r"the line `INSERT 0 \d+` says [\d,]+, about 2 times the usual", job.why())
    postgres.execute("DELETE FROM customers WHERE ctid > '(0,50)'")
    job.night()

    job.night(unit=100)
    assert "first on Paths[orders.Output]: amount is about 100 times its usual size" in job.why()
    job.night()

    job.night(stale=True)
    assert "orders-2026-03-13.csv has the same content as in/orders-2026-03-12.csv" in job.why()
    job.night()

    (job.folder / "revenue.sql").write_text(REVENUE.replace("<> 'canceled'", "= 'paid'"))
    job.night()
    said = job.why()
    assert "unusual: the line `INSERT 0" in said and "revenue.sql was edited" in said
    assert "this is new" in said  # too few rows are not the same fault as too many
    (job.folder / "revenue.sql").write_text(REVENUE)
    job.night()

    job.night(status=1, listed=False)
    assert "`set -e` stopped it at line 5 of nightly.sh: `grep -q" in job.why()
    job.night()

    job.deliver()
    with subprocess.Popen(postgres.psql, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdin.write(b"BEGIN; LOCK revenue; SELECT 'held';\n")
        holder.stdin.flush()
        assert holder.stdout.readline() == b"held\n"
        waiting = tapline.start("sh", "-c", CRONTAB_LINE)
        blocked = r"-f revenue.sql` waits to read from a socket .* TRUNCATE TABLE waiting`"
        wait_until(lambda: re.search(blocked, job.why()), "the wait for the lock")
        assert re.search(blocked, tapline("top").stdout)
        tapline("stop", "nightly.sh")
        waiting.wait()
    assert re.search("The run was canceled.*" + blocked, job.why())
    job.night()

    in_trouble = [run["execution_id"] for run in tapline.json("ls", "--trouble")]
    assert in_trouble == [17, 15, 13, 11, 9]
    assert "~ marks a rounded or estimated figure." in tapline("report", "last").stdout
