"""The dashboard's server: its part of a first screen, and its memory under ten tabs."""

import json
import shlex
import statistics
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

from measure import MIB, expect, heading, report, verdict
from workshop import Home, Workshop

TARGET_RATIO = 2
TARGET_MIB = 128
TINY_ROWS = 100
COLUMNS = "OrderId CustomerName Email City Country OrderDate Quantity Amount Status Comment".split()
ROWS = "/api/runs/{}/rows?path=orders&limit=100"
FIRST_SCREEN = [
    "/runs/{}",
    "/app.js",
    "/app.css",
    "/api/changes",
    "/api/runs/{}",
    "/api/runs/{}/graph",
    "/api/runs/{}/log?limit=100",
    ROWS,
]
OPENER = build_opener(ProxyHandler({}))


@dataclass
class Server:
    site: str
    token: str
    pid: int

    def fetch(self, address: str) -> bytes:
        """The last mebibyte of the answer."""
        request = Request(self.site + address, headers={"Authorization": f"Bearer {self.token}"})
        last = b""
        with OPENER.open(request) as response:
            while piece := response.read(MIB):
                last = piece
        return last

    def ask(self, address: str) -> Any:
        return json.loads(self.fetch(address))

    def seconds(self, addresses: list[str], run: str) -> float:
        began = time.perf_counter()
        for address in addresses:
            self.fetch(address.format(run))
        return time.perf_counter() - began


@contextmanager
def serving(home: Home) -> Iterator[Server]:
    command = [str(home.program), "dashboard", "--port", "0", "--no-open", "--sql-timeout", "600"]
    environment = {"TAPLINE_HOME": str(home.path)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            site, token = process.stdout.readline().strip().split("/?token=")
            yield Server(site, token, process.pid)
        finally:
            process.terminate()


def record(workshop: Workshop, home: Home, name: str, rows: int, messages: int) -> None:
    program, table = shlex.quote(str(home.program)), shlex.quote(str(workshop.table))
    line = (
        f"seq -f 'Batch %.0f was loaded, and none of its rows was refused' {messages}; "
        f"head -{rows + 1} {table} | {program} probe orders --tap > /dev/null"
    )
    home.tapline("exec", "--name", name, "--", "/bin/sh", "-c", f"PATH=/usr/bin:/bin; {line}")
    home.catch_up()


def time_screens(workshop: Workshop, home: Home) -> None:
    """Each is timed on a server that has just started, and so has nothing in hand."""
    screens = {"First screen": FIRST_SCREEN, "Jump to the last row": [ROWS + "&offset=-100"]}
    times: dict[tuple[str, str], list[float]] = {}
    for _ in range(workshop.runs):
        for run in "tiny", "huge":
            with serving(home) as server:
                server.fetch("/api/changes")
                for name, addresses in screens.items():
                    times.setdefault((name, run), []).append(server.seconds(addresses, run))
    for name in screens:
        huge, tiny = (statistics.median(times[name, run]) * 1000 for run in ("huge", "tiny"))
        met = verdict(f"{TARGET_RATIO}x at most", huge <= TARGET_RATIO * tiny)
        report(name, f"{huge:8.1f} ms, against {tiny:.1f} ms for a tiny run  {met}")


def use_tab(server: Server, rows: int, column: str) -> None:
    """All that asks most of the server, with a column of its own so that tabs share no work."""
    server.seconds(FIRST_SCREEN, "huge")
    last = server.ask(ROWS.format("huge") + f"&sort={column}&offset=-100")
    expect((last["total"], last["offset"]), (rows, max(rows - 100, 0)), "sorted rows")
    server.fetch(f"/api/runs/huge/chart?path=orders&chart=column&x={column}")
    server.fetch(f"/api/runs/huge/log?q={column}")
    extras = {
        "OrderId": "/api/runs/huge/diff?other=tiny&path=orders&key=OrderId",
        "Email": "/api/runs/huge/profile?path=orders&whole=1",
        "City": "/api/runs/huge/rows.csv?path=orders",
        "Amount": '/api/sql.csv?q=SELECT+count(DISTINCT+Email)+FROM+"huge/orders"',
    }
    server.fetch(extras.get(column, "/api/changes"))


def measure(workshop: Workshop) -> None:
    rows, messages = workshop.rows, max(workshop.rows // 25, 1)
    heading(f"The dashboard's server, on a run of {rows:,} tapped rows and {messages:,} messages")
    with workshop.empty_home() as home:
        record(workshop, home, "tiny", TINY_ROWS, TINY_ROWS)
        record(workshop, home, "huge", rows, messages)
        time_screens(workshop, home)
        with serving(home) as server:
            expect(server.ask(ROWS.format("huge") + "&offset=-1")["offset"], rows - 1, "last row")
            sorting = server.seconds([ROWS + "&sort=Amount&descending=1"], "huge")
            report("Sort by a column", f"{sorting * 1000:8.1f} ms")
            with ThreadPoolExecutor(len(COLUMNS)) as tabs:
                list(tabs.map(partial(use_tab, server, rows), COLUMNS))
            status = Path(f"/proc/{server.pid}/status").read_text()
    peak = int(status.split("VmHWM:")[1].split()[0]) / 1024
    met = verdict(f"{TARGET_MIB} MiB", peak <= TARGET_MIB)
    report("Peak with ten busy tabs", f"{peak:8.0f} MiB  {met}")
