"""Publishers, shipper and collector are killed at random under load. The store must then hold just
what each publisher was told was accepted: once, and in order.

A seed fixes whom to kill and after how long; the scheduler does the rest."""

import os
import random
import signal
import struct
import subprocess
import time
from collections import Counter, namedtuple
from contextlib import suppress
from pathlib import Path

import pytest

from harness import BUILD, SOAK, TIMEOUT, job, wait_until
from profiles import decompress
from sites import Site

pytestmark = pytest.mark.ordinary_build

SEEDS, KILLS = (range(12), 100) if SOAK else ([0], 24)
AT_ONCE = 4
FAILED, CRASHED, SUCCEEDED = 4, 6, 7

Receipt = namedtuple("Receipt", "begun messages rows rows_offered ending ended")
RECEIPT = struct.Struct("6q")


class Publisher:
    """tests/jobs/witness.c with its rows tapped, by itself or under `tapline exec`."""

    def __init__(self, host, name, chance, wrapped):
        self.name, self.wrapped, self.status = name, wrapped, None
        self.file = host.folder / f"{name}.receipt"
        self.file.write_bytes(bytes(RECEIPT.size))
        wrapper = [BUILD / "tapline", "exec", "--name", name, "--tap", "rows", "--"] * wrapped
        self.dies_young = chance.random() < 0.2
        fuse = [chance.randint(1, 1500)] * self.dies_young
        command = [*wrapper, job("witness"), name, self.file, chance.getrandbits(30), *fuse]
        self.process = host.start(*command, start_new_session=True)

    def receipt(self):
        return Receipt(*RECEIPT.unpack(self.file.read_bytes()))

    def kill(self, chance):
        if not self.dies_young and chance.random() < 0.3:
            os.killpg(self.process.pid, signal.SIGKILL)
        elif not self.dies_young:
            self.process.stdin.write(b"%d\n" % chance.randint(1, 1000))
            self.process.stdin.flush()
        assert self.wait() in (-signal.SIGKILL, 128 + signal.SIGKILL)

    def wait(self):
        self.process.communicate(timeout=TIMEOUT)
        self.status = self.process.returncode
        return self.status

    def outcomes(self):
        """The statuses that its run may have."""
        if self.status == 0:
            return {SUCCEEDED}
        return {CRASHED, FAILED} if self.wrapped else {CRASHED}


def kill_lock_holder(tapline):
    """Kills the collector or shipper of a home, whoever started it. False if none is up."""
    with suppress(FileNotFoundError, ProcessLookupError, IndexError):
        pid = int((tapline.home / "collector.lock").read_text().split()[0])
        if Path(f"/proc/{pid}/cwd").readlink() == tapline.home.resolve():
            os.kill(pid, signal.SIGKILL)
            return True
    return False


class Storm:
    """Jobs in the collector's home and on another host, and whatever carries their records."""

    def __init__(self, site, seed):
        self.site, self.chance = site, random.Random(seed)
        self.center, self.remote = site.tapline, site.host("far")
        self.live, self.past, self.kills = [], [], Counter()
        site.ship(self.remote)
        self.tapped_names = [f"bare-{n}" for n in range(KILLS // 6)]
        for name in self.tapped_names:
            self.center("tap", "add", "--next", name, "rows")

    def add_publisher(self):
        host = self.chance.choice([self.center, self.remote])
        bare = host is self.center and bool(self.tapped_names) and self.chance.random() < 0.7
        name = self.tapped_names.pop() if bare else f"wrapped-{len(self.live + self.past)}"
        self.live.append(Publisher(host, name, self.chance, wrapped=not bare))

    def kill_publisher(self):
        young = [publisher for publisher in self.live if publisher.dies_young]
        victim = self.chance.choice(young or self.live)
        self.live.remove(victim)
        self.past.append(victim)
        victim.kill(self.chance)
        self.kills["publishers killed"] += 1

    def kill_service(self, what, home, *command):
        self.kills[f"{what} killed"] += kill_lock_holder(home)
        if self.chance.random() < 0.8:  # otherwise it is left to the next job to start one
            home.start(BUILD / "tapline", *command, stderr=subprocess.DEVNULL)

    def rage(self):
        while sum(self.kills.values()) < KILLS:
            while len(self.live) < AT_ONCE:
                self.add_publisher()
            time.sleep(0.002 * 150 ** self.chance.random())  # the moment of the kill: 2 to 300 ms
            victim = self.chance.randrange(3)
            if victim == 0:
                self.kill_publisher()
            elif victim == 1:
                self.kill_service("shippers", self.remote, "ship")
            else:
                self.kill_service("collectors", self.center, "serve", "--listen", self.site.address)

    def pass_over(self):
        for publisher in self.live:
            assert publisher.wait() == 0 or publisher.dies_young
        self.past += self.live
        for home in (self.center, self.remote):
            home.stop_started()
            home("serve", "--stop")
        self.site.listen()
        self.site.ship(self.remote)
        for home in (self.center, self.remote):
            wait_until(lambda: not home.unshipped(), f"{home.home} to be emptied")


def check_messages(tapline, run, receipt):
    stored = tapline.stored(
        f"SELECT message FROM events WHERE run = {run} AND type = 70 ORDER BY clock, id"
    )
    assert receipt.messages <= len(stored) <= receipt.messages + (not receipt.ending)
    for number, (message,) in enumerate(stored, 1):
        assert message == f"{number} {'x' * (number % 61)}"
    return len(stored)


def check_rows(tapline, run, receipt):
    ((kept, counted),) = tapline.stored(
        f"SELECT (SELECT total(kept) FROM captures WHERE path = p.id), total(rows) FROM paths p"
        f" WHERE run = {run}"
    )
    assert receipt.rows <= kept <= counted <= receipt.rows_offered
    if not kept:
        return 0
    header, *lines = tapline("export", run, "rows").stdout.splitlines()
    assert (header, len(lines)) == ("id,name", kept)
    for number, line in enumerate(lines, 1):
        assert line == f"{number},name-{number}"
    if not receipt.ending:
        last = tapline("export", run, "rows", "--at-failure").stdout.splitlines()[1:]
        end = int(last[-1].split(",")[0]) if last else 0
        assert end in (receipt.rows, receipt.rows_offered)
        assert last == [f"{n},name-{n}" for n in range(max(1, end - 19), end + 1)]
    return len(lines)


def check_profile(tapline, pb, run, receipt):
    """It is of the rows up to some checkpoint. The first is made with the tenth row."""
    stored = tapline.stored(f"SELECT data FROM profiles WHERE run = {run}")
    assert len(stored) == 1 or (not stored and receipt.rows < 10 and not receipt.ended)
    for (data,) in stored:
        profile = pb.Profile.FromString(decompress(data))
        assert profile.rows == receipt.rows if receipt.ended else (
            profile.rows <= receipt.rows_offered
        )
        assert min(profile.rows, 1000) <= profile.sampled <= profile.rows
        if profile.rows:
            ids = profile.columns[0]
            assert ids.quantiles[-1] == pytest.approx(profile.rows, rel=0.02) and not ids.repeats
    return len(stored)


@pytest.mark.parametrize("seed", SEEDS)
def test_nothing_is_lost_doubled_or_reordered(tapline, tmp_path, pb, figures, seed):
    with Site(tapline, tmp_path) as site:
        storm = Storm(site, seed)
        storm.rage()
        storm.pass_over()

        found = "SELECT package, id, status, lost_records + damaged_records FROM runs"
        runs = {package: rest for package, *rest in tapline.stored(found)}
        assert set(runs) <= {publisher.name for publisher in storm.past}
        for publisher in storm.past:
            receipt = publisher.receipt()
            if publisher.name not in runs and not receipt.begun:
                continue
            run, status, missing = runs[publisher.name]
            assert status in publisher.outcomes() and missing == 0, publisher.name
            figures["runs checked"] += 1
            figures["messages checked"] += check_messages(tapline, run, receipt)
            figures["rows checked"] += check_rows(tapline, run, receipt)
            figures["profiles checked"] += check_profile(tapline, pb, run, receipt)
        assert tapline.stored("SELECT name FROM tasks WHERE status = 2") == []
        judged = "SELECT DISTINCT status = 7, verdict NOT NULL FROM runs"
        assert all(succeeded == has_verdict for succeeded, has_verdict in tapline.query(judged))
        assert tapline.stored("SELECT * FROM pending_steps") == []
        assert "is sound" in tapline("check").stderr
        assert not any((home.home / "damaged").exists() for home in (tapline, storm.remote))
        figures.update(storm.kills)
        figures["kills"] += sum(storm.kills.values())
