"""Two collectors and two real ClickHouse shards. It is one test, so that they start once."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from clickhouse import CLUSTER, HEADERS, PASSWORD, two_shards
from harness import BUILD, Actor, Tapline, act, files_holding, outside, wait_until
from manual import examples, shell


@pytest.fixture
def shards(tmp_path):
    with two_shards(Path(outside("TAPLINE_SERVERS")), tmp_path) as both:
        wait_until(lambda: all(shard.answers() for shard in both), "ClickHouse")
        yield both


@pytest.fixture
def other(tmp_path):
    program = Tapline(tmp_path, tmp_path / "other")
    yield program
    program.close()


@pytest.mark.ordinary_build(only="ClickHouse takes long to start")
def test_a_fleet_has_everything_once_though_a_shard_is_killed(tapline, other, shards):
    first, second = shards
    tapline.env["TAPLINE_HEADERS"] = other.env["TAPLINE_HEADERS"] = HEADERS
    for shard in shards + [first]:
        tapline("forward", "clickhouse", shard.url, "--create", "--cluster", CLUSTER)
    slow = Actor(tapline, "run=slow", "path=Read", "rows=7", "wait", "end=failed")
    other("tap", "add", "--next", "it's", "Read", "--where", "id > 2")
    other("tap", "add", "--next", "it's", "Read", "--max-rows", 2)
    act(other, "run=it's say=Straße'\\%_x kinds path=Read rows=4 end")
    other("forward", "clickhouse", second.url, "--once")
    assert first.ask("SELECT count() FROM tapline.tapped_rows") == "0"
    for shard in shards:
        other("forward", "clickhouse", shard.url, "--once", "--rows")
    forwarder = tapline.start(
        BUILD / "tapline", "forward", "clickhouse", first.url, stderr=subprocess.PIPE
    )
    wait_until(lambda: first.ask("SELECT count() FROM tapline.runs") == "2", "the first runs")

    second.kill()
    for _ in range(30):
        act(tapline, "run=load info=200 path=Read rows=10 end")
    slow.finish()
    assert b"trying again" in forwarder.stderr.readline()
    second.start()
    assert b"answers again" in forwarder.stderr.readline()
    forwarder.kill()
    forwarder.wait()
    tapline("forward", "clickhouse", first.url, "--once")
    check_contents(tapline, other, shards)

    # Everything is sent a second time, through the other server.
    first.ask("SYSTEM STOP MERGES")
    tapline("forward", "clickhouse", second.url, "--once")
    raw, final = (first.ask(f"SELECT count() FROM tapline.{t}") for t in ("events_all", "events"))
    assert int(raw) > int(final)
    check_contents(tapline, other, shards)
    check_questions(tapline, other, ["--fleet", first.url])
    check_manual(tapline, shards)
    assert files_holding(tapline.home, PASSWORD) == []

    tap = other("tap", "add", "--next", "more", "Read").stdout.strip()
    act(other, "run=more path=Read rows=1 end")
    assert "has not sent" not in other("prune", "--tap", 1).stderr
    assert "has not sent all of run 2" in other("prune", "--tap", tap).stderr
    assert "pruned before" in other("forward", "clickhouse", first.url, "--once").stderr

    act(tapline, "run=imported say=hello end")
    tapline("bundle", "last", "-o", "run.zip")
    other("import", tapline.folder / "run.zip")
    act(other, "run=native say=hello end")
    other("forward", "clickhouse", first.url, "--once")
    assert first.ask("SELECT package_name FROM tapline.events WHERE message = 'hello'") == "native"


def check_contents(tapline, other, shards):
    def fleet(sql):
        return [tuple(row.values()) for row in tapline.json("sql", "--fleet", shards[0].url, sql)]

    events = "SELECT uuid, e.id, hex(message) FROM events e JOIN runs r ON r.id = e.run"
    assert sorted(fleet("SELECT execution_uuid, event_message_id, hex(message) FROM events")) == (
        sorted(tapline.query(events) + other.query(events))
    )
    runs = "SELECT package_name AS p, status, count() FROM runs GROUP BY p, status ORDER BY p"
    assert fleet(runs) == [
        ("it's", "succeeded", 1),
        ("load", "succeeded", 30),
        ("slow", "failed", 1),
    ]
    assert fleet("SELECT count(), sum(rows_sent) FROM row_counts") == [(32, 311)]
    rows = fleet("SELECT data_tap_id, row_number, data FROM tapped_rows ORDER BY row_number")
    assert [(tap, number, json.loads(data)) for tap, number, data in rows] == [
        (1 if n > 2 else 2, n - 1, {"id": n, "name": f"name-{n}"}) for n in range(1, 5)
    ]
    assert all(shard.ask("SELECT count() FROM tapline.events_shard") != "0" for shard in shards)


def check_manual(tapline, shards):
    """Its lines, with our addresses, and with forwarders that stop when they are done."""
    targets, _, creating, asking = examples("forwarding.md", "sh")
    to_clickhouse = targets.splitlines()[2].replace("localhost", "shard1")
    lines = f"{creating}{to_clickhouse}\n{asking}"
    lines = re.sub(r"(forward \w+ \S+)(?= *(#|$))", r"\1 --once", lines, flags=re.MULTILINE)
    for number, shard in enumerate(shards, 1):
        lines = lines.replace(f"http://shard{number}:8123", shard.url)
    said = shell(tapline, lines)
    assert "slow" in said and "count()" in said


def check_questions(tapline, other, fleet):
    (here,), (there,) = other.json("ls"), tapline.json("ls", "IT'S", *fleet)
    assert there == {key: here[key] for key in there}
    assert [r["package_name"] for r in tapline.json("ls", "--status", "failed", *fleet)] == ["slow"]
    assert [r["package_name"] for r in tapline.json("ls", "-n", 2, *fleet)] == ["load", "load"]
    assert here["execution_uuid"] in tapline("ls", *fleet).stdout

    (here,), (there,) = other.json("search", "'\\%_"), tapline.json("search", "STRAßE'\\%_", *fleet)
    assert (there["message"], there["message_time"]) == (here["message"], here["message_time"])
    errors = tapline.json("search", "a", "--level", "error", "--package", "it's", *fleet)
    assert [hit["message"] for hit in errors] == ["a\0b"]
    assert "Straße" in tapline("search", "straße", "--run", there["execution_uuid"], *fleet).stdout

    odd = "SELECT -1 AS a, 0.5 AS b, [1, 2] AS c, toNullable('x') AS d"
    assert tapline.csv("sql", odd, "--format", "csv", *fleet)[1] == ["-1", "0.5", "[1,2]", "x"]
    exact = (
        "SELECT nan AS a, -inf AS b, toDecimal128('12345678901234567890.1', 1) AS c, NULL AS d,"
        r" '\\N' AS `e\t`, 'a\tb\n\'' AS f, ['x\''] AS g, 18446744073709551615 AS h;"
    )
    assert tapline.json("sql", exact, *fleet) == [{
        "a": "NaN", "b": "-Infinity", "c": "12345678901234567890.1", "d": None, "e\t": "\\N",
        "f": "a\tb\n'", "g": r"['x\'']", "h": "18446744073709551615",
    }]
    assert "Syntax error" in tapline("sql", "SELECT 'A' FORMAT TSV", *fleet, status=2).stderr
    assert "row_counts" in tapline("sql", "--tables", *fleet).stdout
    assert "readonly" in tapline("sql", "DROP TABLE runs", *fleet, status=2).stderr
    wrong = {"TAPLINE_HEADERS": HEADERS + "-not"}
    said = tapline("ls", *fleet, env=wrong, status=2).stderr
    assert "check the credentials" in said and PASSWORD not in said

    reader = {"TAPLINE_HEADERS": HEADERS.replace("default", "reader")}
    assert tapline.json("ls", *fleet, env=reader) == tapline.json("ls", *fleet)
    assert tapline.json("sql", "SELECT 1 AS a", "--timeout", 60, *fleet, env=reader) == [{"a": 1}]
    assert "default.nothing" in tapline("sql", "DESC default.nothing", *fleet, status=2).stderr
