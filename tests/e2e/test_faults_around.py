"""Faults in what surrounds a job: its disk, its home, its limits and the store."""

import shutil
import subprocess
from pathlib import Path

import pytest

from faults import SmallDisk, sample
from harness import (
    BUILD, NO_COLLECTOR, TIMEOUT, Actor, act, actor_rows, job, parse_csv, wait_until
)

ROWS = "".join(f"{n},name-{n}\n" for n in range(20000))
PIPELINE = "tapline probe p --no-header | cat; exit 3"
WORK = "run=job path=p info=2000 batches=20 end"


def run_pipeline(tapline, *options, before=""):
    """Checks that the job's output and status are its own, and returns what Tapline said."""
    command = ["sh", "-c", f'{before}exec tapline exec "$@"', "sh", *options, "-c", PIPELINE]
    result = tapline.execute(*command, input=ROWS, status=3)
    assert result.stdout == ROWS
    return result.stderr


def check_whole(tapline):
    assert tapline.messages("job") == [str(n) for n in range(1, 2001)]
    assert tapline.csv("export", "job", "p") == actor_rows(range(1, 20001))
    assert "is sound" in tapline("check").stderr


@pytest.fixture
def disk(tapline):
    disk = SmallDisk(tapline, "16m")
    yield disk
    tapline("serve", "--stop")
    tapline.wrapper = []


@pytest.fixture
def home_on_disk(tapline, disk):
    tapline.env["TAPLINE_HOME"] = str(disk.point / "home")
    tapline("tap", "add", "--next", "job", "p")
    return disk


@pytest.mark.parametrize("kibibytes", sample([0, 4, 8, 36, 40, 44, 60, 100, 400, 900], 2))
def test_a_full_disk_under_the_spool(tapline, home_on_disk, kibibytes):
    home_on_disk.fill(leaving=kibibytes << 10)
    said = run_pipeline(tapline, "--tap", "p")
    assert said.count("recording is") == 1 and "disk was nearly full" in said

    home_on_disk.make_room()
    act(tapline, WORK)
    check_whole(tapline)
    for run in tapline.json("ls")[1:]:
        assert (run["status"], run["exit_code"], run["incomplete"]) == ("failed", 3, True)


@pytest.mark.parametrize("kibibytes", sample([64, 0, 4, 36, 100], 2))
def test_a_full_disk_under_the_store(tapline, home_on_disk, kibibytes):
    act(tapline, "run=earlier say=hello end")
    tapline("ls")
    tapline("serve", "--stop")
    act(tapline, WORK, env=NO_COLLECTOR)
    home_on_disk.fill(leaving=kibibytes << 10)
    stale = tapline("log", "earlier")
    assert "hello" in stale.stdout and "may be missing" in stale.stderr
    if "`tapline serve` will say why" in stale.stderr:
        assert "No space left" in tapline("serve", status=2).stderr
    else:
        assert "make room" in stale.stderr
    tapline("serve", "--stop")

    home_on_disk.make_room()
    check_whole(tapline)


@pytest.mark.parametrize("command", ["export job p -o", "backup", "bundle job -o"])
def test_a_full_disk_under_a_file_leaves_the_old_one(tapline, disk, command):
    tapline("tap", "add", "--next", "job", "p")
    act(tapline, WORK)
    (disk.view / "out").write_text("earlier")
    disk.fill(leaving=4096)
    said = tapline(*command.split(), disk.point / "out", status=2).stderr
    assert "No space left" in said or "disk is full" in said
    assert sorted(file.name for file in disk.view.iterdir()) == ["filler", "out"]
    assert (disk.view / "out").read_text() == "earlier"


def test_a_full_disk_under_a_taps_file_costs_only_the_file(tapline, disk):
    disk.fill(leaving=4096)
    assert "No space left" in run_pipeline(tapline, "--tap", f"p={disk.point}/p.csv")
    assert tapline.csv("export", "last", "p")[1:] == parse_csv(ROWS)


def test_a_read_only_home(tapline, home_on_disk):
    act(tapline, WORK)
    tapline("ls")
    tapline("serve", "--stop")
    tapline.execute("mount", "-o", "remount,ro,bind", home_on_disk.point)
    said = run_pipeline(tapline, "--tap", "p")
    assert said.count("\n") == 1 and "recording is off" in said and "Read-only" in said
    check_whole(tapline)


@pytest.mark.parametrize("steps", ["info=1", "info=5000 batches=20"])
def test_a_home_that_is_deleted_under_a_job(tapline, steps):
    actor = Actor(tapline, *f"run=job path=p wait {steps} end".split(), stderr=subprocess.PIPE)
    tapline("ls")
    collector = tapline.collector()
    shutil.rmtree(tapline.home.rename(tapline.home.with_name("gone")))
    assert actor.finish() == 0
    assert b"incomplete: the spool in" in actor.process.stderr.read()
    wait_until(lambda: not Path(f"/proc/{collector}/root").exists(), "the collector to leave")
    act(tapline, "run=next say=hello end")
    assert tapline.messages() == ["hello"]


@pytest.mark.parametrize("most", sample([*range(9, 26), 63, 64], 2))
def test_few_descriptors(tapline, most):
    tapline("tap", "add", "--next", "job", "p")
    tapline("serve", "--stop")
    said = run_pipeline(tapline, "--tap", "p=p.csv", before=f"ulimit -n {most}; ")
    file = tapline.folder / "p.csv"
    assert said or file.read_text().endswith(ROWS)
    act(tapline, WORK)  # the collector that the first job started must not hold this one back
    check_whole(tapline)


@pytest.mark.ordinary_build(only="a sanitizer needs terabytes of addresses")
@pytest.mark.parametrize("limit", sample(["-v 200000", "-v 270000", "-v 60000", "-d 40000"], 2))
def test_a_jobs_limit_on_memory_does_not_starve_the_collector(tapline, limit):
    line = f"ulimit {limit}; seq 2000000 | tapline probe p --tap --input lines"
    assert tapline.execute("sh", "-c", line).stderr == ""
    assert tapline("export", "last", "p").stdout.count("\n") == 2000001


@pytest.mark.parametrize("blocks", sample([0, 1, 8, 64, 65, 100, 300, 600], 2))
def test_a_file_size_limit(tapline, blocks):
    tapline("tap", "add", "--next", "job", "p")
    tapline("serve", "--stop")
    said = run_pipeline(tapline, "--tap", "p=p.csv", before=f"ulimit -f {blocks}; ")
    assert "ulimit -f" in said and not (tapline.folder / "p.csv").exists()
    act(tapline, WORK)
    check_whole(tapline)


def test_export_says_that_it_met_a_file_size_limit(tapline):
    tapline("tap", "add", "--next", "job", "p")
    act(tapline, WORK)
    tapline("ls")
    result = tapline.execute("sh", "-c", "ulimit -f 100; exec tapline export job p -o a", status=2)
    assert "File too large" in result.stderr and not list(tapline.folder.iterdir())


DAMAGE = {
    "its header": lambda data: b"?" * 100 + data[100:],
    "cut short": lambda data: data[: len(data) // 2],
    "every page but the first": lambda data: data[:16384] + b"\xff" * (len(data) - 16384),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_store_holds_up_no_job_and_can_be_replaced(tapline, damage):
    act(tapline, "run=earlier say=hello end")
    tapline("tap", "add", "--next", "job", "p")
    tapline("backup", "copy.db")
    tapline("serve", "--stop")
    store = tapline.home / "store.db"
    store.write_bytes(DAMAGE[damage](store.read_bytes()))

    assert act(tapline, WORK).stderr == ""
    assert "`tapline check`" in tapline("ls", status=2).stderr
    assert "put a backup" in " ".join(tapline("check", status=1).stdout.split())

    tapline("serve", "--stop")
    for file in tapline.home.glob("store.db*"):
        file.rename(tapline.folder / file.name)
    shutil.copy(tapline.folder / "copy.db", store)
    assert tapline.messages("earlier") == ["hello"]
    check_whole(tapline)


def test_a_run_that_outlives_its_store_ends_in_the_next(tapline):
    actor = Actor(tapline, *"run=job info=5000 wait say=after end".split())
    tapline("ls")
    tapline("serve", "--stop")
    for file in tapline.home.glob("store.db*"):
        file.unlink()
    actor.finish()
    (run,) = tapline.json("ls")
    assert (run["package_name"], run["status"], run["incomplete"]) == ("(unknown)", "succeeded", 1)
    assert tapline.messages()[-1] == "after"


@pytest.mark.parametrize("attempt", sample(range(20), 1))
def test_of_collectors_that_start_at_once_one_stays(tapline, attempt):
    act(tapline, "run=waiting info=100 end", env=NO_COLLECTOR)
    servers, jobs = [], []
    for _ in range(4):
        servers.append(tapline.start(BUILD / "tapline", "serve", stderr=subprocess.PIPE))
        jobs.append(tapline.start(job("actor"), "run=job", "info=100", "end"))
    said = [server.stderr.readline() for server in servers]
    (winner,) = [server for server, line in zip(servers, said) if b"collecting" in line]
    assert sum(b"already running" in line for line in said) == 3
    assert [process.wait(TIMEOUT) for process in jobs] == [0] * 4
    assert tapline.collector() == winner.pid
    counts = "SELECT count(*), count(DISTINCT message) FROM events WHERE type = 70 GROUP BY run"
    assert tapline.query(counts) == [(100, 100)] * 5
