"""Limits on questions about recorded runs."""

import os
import random
from base64 import b64encode
from pathlib import Path
from subprocess import DEVNULL, PIPE
from zipfile import ZIP_DEFLATED, ZipFile

from harness import BUILD, TIMEOUT, act, wait_until

from .case import GIB, KIB, MIB, WORKS, limit, names


@limit("`--param` options of `ls`", "32 times")
def _(t, count):
    return t.attempt("ls", *["--param=a=1"] * count)


@limit("A duration of `expect`, in days", "ten years")
def _(t, count):
    return t.attempt("expect", "job", f"--every={count}d")


def two_runs(t, steps):
    for _ in range(2):
        t("tap", "add", "--next", "job", "p")
        act(t, f"run=job {steps} end")


@limit("`--limit` of `diff`", "1,?000")
def _(t, count):
    two_runs(t, "path=p rows=1")
    return t.attempt("diff", "job", "--path=p", "--key=id", f"--limit={count}")


@limit("Rows with one key in `diff --key`", "same key", slack=1_100_000, far=5, heavy=True)
def _(t, count):
    for _ in range(2):
        t("exec", "--name=job", "--tap=p", "--no-stdout", "-c",
          f"yes a,b | head -n {max(count, 10**6)} | tapline probe p --input csv >/dev/null")
    return t.attempt("diff", "job", "--path=p", "--key=a")


def last_count_differs(t, lines):
    for last in 7, 9:
        t.write("log", "".join(f"{line} 7\n" for line in lines[:-1]) + f"{lines[-1]} {last}\n")
        t("exec", "--name=job", "--", "sh", "-c", "cat log >&2")
    said = t("diff", "job", status=None).stdout
    return WORKS if "7 → 9" in said else said


@limit("Counts in a run's log", "No data was compared", far=2)
def _(t, count):
    return last_count_differs(t, ["z" + "".join("abcdefghij"[int(digit)] for digit in str(n))
                                  for n in range(count)])


@limit("Like lines whose counts are compared", "No data was compared")
def _(t, count):
    return last_count_differs(t, ["COPY"] * count)


@limit("Paths that `diff` and `trace` follow", "more than 5000 paths", far=2, heavy=True)
def _(t, count):
    two_runs(t, " ".join(f"path={name}" for name in ["p", *names(count - 1)]))
    return t.attempt("diff", "job")


@limit("Rows that a viewer keeps, compressed", "made room", slack=8 * MIB, far=3, heavy=True,
       memory=2 * GIB)
def _(t, size):
    probe = t.start(BUILD / "tapline", "probe", "p", "--input=lines", stdout=DEVNULL)
    wait_until(lambda: t.json("paths", "last", status=None), "the path")
    t.start(BUILD / "tapline", "view", "last", "p", stdout=DEVNULL, stderr=DEVNULL)
    wait_until(lambda: t.query("SELECT 1 FROM taps"), "the viewer")
    noise = random.Random(1)
    for _ in range(size // (64 * KIB)):
        probe.stdin.write(b64encode(noise.randbytes(64 * KIB)) + b"\n")
    probe.stdin.close()
    assert probe.wait(TIMEOUT) == 0
    return t("export", "last", "p", "--limit=1").stderr or WORKS


@limit("A bundle's manifest", "over 16 MiB", far=8, heavy=True)
def _(t, size):
    act(t, "run=job end")
    t("bundle", "job", "-o", "a.zip")
    with ZipFile(t.folder / "a.zip") as old, ZipFile(t.folder / "b.zip", "w") as new:
        new.writestr("manifest.json", old.read("manifest.json").ljust(size), ZIP_DEFLATED)
        new.writestr("run.pages", old.read("run.pages"))
    return t.attempt("import", "b.zip")


def ask_sql(t, *words, **options):
    act(t, "run=job end")
    return t.attempt(*words, **options)


@limit("A SQL query", "at most 16 MiB", far=4, heavy=True)
def _(t, size):
    return ask_sql(t, "sql", "-", input="SELECT 1".ljust(size))


@limit("A SQL value", "too (long|big)|256 MiB", far=7)
def _(t, size):
    return ask_sql(t, "sql", f"SELECT length(zeroblob({size}))")


@limit("Columns of a SQL table", "1997 columns", far=8)
def _(t, count):
    t("probe", "p", "--tap", "--input=csv", input=(",".join(names(count)) + "\n") * 2)
    return t.attempt("sql", 'SELECT c0 FROM "p/p"')


@limit("Memory to compile a query", "compiling the query takes over", slack=32 * MIB, far=8)
def _(t, size):
    """SQLite makes three copies of a common table's text for each use."""
    tables = f"t AS (SELECT '{'x' * 16 * KIB}'), u AS (SELECT {'(SELECT 1 FROM t), ' * 100} 1)"
    uses = "EXISTS (SELECT * FROM u), " * (size // (3 * 16 * KIB * 100))
    return ask_sql(t, "sql", f"WITH {tables} SELECT {uses} 1")


def bytes_set_aside(process):
    files = Path(f"/proc/{process.pid}/fd").iterdir()
    return sum(file.stat().st_size for file in files if os.readlink(file).endswith("(deleted)"))


@limit("SQL output set aside for a stalled reader", "4 GiB behind", slack=16 * MIB, far=1000,
       heavy=True)
def _(t, size):
    """Nothing is read until the query has ended."""
    act(t, "run=job end")
    query = f"""WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT {size // MIB})
        SELECT hex(zeroblob({MIB // 2})) FROM catalog.executions CROSS JOIN n"""
    process = t.start(BUILD / "tapline", "sql", "--format=csv", query, stderr=PIPE)

    def has_ended():
        try:
            return process.poll() is not None or bytes_set_aside(process) > size - 8 * MIB
        except OSError:  # it has just closed a file
            return False

    wait_until(has_ended, "the end of the query")
    taken = sum(map(len, iter(lambda: process.stdout.read(MIB), b"")))
    return WORKS if process.wait(TIMEOUT) == 0 and taken > size else process.stderr.read().decode()


@limit("A T-SQL script", "at most 16 MiB", far=4, heavy=True)
def _(t, size):
    return ask_sql(t, "tsql", t.write("a.sql", "SELECT 1".ljust(size)))


@limit("Variables in a T-SQL batch", "at most 10000 variables", heavy=True)
def _(t, count):
    return ask_sql(t, "tsql", "-", input="".join(f"DECLARE @{name} int\n" for name in names(count)))


@limit("Nesting in T-SQL", "more than 200 deep", slack=4, far=1000)
def _(t, depth):
    return ask_sql(t, "tsql", "-", input="BEGIN " * depth + "PRINT 1" + " END" * depth)


@limit("Terms in a T-SQL chain of operators", "more than 1000 terms", slack=8, far=100, heavy=True)
def _(t, count):
    return ask_sql(t, "tsql", "-", input="SELECT 1 WHERE " + " OR ".join(["1 = 1"] * count))


@limit("Columns in one T-SQL list", "more than 2000 columns", far=50, heavy=True)
def _(t, count):
    keys = ", ".join(f"a + {n}" for n in range(count))
    return ask_sql(t, "tsql", "-", input=f"SELECT {keys} FROM (SELECT 1 a) t GROUP BY {keys}")


@limit("Tables in one `FROM`", "more than 200 tables", slack=136, far=100)
def _(t, count):
    tables = ", ".join(f"(SELECT 1 AS a) {name}" for name in names(count))
    return ask_sql(t, "tsql", "-", input=f"SELECT 1 FROM {tables}")


@limit("Tables in one `WITH`", "more than 1000 tables", heavy=True)
def _(t, count):
    tables = ", ".join(f"{name} AS (SELECT 1 AS a)" for name in names(count))
    return ask_sql(t, "tsql", "-", input=f"WITH {tables} SELECT a FROM c0")


@limit("Procedures in a T-SQL script", "more than 1000 procedures", heavy=True)
def _(t, count):
    script = "".join(f"CREATE PROC {n} AS RETURN\nGO\nEXEC {n}\nGO\n" for n in names(count))
    return ask_sql(t, "tsql", "-", input=script + "SELECT 1 AS a")


@limit("`INTO`s in a script", "more than 1000 INTOs", heavy=True)
def _(t, count):
    script = "".join(f"SELECT 1 AS a INTO #{name}\n" for name in names(count))
    return ask_sql(t, "tsql", "-", input=script)


@limit("Memory to translate a script", "too large to translate", slack=256 * MIB, far=4, heavy=True,
       memory=2 * GIB)
def _(t, size):
    """The subject of a CASE is written out for each WHEN, and that again at each stage."""
    statement = f"IF 1 = 0 PRINT CASE '{'x' * 4 * KIB}' {'WHEN NULL THEN 1 ' * 100} END\n"
    script = statement * (size // (7 * 100 * 4 * KIB))
    return ask_sql(t, "tsql", "-", input=script.ljust(MIB))
