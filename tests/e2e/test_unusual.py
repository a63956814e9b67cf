"""What follows a verdict: trouble, marks, `why`, and where findings travel."""

import shlex
import signal
import subprocess
from zipfile import ZipFile

import pytest

from harness import BUILD, Tapline, files_holding, wait_until
from nightly import GOOD_NIGHTS, Nightly, in_cents, with_strays
from puppet import Puppet, play
from releases import FOLDER, unpack
from sites import Site
from wire import END, connected

SPOILT = GOOD_NIGHTS + 1
RAW = "Paths[raw.Output]"


@pytest.fixture
def night(tapline):
    return Nightly(tapline).settle()


def newest(tapline):
    return tapline.json("ls", "--limit", 1)[0]


def listed(tapline, *options):
    return [run["execution_id"] for run in tapline.json("ls", *options)]


def looks_healthy(tapline, package):
    gauge = f'tapline_last_run_success{{package="{package}"}} '
    return tapline("metrics").stdout.split(gauge)[1][0] == "1"


def test_every_kind_of_trouble_is_listed_measured_and_never_a_baseline(tapline):
    play(tapline, "job", "warning only a warning", "end 7")
    assert looks_healthy(tapline, "job")
    troubles = {
        "failed": ["end 4"],
        "crashed": [],
        "failed task": ["stage gzip", "end 4", "end 7"],
        "error": ["error no such table", "end 7"],
    }
    for trouble, lines in troubles.items():
        play(tapline, "job", *lines)
        assert newest(tapline)["trouble"] == trouble and not looks_healthy(tapline, "job")
    assert "logged an error" in tapline("ls").stdout
    assert "logged an error" in tapline("why", 5).stdout
    play(tapline, "job", "end 3")
    play(tapline, "job", "end 7")
    assert listed(tapline, "--trouble") == [5, 4, 3, 2]
    assert listed(tapline, "--status", "failed") == [5, 4, 2]
    assert tapline.json("why", 7)[0]["baseline_execution_id"] == 1
    assert all(run["unusual"] == [] for run in tapline.json("ls"))
    assert "too few runs to judge it" in tapline("report", 7).stdout

    tapline("mark", 4, "good")
    tapline("mark", 7, "bad")
    assert listed(tapline, "--trouble") == [7, 5, 3, 2] and not looks_healthy(tapline, "job")
    assert tapline.json("why", 7)[0]["baseline_execution_id"] == 4
    tapline("mark", 7, "none")
    assert looks_healthy(tapline, "job")


def test_a_mark_that_makes_no_sense_changes_nothing(tapline):
    play(tapline, "job", "end 4")
    Puppet(tapline, "job", "info going on")
    for words, reason in [
        ((1, "good"), "did not succeed"),
        ((2, "bad"), "has not ended"),
        ((3, "bad"), "no run 3"),
        ((1, "fine"), "not 'fine'"),
        ((1,), "good or bad"),
    ]:
        assert reason in tapline("mark", *words, status=2).stderr
    assert [run["mark"] for run in tapline.json("ls")] == [None, None]


def test_an_unusual_run_is_marked_everywhere_until_it_is_marked_good(tapline, night, web):
    assert "nothing is unusual" in tapline("report", "last").stdout
    night(in_cents)
    run = newest(tapline)
    first = run["unusual"][0]
    assert (run["status"], run["trouble"], run["verdict"]) == ("succeeded", "unusual", "unusual")
    assert (first["kind"], first["path"], first["column"]) == ("scale", RAW, "amount")
    assert web.get("runs", trouble=1)["runs"] == [run]
    assert f"unusual: {first['message']}" in tapline("ls").stdout
    for form in "text", "csv", "html":
        report = tapline("report", SPOILT, "--format", form).stdout
        assert f"unusual on {RAW}: {first['message']}" in report
    found = "SELECT column_name, value > usual_high FROM execution_findings WHERE position = 1"
    assert tapline.csv("sql", found, "--format", "csv")[1:] == [["amount", "1"]]
    assert not looks_healthy(tapline, "nightly")

    night()
    assert newest(tapline)["unusual"] == []
    assert tapline.json("why", "last")[0]["baseline_execution_id"] == GOOD_NIGHTS
    tapline("mark", SPOILT, "good")
    assert listed(tapline, "--trouble") == []
    assert tapline.json("why", "last")[0]["baseline_execution_id"] == SPOILT
    assert "marked good, unusual:" in tapline("ls").stdout


def test_why_tells_where_since_when_and_what_else_changed(tapline, night):
    night(with_strays, "--param", "source=v2", then="; echo 'WARNING: 41 odd amounts' >&2")
    screen = tapline("why", "last").stdout
    for part in [
        f"unusual, first on {RAW}", "USUALLY", f"Example rows on {RAW}", "oops", "this is new",
        f"since run {GOOD_NIGHTS}, the last good one", "parameter source", "41 odd amounts",
    ]:
        assert part in screen, screen
    assert len(screen.splitlines()) <= 38 and max(map(len, screen.splitlines())) <= 100
    assert "again" not in screen and "tap add --always" in screen
    (why,) = tapline.json("why", "last")
    assert why["unusual_since_execution_id"] == SPOILT and not why["examples"]["are_last_rows"]
    assert why["examples"]["rows"][0]["values"][2] == "oops"
    assert [change["name"] for change in why["surroundings"]] == ["command"]

    night(with_strays, "--tap", "raw")
    (why,) = tapline.json("why", "last")
    assert why["unusual_since_execution_id"] == SPOILT and why["new_warnings"] == []
    assert f"like this since run {SPOILT}" in tapline("why", "last").stdout
    said = [tapline(*shlex.split(each["command"])[1:], status=None) for each in why["commands"]]
    assert all(each.returncode < 2 for each in said) and said[-1].stdout.count("oops") >= 40


def test_a_run_from_another_host_is_judged_and_shows_its_rows(tapline, tmp_path):
    with Site(tapline, tmp_path) as site:
        host = site.host("far")
        site.ship(host)
        Nightly(host).settle()(in_cents)
        wait_until(lambda: not host.unshipped(), "the host to be emptied")
        (why,) = tapline.json("why", SPOILT)
        assert why["unusual"][0]["column"] == "amount" and why["examples"]["are_last_rows"]
        assert all(float(row["values"][2]) >= 2000 for row in why["examples"]["rows"])
        assert len(tapline.csv(*shlex.split(why["commands"][-2]["command"])[1:])) == 21


def test_a_bundle_carries_its_findings_and_teaches_nothing(tapline, tmp_path, night):
    night(in_cents)
    findings = newest(tapline)["unusual"]
    for run in range(1, SPOILT + 1):
        tapline("bundle", run, "-o", f"{run}.zip")
    tapline("bundle", SPOILT, "--mask", "amount", "-o", "masked.zip")
    other, third = Tapline(tmp_path, tmp_path / "other"), Tapline(tmp_path, tmp_path / "third")
    try:
        for run in range(1, SPOILT + 1):
            other("import", f"{run}.zip")
        assert newest(other)["unusual"] == findings
        assert "this is new" not in other("why", "last").stdout
        Nightly(other)(in_cents)
        assert (newest(other)["verdict"], newest(other)["baseline_runs"]) == ("too few runs", 0)

        third("import", "masked.zip")
        masked = newest(third)["unusual"][0]
        assert (masked["kind"], masked["column"], masked["value"]) == ("scale", "amount", None)
        with ZipFile(tapline.folder / "masked.zip") as bundle:
            bundle.extractall(tmp_path / "unpacked")
        assert not files_holding(tmp_path / "unpacked", findings[0]["now"])
    finally:
        other.close()
        third.close()


def test_a_figure_that_comes_late_has_the_run_judged_again(tapline, pb):
    def revenue(amount):
        return dict(value=dict(kind="VARIABLE", name="revenue", text=b"%d" % amount))

    for day in range(GOOD_NIGHTS):
        play(tapline, "job", f"variable revenue {800 + day * 37 % 50}", "end 7")
    assert newest(tapline)["verdict"] == "usual"
    with connected(pb, tapline.json("status")[0]["endpoint"]) as late:
        late.send(1, dict(run_begin=dict(package="job")), revenue(820), END)
        assert newest(tapline)["verdict"] == "usual"
        late.send(1, revenue(82000), stream=2)
        assert [finding["kind"] for finding in newest(tapline)["unusual"]] == ["variable"]
    assert [change["value"] for change in tapline.json("why", "last")[0]["variables"]] == ["82000"]

    play(tapline, "job", "variable revenue 91000", "rows raw 3", "end 7")
    for options, shown in [((), False), (("--keep", "revenue"), True)]:
        tapline("bundle", "last", "--mask", "id", *options, "-o", f"{shown}.zip")
        with ZipFile(tapline.folder / f"{shown}.zip") as bundle:
            contents = b"".join(map(bundle.read, bundle.namelist()))
        assert (b"91,000" in contents) == shown and (b"revenue is unusual" in contents) != shown


def test_a_job_waits_for_no_verdict_and_needs_no_reader_to_get_one(tapline, night):
    server = tapline.start(BUILD / "tapline", "serve", stderr=subprocess.PIPE)
    assert b"collecting" in server.stderr.readline()
    server.send_signal(signal.SIGSTOP)
    night(in_cents)
    server.kill()
    server.wait()
    night()
    unusual = "SELECT execution_id FROM execution_verdicts WHERE verdict = 'unusual'"
    assert wait_until(lambda: tapline.stored(unusual), "the verdict") == [(SPOILT,)]


def test_the_runs_of_an_upgraded_store_are_not_judged(tapline):
    unpack(FOLDER / "0.1.0.tar.xz", tapline)
    ended = {run for (run,) in tapline.stored("SELECT id FROM runs WHERE status = 7")}
    verdicts = {run["execution_id"]: run["verdict"] for run in tapline.json("ls")}
    assert ended and {verdicts[run] for run in ended} == {None}
    assert tapline.stored("SELECT * FROM pending_steps WHERE step = 'verdict'") == []
