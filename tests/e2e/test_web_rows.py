"""Rows, charts, taps, viewers and SQL through the dashboard's API."""

import math
import random
from decimal import Decimal

from flows import path, record
from harness import TIMEOUT, Actor, job, wait_until
from web import Dashboard, cells


def record_kind(tapline, kind, *more):
    tapline("tap", "add", "--next", "rows", "out")
    tapline.execute(job("export_rows"), kind, *more)
    tapline("ls")


def test_a_download_is_the_command_lines_file(tapline, web):
    for kind in "quotes", "nulls", "bytes", "formulas", "edges":
        record_kind(tapline, kind)
        for flags in [], ["excel", "exact"]:
            response = web.download("runs/last/rows.csv", path="out", **dict.fromkeys(flags, 1))
            exported = tapline("export", "last", "out", *(f"--{f}" for f in flags), text=False)
            assert response.read() == exported.stdout, (kind, flags)
    assert response.getheader("Content-Disposition") == 'attachment; filename="run-5-out.csv"'
    query = "SELECT * FROM tap_4"
    listed = tapline("sql", query, "--format", "csv", text=False).stdout
    assert web.download("sql.csv", q=query).read() == listed


def test_a_sorted_download_keeps_each_record_whole(tapline, web):
    record_kind(tapline, "quotes")
    asked = {"path": "out", "descending": 1}
    asked["sort"] = web.get("runs/1/rows", path="out")["columns"][0]["name"]
    order = [row["number"] for row in web.get("runs/1/rows", **asked)["rows"]]
    assert order != sorted(order)
    for flags in [], ["--excel"]:
        def part(*options):
            return tapline("export", 1, "out", *flags, *options, text=False).stdout

        header = part("--limit=0")
        records = [part("--limit=1", f"--offset={n}")[len(header):] for n in order]
        file = web.download("runs/1/rows.csv", excel=len(flags), **asked)
        assert file.read() == header + b"".join(records)
    assert "no column 'x'" in web.get("runs/1/rows.csv", expect=404, path="out", sort="x")


def test_a_paths_name_cannot_break_the_downloads_header(tapline, web):
    record(tapline, path('a"/é;b', "id", [[1]]))
    tapline("ls")
    response = web.download("runs/1/rows.csv", path="a")
    assert response.getheader("Content-Disposition") == 'attachment; filename="run-1-a-----b.csv"'


def test_values_are_exact_in_the_grid_in_charts_and_in_sql(tapline, web):
    record_kind(tapline, "nulls")
    assert cells(web.get("runs/1/rows", path="out")) == [[None], [""], ["NULL"], ["\\N"], [" "]]

    record_kind(tapline, "integers")
    column = web.get("runs/2/rows", path="out")["columns"][0]["name"]
    found = web.get("runs/2/rows", path="out", column=column, where=f"{column} = 9007199254740993")
    assert (found["total"], cells(found)) == (1, [["9007199254740993"]])
    answer = web.post("sql", body="SELECT 9007199254740993 AS a, NULL AS a, '' AS b, 1.5")
    assert answer["columns"] == ["a", "a", "b", "1.5"]
    assert answer["rows"] == [["9007199254740993", None, "", 1.5]]

    record_kind(tapline, "edges")
    page = web.get("runs/3/rows", path="out", column="real", sort="real")
    assert cells(page) == [[None], ["-Infinity"], [1.5], ["NaN"]]
    chart = web.get("runs/3/chart", path="out", chart="histogram", x="real")
    counted = {key: chart["x"][key] for key in ("finite", "nulls", "nans", "infinities")}
    assert (sum(chart["counts"]), set(counted.values())) == (1, {1})
    by_decimal = web.get("runs/3/rows", path="out", sort="exact")
    assert [row["number"] for row in by_decimal["rows"]] == [3, 0, 1, 2]


def text_order(text):
    if text is None:
        return (0, 0)
    return (1, 0) if text == "n/a" else (2, Decimal(text))


def test_any_page_of_a_filter_and_a_sort_is_that_part_of_the_whole(tapline, web):
    chance = random.Random(23)

    def text():
        return chance.choice(
            [
                None,
                f"{chance.randint(-50, 50)}",
                f"{chance.uniform(-9, 9):.2f}",
                f"900719925474099{chance.randint(0, 9)}",
                "n/a",
            ]
        )

    table = [
        [n, text(), chance.randint(-(2**53), 2**53), chance.choice([-math.inf, chance.random()])]
        for n in range(40_000)
    ]
    for row in table:
        row.append("common prefix " + "".join(chance.choices("aBé", k=3)))
    record(tapline, path("out", "id:int text:text big:int real:double words:text", table))
    tapline("ls")
    keys = {None: lambda row: 0, "text": lambda row: text_order(row[1])}
    keys |= {"big": lambda row: row[2], "real": lambda row: row[3], "words": lambda row: row[4]}
    filters = {"": table, "id % 7 = 3": table[3::7], "id < 0": []}
    for sort, key in keys.items():
        for where, rows in filters.items():
            descending = sort is not None and chance.random() < 0.5
            whole = [row[0] for row in sorted(rows, key=key, reverse=descending)]
            asked = {"sort": sort or "", "where": where, "descending": int(descending)}
            for offset in 0, -300, *(chance.randint(0, len(whole)) for _ in range(3)):
                page = web.get("runs/1/rows", path="out", column="id", offset=offset, **asked)
                assert page["total"] == len(whole)
                assert cells(page) == [[n] for n in whole[offset:][:200]], (asked, offset)
                assert all(r["number"] == r["position"] == r["cells"][0] for r in page["rows"])
            for part in {}, {"offset": 5, "limit": 9}:
                file = web.download("runs/1/rows.csv", path="out", column="id", **asked, **part)
                wanted = whole[5:14] if part else whole
                assert file.read().decode().split() == ["id", *map(str, wanted)], asked

    batches = web.get("runs/1/rows", path="out", limit=0)["batches"]
    last = web.get("runs/1/rows", path="out", batch=batches - 1, offset=-1)["rows"]
    assert batches > 1 and [(r["number"], r["batch"]) for r in last] == [(39_999, batches - 1)]
    page = web.get("runs/1/rows", path="out", column="id", batch=1)
    file = web.download("runs/1/rows.csv", path="out", column="id", batch=1).read().split()
    assert (len(file) - 1, [int(file[1])]) == (page["total"], cells(page)[0])


def test_a_failed_runs_last_rows_need_no_tap(tapline, web):
    tapline.execute(job("export_rows"), 100, "fail")
    tapline("ls")
    assert "no tap" in web.get("runs/1/rows", expect=404, path="out")
    page = web.get("runs/1/rows", path="out", last_rows=1)
    assert [row["position"] for row in page["rows"]] == list(range(80, 100))
    assert (page["data_tap_id"], page["rows_passed"], page["rows_kept"]) == (None, 100, 20)
    assert web.get("runs/1/profile", path="out", last_rows=1)["profiles"][0]["max"] == "99"


def test_two_paths_side_by_side_mark_the_cells_that_changed(tapline, web):
    record(
        tapline,
        path("Before", "id name", [["1", "ann"], ["2", None], ["3", "cy"]]),
        path("After", "name id:int", [["ann", 1], ["CY", 3], ["di", 4], ["ed", 5]]),
    )
    tapline("ls")

    def pairs(**options):
        answer = web.get("runs/1/side-by-side", to="After", **{"from": "Before"}, **options)
        return answer["total"], [
            (p["change"], p["from"] and p["from"]["number"], p["to"] and p["to"]["number"])
            + tuple(p["changed"])
            for p in answer["pairs"]
        ]

    assert pairs(limit=2) == (4, [("same", 0, 0), ("changed", 1, 1, "name", "id")])
    assert pairs(offset=-1) == (4, [("added", None, 3)])
    assert pairs(key="id") == (
        4,
        [("removed", 1, None), ("changed", 2, 1, "name"), ("added", None, 2), ("added", None, 3)],
    )
    assert pairs(key="id", offset=1, limit=2) == (4, pairs(key="id")[1][1:3])
    assert pairs(key="id", change="added", offset=1) == (2, [("added", None, 3)])


def test_pages_of_keyed_rows_join_up_across_the_pages_of_the_comparison(tapline, web):
    """Rows this wide put about a hundred on each of the comparison's own pages."""
    for first in 0, 150:
        rows = [f"{i},{'x' * 30_000},{first * (i % 2)}\n" for i in range(first, first + 400)]
        tapline("probe", "p", "--tap", "--input", "csv", input="id,text,n\n" + "".join(rows))
    tapline("ls")
    asked, found = {"other": 1, "from": "p", "to": "p", "key": "id"}, []
    while pairs := web.get("runs/2/side-by-side", offset=len(found), limit=70, **asked)["pairs"]:
        found += [int((pair["to"] or pair["from"])["cells"][0]) for pair in pairs]
    assert found == [*range(150), *range(151, 400, 2), *range(400, 550)]


def test_a_tap_is_added_to_a_live_run_followed_and_removed(tapline, web):
    steps = "run=load path=out rows=5 wait rows=10 wait rows=10 wait rows=10"
    actor = Actor(tapline, *steps.split())
    tapline("ls")
    assert "'name'" in web.post("runs/1/taps", expect=404, path="out", column="nme")
    assert "waits" in web.post("runs/1/taps", path="later")["notes"][0]
    tap = web.post("runs/1/taps", path="out", column="id", where="id % 2 = 0")["data_tap_id"]

    def shown(**options):
        tapline("ls")
        return [row[0] for row in cells(web.get("runs/1/rows", path="out", **options))]

    actor.advance()
    assert shown(where="id > 10") == [12, 14]
    assert shown(sort="id", descending=1, limit=2) == [14, 12]
    actor.advance()
    assert shown(where="id > 10") == list(range(12, 25, 2))
    assert shown(sort="id", descending=1, limit=2) == [24, 22]
    web.ask("DELETE", f"taps/{tap}")
    assert actor.finish() == 0
    assert shown() == list(range(6, 25, 2))
    assert [t["status"] for t in web.get("runs/1/path", path="out")["taps"]] == ["removed"]

    web.post("runs/1/taps", path="out", next=1, max_rows=2, mask="name")
    tapline.execute(job("actor"), "run=load", "path=out", "rows=5")
    assert tapline.csv("export", 2, "out", "--columns", "id") == [["id"], ["1"], ["2"]]


def attach(tapline, web, **options):
    """A viewer on a job that then sends rows 2 to 5001, in batches, as far as it is let."""
    actor = Actor(tapline, "run=load", "path=out", "rows=1", "wait", "batches=5", "end")
    tapline("ls")
    viewer = web.post("runs/1/viewers", path="out", **options)["data_tap_id"]
    actor.process.stdin.close()
    return actor, viewer


def await_hold(web, viewer, after=0):
    def hold():
        found = web.get(f"viewers/{viewer}")["hold"]
        return found and found["number"] > after and found

    return wait_until(hold, "a hold")


def test_a_viewer_pauses_steps_breaks_and_detaches(tapline, web):
    actor, viewer = attach(tapline, web, pause=1, break_when="id = 3500")
    first = await_hold(web, viewer)
    web.post(f"viewers/{viewer}/step", hold=first["number"])
    second = await_hold(web, viewer, first["number"])
    assert second["position"] == first["position"] + 1000 and not second["at_breakpoint"]

    web.post(f"viewers/{viewer}/continue", hold=second["number"])
    third = await_hold(web, viewer, second["number"])
    assert (third["position"], third["at_breakpoint"]) == (3499, True)
    assert actor.process.poll() is None
    held = web.get("runs/1/rows", path="out", tap=viewer, where="id = 3500")["rows"]
    assert [row["position"] for row in held] == [3499]

    assert web.post(f"viewers/{viewer}/detach")["state"] in ("detached", "ended")
    assert actor.process.wait(TIMEOUT) == 0
    tapline("ls")
    web.get("changes")
    assert web.get(f"viewers/{viewer}")["state"] == "ended"


def test_a_closed_tab_lets_the_job_go(tapline, web):
    actor, viewer = attach(tapline, web, pause=1)
    await_hold(web, viewer)
    assert actor.process.wait(TIMEOUT) == 0
    assert tapline.json("ls")[0]["status"] == "succeeded"


def test_a_tap_whose_filter_holds_a_secret_is_refused(tapline):
    record_kind(tapline, "nulls")
    web = Dashboard(tapline, env={"DB_PASSWORD": "hunter2hunter2"})
    asked = {"path": "out", "next": 1, "where": "a = 'hunter2hunter2'"}
    assert "holds a secret" in web.post("runs/1/taps", expect=400, **asked)
    web.stop()
