"""Times Tapline beside its peers, on data of its own, and checks every answer.

Each file in jobs/ is one job: a docstring, and a function `measure(workshop)`.
When no job is named, those that are not about the main targets get a tenth of the data.
"""

import argparse
import importlib
import os
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from measure import SECTION, Wrong, print_scores
from workshop import HERE, SETUP_HINT, Workshop

JOBS = {
    path.stem: importlib.import_module(f"jobs.{path.stem}")
    for path in sorted(HERE.glob("jobs/*.py"))
}
USUAL_JOBS = [name for name in JOBS if name not in ("growth", "unusual")]
FULL_SIZE = set(
    """calls export filter forward history hosts ingest memory package probe publish read
    scaling script shapes size sql""".split()
)


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="jobs:\n" + "\n".join(f"  {name:<10}{job.__doc__}" for name, job in JOBS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("jobs", nargs="*", metavar="JOB", help="all but growth and unusual")
    parser.add_argument("--rows", type=int, default=5_000_000, help="in the table")
    parser.add_argument("--messages", type=int, help="by default, one for every five rows")
    parser.add_argument("--runs", type=int, default=5, help="the most, of each contender")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--peers", type=Path, default=Path("build/peers"))
    arguments = parser.parse_intermixed_args()
    if arguments.messages is None:
        arguments.messages = max(arguments.rows // 5, 1)
    if unknown := set(arguments.jobs) - set(JOBS):
        parser.error(f"there is no job {min(unknown)}; there are {', '.join(JOBS)}")
    if min(arguments.rows, arguments.messages, arguments.runs) < 1:
        parser.error("--rows, --messages and --runs are at least 1")
    if not Path("/usr/bin/time").exists():
        parser.error(f"GNU time, which measures memory, is missing; {SETUP_HINT}")
    return arguments


def main() -> int:
    arguments = read_arguments()
    build = arguments.build.resolve()
    print(f"Medians of up to {arguments.runs} runs, on {len(os.sched_getaffinity(0))} cores")
    failed = False
    with tempfile.TemporaryDirectory(prefix="bench-", dir=build) as scratch:
        workshop = Workshop(
            build,
            arguments.peers.resolve(),
            Path(scratch),
            arguments.rows,
            arguments.messages,
            arguments.runs,
        )
        tenth = replace(
            workshop,
            scratch=Path(tempfile.mkdtemp(dir=scratch)),
            rows=max(workshop.rows // 10, 1),
            message_count=max(workshop.message_count // 10, 1),
        )
        for name in arguments.jobs or USUAL_JOBS:
            SECTION.title, start = name, time.monotonic()
            try:
                JOBS[name].measure(workshop if arguments.jobs or name in FULL_SIZE else tenth)
            except Wrong as wrong:
                print(f"{name} went wrong: {wrong}", file=sys.stderr)
                failed = True
            print(f"  ({name} took {time.monotonic() - start:.0f} s)", flush=True)
    print_scores()
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
