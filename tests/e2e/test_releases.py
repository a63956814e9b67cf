"""Every release's store, spool, backup and bundle open whole."""

import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing
from zipfile import ZipFile

import pytest
import zmq

from faults import Injector, SmallDisk, sample
from harness import BUILD, EXAMPLES, TIMEOUT, Tapline, act, actor_rows
from releases import BUNDLED_RUN, FOLDER, beside, shipment, unpack
from sites import Site
from test_sql import EXTENSION, host
from wire import Publisher

TEN_YEARS = 10 * 365 * 86400 * 10**9
SCHEMA = "SELECT type, name, sql FROM sqlite_schema ORDER BY name"

each_release = pytest.mark.parametrize(
    "archive", sorted(FOLDER.glob("*.tar.xz")), ids=lambda file: file.name
)


def as_known_to(old, new):
    """`new` without the keys that later releases have added."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: as_known_to(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [as_known_to(*pair) for pair in zip(old, new)]
    return new


def test_this_release_has_left_its_home(tapline):
    assert (FOLDER / f"{tapline('--version').stdout.split()[1]}.tar.xz").exists()


@each_release
def test_it_gives_the_answers_that_it_gave_then_and_records_on(tapline, archive):
    answers = unpack(archive, tapline)
    with closing(sqlite3.connect(tapline.home / "store.db")) as store, store:
        store.execute(f"UPDATE age_clock SET time = time - {TEN_YEARS}")
    assert tapline.json("prune") == []

    for question, then in answers:
        assert as_known_to(then, tapline.json(*question)) == then, question
    assert [run["status"] for run in tapline.json("ls", "specimen")] == ["crashed"] + ["failed"] * 2
    assert not tapline.unshipped() and not (tapline.home / "damaged").exists()
    assert "is sound" in tapline("check").stderr

    act(tapline, "run=job path=p rows=5 end")  # a tap was waiting for it
    assert tapline.csv("export", "job", "p") == actor_rows([1, 2])
    source = f"input={EXAMPLES}/customers.csv"
    tapline("run", "Demo/examples/customers", "--env", "prod", "--param", source)
    assert "ACME SUPPLIES" in (tapline.folder / "sorted.csv").read_text()


def unpack_store(archive, tapline):
    """Leaves out the spool, and returns the answers about the runs that were stored already."""
    answers = unpack(archive, tapline)
    for name in "spool", "runs":
        shutil.rmtree(tapline.home / name)
    runs = {run for (run,) in tapline.stored("SELECT id FROM runs WHERE status > 2")}
    return [(question, then) for question, then in answers if runs & set(question[1:2])]


def check_answers(tapline, answers):
    assert answers
    for question, then in answers:
        assert as_known_to(then, tapline.json(*question)) == then, question


def layout(tapline):
    return tapline.stored("PRAGMA user_version"), tapline.stored(SCHEMA)


@pytest.fixture
def new_layout(tmp_path):
    fresh = Tapline(tmp_path, tmp_path / "fresh")
    fresh("config", "RETENTION_WINDOW", "365")
    fresh.close()
    return layout(fresh)


@each_release
def test_a_question_has_it_migrated_to_what_a_new_store_is(tapline, archive, new_layout):
    """This also fails if a released migration is edited, or a view changes with no new format."""
    unpack_store(archive, tapline)
    assert tapline("ls").stderr == ""
    assert layout(tapline) == new_layout


@each_release
def test_a_backup_is_read_by_the_extension_as_it_is_and_can_be_restored(tapline, archive):
    answers = unpack_store(archive, tapline)
    backup = tapline.folder / "backup.db"
    tapline.stored(f"VACUUM INTO '{backup}'")  # which is all that `backup` does
    before = backup.read_bytes()
    script = f".load {EXTENSION}\nSELECT count(*) FROM tap_1;"
    count = host(tapline, "sqlite3", backup, input=script)
    assert backup.read_bytes() == before

    for file in tapline.home.glob("store.db*"):
        file.unlink()
    shutil.copy(backup, tapline.home / "store.db")
    check_answers(tapline, answers)
    assert tapline.json("sql", "SELECT count(*) AS n FROM tap_1") == [{"n": int(count)}]
    assert "is sound" in tapline("check").stderr


@each_release
def test_a_bundle_is_imported_whole(tapline, tmp_path, archive):
    unpack_store(archive, tapline)
    other = Tapline(tmp_path, tmp_path / "other")
    assert other("import", beside(archive, "zip")).stdout == "1\n"
    for command, *words in ["log"], ["export", "all", "--at-failure"]:
        assert other(command, 1, *words).stdout == tapline(command, BUNDLED_RUN, *words).stdout

    # A bundle has no ids in it, so equal pages mean that every value arrived.
    def pages(home, run):
        home("bundle", run, "-o", "again.zip")
        return ZipFile(home.folder / "again.zip").read("run.pages")

    assert pages(other, 1) == pages(tapline, BUNDLED_RUN)
    other.close()


@each_release
@pytest.mark.parametrize("trouble", ["read-only", "full"])
def test_a_store_that_cannot_be_migrated_is_read_as_it_is(tapline, archive, trouble, new_layout):
    answers = unpack_store(archive, tapline)
    old_layout = layout(tapline)
    disk = SmallDisk(tapline, "16m")
    tapline.home = shutil.copytree(tapline.home, disk.view / "home")
    tapline.env["TAPLINE_HOME"] = str(disk.point / "home")
    if trouble == "full":
        disk.fill(leaving=64 << 10)
    else:
        tapline.execute("mount", "-o", "remount,ro,bind", disk.point)

    def layout_on_disk():
        copy = Tapline(tapline.folder.parent, tapline.folder / "copy")
        shutil.rmtree(copy.home, ignore_errors=True)
        shutil.copytree(tapline.home, copy.home, ignore=shutil.ignore_patterns("*.sock"))
        return layout(copy)

    check_answers(tapline, answers)
    assert tapline.json("sql", "SELECT count(*) AS n FROM catalog.executions")[0]["n"] > 3
    tapline("why", BUNDLED_RUN)
    assert "is sound" in tapline("check").stderr
    assert layout_on_disk() == old_layout

    if trouble == "full":
        if old_layout != new_layout:
            assert "cannot upgrade the store" in tapline("serve", status=2).stderr
        disk.make_room()
        check_answers(tapline, answers[:2])
        tapline("serve", "--stop")
        assert layout_on_disk() == new_layout


@each_release
def test_a_migration_that_is_killed_is_whole_or_undone(tapline, tmp_path, archive, new_layout):
    answers = unpack_store(archive, tapline)
    old_layout, start = layout(tapline), shutil.copytree(tapline.home, tmp_path / "start")
    injector = Injector(tmp_path, "kill")

    def serve():
        """Returns once it has migrated the store, or died."""
        shutil.rmtree(tapline.home)
        shutil.copytree(start, tapline.home)
        server = tapline.start(BUILD / "tapline", "serve", env=injector.env, stderr=subprocess.PIPE)
        server.stderr.readline()
        calls = injector.calls()
        server.kill()
        assert server.wait(TIMEOUT) == -signal.SIGKILL
        return calls

    for call in sample(range(1, serve() + 1), 6):
        injector.plan(call, 1)
        serve()
        assert layout(tapline) in (old_layout, new_layout), call
        check_answers(tapline, answers[:2])
        assert layout(tapline) == new_layout and "is sound" in tapline("check").stderr, call
        tapline("serve", "--stop")


@each_release
def test_a_host_of_that_release_ships_to_this_collector(tapline, tmp_path, archive, pb):
    with Site(tapline, tmp_path) as site, zmq.Context() as context:
        with site.connect(context, site.host("far")) as socket:
            for frame in shipment(archive):
                if pb.Request.FromString(frame).HasField("done"):
                    socket.send(frame)  # it gets no answer
                else:
                    assert Publisher(pb, socket).ask(frame).error == ""

    spooled = Tapline(tmp_path, tmp_path / "spooled")
    unpack(archive, spooled)
    runs = tapline.json("ls")
    assert sorted(run["status"] for run in runs) == ["crashed", "failed"]
    for run in (run["execution_uuid"] for run in runs):
        for command, *words in ["log"], ["export", "all"], ["export", "all", "--at-failure"]:
            assert tapline(command, run, *words).stdout == spooled(command, run, *words).stdout
    spooled.close()
