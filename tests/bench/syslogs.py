"""The two syslog daemons, each taking a tenth of the messages through a disk queue to a file."""

import os
import socket
import subprocess
import tempfile
import time
from pathlib import Path

from measure import Missing, Sample, Word, expect, wait_until
from workshop import SETUP_HINT, Workshop, peak_memory

RSYSLOG = """
global(workDirectory="{folder}")
module(load="imptcp")
input(type="imptcp" path="{folder}/socket" unlink="on")
template(name="line" type="string" string="%rawmsg%\\n")
action(type="omfile" file="{folder}/log" template="line" queue.type="Disk" queue.filename="queue"
       queue.size="10000000" queue.maxFileSize="64m" queue.dequeueBatchSize="1024")
"""
SYSLOG_NG = """@version: current
log {{
    source {{ unix-stream("{folder}/socket" flags(no-parse) log-iw-size(100000)
                          max-connections(1) log-fetch-limit(1000)); }};
    destination {{ file("{folder}/log" template("$MSG\\n")
                        disk-buffer(reliable(yes) dir("{folder}") disk-buf-size(1G))); }};
    flags(flow-control);
}};
"""


def unpacked(workshop: Workshop, pattern: str) -> Path:
    for path in (workshop.build / "syslogs" / "usr").glob(pattern):
        return path
    raise Missing(f"there is no {pattern}; {SETUP_HINT}")


def relay(workshop: Workshop, settings: str, command: list[Word], libraries: Path) -> Sample:
    """The command runs in a folder of its own, where the file `settings` holds those."""
    lines = workshop.messages.read_bytes().splitlines(keepends=True)
    part = lines[: max(len(lines) // 10, 1)]
    sent = b"".join(part)
    with tempfile.TemporaryDirectory(dir=workshop.scratch) as name:
        folder, log = Path(name), Path(name) / "log"
        (folder / "settings").write_text(settings.format(folder=folder))
        words = [str(word).format(folder=folder) for word in command]
        env = {**os.environ, "LD_LIBRARY_PATH": str(libraries)}
        with subprocess.Popen(words, env=env) as daemon, socket.socket(socket.AF_UNIX) as line:
            try:
                wait_until(lambda: line.connect_ex(f"{folder}/socket") == 0, words[0])
                start = time.perf_counter()
                line.sendall(sent)
                wait_until(lambda: log.exists() and log.stat().st_size >= len(sent), "the log")
                sample = Sample(time.perf_counter() - start, peak_memory(daemon.pid), "")
            finally:
                daemon.terminate()
        logged = sorted(log.read_bytes().splitlines(keepends=True))
        expect(logged == sorted(part), True, "the same lines")
    return sample.scaled(len(lines) / len(part))


def by_rsyslog(workshop: Workshop, _check: bool) -> Sample:
    program, modules = unpacked(workshop, "sbin/rsyslogd"), unpacked(workshop, "lib/*/rsyslog")
    options = ["-n", "-iNONE", "-f{folder}/settings", f"-M{modules}"]
    return relay(workshop, RSYSLOG, [program, *options], modules)


def by_syslog_ng(workshop: Workshop, _check: bool) -> Sample:
    program, modules = unpacked(workshop, "sbin/syslog-ng"), unpacked(workshop, "lib/syslog-ng/?.*")
    options = ["--foreground", "--no-caps", f"--module-path={modules}"]
    files = {"cfgfile": "settings", "persist-file": "state", "pidfile": "pid", "control": "control"}
    options += [f"--{option}={{folder}}/{name}" for option, name in files.items()]
    return relay(workshop, SYSLOG_NG, [program, *options], modules.parent)
