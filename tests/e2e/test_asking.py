"""ls, log and report."""

import json
from datetime import datetime, timedelta

import pytest

from harness import BUILD, parse_json_lines
from puppet import Puppet, Terminal, play


def ids(tapline, *arguments):
    return [run["execution_id"] for run in tapline.json("ls", *arguments)]


def test_ls_filters(tapline):
    for package, day, outcome in [("a", 1, 7), ("b", 1, 4), ("a", 2, 4), ("a", 1, 7)]:
        play(tapline, package, f"parameter day {day}", f"parameter who {package}", f"end {outcome}")
        tapline("ls")
    newest = tapline.json("ls", "--status", "FAILED")[0]
    expected = {"package_name": "a", "status": "failed", "exit_code": 3, "signal": None}
    assert expected.items() <= newest.items()
    assert ids(tapline) == ids(tapline, "--since", "1h") == [4, 3, 2, 1]
    assert ids(tapline, "A") == [4, 3, 1]
    assert ids(tapline, "a", "--status", "succeeded") == [4, 1]
    assert ids(tapline, "--param", "Day=1") == [4, 2, 1]
    assert ids(tapline, "--param", "day=1", "--param", "who=a") == [4, 1]
    assert ids(tapline, "--before", 4, "--limit", 2) == [3, 2]
    assert ids(tapline, "--since", "2200-01-01") == ids(tapline, "c") == []
    assert tapline("ls", "b").stdout.split("\n")[1].endswith("exit 3")
    assert [row[2] for row in tapline.csv("ls", "b", "--format", "csv")] == ["package_name", "b"]


def test_times_are_in_the_users_zone(tapline):
    play(tapline, "job", "end 7")
    east = {"TZ": "XXX-5:45"}
    utc = datetime.fromisoformat(tapline.json("ls")[0]["start_time"])
    local = datetime.fromisoformat(tapline.json("ls", env=east)[0]["start_time"])
    assert utc == local and local.utcoffset() == timedelta(hours=5, minutes=45)
    assert local.strftime("%Y-%m-%d %H:%M:%S") in tapline("ls", env=east).stdout


def test_log_filters_by_level_and_task(tapline):
    play(
        tapline, "job", "info a", "begin Outer", "warning b", "begin Inner", "error c", "end 7",
        "end 7", "begin Outer 2", "info d", "end 7", "end 7",
    )

    def said(*arguments):
        return "".join(event["message"] for event in tapline.json("log", "last", *arguments))

    assert said("--level", "info") == said("--level", "info", "--task", "job") == "abcd"
    assert said("--level", "warning") == said("--level", "info", "--task", "outer") == "bc"
    assert said("--level", "error") == "c"
    assert said("--level", "info", "--task", r"\Package\Outer\Inner") == "c"
    assert said("--level", "info", "--reverse", "--limit", 3) == "dcb"
    assert said("--since", "2200-01-01") == ""
    for follow in [[], ["--follow"]]:
        assert "nearest is 'Inner'" in tapline("log", 1, "--task", "Iner", *follow, status=2).stderr
    assert "no event 999" in tapline("log", 1, "--after", 999, status=2).stderr


@pytest.mark.parametrize("cursor, way", [("--after", []), ("--before", ["--reverse"])])
def test_messages_with_one_timestamp_page_with_no_gap_or_repeat(tapline, cursor, way):
    play(tapline, "job", "count 5000", "end 7")
    events, place = [], []
    while page := tapline.json("log", "job", "--level", "info", "--limit", 100, *way, *place):
        assert len(page) == 100
        events += page
        place = [cursor, page[-1]["event_message_id"]]
    assert len({event["message_time"] for event in events}) == 1
    expected = [f"message {n}" for n in range(1, 5001)]
    assert [event["message"] for event in events] == (expected[::-1] if way else expected)


def test_log_keeps_odd_bytes_and_guards_formulas(tapline):
    play(tapline, "job", "info a~b", b"info \xa2 \xc3\xa9", "info =1+1", "end 7")
    assert tapline.messages() == ["a\0b", "\\xA2 é", "=1+1"]
    assert "a\\x00b" in tapline("log", "last").stdout
    guarded = tapline("log", "last", "--format", "csv")
    assert ",'=1+1," in guarded.stdout and "1 cell" in guarded.stderr
    assert b",=1+1," in tapline("log", "last", "--format", "csv", "--exact", text=False).stdout


def test_log_follow_gives_each_event_once_and_ends_with_the_run(tapline):
    job = Puppet(tapline, "job", "info early")
    log = tapline.start(BUILD / "tapline", "log", "job", "-f", "--level=info", "--format=json")
    assert json.loads(log.stdout.readline())["message"] == "early"
    job.do("info live")
    assert json.loads(log.stdout.readline())["message"] == "live"
    job.do("count 9000", "end 7")
    rest = [event["message"] for event in parse_json_lines(log.stdout.read().decode())]
    assert rest == [f"message {n}" for n in range(1, 9001)] and log.wait() == 0


def test_following_ends_when_the_job_is_killed(tapline):
    job = Puppet(tapline, "job", "begin Load")
    report = tapline.start(BUILD / "tapline", "report", "job", "--follow")
    assert b"running" in report.stdout.readline()
    job.process.kill()
    rest = report.stdout.read().decode()
    assert "crashed  \\job\\Load" in rest and "vanished" in rest and report.wait() == 0


def test_report_has_every_section_in_every_format(tapline):
    tapline("tap", "add", "--next", "job", "raw", "--max-rows", 5)
    tapline("tap", "add", "--next", "job", "nowhere")
    play(
        tapline, "job", "parameter day Monday", "parameter api_key 0123456789", "variable n 4",
        "begin Load", "detail command load.sh", "rows raw 1234", "warning late", "stage gzip",
        "end 4", "end 7", "end 7",
    )
    [report] = tapline.json("report", "last")
    assert [(t["execution_path"], t["status"]) for t in report["tasks"]] == [
        ("\\job", "succeeded"), ("\\job\\Load", "succeeded"), ("\\job\\Load\\gzip", "failed"),
    ]
    assert [(p["name"], p["value"]) for p in report["parameters"]] == [
        ("day", "Monday"), ("api_key", None),
    ]
    [path] = report["paths"]
    assert (path["rows_sent"], path["last_rows"]) == (1234, 20)
    assert path["masked_columns"] == ["password"]
    assert [(t["status"], t["rows_seen"], t["rows_kept"]) for t in report["taps"]] == [
        ("done", 1234, 5), ("unmatched", 0, 0),
    ]
    text = tapline("report", "last").stdout
    for part in [
        "└─ gzip", "exit 3", "1,234", "masked: password", "(hidden)", "load.sh", "late",
        "1 task failed, although the run succeeded: gzip", "tap 2 never matched",
        "capped at 5 of its 1234 rows", "the last rows were kept",
    ]:
        assert part in text
    lines = tapline.csv("report", "last", "--format", "csv")
    assert report.pop("unusual") == []  # a field of the run, which CSV has among the notes
    sections = {key for key, value in report.items() if isinstance(value, list)}
    assert {line[0] for line in lines[1:]} == sections | {"run"}
    assert "1 failed task" in tapline("ls").stdout


def test_report_of_a_huge_run_is_short_and_keeps_what_went_wrong(tapline):
    play(tapline, "job", "count 3000", "error needle", "passes 3000 1500", "count 3000", "end 4")
    text = tapline("report", "last").stdout
    assert text.count("\n") < 130
    for part in ["needle", "Load[1] ", "Load[1500] ", "Load[3000] ", "1,494 more", "left out"]:
        assert part in text
    [whole] = tapline.json("report", "last", "--all")
    assert len(whole["tasks"]) == 3001 and len(whole["messages"]) == 6002


def test_report_follow_appends_changes_off_a_terminal(tapline):
    job = Puppet(tapline, "job", "begin Load")
    report = tapline.start(BUILD / "tapline", "report", "job", "--follow")

    def await_line(*words):
        assert any(line.decode().split()[:2] == list(words) for line in report.stdout)

    await_line("running", "\\job\\Load")
    job.do("rows raw 2500")
    await_line("2,500", "rows")
    job.do("end 7")
    await_line("succeeded", "\\job\\Load")
    job.do("end 7")
    rest = report.stdout.read().decode()
    assert rest.endswith(tapline("report", "job").stdout) and report.wait() == 0


def test_report_follow_redraws_on_a_terminal(tapline):
    job = Puppet(tapline, "job", "begin Load", "rows raw 2500")
    terminal = Terminal(tapline, "report", "job", "--follow", env={"NO_COLOR": "1"})
    terminal.read_until(b"2,500")
    job.do("end 7", "end 7")
    drawn, _, last = terminal.finish().rpartition("\x1b[?7h")
    assert "running" in drawn and last == tapline("report", "job").stdout
