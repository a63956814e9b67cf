"""Driving tests/jobs/puppet.c, and watching a command in a terminal."""

import os
import pty
import subprocess

from harness import BUILD, job


def play(tapline, package, *lines):
    """Runs a job that does these things. Without a final `end`, its run has crashed."""
    script = b"".join((x if isinstance(x, bytes) else x.encode()) + b"\n" for x in lines)
    tapline.execute(job("puppet"), package, input=script)


class Puppet:
    """A live job, which has done each thing by the time that `do` returns."""

    def __init__(self, tapline, package, *lines):
        self.process = tapline.start(job("puppet"), package)
        self.do(*lines)

    def do(self, *lines):
        for line in lines:
            self.process.stdin.write(line.encode() + b"\n")
            self.process.stdin.flush()
            assert self.process.stdout.readline() == b"done\n"


class Terminal:
    """A command whose stdout is a terminal."""

    def __init__(self, tapline, *arguments, env=None):
        self._screen, device = pty.openpty()
        self.process = tapline.start(
            BUILD / "tapline", *arguments, env=env, stdout=device, stdin=subprocess.DEVNULL
        )
        os.close(device)
        self.seen = b""

    def read_until(self, text):
        while text not in self.seen:
            self.seen += os.read(self._screen, 65536)

    def finish(self):
        try:
            while more := os.read(self._screen, 65536):
                self.seen += more
        except OSError:  # how a terminal says that its last writer has gone
            pass
        os.close(self._screen)
        assert self.process.wait() == 0
        return self.seen.decode().replace("\r\n", "\n")
