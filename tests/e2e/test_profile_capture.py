"""Every path gets a profile with no tap, whichever way its rows come, and no record is in it."""

import json
import random
from collections import Counter

import pytest

from harness import BUILD, EXAMPLES, Actor, act, files_holding, wait_until
from profiles import decompress, stored_examples, stored_parts, stored_profiles
from sites import Site

MANY = 60_000
SAMPLE = 2048
CITIES = ["Oslo", "Lima", "Pune", "Kyiv"]


def orders(count):
    """The city changes at each quarter, so only an even sample finds a quarter of each."""
    return [(n, CITIES[4 * n // count], None if n % 10 == 3 else n % 7) for n in range(count)]


def as_csv(rows):
    lines = (",".join("" if cell is None else str(cell) for cell in row) + "\n" for row in rows)
    return "id,city,amount\n" + "".join(lines)


def as_json(rows):
    return "".join(json.dumps(dict(zip(("id", "city", "amount"), row))) + "\n\n" for row in rows)


def column(profile, name):
    return next(each for each in profile.columns if each.name == name)


def labels(profile, name):
    found = column(profile, name)
    return dict(zip(found.group_labels, found.group_counts))


def check_orders(profile, count):
    assert profile.rows == count
    assert profile.sampled == count if count <= SAMPLE else SAMPLE / 2 <= profile.sampled <= SAMPLE
    assert labels(profile, "city") == pytest.approx(dict.fromkeys(CITIES, count / 4), rel=0.02)
    amount = column(profile, "amount")
    assert amount.nulls + amount.empty == pytest.approx(count / 10, rel=0.25)
    assert column(profile, "id").quantiles[5] == pytest.approx(count / 2, rel=0.02)
    assert column(profile, "id").repeats == 0


@pytest.fixture
def profiles(tapline, pb):
    return lambda: stored_profiles(tapline, pb)


@pytest.mark.parametrize("count", [1000, MANY])
@pytest.mark.parametrize("form", [as_csv, as_json])
def test_a_probe_is_profiled_from_start_to_end(tapline, profiles, form, count):
    tapline("probe", "p", input=form(orders(count)))
    check_orders(profiles()["p"], count)
    assert tapline.query("SELECT count(*) FROM blocks") == [(0,)]


def test_so_are_plain_lines_and_a_table_on_stdout(tapline, profiles):
    tapline("exec", "--", "cat", input=as_csv(orders(MANY)))
    check_orders(profiles()["stdout"], MANY)
    tapline("exec", "-c", f"seq {MANY} | tapline probe n --input lines > /dev/null")
    assert profiles()["n"].columns[0].quantiles[5] == pytest.approx(MANY / 2, rel=0.02)


def test_the_fingerprint_depends_on_the_rows_and_not_on_how_they_come(tapline, profiles):
    def fingerprint(text, writer, *options):
        line = " ".join([writer, "| tapline probe p", *options, "> /dev/null"])
        tapline("exec", "-c", line, input=text)
        return profiles()["p"].fingerprint, profiles()["p"].fingerprinted

    text = as_csv(orders(MANY)).replace("Pune", '"Pune,\r\nIndia"')
    usual = fingerprint(text, "cat")
    assert usual == fingerprint(text, "dd bs=777 status=none") == fingerprint(text, "cat", "--tap")
    assert usual != fingerprint(text.replace("Lima", "Nice"), "cat") and usual[1] < MANY
    small = as_csv(orders(1000))
    changed = fingerprint(small.replace("\n500,", "\n5000,"), "cat")
    assert changed != fingerprint(small, "cat") and changed[1] == 1000


ORDERS = f"""
    rows = [(n, {CITIES}[4 * n // {MANY}], None if n % 10 == 3 else n % 7) for n in range({MANY})]
    names = ["id", "city", "amount"]
    dicts = [dict(zip(names, row)) for row in rows]
"""


def test_python_objects_and_pandas_are_profiled(python, profiles):
    python(ORDERS + """
    import numpy, pandas
    with tapline.run("job"):
        tapline.tap("tuples", rows, columns=names)
        tapline.tap("dicts", dicts)
        list(tapline.tap("one by one", iter(dicts)))
        tapline.tap("numpy", numpy.array(rows, object), columns=names)
        frame = tapline.tap("pandas", pandas.DataFrame(dicts))
        for first in range(0, len(frame), 5000):
            with tapline.task("Pass"):
                tapline.tap("passes", frame[first:first + 5000])
    """)
    found = profiles()
    passes = found.pop("passes")
    assert len(found) == 5
    for profile in found.values():
        check_orders(profile, MANY)
    assert labels(passes, "city") == pytest.approx(dict.fromkeys(CITIES, MANY / 4), rel=0.03)
    assert set(python.counts().values()) == {MANY}


def test_polars_and_arrow_are_profiled(arrow_python, profiles):
    arrow_python(ORDERS + """
    import polars, pyarrow
    with tapline.run("job"):
        tapline.tap("polars", polars.DataFrame(dicts))
        table = pyarrow.Table.from_pylist(dicts)
        tapline.tap("batch", table.to_batches()[0])
        tapline.tap("chunks", pyarrow.Table.from_batches(table.to_batches(7001)))
    """)
    found = profiles()
    for name in "polars", "batch", "chunks":
        check_orders(found[name], MANY)
    assert len({profile.fingerprint for profile in found.values()}) == 1


def test_a_forked_child_does_not_wait_for_the_threads_of_polars(arrow_python, profiles):
    arrow_python("""
        import os, polars
        rows = [{"n": n, "list": [n], "struct": {"a": n, "b": "x"}, "kind": "a"} for n in range(9)]
        frame = polars.DataFrame(rows * 400).cast({"kind": polars.Categorical}).sort("n")
        frame = polars.concat([frame, frame], rechunk=False)
        with tapline.run("job"):
            if not os.fork():
                tapline.tap("p", frame)
                tapline.tap("two chunks", frame[3595:3605])
                os._exit(0)
            os.wait()
    """)
    assert profiles()["p"].rows == 7200 and profiles()["p"].sampled >= SAMPLE / 2
    assert profiles()["two chunks"].sampled == 10


def test_each_path_of_a_package_is_profiled(tapline, profiles):
    tapline("run", EXAMPLES / "customers.yaml", "--param", f"output={tapline.folder / 'out.csv'}")
    counts = dict(tapline.query("SELECT source, rows FROM paths"))
    assert counts and {name: profile.sampled for name, profile in profiles().items()} == counts


def test_rows_batches_and_skipped_rows_of_a_c_job_are_counted_exactly(tapline, profiles):
    act(tapline, "run=job path=a rows=3000 batches=57 path=b skipping=1000 path=c skipping=9000"
                 " skipping=9000 path=d end")
    found = profiles()
    assert column(found["a"], "id").quantiles[5] == pytest.approx(30_000, rel=0.02)
    assert (found["a"].rows, found["b"].rows, found["b"].sampled) == (60_000, 1000, 1000)
    assert found["c"].rows == 18_000 and SAMPLE / 2 <= found["c"].sampled <= SAMPLE
    assert (found["d"].rows, [each.name for each in found["d"].columns]) == (0, ["id", "name"])


def test_each_pass_fork_and_process_is_profiled_once(tapline, python, pb):
    python("""
        import os
        with tapline.run("job"):
            for n in range(3000):
                with tapline.task("Pass"):
                    tapline.tap("loop", {"n": n})
            tapline.tap("forked", [{"by": "parent"}] * 100)
            for _ in range(3):
                if not os.fork():
                    tapline.tap("forked", [{"by": "child"}] * 200)
                    os._exit(0)
                os.wait()
    """)
    (_, loop), *forked = stored_parts(tapline, pb)
    assert loop.rows == 3000 and loop.columns[0].quantiles[5] == pytest.approx(1500, rel=0.03)
    assert [labels(part, "by") for _, part in forked] == [{"parent": 100}] + [{"child": 200}] * 3

    line = "for _ in 1 2 3; do tapline probe p < orders > /dev/null; done"
    (tapline.folder / "orders").write_text(as_csv(orders(400)))
    tapline("exec", "-c", line)
    groups = [Counter(labels(part, "city")) for _, part in stored_parts(tapline, pb)]
    assert sum(groups, Counter()) == dict.fromkeys(CITIES, 300)


def test_columns_may_come_go_and_change_their_type(python, profiles):
    python("""
        with tapline.run("job"):
            tapline.tap("p", [(None, 1)] * 100, columns=["a", "b"])
            tapline.tap("p", [(2, "new")] * 100, columns=["a", "c"])
            tapline.tap("p", [(2.5, "n/a")] * 100, columns=["a", "b"])
    """)
    a, b, c = profiles()["p"].columns
    assert (a.nulls, a.quantiles[0], a.quantiles[-1]) == (100, 2, 2.5)
    assert (b.nulls, b.strays, b.mean, c.nulls) == (100, 100, 1, 200)


def test_a_killed_job_leaves_its_last_checkpoint(tapline, profiles):
    actor = Actor(tapline, *"run=job path=p batches=1 wait sleep=1100 batches=1 wait".split())
    assert profiles()["p"].rows == 1000
    actor.advance()
    actor.kill()
    wait_until(lambda: tapline.json("ls")[0]["status"] == "crashed", "the crash to be noticed")
    assert profiles()["p"].rows == 2000


@pytest.mark.parametrize("nested", [False, True])
def test_a_late_mask_clears_what_was_sampled_before(tapline, profiles, pb, nested):
    def lines(count):
        inner = [{"city": "Gondor"}] if nested else "flat"
        rows = ({"city": "Gondor", "in": inner, "note": n % 50 or None} for n in range(count))
        return "".join(json.dumps(row) + "\n" for row in rows).encode()

    probe = tapline.start(BUILD / "tapline", "exec", "--name", "job", "-c",
                          "tapline probe p > /dev/null; exit 1")
    probe.stdin.write(lines(200))
    probe.stdin.flush()
    wait_until(lambda: files_holding(tapline.home / "runs", "Gondor") and profiles(), "a profile")
    tapline("tap", "add", "job", "p", "--mask", "city", "--max-rows", "1")
    probe.communicate(lines(100))
    profile = profiles()["p"]
    assert (profile.rows, profile.sampled) == (300, 100 if nested else 300)
    examples = stored_examples(tapline, pb)["p"]
    assert examples.rows and "Gondor" not in f"{profile}{examples}"
    assert not files_holding(tapline.home / "runs", "Gondor")


def test_a_secret_is_hidden_even_in_rows_that_came_before_it(python, profiles):
    python("""
        with tapline.run("job"):
            tapline.tap("p", [{"word": "swordfish", "password": "hunter"}] * 500)
            tapline.secret("swordfish")
            tapline.tap("p", [{"word": "plain", "password": None}] * 500)
    """)
    profile = profiles()["p"]
    assert "swordfish" not in str(profile) and labels(profile, "word")["plain"] == 500
    password = column(profile, "password")
    assert (password.masked, password.nulls, password.group_ids) == (True, 500, [])


@pytest.mark.parametrize("file, variable, on", [
    ("profiles = off", "", False), ("Profiles=OFF ", "on", False), ("", "off", False),
    ("", "0", False), ("profiles = on", "1", True),
])
def test_one_setting_turns_profiles_off(tapline, profiles, file, variable, on):
    (tapline.folder / "conf").write_text(file)
    env = {"TAPLINE_CONFIG": str(tapline.folder / "conf"), "TAPLINE_PROFILES": variable}
    result = tapline("exec", "-c", "env -u TAPLINE_PROFILES tapline probe p > /dev/null",
                     env=env, input=as_csv(orders(100)))
    assert (bool(profiles()), result.stderr) == (on, "")
    assert tapline.query("SELECT rows FROM paths") == [(100,)]


def people(count, seed):
    chance = random.Random(seed)
    few = [(f"Quilla{n} Zorvath", f"{n} Wrenfield Mews", f"+44 7700 9{n:05}",
            f"4929{chance.randrange(10**12):012}") for n in range(count // 2)]
    return few + chance.choices(few, k=count - len(few))


def test_good_runs_leave_nobodys_record_in_the_home(tapline, python):
    planted = Counter()
    for seed, count in enumerate([6, 300, 20_000]):
        rows = people(count, seed)
        planted.update(cell for row in rows[:40] + rows[-40:] for cell in row[2:])
        rows[2] = (*rows[2][:2], "", "n/a")  # which makes it an example row
        text = "".join(",".join(row) + "\n" for row in [("name", "home", "phone", "card"), *rows])
        (tapline.folder / "people.csv").write_text(text)
        tapline("exec", "--name", f"shell-{seed}", "-c", "tapline probe p < people.csv | cat")
        python(f"""
            import csv
            with tapline.run("python-{seed}"):
                rows = tapline.tap("text", list(csv.DictReader(open("people.csv"))))
                tapline.tap("typed", [{{"card": int(r["card"])}} for r in rows[3:]])
        """)
    assert tapline.query("SELECT count(*) FROM profiles") == [(12,)]  # with those of stdout
    wait_until(lambda: not tapline.unshipped(), "the spool to be emptied")
    tapline("serve", "--stop")
    assert tapline.stored("SELECT 1 FROM blocks UNION SELECT 1 FROM examples") == []
    held = b"".join(file.read_bytes() for file in tapline.home.rglob("*") if file.is_file())
    held += b"".join(decompress(data) for (data,) in tapline.stored("SELECT data FROM profiles"))
    assert [text for text in ["Quilla", "Wrenfield", *planted] if text.encode() in held] == []


def night(host, seed, spoilt=False, status=0, wrapper=()):
    chance = random.Random(seed)
    rows = [(seed * 1000 + n, chance.choice(CITIES), chance.randint(10, 99)) for n in range(500)]
    rows[7] = (rows[7][0], "Oslo", "unknown")
    rows = [(*row[:2], None) if spoilt and n % 2 == 0 else row for n, row in enumerate(rows)]
    line = f"tapline probe p > /dev/null; exit {status}"
    host("exec", *wrapper, "--name", "job", "-c", line, input=as_csv(rows), status=status)


def stored_strays(tapline, pb):
    found = stored_examples(tapline, pb).get("p")
    rows = found.rows if found else []
    return [(row.position, row.cells[2].data) for row in rows if row.cells[2].data == b"unknown"]


@pytest.mark.parametrize("shipped", [False, True])
def test_example_rows_are_stored_only_if_the_run_goes_wrong(tapline, pb, tmp_path, shipped):
    with Site(tapline, tmp_path) as site:
        host = site.host("far") if shipped else tapline
        wrapper = ["--ship-to", site.address] * shipped
        for seed in range(8):
            night(host, seed, wrapper=wrapper)
        assert stored_profiles(tapline, pb)["p"].rows == 500
        wait_until(lambda: not host.unshipped(), "the rows to be thrown away")
        assert tapline.query("SELECT 1 FROM blocks UNION SELECT 1 FROM examples") == []

        for ending in dict(spoilt=True), dict(status=1):
            night(host, 9, wrapper=wrapper, **ending)
            assert wait_until(lambda: stored_strays(tapline, pb), "examples") == [(7, b"unknown")]
            assert len(tapline.csv("export", "last", "p", "--at-failure")) == 21
        tapline("prune", "last", "--rows")
        assert stored_examples(tapline, pb) == {}


def test_a_run_that_keeps_no_last_rows_keeps_no_examples(tapline, pb, profiles):
    night(tapline, 1, status=1, wrapper=["--last-rows", "0"])
    assert column(profiles()["p"], "amount").strays == 1 and stored_examples(tapline, pb) == {}
