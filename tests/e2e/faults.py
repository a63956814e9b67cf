"""Making things go wrong: failed calls through tests/inject, and small disks."""

import itertools
import os
import random
import re
import struct
from pathlib import Path

import pytest

from harness import BUILD, SOAK

OWN_MEMORY, LIBRARY_MEMORY, WRITE, SYNC, OPEN, REMOVE = (1 << n for n in range(6))
KINDS = {
    "allocation": OWN_MEMORY,
    "library allocation": LIBRARY_MEMORY,
    "write": WRITE,
    "sync": SYNC,
    "open": OPEN,
    "kill": WRITE | SYNC | REMOVE,
    "slow removal": REMOVE,
}
EFFECTS = {"kill": 1, "slow removal": 2}  # in place of a failure
NO_MEMORY = "out of memory|no memory|[Cc]annot allocate memory"
CAUSES = {  # how the system and SQLite word each failure
    "allocation": NO_MEMORY,
    "library allocation": NO_MEMORY,
    "write": "No space left on device|disk is full|the disk was nearly full",
    "sync": "Input/output error|disk I/O error",
    "open": "Too many open files",
}
FOR_EVER = 1 << 62
PLAN = struct.Struct("5q")


def sample(cases, few, many=None):
    """A fixed few of the cases. `make soak` takes them all, or else `many`."""
    cases = list(cases)
    count = min(len(cases), (many or len(cases)) if SOAK else few)
    return [cases[n] for n in sorted(random.Random(0).sample(range(len(cases)), count))]


class Injector:
    """Fails one kind of call in the program that is given `env`."""

    def __init__(self, folder, kind):
        self.kind, self.file = kind, folder / "plan"
        self.env = {
            "LD_PRELOAD": str(BUILD / "tests" / "inject.so"),
            "INJECT_PLAN": str(self.file),
            "ASAN_OPTIONS": "verify_asan_link_order=0",
        }
        self.plan(0, 0)

    def plan(self, first, count):
        self.first = first
        last = first + count - 1
        self.file.unlink(missing_ok=True)
        effect = EFFECTS.get(self.kind, 0)
        self.file.write_bytes(PLAN.pack(KINDS[self.kind], first, last, effect, 0))

    def replan(self, first, count):
        """For a program that is already running."""
        with self.file.open("r+b") as file:
            file.write(struct.pack("3q", KINDS[self.kind], first, first + count - 1))

    def is_named_in(self, message):
        """Whether a message gives the injected failure as its cause."""
        return bool(re.search(CAUSES[self.kind], message))

    def calls(self):
        return PLAN.unpack(self.file.read_bytes())[-1]

    def steps(self, figures, few, lengths=(1, FOR_EVER)):
        """Plans no failure, to count the calls, and then each run of failures in turn."""
        yield "no failure"
        lengths = [1] if self.kind == "kill" else lengths
        cases = itertools.product(range(1, self.calls() + 1), lengths)
        assert self.calls() > 0
        # SQLite and ZeroMQ allocate tens of thousands of times, and test that themselves.
        for first, count in sample(cases, few, 100 if self.kind == "library allocation" else None):
            self.plan(first, count)
            yield f"{self.kind} {first}, {count} in a row"
            figures[f"injected: {self.kind}"] += self.calls() >= first


class SmallDisk:
    """A tmpfs in a mount namespace of its own, which `tapline` then starts all its programs in.
    They know it as `point`, and the test as `view`."""

    def __init__(self, tapline, size):
        self.point = tapline.folder / "disk"
        self.point.mkdir()
        line = f'mount -t tmpfs -o size={size} none "$0" && echo mounted && exec cat'
        keeper = tapline.start("unshare", "--map-root-user", "-m", "sh", "-c", line, self.point)
        if keeper.stdout.readline() != b"mounted\n":
            pytest.skip("needs user namespaces")
        self.view = Path(f"/proc/{keeper.pid}/root{self.point}")
        tapline.wrapper = ["/usr/bin/nsenter", f"--target={keeper.pid}", "--user", "--mount"]
        tapline.wrapper += ["--preserve-credentials", "--wd"]

    def fill(self, leaving=0):
        disk = os.statvfs(self.view)
        (self.view / "filler").write_bytes(bytes(disk.f_bavail * disk.f_frsize - leaving))

    def make_room(self):
        (self.view / "filler").unlink()
