"""Running programs, timing them in turn, and printing the result."""

import csv
import filecmp
import itertools
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

Word = str | int | Path
Environment = Mapping[str, str]
MIB = 1 << 20


class Missing(Exception):
    """A peer is not installed, or cannot be used here."""


class Wrong(Exception):
    """A program failed, or gave the wrong answer."""


@dataclass(frozen=True)
class Sample:
    seconds: float
    peak_bytes: int
    stdout: str

    def by_its_own_clock(self) -> "Sample":
        """For a program that prints how long the part that matters took."""
        return replace(self, seconds=float(self.stdout))


def run(*command: Word, env: Environment | None = None) -> Sample:
    # A child of Python's would count the interpreter's memory as its own; one of time's does not.
    with tempfile.NamedTemporaryFile("r") as usage:
        words = ["/usr/bin/time", "-f", "%M", "-o", usage.name, *map(str, command)]
        start = time.perf_counter()
        result = subprocess.run(
            words, env={**os.environ, **(env or {})}, stdin=subprocess.DEVNULL, capture_output=True
        )
        seconds = time.perf_counter() - start
        if result.returncode:
            raise Wrong(f"{' '.join(words[5:])} failed: {result.stderr.decode().strip()}")
        return Sample(seconds, int(usage.read()) * 1024, result.stdout.decode())


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + 30
    while not condition():
        if time.monotonic() > deadline:
            raise Wrong(f"gave up waiting for {what}")
        time.sleep(0.02)


def expect(found: object, wanted: object, what: str) -> None:
    if found != wanted:
        raise Wrong(f"{what}: {found!r}, and not {wanted!r}")


def read_csv(path: Path) -> Iterable[list[str]]:
    with path.open(newline="", encoding="utf-8") as file:
        yield from csv.reader(file)


def expect_same_table(found: Path, wanted: Path) -> None:
    """The same values in the same order, however they are quoted."""
    filecmp.clear_cache()
    if not filecmp.cmp(found, wanted, shallow=False):
        for number, rows in enumerate(itertools.zip_longest(read_csv(found), read_csv(wanted))):
            if rows[0] != rows[1]:
                expect(*rows, f"row {number} of {found.name}")


@dataclass(frozen=True)
class Contender:
    name: str
    attempt: Callable[[bool], Sample]  # the argument asks it to check its answer
    target: float | None = None  # for a peer: how many times as fast Tapline is meant to be


def compare(title: str, runs: int, contenders: list[Contender], per: int | None = None) -> None:
    """Tapline is the first contender. A round that is checked, and warms the caches, is followed
    by the timed ones. With `per`, times are for one of that many items."""
    print(f"\n{title}", flush=True)
    samples: dict[str, list[Sample]] = {contender.name: [] for contender in contenders}
    missing: dict[str, Missing] = {}
    for number, contender in itertools.product(range(runs + 1), contenders):
        if contender.name in missing:
            continue
        os.sync()  # or each would pay for writing the last one's files
        try:
            sample = contender.attempt(number == 0)
        except Missing as reason:
            missing[contender.name] = reason
        else:
            samples[contender.name] += [sample] if number else []

    ours = statistics.median(sample.seconds for sample in samples[contenders[0].name])
    for contender in contenders:
        if contender.name in missing:
            report(contender.name, f"missing: {missing[contender.name]}")
        else:
            report(contender.name, describe(samples[contender.name], ours, contender, per))


def describe(samples: list[Sample], ours: float, who: Contender, per: int | None) -> str:
    times = [sample.seconds for sample in samples]
    median = statistics.median(times)
    text = f"{median / per * 1e9:8.0f} ns" if per else f"{median:8.3f} s "
    text += f"  spread {(max(times) - min(times)) / median:4.0%}"
    text += f"  peak {max(sample.peak_bytes for sample in samples) / MIB:5.0f} MiB"
    if who.name != "Tapline":
        text += f"  Tapline is {median / ours:.2f}x as fast"
    if who.target:
        text += " " + verdict(f"{who.target:g}x", median / ours >= who.target)
    return text


def verdict(target: str, met: bool) -> str:
    return f"(target {target}: {'met' if met else 'MISSED'})"


def report(name: str, text: str) -> None:
    print(f"  {name:<26}{text}", flush=True)
