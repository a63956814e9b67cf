"""A package in the dashboard's API: its figures' histories, marks, standing taps, expectations."""

import random
import sqlite3

from puppet import play

JOB = """
tapline probe raw < orders.csv | grep -v cancelled | tapline probe kept > /dev/null
echo "INSERT 0 $(cat loaded)"
"""


def night(tapline, day, scale=1, cancelled=0.05, countries=("DE", "FR"), loaded=None, edit=""):
    rng = random.Random(day)
    lines = [
        f"{day * 1000 + i},{rng.randint(30, 50) * scale},{rng.choice(countries)},"
        + ("cancelled" if rng.random() < cancelled else "paid")
        for i in range(600 + day)
    ]
    (tapline.folder / "orders.csv").write_text("\n".join(["id,amount,country,state", *lines, ""]))
    (tapline.folder / "loaded").write_text(str(loaded or 5000 + day * 37 % 100))
    (tapline.folder / "job.sh").write_text(JOB + edit)
    tapline("exec", "--name", "nightly", "sh", "job.sh")
    return tapline.json("ls")[0]


def values(series):
    return [point.get("value") for point in series["points"]]


def test_a_findings_history_ends_in_its_value_and_its_usual_range(tapline, web):
    for day in range(1, 8):
        night(tapline, day, edit="true\n" * (day > 3))
    faults = {
        "scale": {"scale": 100},
        "value": {"countries": ("DE", "FR", "XX")},
        "count": {"loaded": 12},
        "group": {"cancelled": 0},
    }
    for day, (kind, fault) in enumerate(faults.items(), 8):
        finding = night(tapline, day, edit="true\n", **fault)["unusual"][0]
        assert finding["kind"] == kind
        series = web.get(f"runs/{day}/findings/1")
        *past, now = series["points"]
        assert len(past) == day - 1
        assert abs(now["value"] - finding["value"]) < 1e-9, kind
        assert not now["usual_low"] <= now["value"] <= now["usual_high"], kind
        assert series["label"] == {"value": "XX", "group": "cancelled"}.get(kind)
        named = {key: value for key, value in series["of"].items() if value}
        assert web.get("series", package="NIGHTLY", **named)["points"] == series["points"]
    assert [p["execution_id"] for p in series["points"] if p["code_changed"]] == [4]

    listed = web.get("figures", package="nightly")["figures"]
    assert {figure["kind"] for figure in listed} == {"rows", "duration", "count"}
    for figure in listed:
        named = {key: value for key, value in figure.items() if value}
        assert None not in values(web.get("series", package="nightly", **named)), figure
    raw = {"package": "nightly", "task": listed[0]["task"], "path": listed[0]["path"]}
    rows = web.get("series", figure="rows", limit=3, **raw)
    assert values(rows) == [609, 610, 611]
    assert rows["columns"] == ["id", "amount", "country", "state"]
    until = rows["points"][0]["start_time"]
    assert values(web.get("series", figure="rows", since=until, **raw)) == [609, 610, 611]
    assert "no figure 'mode'" in web.get("series", figure="mode", column="id", expect=400, **raw)
    assert "no finding 1" in web.get("runs/1/findings/1", expect=404)

    assert "reading only" in web.as_colleague().post("runs/11/mark/good", expect=403)
    assert "good, bad or none" in web.post("runs/11/mark/fine", expect=400)
    web.post("runs/11/mark/good")
    assert web.get("health")["packages"][0]["state"] == "ok"

    tapline("exec", "--name", "nightly", "true")
    assert tapline.json("ls")[0]["unusual"][0]["message"].startswith("no rows came")
    assert values(web.get("runs/12/findings/1"))[-2:] == [611, 0]


def test_a_variable_has_a_history(tapline, web):
    for total in 4000, 4100, 3950, 4050, 4020, 3990, 40.5:
        play(tapline, "sums", f"variable total {total}", "variable day 2026-03-04", "end 7")
    assert tapline.json("ls")[0]["unusual"][0]["kind"] == "variable"
    assert values(web.get("runs/7/findings/1")) == [4000, 4100, 3950, 4050, 4020, 3990, 40.5]
    listed = web.get("figures", package="sums")["figures"]
    assert [figure["figure"] for figure in listed if figure["kind"] == "variable"] == ["total"]


def test_a_long_span_is_thinned_but_keeps_the_runs_in_trouble(tapline, web):
    tapline("exec", "--name", "often", "true")
    tapline("ls")
    with sqlite3.connect(tapline.home / "store.db", timeout=30) as store:
        names = [row[1] for row in store.execute("PRAGMA table_info(runs)")]
        changed = {"id": "n", "uuid": "'copy ' || n", "status": "iif(n = 1234, 4, 7)"}
        store.execute(
            "WITH RECURSIVE copies (n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM copies LIMIT 2999)"
            f" INSERT INTO runs ({', '.join(names)})"
            f" SELECT {', '.join(changed.get(name, name) for name in names)} FROM runs, copies"
        )
    store.close()
    series = web.get(
        "series", package="often", kind="duration", task="\\Package", figure="duration"
    )
    shown = [point["execution_id"] for point in series["points"]]
    assert shown == sorted([*range(8, 3001, 8), 1234])
    assert "3,000 runs, so the chart has 376" in series["notes"][0]["message"]


def test_what_stands_is_set_as_the_commands_set_it(tapline, web):
    night(tapline, 1)
    web.post("expect", package="nightly", schedule="15 2 * * *", zone="UTC", within="40m")
    check = {"path": "kept", "always": 1, "alert": 1, "where": "amount > 49"}
    tap = web.post("runs/1/taps", **check)["data_tap_id"]
    standing = web.get("standing", package="nightly")
    assert standing == {"expectations": tapline.json("expect"), "taps": tapline.json("tap", "list")}
    assert (standing["taps"][0]["keep"], standing["expectations"][0]["within_seconds"]) == (7, 2400)

    assert night(tapline, 2)["unusual"][0]["kind"] == "check"
    caught = tapline.json("tap", "list", 2)[0]["rows_matched"]
    assert values(web.get("runs/2/findings/1")) == [None, caught]

    for wrong, reason in [
        ({"every": "soon"}, "'every' takes a duration"),
        ({"every": "1h", "schedule": "* * * * *"}, "'every' or 'schedule', but not both"),
        ({}, "say how often"),
    ]:
        assert reason in web.post("expect", package="nightly", expect=400, **wrong)
    assert "'always'" in web.post("runs/1/taps", path="kept", keep=2, expect=400)
    web.as_colleague().post("expect", package="nightly", remove=1, expect=403)
    web.post("expect", package="nightly", remove=1)
    web.ask("DELETE", f"taps/{tap}")
    assert web.get("standing", package="nightly") == {"expectations": [], "taps": []}
