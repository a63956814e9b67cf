"""Runs the fuzzers one after another, and says how far each got. See make/fuzz.mk."""

import argparse
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).parent

# The files that each target is meant to reach.
SUBJECTS = {
    "clues": r"collector/answers/why/clues",
    "csv": r"proto/csv/(?!layout_writer)",
    "dbt": r"agent/wrap/dbt/results",
    "expr": r"proto/expr/",
    "http": r"collector/web/(api|call)",
    "log": r"collector/answers/log/pattern",
    "package": r"agent/runtime/load/(dtsx|yaml)/",
    "package_sql": r"agent/runtime/database/(sql_text|translation)",
    "profile": r"proto/profile/",
    "schedule": r"collector/answers/health/schedule",
    "spool": r"agent/(lib/spool/(frame|segment|delta_event|plain|tail)"
             r"|shipper/(source|packer|watch))",
    "tsql": r"collector/tsql/",
    "wire": r"proto/(wire/wire|rows/block)"
            r"|collector/ingest/(writer|intake|event_batch)",
}

# The entropic schedule would take a quarter of the time, and some targets print.
FLAGS = (
    "-max_len=8192 -timeout=25 -rss_limit_mb=4096 -entropic=0 -close_fd_mask=2"
    " -print_final_stats=1 -print_coverage=1"
).split()

SANITIZER_OPTIONS = {
    "ASAN_OPTIONS": "detect_stack_use_after_return=1",
    "UBSAN_OPTIONS": "print_stacktrace=1",
}


def cpu_seconds(pid):
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def fuzz(program, folder, seconds):
    """Returns whether it found nothing, and the CPU time that it had."""
    corpus = folder / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    words = (HERE / "words" / f"{program.name}.txt").read_text().replace('"', r"\"").split()
    (folder / "words").write_text("".join(f'"{word}"\n' for word in words))
    command = [program, *FLAGS, f"-dict={folder}/words", f"-artifact_prefix={folder}/", corpus]
    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch, open(folder / "log", "w") as log:
        settings = {"FUZZ_CORPUS": corpus, "FUZZ_SCRATCH": scratch}
        env = {**os.environ, **settings, **SANITIZER_OPTIONS}
        with subprocess.Popen(command, env=env, stderr=log) as process:
            used = 0
            while process.poll() is None and (used := cpu_seconds(process.pid)) < seconds:
                time.sleep(0.2)
            process.send_signal(signal.SIGUSR1)
    return process.returncode == 0, used


def summarize(name, log):
    runs = re.search(r"number_of_executed_units: (\d+)", log)[1]
    edges = re.findall(r"cov: (\d+)", log)[-1]
    listed = re.findall(r"^(UN)?COVERED_FUNC: .* (\S+) (\S+\.c):\d+$", log, re.M)
    own = [entry for entry in listed if re.search(SUBJECTS[name], entry[2])]
    missed = sorted(function for uncovered, function, _ in own if uncovered)
    text = f"{int(runs):,} runs, {edges} edges, {len(own) - len(missed)} of {len(own)} functions"
    return text + (f"\n    not reached: {' '.join(missed)}" if missed else "")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--seconds", type=float, required=True, help="of CPU time, for each")
    parser.add_argument("targets", nargs="+", choices=SUBJECTS)
    options = parser.parse_args()
    status = 0
    for name in options.targets:
        folder = options.build / "runs" / name
        clean, used = fuzz(options.build / "tests" / "fuzz" / name, folder, options.seconds)
        log = (folder / "log").read_text(errors="replace")
        outcome = summarize(name, log) if clean else f"FAILED; see {folder}/log"
        print(f"{name}: {used:.0f} s of CPU, {outcome}", flush=True)
        status |= not clean
    return status


if __name__ == "__main__":
    sys.exit(main())
