"""Messages from 100 hosts, shipped over loopback, beside as many from one local job."""

import re
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from jobs.calls import MESSAGES, MOST_RUNS, report_collector
from measure import Contender, Sample, Word, compare, expect, run, wait_until
from workshop import Home, Workshop

HOSTS = 100
SUCCEEDED = "SELECT count(*) FROM runs WHERE status = 7"


def start(stack: ExitStack, home: Home, last_words: str, *arguments: str) -> str:
    """Leaves a command running until the stack closes. Returns its line that has `last_words`."""
    environment = {"TAPLINE_HOME": str(home.path)}
    process = subprocess.Popen(
        [home.program, *arguments],
        env=environment,
        stderr=subprocess.PIPE,
        text=True,
        # As a real one is, the collector is scheduled apart from the jobs, not as one among them.
        start_new_session=arguments[0] == "serve",
    )
    stack.enter_context(process)
    stack.callback(process.terminate)
    home.pid = process.pid
    return next(line for line in process.stderr or () if last_words in line)


def time_publishers(workshop: Workshop, collector: Home, hosts: list[Home], total: int) -> Sample:
    """From the start of the first job until the end of the last is committed."""
    script = 'for h in "${@:2}"; do TAPLINE_HOME=$h "$0" messages $1 & done; wait'
    words: list[Word] = [workshop.program("calls"), total // len(hosts)]
    words += [host.path for host in hosts]
    collector.catch_up()
    with collector.store() as store:
        began = time.perf_counter()
        sample = run("bash", "-c", script, *words)
        wait_until(lambda: store.execute(SUCCEEDED).fetchall() == [(len(hosts),)], "the runs")
        seconds = time.perf_counter() - began
    expect(collector.query(MESSAGES), (total,), "messages stored")
    return replace(sample, seconds=seconds)


def measure(workshop: Workshop) -> None:
    total = max(workshop.message_count // HOSTS, 1) * HOSTS
    peaks = []

    def remote(_check: bool) -> Sample:
        with tempfile.TemporaryDirectory(dir=workshop.scratch) as folder, ExitStack() as stack:
            program = workshop.build / "tapline"
            collector, *hosts = (Home(program, Path(folder, str(n))) for n in range(HOSTS + 1))
            key = collector.tapline("keygen").stdout.strip()
            pool = stack.enter_context(ThreadPoolExecutor(HOSTS))
            keys = pool.map(lambda host: host.tapline("keygen").stdout.strip(), hosts)
            (collector.path / "allowed").write_text(
                "".join(f"{public} host-{n}\n" for n, public in enumerate(keys))
            )
            said = start(stack, collector, "listening on", "serve", "--listen", "tcp://127.0.0.1:0")
            (address,) = re.findall(r"listening on (\S+),", said)
            ship = ["ship", f"--to={address}", f"--collector-key={key}"]
            list(pool.map(lambda host: start(stack, host, "shipping", *ship), hosts))
            sample = time_publishers(workshop, collector, hosts, total)
            peaks.append(collector.collector_peak())
            return sample

    def local(_check: bool) -> Sample:
        with workshop.empty_home() as home:
            return time_publishers(workshop, home, [home], total)

    compare(
        f"A message until committed, {total:,} from {HOSTS} shippers that share these cores",
        min(workshop.runs, MOST_RUNS),
        [Contender("Tapline", remote), Contender("one local shipper", local)],
        per=total,
    )
    report_collector(peaks)
