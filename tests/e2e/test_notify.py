"""Notices: what is told and when, and that a bad receiver or a crash loses none."""

import json
import re
import socket
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest

from harness import BUILD, SOAK, files_holding, parse_json_lines, wait_until
from puppet import Puppet, play
from test_crashes import kill_lock_holder

SECRET = "T0-B0-s3cr3tT0ken"


@pytest.fixture
def chat(tapline, target):
    tapline("notify", "-", input=f"\ufeff{target.url}/hooks/{SECRET}?key=1\r\n")
    return target


def bodies(chat):
    return [body for _, body in chat.taken]


def told(tapline, chat):
    """The notices since the last call, once all that are due have been delivered."""
    tapline("health", "--notify", status=None)
    fresh, chat.taken = bodies(chat), []
    return fresh


def states(notices):
    return [(notice["package_name"], notice["state"], notice["execution_id"]) for notice in notices]


def outbox(tapline):
    return closing(sqlite3.connect(tapline.home / "notify/outbox.db", 60, isolation_level=None))


def status(tapline):
    return tapline.json("status")[0]


def test_trouble_its_change_and_recovery_are_each_told_once(tapline, chat):
    tapline("notify", "--dashboard", "https://example.com/tapline/")
    play(tapline, "job", "end 7")
    assert told(tapline, chat) == []

    play(tapline, "job", "error disk 1 is full", "end 4")
    ((path, notice),) = wait_until(lambda: chat.taken, "a notice that no command asked for")
    assert path == f"/hooks/{SECRET}?key=1"
    for part in "`job`", "failed", "disk 1 is full", "tapline why 2":
        assert part in notice["text"]
    assert notice["text"].endswith("\nhttps://example.com/tapline/runs/2")
    play(tapline, "job", "error disk 2 is full", "end 4")
    assert states(told(tapline, chat)) == [("job", "failed", 2)]

    play(tapline, "job")
    (crash,) = told(tapline, chat)
    assert crash["state"] == "failed" and "crashed" in crash["text"]
    play(tapline, "job", "end 7")
    (recovery,) = told(tapline, chat)
    assert states([recovery]) == [("job", "ok", 5)] and "recovered" in recovery["text"]
    play(tapline, "job", "end 7")
    assert told(tapline, chat) == []


def test_a_cause_that_never_repeats_does_not_flood(tapline, chat):
    sent = []
    for word in "one", "two", "three", "four", "five", "six":
        play(tapline, "job", f"error cannot open {word}", "end 4")
        sent += told(tapline, chat)
    assert [notice["execution_id"] for notice in sent] == [1, 2, 3, 4]


def test_history_is_not_replayed_but_the_next_failure_is_told(tapline, target):
    play(tapline, "job", "end 4")
    play(tapline, "mended", "end 4")
    tapline("notify", target.url)
    assert told(tapline, target) == []
    play(tapline, "job", "end 4")
    play(tapline, "mended", "end 7")
    assert states(told(tapline, target)) == [("job", "failed", 3)]


def test_an_unusual_run_is_told_without_a_recovery_between_two(tapline, chat):
    for rows in 500, 510, 495, 505, 490, 515, 502, 20:
        play(tapline, "job", f"rows raw {rows}", "end 7")
    (notice,) = told(tapline, chat)
    assert states([notice]) == [("job", "unusual", 8)] and "20 rows" in notice["text"]
    play(tapline, "job", "rows raw 21", "end 7")
    assert told(tapline, chat) == []
    tapline("mark", 9, "good")
    assert states(told(tapline, chat)) == [("job", "ok", 9)]


def test_a_running_collector_notices_missed_and_overdue_runs(tapline, chat):
    server = tapline.start(BUILD / "tapline", "serve", stderr=subprocess.PIPE)
    assert b"collecting" in server.stderr.readline()
    tapline("expect", "absent", "--every", "1s", "--grace", "0s")
    tapline("expect", "slow", "--within", "1s")
    slow = Puppet(tapline, "slow", "info begun")
    wait_until(lambda: len(chat.taken) == 2, "both notices")
    assert sorted(states(told(tapline, chat))) == [
        ("absent", "missed", None), ("slow", "overdue", 1)
    ]
    slow.process.communicate(b"end 7\n")
    assert states(told(tapline, chat)) == [("slow", "ok", 1)]


def test_a_collector_killed_between_a_verdict_and_its_notice_loses_none(tapline, chat):
    for rows in 500, 510, 495, 505, 490, 515, 502:
        play(tapline, "job", f"rows raw {rows}", "end 7")
    with outbox(tapline) as database:
        database.execute("BEGIN IMMEDIATE")  # so that nothing can be queued
        play(tapline, "job", "rows raw 20", "end 7")
        assert tapline.json("ls")[0]["verdict"] == "unusual"
        assert kill_lock_holder(tapline)
        wait_until(lambda: not tapline.collector(), "the collector to be gone")
    assert chat.taken == []
    tapline("ls")
    wait_until(lambda: chat.taken, "the next collector's notice")
    assert states(told(tapline, chat)) == [("job", "unusual", 8)]


def test_a_receiver_that_hangs_holds_up_nothing_and_loses_nothing(tapline, chat):
    tapline("notify", "--command", "cat >> heard")
    heard = tapline.folder / "heard"
    chat.open.clear()
    chat.answers = [(0, "")]
    for count, ending in enumerate([4, 7, 4], 1):
        play(tapline, "job", f"end {ending}")
        wait_until(lambda: heard.exists() and heard.read_text().count("\n") == count, "the other")
    wait_until(lambda: chat.authorizations and status(tapline)["notices_waiting"] == 3, "a try")
    tapline("serve", "--stop")
    assert "Notices    3 waiting" in tapline("status").stdout

    chat.open.set()
    wait_until(lambda: not chat.answers, "the request that was given up")
    notices = told(tapline, chat)
    assert states(notices) == [("job", "failed", 1), ("job", "ok", 2), ("job", "failed", 3)]
    assert notices == parse_json_lines(heard.read_text())


def test_a_refusal_is_shown_and_tried_again_by_the_same_collector(tapline, chat):
    chat.answers = [(404, f"Cannot POST /hooks/{SECRET}")]
    play(tapline, "job", "end 4")
    wait_until(lambda: chat.taken, "the second try")
    assert len(chat.authorizations) == 2
    wait_until(lambda: status(tapline)["notices_waiting"] == 0, "the outbox to be empty")
    assert status(tapline)["notice_error"] is None


def test_retry_after_is_honoured_across_a_restart(tapline, chat):
    chat.answers, chat.retry_after = [(429, "rate_limited")], "1800"
    began = time.time()
    play(tapline, "job", "end 4")
    assert "answered 429: rate_limited" in tapline("health", "--notify", status=1).stderr
    assert kill_lock_holder(tapline)
    assert told(tapline, chat) == [] and len(chat.authorizations) == 1
    assert re.search(r"Notices +1 waiting; receiver 1: .* answered 429", tapline("status").stdout)
    with outbox(tapline) as database:
        ((next_try,),) = database.execute("SELECT next_try_time / 1e9 FROM receivers")
        assert began + 1800 <= next_try <= time.time() + 1800
        database.execute("UPDATE receivers SET next_try_time = 0")
    assert states(told(tapline, chat)) == [("job", "failed", 1)]


@pytest.mark.skipif(not SOAK, reason="it waits out two of a collector's idle lives")
def test_a_collector_on_demand_stays_for_a_try_that_is_near_but_not_for_ever(tapline, chat):
    chat.answers, chat.retry_after = [(429, "")] * 2, "11"  # longer than its idle life
    play(tapline, "job", "end 4")
    wait_until(lambda: status(tapline)["notice_error"], "the first try")
    chat.retry_after = "1800"
    wait_until(lambda: not tapline.collector(), "the collector to leave")
    assert chat.answers == [] and status(tapline)["notices_waiting"] == 1


def test_recorded_text_stays_text(tapline, chat):
    tapline("notify", "--command", "cat > heard")
    name = "@all <!here> `$(touch x)` &amp; [a](http://example.com)"
    play(tapline, name, "error <!channel> *b* <http://example.com> $(touch x)", "end 4")
    (notice,) = told(tapline, chat)
    assert notice["package_name"] == name
    assert json.loads((tapline.folder / "heard").read_text()) == notice
    assert not (tapline.folder / "x").exists()
    assert not re.search(r"[<>]|[@&]\w|://", notice["text"])
    assert not re.search(r"touch|\*|\[|here|all\b", re.sub("`[^`\n]+`", "", notice["text"]))


CAUSES = {
    "ValueError: could not convert string to float: 'O'Brien'":
        "ValueError: could not convert string to float: …",
    "Key (email)=(ada@example.com) already exists": "Key (email)=… already exists",
    "Failing row contains (7, Ada King, null).": "Failing row contains ….",
    "bad line: 7,Ada King,London": "bad line: …",
    'rejected {"name": "Ada"} by b\'Ada\'': "rejected … by b…",
    "no account for ada@example.com or 4111-1111-1111-1111": "no account for … or …",
    "[Errno 2] No such file or directory: '/data/in.csv'":
        "[Errno 2] No such file or directory: '/data/in.csv'",
    "ORA-00942: can't read line 12, column 3": "ORA-00942: can't read line 12, column 3",
    "printf: ‘Ada’: expected a number, not »King«": "printf: …: expected a number, not …",
    "expected 12,000 rows, and got 3": "expected 12,000 rows, and got 3",
    "é" * 400: "é" * 150,
}


def test_a_cause_is_told_without_the_values_of_rows(tapline, chat):
    for number, line in enumerate(CAUSES):
        play(tapline, f"job{number:02}", f"error {line}", "end 4")
    causes = {notice["package_name"]: notice["cause"] for notice in told(tapline, chat)}
    assert [causes[name] for name in sorted(causes)] == list(CAUSES.values())


def test_the_url_is_in_one_private_file_and_is_never_shown(tapline, chat):
    chat.answers = [(404, f"Cannot POST /hooks/{SECRET}")]
    said = [tapline("notify", "--test", status=1), tapline("notify"), tapline("status")]
    assert all("answered 404" in each.stdout + each.stderr for each in said)
    assert not any(SECRET in each.stdout + each.stderr for each in said)
    (file,) = files_holding(tapline.home, SECRET)
    assert file.stat().st_mode & 0o77 == file.parent.stat().st_mode & 0o77 == 0

    tapline("notify", "--test")
    assert states(bodies(chat)) == [(None, "test", None)]
    tapline("notify", f"{chat.url}/hooks/{SECRET}?key=1")
    assert [each["target"] for each in tapline.json("notify")] == [f"{chat.url}/…"]
    tapline("notify", "--remove", 1)
    assert tapline.json("notify") == [] and not files_holding(tapline.home, SECRET)


def test_a_test_says_why_it_failed(tapline):
    said = tapline("notify", "--test", "--command", "echo no mailer >&2; exit 3", status=1).stderr
    assert "exited with 3: no mailer" in said
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        server = f"127.0.0.1:{deaf.getsockname()[1]}"
        said = tapline("notify", "--test", f"http://me:{SECRET}@{server}/x", status=1).stderr
    assert f"no answer from http://{server}/…" in said and SECRET not in said
    assert status(tapline)["notices_waiting"] == 0


def test_what_is_wrong_is_refused_by_name_and_changes_nothing(tapline):
    for words, reason in [
        ([f"example.com/{SECRET}"], "URL must be like"),
        ([f"ftp://example.com/{SECRET}"], "URL must be like"),
        ([f"https://example.com/a b/{SECRET}"], "URL must be like"),
        ([f"https:///{SECRET}"], "URL"),
        (["-"], "URL must be like"),
        (["add", f"https://example.com/{SECRET}"], "one receiver at a time"),
        (["--command", " "], "command is empty"),
        (["--dashboard", f"https://example.com/?token={SECRET}"], "no token"),
        (["--test"], "nobody to notify"),
    ]:
        said = tapline("notify", *words, status=2).stderr
        assert reason in said and SECRET not in said, words
    assert not tapline.home.exists()
    assert "no receiver 7" in tapline("notify", "--remove", 7, status=2).stderr


@pytest.mark.skipif(not SOAK, reason="it waits out a delivery's time limit")
def test_a_receiver_that_takes_too_long_is_given_up(tapline, chat):
    chat.open.clear()
    tapline("notify", "--command", "sleep 1000")
    play(tapline, "job", "end 4")
    said = tapline("health", "--notify", status=1).stderr
    assert "timed out" in said and "did not end within 30 s" in said
    assert status(tapline)["notices_waiting"] == 2
