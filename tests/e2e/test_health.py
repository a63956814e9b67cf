"""`expect`, `health`, and what Prometheus and the API are told of them."""

import json
import os
import random
import signal
import time
from datetime import datetime, timedelta, timezone
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from harness import BUILD, EXAMPLES, Tapline, act, outside, wait_until
from manual import examples, replay, shell
from nightly import GOOD_NIGHTS, Nightly, in_cents
from releases import FOLDER, unpack
from wire import Publisher, connected

MINUTE, HOUR, DAY = 60, 3600, 86400


class Past:
    """Publishes runs at chosen times, which are seconds since 1970."""

    def __init__(self, publisher):
        self.pb, self.socket = publisher.pb, publisher.socket

    def run(self, package, start, status="SUCCEEDED", took=1):
        def at(seconds, **record):
            return dict(time=int(seconds * 1e9), clock=int((seconds - start + 1) * 1e9), **record)

        records = [at(start, run_begin=dict(package=package))]
        records += [at(start + took, end=dict(status=status))] if status else []
        assert not Publisher(self.pb, self.socket).send(1, *records).error

    def expect(self, **fields):
        request = self.pb.Request(expect=fields).SerializeToString()
        return Publisher(self.pb, self.socket).ask(request).error


@pytest.fixture
def past(tapline, pb):
    tapline.start(BUILD / "tapline", "serve")
    wait_until(lambda: tapline.json("status")[0]["pid"], "the collector")
    with connected(pb, tapline.json("status")[0]["endpoint"]) as publisher:
        yield Past(publisher)


def ago(seconds):
    return time.time() - seconds


def health(tapline, package):
    result = tapline("health", package, "--format", "json", status=None)
    answer = json.loads(result.stdout)
    assert result.returncode == (answer["state"] != "ok")
    return answer


def state(tapline, package):
    return health(tapline, package)["state"]


def test_the_guide(tapline):
    shell(tapline, examples("alerts.md", "sh")[0])
    replay(tapline, examples("alerts.md", "console")[0])


def test_trouble_comes_first_and_quiet_shows_nothing_else(tapline):
    assert tapline("health", "--quiet").stderr == ""
    act(tapline, "run=alpha end")
    quiet = tapline("health", "--quiet", "--format", "csv")
    assert (quiet.stdout, quiet.stderr) == ("", "")
    tapline("exec", "--name", "two\nlines", "-c", "echo no such file >&2; exit 3", status=3)
    assert len(tapline("health", status=1).stdout.splitlines()) == 2
    failed, fine = tapline.json("health", status=1)
    assert (failed["state"], failed["cause"]) == ("failed", "no such file")
    assert (failed["reason"], failed["execution_id"]) == ("run 2 failed (exit 3)", 2)
    assert (fine["package_name"], fine["state"]) == ("alpha", "ok")
    assert tapline.json("health", "--quiet", status=1) == [failed]
    assert state(tapline, "ALPHA") == "ok"
    tapline("exec", "--name", "two\nlines", "true")
    assert tapline("health", "--quiet").stdout == ""


def test_an_unknown_package_does_not_pass_the_gate(tapline):
    tapline("health", "nightly", "--quiet", status=2)
    act(tapline, "run=nightly end")
    assert "nearest package is 'nightly'" in tapline("health", "nighty", status=2).stderr
    tapline("health", "", status=2)
    tapline("prune", "nightly")
    tapline("health", "nightly", status=2)


def test_a_failure_that_is_still_in_the_spool_does_not_pass_the_gate(tapline, past):
    past.run("job", ago(60))
    assert state(tapline, "job") == "ok"
    collector = tapline.collector()
    os.kill(collector, signal.SIGSTOP)
    try:
        tapline("exec", "--name", "job", "false", status=1)
        assert "cannot say that all is well" in tapline("health", "job", status=2).stderr
    finally:
        os.kill(collector, signal.SIGCONT)
    assert state(tapline, "job") == "failed"


def test_the_run_that_ended_last_decides_whenever_it_arrives(tapline, past):
    past.run("job", ago(100))
    past.run("job", ago(200), "FAILED")
    assert state(tapline, "job") == "ok"
    past.run("job", ago(300), "FAILED", took=250)
    past.run("job", ago(10), None)
    assert health(tapline, "job")["reason"] == "run 3 failed"
    tapline("prune", 3)
    assert health(tapline, "job")["reason"] == "run 1 succeeded"
    past.run("job", ago(5), "CANCELED")
    assert state(tapline, "job") == "failed"


def test_a_crash_is_a_failure(tapline):
    tapline("exec", "--name", "job", "-c", "kill -9 $PPID", status=-9)
    wait_until(lambda: state(tapline, "job") == "failed", "the crash")
    assert health(tapline, "job")["reason"] == "run 1 crashed"


def test_an_unusual_run_is_trouble_until_it_is_marked_good(tapline):
    night = Nightly(tapline).settle()
    night(in_cents)
    answer = health(tapline, "nightly")
    assert (answer["state"], answer["execution_id"]) == ("unusual", GOOD_NIGHTS + 1)
    assert answer["cause"] == tapline.json("ls")[0]["first_finding"]
    tapline("mark", "last", "good")
    assert state(tapline, "nightly") == "ok"
    tapline("mark", "last", "bad")
    assert state(tapline, "nightly") == "unusual"


def test_imported_and_created_runs_change_nothing(tapline, past, tmp_path):
    tapline("create", EXAMPLES / "customers.yaml")
    name = tapline.json("ls")[0]["package_name"]
    tapline("health", name, status=2)
    past.run(name, ago(DAY))
    tapline("expect", name, "--every", "1h")
    before = health(tapline, name)
    origin = Tapline(tmp_path, tmp_path / "origin")
    origin("exec", "--name", name, "false", status=1)
    origin("bundle", "last", "-o", "run.zip")
    origin.close()
    tapline("import", "run.zip")
    tapline("stop", 1)
    assert before["state"] == "missed" and health(tapline, name) == before


def test_an_older_store_has_health_once_it_is_migrated(tapline):
    unpack(FOLDER / "0.1.0.tar.xz", tapline)
    runs = [run for run in tapline.json("ls") if run["start_time"] and run["end_time"]]
    imported = {run for (run,) in tapline.stored("SELECT run FROM imported_runs")}
    own = [run for run in runs if run["execution_id"] not in imported]
    own.sort(key=lambda run: run["end_time"])
    wanted = {run["package_full_name"]: run["execution_id"] for run in own}
    answers = tapline.json("health", status=None)
    assert wanted and {a["package_name"]: a["execution_id"] for a in answers} == wanted


def test_a_run_is_missed_once_its_grace_has_passed(tapline, past):
    past.run("job", ago(65 * MINUTE), "FAILED")
    tapline("expect", "job", "--every", "1h")
    assert state(tapline, "job") == "failed"
    tapline("expect", "job", "--every", "1h", "--grace", "4m")
    assert state(tapline, "job") == "missed"
    tapline("prune", "job")
    assert state(tapline, "job") == "missed"
    past.run("job", ago(2))
    assert state(tapline, "job") == "ok"


def test_a_package_that_has_never_run_is_missed(tapline):
    tapline("expect", "job", "--every", "1s")
    due = health(tapline, "job")["next_due_time"]
    tapline("expect", "job", "--every", "1s", "--within", "1h")
    wait_until(lambda: state(tapline, "job") == "missed", "the deadline")
    answer = health(tapline, "job")
    assert answer["next_due_time"] == due and answer["reason"].endswith("it has never run")
    tapline("expect", "job", "--remove")
    assert tapline.json("expect") == tapline.json("health") == []


def test_a_run_that_hangs_is_overdue_though_later_ones_succeed(tapline, past):
    past.run("job", ago(2 * HOUR), None)
    past.run("job", ago(HOUR))
    tapline("expect", "job", "--within", "3h")
    assert state(tapline, "job") == "ok"
    tapline("expect", "job", "--within", "1h 30m", "--every", "5m")
    answer = health(tapline, "job")
    assert (answer["state"], answer["execution_id"]) == ("overdue", 1)
    assert answer["reason"].endswith("at most 1h30m")


def test_clockwork_gets_a_suggestion_that_can_be_typed(tapline, past):
    for hours, late in zip(range(5, 0, -1), (3, 40, 0, 25, 11)):
        past.run("my job", ago(hours * HOUR - HOUR / 2 - late))
        past.run("erratic", ago(hours * hours * HOUR))
        suggestion = health(tapline, "my job")["suggestion"]
        assert suggestion == (None if hours > 1 else "tapline expect 'my job' --every 1h")
    assert health(tapline, "erratic")["suggestion"] is None
    assert suggestion in tapline("health").stdout
    shell(tapline, suggestion)
    assert health(tapline, "my job")["suggestion"] is None


def test_what_is_wrong_is_refused_by_name_and_changes_nothing(tapline, past):
    tapline("expect", "job", "--schedule", "@daily", env={"TZ": ":Asia/Tokyo"})
    before = tapline.json("expect")
    assert [(e["zone"], e["grace_seconds"]) for e in before] == [("Asia/Tokyo", 300)]
    schedules = ["", "15 2 * *", "15 2 * * * job", "@reboot", "60 * * * *", "0 0 30 feb *"]
    schedules += [f"{minute} * * * *" for minute in ("*/0", "5/10", "9-3", "1,", "-1", "9" * 30)]
    schedules += ["0 0 0 * *", "0 0 * * 8", "0 0 * foo *", "0 0 ? * mon", "0 0 * * 5L"]
    cases = [("--schedule", text) for text in schedules]
    cases += [("--every", text) for text in ("", "5", "0s", "-1h", "1mo", "5ms", "1e99d", "1h x")]
    cases += [("--within", "soon"), ("--every", "1h", "--grace", "a while")]
    cases += [("--schedule", "@daily", "--zone", z) for z in ("Mars/Base", "Europe", "", "../x")]
    for options in cases:
        assert f"'{options[-1]}'" in tapline("expect", "job", *options, status=2).stderr
    clashes = "--every 1h --schedule @daily", "--grace 1m", "--zone UTC", "--remove --every 1h"
    for options in clashes:
        assert "--" in tapline("expect", "job", *options.split(), status=2).stderr
    assert "name a package" in tapline("expect", "--every", "1h", status=2).stderr
    assert "ten years" in past.expect(package="job", every=2**62)
    assert tapline.json("expect") == before


def next_due_times(tapline, past, cases):
    """Each case is a schedule, its zone, and the last start."""
    for number, (schedule, zone, start) in enumerate(cases):
        past.run(str(number), start)
        assert not past.expect(package=str(number), schedule=schedule, zone=zone)
    answers = sorted(tapline.json("health", status=None), key=lambda a: int(a["package_name"]))
    return [datetime.fromisoformat(answer["next_due_time"]) for answer in answers]


def test_schedules_are_read_as_cron_reads_them(tapline, past):
    wanted = {  # after noon on Wednesday, 1 January 2025
        "@hourly": "2025-01-01 13:00",
        "@Weekly": "2025-01-05 00:00",
        "@yearly": "2026-01-01 00:00",
        " 05\t2  * * * ": "2025-01-02 02:05",
        "10-50/20,7 9,12 * * *": "2025-01-01 12:07",
        "0 0 * * 7": "2025-01-05 00:00",
        "0 0 * * SAT-sun": "2025-01-04 00:00",
        "0 0 * mar-May/2 monday": "2025-03-03 00:00",
        "0 0 13 * fri": "2025-01-03 00:00",
        "0 0 2 * fri": "2025-01-02 00:00",
        "0 0 */10 * fri": "2025-01-31 00:00",
        "0 0 29 2 *": "2028-02-29 00:00",
        "0 0 29 2 */7": "2032-02-29 00:00",
    }
    noon = datetime(2025, 1, 1, 12, tzinfo=timezone.utc).timestamp()
    found = next_due_times(tapline, past, [(schedule, "UTC", noon) for schedule in wanted])
    assert dict(zip(wanted, (f"{due:%F %R}" for due in found))) == wanted


def tick_like_cron(minutes, hours, follows_clock, zone, start):
    """Wakes each minute. A job at a fixed time runs when the clock first reaches or passes it."""

    def clock(moment):
        return datetime.fromtimestamp(moment, zone).replace(tzinfo=None)

    def is_named(reading):
        return reading.minute in minutes and reading.hour in hours

    reached = max(clock(start - back * MINUTE) for back in range(180))
    for moment in range(start + MINUTE, start + 3 * DAY, MINUTE):
        due = follows_clock and is_named(clock(moment))
        while reached < clock(moment):
            reached += timedelta(minutes=1)
            due = due or (not follows_clock and is_named(reached))
        if due:
            return moment


def test_daylight_saving_agrees_with_zoneinfo(tapline, past):
    chance = random.Random(1)
    zones = ["Europe/Paris", "Europe/Dublin", "America/New_York", "America/Santiago"]
    zones += ["America/Havana", "Australia/Lord_Howe", "Pacific/Chatham", "Antarctica/Troll"]
    cases, wanted = [], []
    while len(cases) < 160:
        zone = ZoneInfo(chance.choice(zones))

        def offset(moment):
            return datetime.fromtimestamp(moment, zone).utcoffset()

        change = chance.randrange(50 * 365, 75 * 365) * DAY  # from 2020 to 2045
        for step in 7 * DAY, HOUR:
            while offset(change + step) == offset(change):
                change += step
        near = datetime.fromtimestamp(change, zone).hour
        minute, hour = chance.choice([0, 15, 30, 59]), (near + chance.randrange(3)) % 24
        minutes = chance.choice([(minute, {minute})] * 3 + [("*/20", {0, 20, 40})])
        hours = chance.choice([(hour, {hour})] * 3 + [("*", range(24)), ("0-4", range(5))])
        schedule = f"{minutes[0]} {hours[0]} * * *"
        start = change + chance.randrange(-12, 24) * 5 * MINUTE
        cases.append((schedule, zone.key, start))
        wanted.append(tick_like_cron(minutes[1], hours[1], "*" in schedule[:-5], zone, start))
    found = [due.timestamp() for due in next_due_times(tapline, past, cases)]
    assert list(zip(cases, found)) == list(zip(cases, wanted))


def test_the_api_gives_the_same(tapline, web):
    tapline("exec", "--name", "job", "false", status=1)
    tapline("expect", "other", "--every", "1d")
    assert web.get("health") == {"packages": tapline.json("health", status=1)}
    assert web.get("health", package="other") == {"packages": tapline.json("health", "other")}
    web.get("health", package="nothing", expect=404)


def test_prometheus_gets_states_durations_and_rows(tapline, past):
    past.run("slow", ago(DAY), took=2.5)
    tapline("expect", "slow", "--every", "1h")
    for last in 9, 3:
        line = f"(echo id,n; seq -f %g,1 {last}) | tapline probe raw"
        tapline("exec", "--name", "job", "-c", line)
    lines = tapline("metrics").stdout.splitlines()
    assert [line for line in lines if line.startswith("tapline_health") and line[-1] != "0"] == [
        'tapline_health{package="slow",state="missed"} 1',
        'tapline_health{package="job",state="ok"} 1',
    ]
    assert 'tapline_health{package="slow",state="ok"} 0' in lines
    assert 'tapline_last_run_duration_seconds{package="slow"} 2.5' in lines
    (rows,) = [line for line in lines if line.startswith("tapline_last_run_rows") and "raw" in line]
    assert rows.startswith('tapline_last_run_rows{package="job",task="')
    assert rows.endswith('path="Paths[raw.Output]"} 3')


def test_the_alert_rules_fire_on_real_metrics(tapline):
    promtool = Path(outside("TAPLINE_SERVERS")) / "usr/bin/promtool"
    (rules,) = examples("forwarding.md", "yaml")
    tapline("exec", "--name", "good", "true")
    tapline("exec", "--name", "bad", "false", status=1)
    lines = [line for line in tapline("metrics").stdout.splitlines() if line[0] != "#"]
    samples = [line.rsplit(" ", 1) for line in lines + ['up{job="tapline"} 0']]
    firing = [
        'ALERTS{alertname="TaplineTrouble",alertstate="firing",package="bad",state="failed"}',
        'ALERTS{alertname="TaplineDown",alertstate="firing",job="tapline"}',
    ]
    alerts = [dict(labels=labels, value=1) for labels in firing]
    test = dict(
        interval="1m",
        input_series=[dict(series=name, values=f"{value}+0x10") for name, value in samples],
        promql_expr_test=[dict(expr="ALERTS", eval_time="10m", exp_samples=alerts)],
    )
    (tapline.folder / "rules.yml").write_text(rules)
    suite = dict(rule_files=["rules.yml"], tests=[test])
    (tapline.folder / "test.yml").write_text(json.dumps(suite))
    tapline.execute(promtool, "check", "rules", "rules.yml")
    tapline.execute(promtool, "test", "rules", "test.yml")
