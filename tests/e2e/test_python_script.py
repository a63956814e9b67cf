"""`python -m tapline SCRIPT`, on scripts that know nothing of Tapline."""

import random
import signal
import sys
import textwrap

import pytest

from harness import outside
from manual import examples, replay, shell
from python_jobs import Python

NIGHTLY = """\
import pandas as pd

orders = pd.read_csv("orders.csv")
customers = pd.read_csv("customers.csv")
paid = orders[orders["amount"] > 5].assign(net=lambda rows: rows["amount"] * 0.8)
sales = paid[["id", "customer", "net"]].merge(customers, on="customer", how="left")
revenue = sales.groupby("region")["net"].sum().reset_index()
revenue.to_csv("revenue.csv", index=False)
"""
MERGE_LINE = NIGHTLY.splitlines()[5]


class Script(Python):
    def save(self, source, name="job.py"):
        (self.tapline.folder / name).write_text(textwrap.dedent(source))

    def plain(self, *words, **options):
        return self.tapline.execute(self.interpreter, *words, env=self.env, **options)

    def wrapped(self, *words, **options):
        return self.plain("-m", "tapline", *words, **options)

    def assert_unchanged(self, *words, status=0):
        plain, wrapped = self.plain(*words, status=status), self.wrapped(*words, status=status)
        assert (wrapped.stdout, wrapped.stderr) == (plain.stdout, plain.stderr)
        return plain

    def values(self, kind):
        return {value["name"]: value["value"] for value in self.report()[kind]}

    def edges(self):
        rows = self.tapline.query(
            "SELECT p.source, i.name FROM path_inputs i JOIN paths p ON p.id = i.path"
            " WHERE i.run = (SELECT max(id) FROM runs)"
        )
        return {to: {name for other, name in rows if other == to} for to, _ in rows}


@pytest.fixture
def script(tapline):
    """Debian's pandas, which is old and quick to import."""
    return Script(tapline)


@pytest.fixture
def newest(tapline):
    return Script(tapline, outside("TAPLINE_ARROW_PYTHON"))


@pytest.fixture(params=["script", "newest"])
def either(request):
    return request.getfixturevalue(request.param)


def deliver(folder, day, customers=range(100)):
    chance = random.Random(day)
    orders = [
        f"{day * 1000 + n},{chance.randrange(100)},{chance.uniform(1, 60):.2f}\n"
        for n in range(400 + chance.randrange(40))
    ]
    (folder / "orders.csv").write_text("id,customer,amount\n" + "".join(orders))
    regions = [f"{n},{'NSEW'[n % 4]}\n" for n in customers]
    (folder / "customers.csv").write_text("customer,region\n" + "".join(regions))


def why(tapline):
    return " ".join(tapline("why", "last").stdout.split())


@pytest.mark.ordinary_build(only="pandas takes seconds to import under ASan, on each night")
def test_one_why_explains_a_bad_merge_after_two_quiet_weeks(script, tapline):
    for day in range(14):
        script.save("# An edit that moves every line.\n" * (day >= 7) + NIGHTLY)
        deliver(tapline.folder, day)
        script.wrapped("job.py")
    assert tapline.json("ls", "--trouble") == []
    said = why(tapline)
    assert "nothing is unusual" in said and "is made at" not in said

    deliver(tapline.folder, 14, [*range(100), *range(60)])
    script.wrapped("job.py")
    counts, said = script.counts(), why(tapline)
    assert "The run is unusual, first on Paths[customers.Output]" in said
    assert f"sales is made at job.py:7: {MERGE_LINE}" in said
    extra = counts["sales"] - counts["paid"]
    assert f"repeated keys multiplied its {counts['paid']} rows, adding {extra}" in said

    deliver(tapline.folder, 15, range(4, 100))
    tapline("exec", "--", script.interpreter, "-m", "tapline", "job.py", env=script.env)
    said = why(tapline)
    assert "The run is unusual" in said and "rows found no match" in said and MERGE_LINE in said
    assert {run["package_name"] for run in tapline.json("ls")} == {"job.py"}


def test_pandas_steps_have_names_edges_and_lines(either, tapline):
    deliver(tapline.folder, 1, [*range(90), 0])
    either.save(NIGHTLY + textwrap.dedent("""
        def load(name):
            return pd.read_csv(f"{name}.csv")

        first, = [load("orders")]
        people = load("customers")
        df = pd.read_csv("orders.csv")
        df = df.loc[df.amount > 30, ["id", "customer"]]
        df = df.merge(people).query("region == 'N'")
        df.dropna(inplace=True)
        both = pd.concat(part.head(3) for part in (orders, people))
        for chunk in pd.read_csv("orders.csv", chunksize=100):
            pass
        for name in "orders", "customers":
            each = pd.read_csv(name + ".csv")
        sizes = orders.groupby("customer").apply(lambda rows: len(rows[rows.amount > 9]))
        fetch = lambda **login: "orders.csv"
        pd.read_csv(fetch(password="opensesame", more={"secret": "swordfish"}))
        print(len(df), len(paid), sales.region.isna().sum(), (paid.customer == 0).sum())
    """))
    kept, paid, unmatched, doubled = map(int, either.wrapped("job.py").stdout.split())
    counts = either.counts()
    assert either.edges() == {
        "paid": {"orders"},
        "sales": {"paid", "customers"},
        "revenue": {"sales"},
        "write_revenue": {"revenue"},
        "filter_amount": {"read_orders"},
        "merge_people": {"filter_amount", "people"},
        "filter_region": {"merge_people"},
        "dropna": {"filter_region"},
        "both": {"orders", "people"},
        "sizes_filter_amount": {"orders"},
        "sizes": {"orders"},
    }
    assert (counts["dropna"], counts["sales"], counts["both"]) == (kept, paid + doubled, 6)
    assert counts["chunk"] == counts["each"] == counts["first"] == counts["orders"]
    assert either.values("details")["path sales"] == f"job.py:6: {MERGE_LINE}"
    fact = f"its {paid} rows, adding {doubled}, and {unmatched} of {paid} rows found no match"
    assert fact in why(tapline) and MERGE_LINE in tapline("report", "last").stdout
    either.assert_nowhere("opensesame", "swordfish")


JOINS = """
    import random, sys
    library = __import__(sys.argv[1])
    chance, lines = random.Random(5), []
    for n in range(24):
        how = ["inner", "left", "right", "outer" if sys.argv[1] == "pandas" else "full"][n % 4]
        keys = [[chance.randrange(9) for _ in range(chance.randrange(1, 9))] for _ in "ab"]
        keys[1] = list(set(keys[1])) if n % 3 == 0 else keys[1]
        main, other = keys[::-1] if how == "right" else keys
        print(f"joined_{n}: unmatched rows={sum(key not in other for key in main)}")
        print(f"joined_{n}: extra rows={sum(max(other.count(key) - 1, 0) for key in main)}")
        left, right = dict(k=keys[0]), dict(k=keys[1], v=keys[1]) if n % 5 else dict(k=keys[1])
        verb = "merge" if sys.argv[1] == "pandas" else "join"
        lines.append(f"joined_{n} = Frame({left}).{verb}(Frame({right}), on='k', how='{how}')")
    exec(compile("\\n".join(lines), "joins.py", "exec"), {"Frame": library.DataFrame})
"""


@pytest.mark.parametrize("python,library", [
    ("script", "pandas"), ("newest", "pandas"), ("newest", "polars")
])
def test_a_merge_counts_its_unmatched_and_extra_rows(request, python, library):
    script = request.getfixturevalue(python)
    script.save(JOINS)
    lines = script.wrapped("job.py", library).stdout.splitlines()
    expected = dict(line.split("=") for line in lines)
    assert len(expected) == 48 and script.values("variables") == expected


def test_polars_runs_a_lazy_frame_only_when_the_script_does(newest, tapline):
    deliver(tapline.folder, 1)
    newest.save("""
        import sys
        import polars as pl

        def noisy(batch):
            print("ran")
            return batch

        orders = pl.read_csv("orders.csv")
        large = orders.with_columns(net=pl.col("amount") * 0.8).filter(pl.col("net") > 20)
        sales = large.select("customer", "net").join(pl.read_csv("customers.csv"), on="customer")
        revenue = sales.group_by("region").agg(pl.col("net").sum()).sort("region")
        revenue.write_csv("revenue.csv")
        plan = pl.concat([sales.lazy(), sales.lazy()]).map_batches(noisy, streamable=False)
        never = plan.filter(pl.col("net") < 0)
        print("planned")
        totals = plan.group_by("region").len().collect()
        plan.sink_parquet("sales.parquet")
        plan.sink_csv("copy.csv")
        pl.DataFrame([[1, 2], [3, 4], [5, 6]], schema=["a", "b"])
        assert "pandas" not in sys.modules
        orders.filter(pl.col("absent") > 1)
    """)
    plain = newest.assert_unchanged("job.py", status=1)
    assert plain.stdout == "planned\nran\nran\nran\n"
    assert "job.py:20: DataOrientation" in plain.stderr
    assert newest.edges() == {
        "large": {"orders"},
        "sales": {"large", "sales_read_customers"},
        "revenue": {"sales"},
        "write_revenue": {"revenue"},
        "totals": {"sales"},
        "sink_sales": {"sales"},
        "sink_copy": {"sales"},
    }
    counts = newest.counts()
    assert (counts["totals"], counts["sink_sales"]) == (4, 2 * counts["sales"])
    assert counts["sink_copy"] is None


def test_a_pandas_script_cannot_tell_that_it_is_recorded(either, tapline):
    deliver(tapline.folder, 1)
    either.save("""
        import inspect, io, multiprocessing, pickle, traceback, warnings, weakref
        import pandas as pd

        def size(frame):
            return len(frame[frame.amount > 30])

        if __name__ == "__main__":
            orders, least = pd.read_csv("orders.csv").assign(word="a"), 50
            print(orders.query("amount > @least").to_csv(), "\\d")
            mask = orders.amount > 30
            for _ in range(3):
                warnings.warn("only once")
                large = orders[mask]
            for _ in range(3):
                pd.read_csv(io.StringIO("a::b\\n1::2"), sep="::")
                large[orders.amount > 40]
            orders[orders.amount > 30]["amount"] = 0
            orders["amount"].fillna(0, inplace=True)
            gone = weakref.ref(large)
            del large
            print(gone(), vars(orders).keys(), inspect.signature(orders.merge).parameters.keys())
            print(pickle.dumps([pd.read_csv, pd.DataFrame.to_csv, orders.head(2).merge]))
            print(pd.concat.__name__, len(pd.concat.__doc__), inspect.getsourcefile(size))
            with multiprocessing.get_context("fork").Pool(1) as pool:
                print(pool.map(size, pool.map(pd.read_csv, ["orders.csv"])))
            orders.groupby("customer").apply(lambda rows: traceback.print_stack() or rows.merge(7))
    """)
    plain = either.assert_unchanged("job.py", status=1)
    assert plain.stderr.count("UserWarning: only once") == 1 and "ParserWarning" in plain.stderr
    assert "TypeError" in why(tapline) and "size_filter_amount" in either.counts()


def test_the_script_is_run_as_python_would_run_it(script, tapline):
    (tapline.folder / "in").mkdir()
    script.save("is_the_users = True", "in/sitecustomize.py")
    script.env["PYTHONPATH"] += f":{tapline.folder / 'in'}"
    script.save("""
        import multiprocessing, os, sys, warnings
        warnings.warn("above the script", stacklevel=2)

        def child():
            print(__name__, sys.argv)

        if __name__ == "__main__":
            print(sys.argv, sys.path, __file__, __spec__, list(globals()), os.getenv("PYTHONPATH"))
            print(sys.modules["sitecustomize"].is_the_users)
            print({"pandas", "polars", "tapline"} & sys.modules.keys(), flush=True)
            process = multiprocessing.get_context("spawn").Process(target=child)
            process.start()
            process.join()
            sys.exit(3)
    """)
    script.save("raise KeyboardInterrupt", "stopped.py")
    script.save("def (", "broken.py")
    script.save("import sys; print(sys.flags.optimize, sys.warnoptions)", "flags.py")
    script.assert_unchanged("job.py", "-h", "--", "a b", status=3)
    script.assert_unchanged("stopped.py", status=-signal.SIGINT)
    script.assert_unchanged("broken.py", status=1)
    script.assert_unchanged("absent.py", status=2)
    assert tapline.json("ls")[-1]["exit_code"] == 3 and "set()" in tapline("log", 1).stdout
    flagged = script.plain("-W", "ignore", "-Om", "tapline", "flags.py")
    assert flagged.stdout.endswith("1 ['ignore']\n")
    assert "usage: python -m tapline SCRIPT" in script.wrapped(status=2).stderr


def test_long_loops_are_counted_and_scripts_of_one_run_stay_apart(script, tapline):
    script.save("""
        import pandas as pd
        rows = pd.DataFrame({"n": range(4)})
        mask = rows.n > 1
        for _ in range(1500):
            high = rows[mask]
        for _ in range(60):
            pairs = rows.merge(high, how="left")
        print("looped")
    """)
    start = "import pandas as pd\nrows = pd.DataFrame({'n': [1]})\n"
    script.save(start + "high = rows[[True]]\n" * 1001, "many.py")
    line = "".join(f"{sys.executable} -m tapline {name}; " for name in ("job.py", "many.py"))
    tapline("exec", "-c", line + "true", env=script.env)
    paths = tapline.json("paths", "last")
    high = [path["rows_sent"] for path in paths if path["source_component_name"] == "high"]
    assert high == [3000, 1] and len(paths) == 2 + 1000
    assert script.values("variables")["pairs: unmatched rows"] == "120"
    log = tapline("log", "last").stdout
    assert log.count("looped") == 1 and "Only the script's first 1,000 steps" in log


def test_the_example_of_the_python_guide_runs(script, tapline):
    (commands,), (transcript,) = examples("python.md", "sh"), examples("python.md", "console")
    shell(tapline, commands.replace("python3", sys.executable), env=script.env)
    replay(tapline, transcript)
