"""A group can read a shared home and change nothing. Everybody else can do neither."""

import os
import shutil
import signal
import sys
import tempfile
from pathlib import Path

import pytest

from harness import BUILD, Actor, Tapline, act, job, wait_until
from manual import examples
from web import Dashboard

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as other users")

OWNER, MEMBER, STRANGER, TEAM, OTHER_TEAM = range(61001, 61006)

# Prints those of the paths on stdin for which it has the given permission.
TRY_PATHS = """
import os, sys
print(*(p for p in sys.stdin.read().splitlines() if os.access(p, getattr(os, sys.argv[1]))))
"""


class User(Tapline):
    """Runs the copy of the program that is in the scratch folder, since the build may be closed."""

    def __init__(self, scratch, uid, group):
        (scratch / str(uid)).mkdir()
        super().__init__(scratch / str(uid), scratch / "home")
        os.chown(self.folder, uid, uid)
        self.scratch = scratch
        self.wrapper = ["setpriv", f"--reuid={uid}", f"--regid={uid}", f"--groups={group}"]

    def _copied(self, command):
        return [self.scratch / w.name if w in PROGRAMS else w for w in command]

    def execute(self, *command, **options):
        return super().execute(*self._copied(command), **options)

    def start(self, *command, **options):
        return super().start(*self._copied(command), **options)

    def may(self, permission):
        listed = "\n".join(map(str, [self.home, *self.home.rglob("*")]))
        found = self.execute(sys.executable, "-Sc", TRY_PATHS, permission, input=listed).stdout
        return {os.path.relpath(path, self.home) for path in found.split()}

    def end_processes(self):
        for process in self._started:
            process.kill()
            process.communicate()


PROGRAMS = BUILD / "tapline", job("actor")


@pytest.fixture
def scratch():
    """Nobody's umask hides anything."""
    before = os.umask(0)
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        for program in PROGRAMS:
            shutil.copy(program, folder)
        yield Path(folder)
    os.umask(before)


@pytest.fixture
def owner(scratch):
    user = User(scratch, OWNER, TEAM)
    user.home.mkdir(0o755)
    os.chown(user.home, OWNER, OWNER)
    yield user
    user.close()


@pytest.fixture
def member(scratch):
    user = User(scratch, MEMBER, TEAM)
    yield user
    user.end_processes()


@pytest.fixture
def stranger(scratch):
    return User(scratch, STRANGER, OTHER_TEAM)


def settle(owner):
    owner("ls")
    wait_until(lambda: not owner.segments(), "the spool to empty")
    owner("serve", "--stop")


def contents(home):
    return {path: path.is_file() and path.read_bytes() for path in home.rglob("*")}


def test_a_member_gets_the_owners_answers_with_no_collector(owner, member):
    for rows in "a,b\n1,x\n", "a,b\n1,y\n":
        owner("probe", "p", "--tap", input=rows)
    owner("exec", "--name=nightly", "--", "sh", "-c", "echo broken >&2; exit 1", status=1)
    owner("share", TEAM)
    questions = [
        *("ls", "why nightly", "report 1", "log nightly", "search broken", "paths 1", "config"),
        *("export 1 p", "view 1 p", "diff 1 2", "trace 1 a=1", "tap list 1", "deployed", "check"),
        "health",
    ]
    questions = [[*line.split(), "--format=json"] for line in questions]
    questions.append(["sql", "SELECT count(*) FROM executions"])
    answers = [owner(*words, status=None) for words in questions]
    settle(owner)
    before = contents(owner.home)

    for words, answer in zip(questions, answers):
        got = member(*words, status=answer.returncode)
        assert answer.returncode < 2 and (got.stdout, got.stderr) == (answer.stdout, answer.stderr)
    assert member.collector() is None and "tapline_" in member("metrics").stdout
    member("top")
    member("backup", "copy.db")
    member("bundle", "1", "--mask=b", "-o", "run.zip", env={"TMPDIR": str(member.folder)})
    assert sorted(os.listdir(member.folder)) == ["copy.db", "run.zip"]
    assert contents(owner.home) == before


def test_a_member_follows_a_live_job_and_changes_nothing(owner, member, stranger):
    owner("keygen")
    (owner.home / "notes").write_text("put here by hand, for anyone to read")
    os.chown(owner.home / "notes", OWNER, OWNER)
    owner("share", TEAM)
    act(owner, "run=done path=p rows=3 end")
    Dashboard(owner, "--port=0", "--keep-token").stop()
    actor = Actor(owner, *"run=live path=p rows=1 say=first wait say=second end".split())
    before = owner.json("ls")

    assert member.messages("live") == ["first"] and member.collector() == owner.collector()
    assert "the newest records may be missing" in member("ls").stderr
    for line in [
        *("tap add live p", "tap add --next done p", "view live p", "stop live", "mark done bad"),
        *("prune done", "pin done", "config RETENTION_WINDOW 1", "serve", "serve --stop"),
        *("share --off", f"share {TEAM}", "keygen", "dashboard --keep-token"),
        "expect done --every 1d",
    ]:
        assert "for reading only" in member(*line.split(), status=2).stderr, line
    assert "for reading only" in member("exec", "--", "true").stderr
    store = {"store.db", "store.db-wal", "store.db-shm"}
    assert member.may("R_OK") == store | {"collector.lock", "shared", "spool"}
    assert member.may("W_OK") == stranger.may("W_OK") == stranger.may("R_OK") == set()
    assert "Permission denied; its owner can" in stranger("ls", status=2).stderr

    following = member.start(BUILD / "tapline", "log", "live", "--follow")
    assert actor.finish() == 0
    assert b"second" in following.stdout.read() and following.wait() == 0
    assert len(owner.json("ls")) == len(before) and owner.query("SELECT * FROM taps") == []


def test_a_member_is_told_of_records_that_wait_in_the_spool(owner, member):
    owner("share", TEAM)
    actor = Actor(owner, *"run=job say=first wait say=second end".split())
    owner("ls")
    os.kill(owner.collector(), signal.SIGKILL)
    wait_until(lambda: not member.collector(), "the collector to die")
    answer = member("log", "job")
    assert "first" in answer.stdout and "records wait in the spool" in answer.stderr
    assert member.collector() is None
    actor.finish()
    settle(owner)
    answer = member("log", "job")
    assert "second" in answer.stdout and answer.stderr == ""


def test_a_members_dashboard_reads_while_collectors_come_and_go(owner, member):
    owner("share", TEAM)
    settle(owner)
    web = Dashboard(member)
    for count in range(1, 4):
        version = web.get("changes")["version"]
        act(owner, "run=job path=p rows=1 end")
        settle(owner)
        changes = web.get("changes")
        assert changes["read_only"] and changes["collector"] and changes["version"] != version
        assert len(web.get("runs")["runs"]) == count
    assert "reading only" in web.post("runs/1/taps", path="p", next=1, expect=403)
    web.stop()


def test_sharing_is_shown_moved_and_taken_back(owner, member, stranger, scratch):
    assert "is not shared" in owner("share").stdout
    for group, reason in [("no-such-group", "there is no"), (OTHER_TEAM, "you are not in the")]:
        assert f"{reason} group '{group}'" in owner("share", group, status=2).stderr
    assert os.listdir(owner.home) == [] and owner.home.stat().st_gid == OWNER

    root = Tapline(scratch)
    *_, line = examples("team.md", "sh")
    line = line.replace("data-team", str(OTHER_TEAM)).replace("/var/lib/tapline", str(owner.home))
    root.execute("sh", "-c", line, env={"TAPLINE_HOME": ""})
    act(owner, "run=job end")
    settle(owner)
    assert len(stranger.json("ls")) == 1 and member.may("R_OK") == set()
    owner("share", TEAM)
    assert len(member.json("ls")) == 1 and stranger.may("R_OK") == set()
    assert member("share").stdout == f"{owner.home} can be read by the group {TEAM}\n"
    scratch.chmod(0o750)
    assert f"the folder {scratch} keeps the group out" in root("share").stderr
    scratch.chmod(0o755)

    assert "is not shared" in owner("share", "--off").stdout
    settle(owner)
    owner("ls")
    assert member.may("R_OK") == set() and "Permission denied" in member("ls", status=2).stderr


def test_a_restored_backup_is_shared_too(owner, member):
    act(owner, "run=job end")
    owner("share", TEAM)
    owner("backup", "copy.db")
    settle(owner)
    for file in owner.home.glob("store.db*"):
        file.unlink()
    (owner.folder / "copy.db").rename(owner.home / "store.db")
    assert "shares it again" in member("ls", status=2).stderr
    act(owner, "run=job end")
    settle(owner)
    assert len(member.json("ls")) == 2
