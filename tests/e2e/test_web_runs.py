"""Runs, graphs and logs through the dashboard's API."""

import random

from flows import path, record
from harness import EXAMPLES
from puppet import Puppet, play


def run_example(tapline, *options, source=EXAMPLES / "customers.csv", output="o.csv", status=0):
    parameters = ["--param", f"input={source}", "--param", f"output={output}"]
    tapline("run", EXAMPLES / "customers.yaml", *parameters, *options, status=status)


def settled(tapline, web):
    """The API waits only a second for the collector, and the command line longer."""
    tapline("ls")
    return web


def ids(answer):
    return [run["execution_id"] for run in answer["runs"]]


def texts(page):
    return [event["message"] for event in page["events"]]


def test_an_empty_home_has_empty_answers_until_a_run_changes_it(tapline, web):
    assert web.get("runs") == {"runs": [], "more": False}
    assert web.get("packages")["packages"] == web.get("live")["runs"] == []
    before = web.get("changes")
    assert before["home"] == str(tapline.home)
    Puppet(tapline, "nightly", "info hello")
    assert settled(tapline, web).get("changes")["version"] != before["version"]
    assert ids(web.get("live")) == [1]


def test_runs_are_filtered_searched_and_paged(tapline, web):
    play(tapline, "orders", "parameter region Émea", "rows a 5", "rows b 9", "end 7")
    play(tapline, "billing", "info overdue", "end 4")
    play(tapline, "orders", "parameter region asia", "rows a 2", "end 4")
    assert tapline.json("ls") == web.get("runs")["runs"]
    for wanted, found in [
        ({"package": "ORDERS"}, [3, 1]),
        ({"status": "failed", "since": "1h"}, [3, 2]),
        ({"param": "region=asia"}, [3]),
        ({"q": "ill"}, [2]),
        ({"q": "éMEA"}, [1]),
        ({"q": "2"}, [2]),
        ({"q": web.get("runs/1")["execution_uuid"][:13]}, [1]),
        ({"before": 3, "limit": 1}, [2]),
    ]:
        assert ids(web.get("runs", **wanted)) == found, wanted
    assert web.get("runs", limit=2)["more"] and not web.get("runs", limit=3)["more"]
    assert [hit["execution_id"] for hit in web.get("search", q="OVERDUE")["hits"]] == [2]

    history = [
        (p["package_name"], p["runs"], [(r["status"], r["rows_sent"]) for r in p["history"]])
        for p in web.get("packages")["packages"]
    ]
    assert history == [
        ("orders", 2, [("failed", 2), ("succeeded", 9)]),
        ("billing", 1, [("failed", None)]),
    ]


def test_answers_are_those_of_the_command_line(tapline, web):
    run_example(tapline, "--tap", "*")
    (tapline.folder / "few.csv").write_text("CustomerCode,CustomerName\n1001,ann\n")
    run_example(tapline, "--tap", "*", source="few.csv")
    run_example(tapline, output="/dev/full", status=1)
    report = {**tapline.json("report", 1)[0], "messages": [], "profiles": []}
    assert web.get("runs/1") == report
    assert web.get("runs/3/why") == tapline.json("why", 3)[0]
    assert web.get("runs/2/diff") == tapline.json("diff", 2, status=1)[0]
    step = ["--from", "Read Customer", "--to", "Capital", "--key", "CustomerCode", "--limit", 50]
    assert web.get(
        "runs/1/diff", to="Capital", key="CustomerCode", **{"from": "Read Customer"}
    ) == tapline.json("diff", 1, *step, status=1)[0]
    traced = tapline.json("trace", 1, "CustomerCode=1002")[0]
    assert web.get("runs/1/trace", column="CustomerCode", value=1002) == traced
    profiles = web.get("runs/1/profile", path="Capital", whole=1)["profiles"]
    assert profiles and all(p in tapline.json("report", 1)[0]["profiles"] for p in profiles)


def drawn(graph):
    names = [component["name"] for component in graph["components"]]
    return (
        {component["name"]: component["state"] for component in graph["components"]},
        [(names[p["from"]], None if p["to"] is None else names[p["to"]]) for p in graph["paths"]],
    )


def test_a_graph_shows_the_component_that_failed(tapline, web):
    run_example(tapline, "--tap", "Capital")
    run_example(tapline, output="/dev/full", status=1)
    graph = settled(tapline, web).get("runs/1/graph")
    chain = ["Read Customer", "Capital", "Row Count", "Sort", "Write Sorted"]
    assert drawn(graph) == (dict.fromkeys(chain, "succeeded"), list(zip(chain, chain[1:])))
    assert [(p["rows_sent"], p["tapped"]) for p in graph["paths"]][:2] == [(8, False), (8, True)]
    assert graph["paths"][1]["output"] == "Derived Column Output"
    states, _ = drawn(web.get("runs/2/graph"))
    assert states == {**dict.fromkeys(chain, "stopped"), "Write Sorted": "failed"}


def test_a_graph_has_branches_unjoined_paths_and_a_created_runs_paths(tapline, web):
    routes = "In>Split", "Split.Good>Load", "Split.Bad"
    record(tapline, *(path(route, "id", [[1]]) for route in routes), tap=None)
    graph = settled(tapline, web).get("runs/1/graph")
    assert drawn(graph)[1] == [("In", "Split"), ("Split", "Load"), ("Split", None)]

    job = Puppet(tapline, "pipe", "rows raw 3", "rows clean 2")
    states, joins = drawn(settled(tapline, web).get("runs/2/graph"))
    assert states == {"raw": "running", "clean": "running"}
    assert joins == [("raw", None), ("clean", None)]
    job.do("end 7")

    parameters = ["--param", f"input={EXAMPLES}/customers.csv", "--param", "output=o.csv"]
    tapline("create", EXAMPLES / "customers.yaml", *parameters)
    web.post("runs/3/taps", path="Sort")
    graph = web.get("runs/3/graph")
    assert set(drawn(graph)[0].values()) == {"waiting"}
    assert [p["tapped"] for p in graph["paths"]] == [False, False, False, True]
    described = web.get("runs/3/path", path="Sort")
    assert "CustomerName" in described["columns"] and described["taps"][0]["status"] == "waiting"


def test_the_log_and_the_search_take_a_stream_and_a_level(tapline, web):
    tapline("exec", "--", "sh", "-c", "echo ERROR: a; echo 0 errors >&2; echo error: b >&2")
    for stream, wanted in ("stdout", "ERROR: a"), ("stderr", "error: b"):
        page = web.get("runs/1/log", level="error", stream=stream)
        hits = web.get("search", q="error", level="error", stream=stream)["hits"]
        assert [event["message"] for event in page["events"] + hits] == [wanted, wanted]
    assert web.get("runs/1/log", stream="stderr")["total"] == 2


def test_any_page_of_a_growing_log_is_that_part_of_the_whole(tapline, web):
    chance = random.Random(6)
    job = Puppet(tapline, "nightly")
    for _ in range(3):
        job.do("begin Load", *(f"{chance.choice(['info', 'warning'])} n{n}" for n in range(90)))
        job.do("end 7", "count 150")
        for options, flags in [
            ({}, []),
            ({"level": "warning"}, ["--level", "warning"]),
            ({"task": "Load"}, ["--task", "Load"]),
        ]:
            whole = [event["event_message_id"] for event in tapline.json("log", 1, *flags)]
            for _ in range(4):
                at, limit = chance.randrange(len(whole)), chance.randint(1, 140)
                for place, first, end in [
                    ({"offset": at}, at, at + limit),
                    ({"offset": at - len(whole)}, at, at + limit),
                    ({"after": whole[at]}, at + 1, at + 1 + limit),
                    ({"before": whole[at]}, max(at - limit, 0), at),
                ]:
                    page = web.get("runs/1/log", limit=limit, **options, **place)
                    assert (page["total"], page["offset"]) == (len(whole), first)
                    assert [e["event_message_id"] for e in page["events"]] == whole[first:end]


def test_a_word_in_message_150000_of_200000_is_found_and_shown_in_its_place(tapline, web):
    line = "seq 200000 | sed '150000s/$/ Zebra/'; exit 3"
    tapline("exec", "--name", "long", "-c", line, status=3)
    found = settled(tapline, web).get("runs/last/log", q="zebra")
    assert (found["total"], texts(found)) == (1, ["150000 Zebra"])
    page = web.get("runs/last/log", around=found["events"][0]["event_message_id"], limit=3)
    assert texts(page) == ["149999", "150000 Zebra", "150001"]
    assert page["total"] >= 200_000 and 149_998 <= page["offset"] < 150_010
    assert web.get("runs/last/why")["status"] == "failed"


def test_a_long_message_is_cut_between_characters_and_can_be_had_whole(tapline, web):
    long = "a" + "€" * 20_000
    tapline("exec", "--", "cat", input=long.encode() + b"\n\xa2<script>\0\n", text=False)
    first, second = (e for e in settled(tapline, web).get("runs/1/log")["events"] if e["stream"])
    assert first["message"] == long[: 1 + (16384 - 1) // 3] and first["message_size"] == 60_001
    assert web.get(f"runs/1/log/{first['event_message_id']}")["message"] == long
    assert second["message"] == "\\xA2<script>\0"
