"""Homes that ship to one collector over loopback TCP."""

import re
import subprocess

import zmq

from harness import BUILD, Tapline, wait_until


class Site:
    """A listening collector, and the hosts that a test gives it."""

    def __init__(self, tapline, scratch):
        self.tapline, self.scratch, self.hosts = tapline, scratch, []
        self.key = tapline("keygen").stdout.strip()
        self.address = "tcp://127.0.0.1:0"
        self.listen()

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        for host in self.hosts:
            host.close()
        if not any(failure):
            self.stop()

    def listen(self):
        self.server = self.tapline.start(
            BUILD / "tapline", "serve", "--listen", self.address, stderr=subprocess.PIPE
        )
        said = self.server.stderr.readline() + self.server.stderr.readline()
        self.address = re.search(r"listening on (\S+),", said.decode())[1]

    def stop(self):
        self.server.terminate()
        assert self.server.wait() == 0, self.server.stderr.read()

    def host(self, name, allowed=True):
        host = Tapline(self.scratch, self.scratch / f"home-{len(self.hosts)}")
        host.env["TAPLINE_COLLECTOR_KEY"] = self.key
        host.key = host("keygen").stdout.strip()
        if allowed:
            self.tapline("allow", name, host.key)
        self.hosts.append(host)
        return host

    def connect(self, context, host):
        """A socket that speaks to the collector with the host's key."""
        dealer = context.socket(zmq.DEALER)
        dealer.linger = 0
        dealer.curve_serverkey = bytes.fromhex(self.key)
        dealer.curve_publickey = bytes.fromhex(host.key)
        dealer.curve_secretkey = bytes.fromhex((host.home / "key").read_text())
        dealer.connect(self.address)
        return dealer

    def ship(self, host, address=None):
        shipper = host.start(
            BUILD / "tapline", "ship", "--to", address or self.address, stderr=subprocess.PIPE
        )
        assert b"shipping" in shipper.stderr.readline()
        return shipper

    def await_run(self, package, **expected):
        def found():
            return any(expected.items() <= run.items() for run in self.tapline.json("ls", package))

        wait_until(found, f"{package} with {expected}")
