"""Limits on what a job records."""

from harness import act, job, outside
from python_jobs import Python

from .case import GIB, KIB, MIB, WORKS, limit


@limit("A message, parameter or variable", "cut from")
def _(t, size):
    Python(t)(f"with tapline.run('job'): tapline.info(x := 'x' * {size}); tapline.variable('v', x)")
    texts = t.messages() + [value for (value,) in t.query("SELECT value FROM task_values")][-1:]
    assert texts[0] == texts[1]
    return WORKS if texts[0] == "x" * size else texts[0]


@limit("A line of a job's output", "cut from", slack=64)
def _(t, size):
    t("exec", "--", "cat", input="x" * size + "\n")
    (line,) = t.messages(event_name="OnOutput")
    return WORKS if line == "x" * size else line


def output_kept(t, command, lines):
    t("exec", "-c", command)
    kept = t.count("events WHERE type = 1001") == lines and not t.count("events WHERE type = 110")
    return WORKS if kept else t("log", "last", "--level=warning").stdout


@limit("Lines of one output stream", "reached its cap", far=10, heavy=True)
def _(t, count):
    return output_kept(t, f"seq {count}", count)


@limit("Bytes of one output stream", "reached its cap", slack=KIB, far=4, heavy=True)
def _(t, size):
    return output_kept(t, f"yes {'x' * KIB} | head -n {size // KIB}", size // KIB)


@limit("The name of a package, path, column or parameter", "(cut from.*){4}")
def _(t, size):
    name = "x" * size
    body = "tapline.parameters({n: 1}); tapline.tap(n, {n: 1})"
    Python(t)(f"with tapline.run(n := '{name}'): {body}")
    (stored,) = t.query("SELECT package, source, f.name, v.name FROM (SELECT package FROM runs), "
                        "paths, fields f, task_values v WHERE length(v.name) > 99 LIMIT 1")
    return WORKS if stored == (name,) * 4 else str([each[-40:] for each in stored])


@limit("A task's name with those round it", "too long a name", slack=16, far=6)
def _(t, size):
    act(t, f"run=job task={'x' * size} end end")
    return t.verdict(t.count("tasks") == 2)


def stages_recorded(t, line, count):
    assert t("exec", "-c", line).stdout == "done\n"
    return WORKS if t.count("tasks WHERE key") == count else "not recorded"


@limit("Stages in a pipeline of `exec -c`", "not recorded", far=4, heavy=True)
def _(t, count):
    return stages_recorded(t, ": | " * (count - 1) + "echo done", count)


@limit("Processes of a job that `exec` watches at once", "too many at once", far=2, heavy=True)
def _(t, count):
    t("exec", "--", "bash", "-c", f"for n in {{2..{count}}}; do sleep 20 & done; wait")
    return WORKS if len(t.query("SELECT id FROM tasks")) == count else t("report", "last").stdout


@limit("Commands in a line of `exec -c`", "may have failed", slack=8, far=3, heavy=True)
def _(t, count):
    line = f"for n in {{1..{count // 2}}}; do x=; done; : | echo done"
    return WORKS if stages_recorded(t, line, 2) == WORKS else t("log", "last").stdout


@limit("Files in a job's code", "too much of it", far=2, heavy=True)
def _(t, count):
    for number in range(count):
        t.write(f"{number}.sql", "")
    t("exec", "-c", ": *.sql")
    return t.verdict(t.count("task_values WHERE name GLOB 'code file *'") == count)


@limit("A file of code", "taken for data")
def _(t, size):
    t("exec", "test", "-f", t.write("a.sql", ";" * size))
    return WORKS if t.count("task_values WHERE name = 'code file a.sql'") else "taken for data"


@limit("A row", "1 of its rows were lost", slack=KIB, far=3, heavy=True, memory=GIB)
def _(t, size):
    t("tap", "add", "--next", "job", "p")
    act(t, f"run=job path=p wide={size} end")
    return t.verdict(t.query("SELECT sum(rows) FROM blocks") == [(1,)])


@limit("Columns of a path", "incomplete|16384 columns", far=4, heavy=True)
def _(t, count):
    Python(t)(f"with tapline.run('job'): tapline.tap('p', tuple(range({count})))", tap=True)
    return t.verdict(t.count("blocks") and len(t.csv("export", "job", "p")[1]) == count)


@limit("Paths open in one process", "too many paths", far=8, heavy=True, memory=GIB)
def _(t, count):
    Python(t)(f"with tapline.run('job'): [tapline.tap(str(n), (1,)) for n in range({count})]")
    return t.verdict(t.count("paths") == count)


@limit("Taps on one path at a time", "already has 32 taps")
def _(t, count):
    t("exec", *["--tap=p"] * count, "--", job("actor"), "run=job", "path=p", "rows=1", "end")
    return t.verdict(t.count("blocks") == count)


@limit("`--last-rows`", "10,?000")
def _(t, count):
    return t.attempt("exec", f"--last-rows={count}", "--", "true")


@limit("Last rows of one path", "fewer", slack=34 * MIB, far=4, heavy=True)
def _(t, size):
    act(t, "last_rows=1000 run=job path=p " + f"wide={MIB} " * (size // MIB) + "end=failed")
    ((kept,),) = t.query("SELECT sum(rows) FROM blocks")
    return WORKS if kept == size // MIB else "fewer" if kept else "none"


def profiled(t):
    column = t.json("report", "last", "--all")[0]["profiles"][0]
    seen, rows = column["rows_profiled"], column["rows_sent"]
    return WORKS if seen == rows else f"sampled {seen} of {rows}"


@limit("Rows that a profile is made from", r"sampled \d{4} of")
def _(t, count):
    act(t, f"run=job path=p rows={count} end")
    return profiled(t)


@limit("Text in a row of a profile's sample", "sampled 1 of 2")
def _(t, size):
    act(t, f"run=job path=p rows=1 wide={size - len('name-2')} end")
    return profiled(t)


@limit("Nesting in an Arrow column", "not shown", slack=1, far=4, heavy=True, memory=4 * GIB)
def _(t, depth):
    source = f"""
        import pyarrow
        value, kind = 1, pyarrow.int8()
        for _ in range({depth}):
            value, kind = [value], pyarrow.list_(kind)
        with tapline.run("job"):
            tapline.tap("p", pyarrow.table({{"a": pyarrow.array([value], kind)}}))
    """
    Python(t, outside("TAPLINE_ARROW_PYTHON"))(source, tap=True)
    cell = t.csv("export", "job", "p")[1][0]
    return WORKS if cell == "[" * depth + "1" + "]" * depth else cell


@limit("The names of a run's masks", "over 3071")
def _(t, size):
    return t("exec", "--mask", "x" * size, "--", "true").stderr or WORKS


def declare(t, secrets):
    source = f"""
        import os, subprocess
        with tapline.run("job"):
            for secret in {secrets}:
                tapline.secret(secret)
            subprocess.run(["tapline", "fire", "info", secret[:100_000]], check=True)
    """
    said = Python(t)(source).stderr
    return WORKS if not said and t.messages() == ["***"] else said


@limit("A secret", "secret is over 64 KiB")
def _(t, size):
    return declare(t, f"[os.urandom({size}).hex()[:{size}]]")


@limit("All the secrets that a job declares", "over 512 KiB", slack=8 * KIB, far=4, heavy=True)
def _(t, size):
    return declare(t, f"(os.urandom(4096).hex() for _ in range({size // (8 * KIB)}))")


@limit("Secrets that are guessed from parameters and variables", r"\*', 'token-100'", far=100)
def _(t, count):
    tokens = [f"token-{n:03}" for n in range(count)]
    lines = [f"variable token {token}" for token in tokens]
    lines += [f"info {token}" for token in (tokens[99], tokens[100], tokens[-100])]
    t.execute(job("puppet"), "job", input="\n".join(lines) + "\n")
    *first, latest = t.messages()
    assert latest == "***"
    return WORKS if first == ["***"] * 2 else str(first)


@limit("The configuration file", "at most 1 MiB")
def _(t, size):
    env = {"TAPLINE_CONFIG": str(t.folder / t.write("conf", "#" * size))}
    return t("exec", "--", "true", env=env).stderr or WORKS


@limit("The home's path", "too long")
def _(t, size):
    home = (str(t.home) + ("/" + "x" * 199) * (size // 200 + 1))[: size - 1] + "y"
    env = {"TAPLINE_HOME": home}
    said = t("exec", "--", "true", env=env).stderr
    if not said:
        assert len(t.json("ls", env=env)) == 1
        t("serve", "--stop", env=env)
    return said or WORKS
