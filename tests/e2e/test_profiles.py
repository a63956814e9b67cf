"""Profiles in the store and in the answers: of taps, and as jobs made them."""

import json
import random
import statistics
import subprocess
import zipfile

import pytest

from extension import EXTENSION, host
from harness import BUILD, Tapline
from wire import BEGIN, END, connected


def table(header, rows):
    return "".join(",".join(map(str, row)) + "\n" for row in [header.split(), *rows])


def columns(tapline, run="last"):
    (report,) = tapline.json("report", run)
    return {each["column"]: each for each in report["profiles"]}


def findings(tapline):
    (diff,) = tapline.json("diff", "last", status=None)
    return [each["message"] for each in diff["findings"] if each["kind"] != "duration"]


def figures(tapline, where="true"):
    rows = tapline.json("sql", f"SELECT * FROM column_profiles WHERE {where}")
    return {row["column_name"]: row for row in rows}


def orders(count, scale=1, status=str, seed=1):
    chance = random.Random(seed)
    kinds = ["paid", "paid", "paid", "open"]
    rows = [
        (n, f"{chance.uniform(10, 70) * scale:.2f}", status(chance.choice(kinds)))
        for n in range(count)
    ]
    return table("id amount status", rows)


# ---- Taps ----


def test_strays_are_no_part_of_a_range(tapline):
    rows = enumerate([9, 100, 25, *["n/a"] * 997])
    tapline("probe", "p", "--tap", input=table("id v", rows))
    v = columns(tapline)["v"]
    assert (v["min"], v["max"], v["sum"], v["strays"], v["distinct"]) == ("9", "100", 134, 997, 4)
    assert (v["commonest"], v["quartiles"]) == (["n/a"], ["9", "25", "100"])
    assert "9 … 100" in tapline("report", "last").stdout


@pytest.mark.parametrize("options, mark", [(["--tap"], ""), ([], "~")])
def test_a_stray_does_not_hide_a_moved_mean(tapline, options, mark):
    for scale in 1, 100:
        rows = enumerate([*(n * scale for n in range(1, 1001)), "n/a"])
        tapline("probe", "p", *options, input=table("id v", rows))
    means = "~501 → ~50,100" if mark else "500.5 → 50,050"
    assert findings(tapline) == [f"v has another mean: {means}"]


def test_every_row_of_a_tap_is_profiled_as_python_would(tapline, web):
    chance = random.Random(2)
    cents = [chance.randrange(-5000, 90000) for _ in range(40_000)]
    words = [chance.choice(["b", "a", "", "ab", "Z"]) for _ in cents]
    days = [f"{chance.randint(13, 28)}/0{chance.randint(1, 9)}/2026" for _ in cents]
    rows = zip((f"{cent / 100:.2f}" for cent in cents), words, days)
    tapline("probe", "p", "--tap", input=table("amount word day", rows))
    amount, word, day = web.get("runs/last/profile", path="p", whole=1)["profiles"]
    assert (float(amount["min"]), float(amount["max"])) == (min(cents) / 100, max(cents) / 100)
    assert (amount["sum"], amount["distinct"]) == (sum(cents) / 100, len(set(cents)))
    assert float(amount["quartiles"][1]) == pytest.approx(statistics.median(cents) / 100, rel=0.03)
    assert (word["min"], word["max"], word["nulls"]) == ("Z", "b", words.count(""))
    assert word["commonest"][0] == statistics.mode(filter(None, words))
    assert (day["min"], day["max"]) == ("13/01/2026", "28/09/2026")


# ---- With no tap ----


def test_report_marks_what_is_an_estimate(tapline, web):
    tapline("probe", "p", input=orders(100))
    whole = tapline("report", "last").stdout
    assert "100 rows that passed" in whole and "a sample" not in whole and "(~" not in whole
    tapline("probe", "p", input=orders(50_000))
    sampled = tapline("report", "last").stdout
    assert "of the 50,000 rows that passed" in sampled
    assert "'paid' (~7" in sampled and "≥2" in sampled
    assert columns(tapline)["amount"]["mean"] == pytest.approx(40, rel=0.05)
    served = web.get("runs/last/profile", path="p", untapped=1)["profiles"]
    assert served == list(columns(tapline).values())


def test_diff_compares_untapped_paths(tapline):
    tapline("probe", "p", input=orders(20_000))
    tapline("probe", "p", input=orders(20_000, seed=2))
    assert findings(tapline) == []
    assert tapline.json("diff", "last")[0]["paths"][0]["compared_by"] == "profiles"
    tapline("probe", "p", input=orders(20_000, 100, str.upper, seed=3))
    amount, status = findings(tapline)
    assert amount.startswith("amount has another mean: ~") and "→ ~" in amount
    assert status == 'status is more often written like "A": 0% → 100% of the rows sampled'
    assert "--key" not in tapline("diff", "last", status=1).stdout


def test_diff_sees_one_changed_cell_of_a_small_untapped_path(tapline):
    tapline("probe", "p", input=orders(50))
    tapline("probe", "p", input=orders(50).replace("\n7,", "\n70,"))
    (found,) = findings(tapline)
    assert found == "some rows have other values; a tap on both sides would show which"


def test_sql_follows_a_column_across_runs(tapline):
    for scale in 1, 100:
        rows = [(n * scale, "ab"[n % 4 == 0], f"2026-03-{n % 20 + 1:02}") for n in range(1, 102)]
        tapline("probe", "p", input=table("v kind day", rows))
    tapline("probe", "other", input="v\n5\n")
    query = "SELECT execution_id, median, max FROM column_profiles WHERE column_name = 'v' AND "
    found = tapline.json("sql", query + "package_name = 'P'")
    assert [tuple(row.values()) for row in found] == [(1, 51, 101), (2, 5100, 10100)]
    shell = host(tapline, "sqlite3", ":memory:", f".load {EXTENSION}", query + "execution_id = 2")
    assert shell == "2|5100.0|10100.0\n"
    second = figures(tapline, "execution_id = 2")
    assert json.loads(second["kind"]["labels"]) == {"a": 76 / 101, "b": 25 / 101}
    assert (second["day"]["max"], second["day"]["shapes"]) == ("2026-03-20", '{"9999-9-9":1}')


def test_one_customer_who_fills_a_batch_is_not_kept(tapline):
    person = ["Ingrid Okonkwo", "Okonkwo", "14 Larch Road", 4791234567, 4111111111111111, "Norway"]
    rows = [(n, *person) for n in range(300)]
    tapline("probe", "p", input=table("id a surname b c d country", rows))
    found = figures(tapline)
    assert [name for name, row in found.items() if row["labels"] != "{}"] == ["country"]
    assert (found["c"]["max"], found["a"]["shapes"]) == (4790000000, '{"Aa Aa":1}')


def test_bundles_carry_profiles_and_masks_reach_them(tapline, tmp_path):
    rows = [(n, "Oslo", "Oslo", 1000 + n) for n in range(60)]
    tapline("probe", "p", input=table("id town copy pay", rows))
    for name, options in ("whole", []), ("masked", ["--mask=town", "--keep=pay"]):
        tapline("bundle", "last", "-o", f"{name}.zip", *options)
        other = Tapline(tmp_path, tmp_path / name)
        try:
            other("import", f"{name}.zip")
            found = figures(other)
        finally:
            other.close()
        assert options or found == figures(tapline)
    assert (found["town"]["masked"], found["town"]["shapes"]) == (1, None)
    assert (found["copy"]["labels"], found["id"]["max"], found["pay"]["max"]) == ("{}", None, 1060)
    with zipfile.ZipFile(tapline.folder / "masked.zip") as bundle:
        assert not any(b"Oslo" in bundle.read(name) for name in bundle.namelist())


# ---- Off the wire ----


@pytest.fixture
def publisher(tapline, pb):
    server = tapline.start(BUILD / "tapline", "serve", stderr=subprocess.PIPE)
    assert b"collecting" in server.stderr.readline()
    with connected(pb, tapline.json("status")[0]["endpoint"]) as publisher:
        yield publisher
    server.terminate()
    assert server.wait() == 0, server.stderr.read()


def opening(key):
    return dict(path=dict(key=key, source="p"))


def profile(key, count, last=True, **column):
    column = dict(name="v", type="INT", read_as="INT", rows=count, sampled=count) | column
    return dict(profile=dict(path=key, rows=count, sampled=count, last=last, columns=[column]))


def test_passes_are_merged_and_checkpoints_replaced(tapline, publisher):
    records = [BEGIN]
    for key in range(1, 501):
        spread = dict(nulls=1, quantiles=[key] * 11, mean=key)
        records += [opening(key), profile(key, 3, last=False), profile(key, 10, **spread)]
    records += [opening(999), profile(999, 2, last=False), profile(999, 7, last=False, nulls=7)]
    assert not publisher.send(1, *records).error
    assert tapline.query("SELECT count(*) FROM profiles") < [(50,)]
    publisher.send(len(records) + 1, END)
    assert tapline.query("SELECT count(*) FROM profiles") == [(2,)]
    v = figures(tapline)["v"]
    assert (v["rows_sent"], v["null_share"], v["min"], v["max"]) == (5007, 507 / 5007, 1, 500)
    assert (v["median"], v["mean"]) == pytest.approx((250, 250), rel=0.03)
    tapline("prune", "1")
    assert figures(tapline) == {}


def test_a_profile_that_makes_no_sense_is_refused(tapline, publisher):
    faults = [
        (dict(nulls=6, strays=6), "counts that do not fit"),
        (dict(sampled=0), "counts that do not fit"),
        (dict(quantiles=[1, 2]), "wrong length"),
        (dict(quantiles=[float("nan")] * 11), "not finite"),
        (dict(group_ids=[1], group_counts=[2]), "wrong length"),
        (dict(shapes=["a" * 17], shape_counts=[1]), "wrong length"),
        (dict(read_as=99), "no valid type"),
    ]
    publisher.send(1, BEGIN, opening(1))
    for number, (column, cause) in enumerate(faults, 3):
        assert cause in publisher.send(number, profile(1, 10, **column)).error
    assert figures(tapline) == {}
    publisher.send(len(faults) + 3, profile(1, 10, masked=True, nulls=5, quantiles=[4] * 11), END)
    assert (figures(tapline)["v"]["null_share"], figures(tapline)["v"]["max"]) == (0.5, None)
