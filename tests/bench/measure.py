"""Running programs, timing them in turn, and printing the result."""

import csv
import filecmp
import itertools
import os
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

Word = str | int | Path
Environment = Mapping[str, str]
MIB = 1 << 20
SECONDS_EACH = 4
OUTCOMES = {True: "met", False: "MISSED"}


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

    def scaled(self, factor: float) -> "Sample":
        """For a slow peer that was given a part of the work."""
        return replace(self, seconds=self.seconds * factor)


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


def take_samples(runs: int, contenders: list[Contender]) -> dict[str, list[Sample] | Missing]:
    """A round that is checked, and warms the caches, is followed by the timed ones. A contender
    leaves them when it has had its time, and a peer that needs all of that at once runs once."""
    results: dict[str, list[Sample] | Missing] = {contender.name: [] for contender in contenders}
    spent = dict.fromkeys(results, 0.0)
    for number, contender in itertools.product(range(runs + 1), contenders):
        samples = results[contender.name]
        if isinstance(samples, Missing) or spent[contender.name] > SECONDS_EACH:
            continue
        os.sync()  # or each would pay for writing the last one's files
        start = time.perf_counter()
        try:
            sample = contender.attempt(number == 0)
        except Missing as reason:
            results[contender.name] = reason
            continue
        if number or (contender is not contenders[0] and sample.seconds > SECONDS_EACH):
            samples.append(sample)
            spent[contender.name] += time.perf_counter() - start if number else sample.seconds
    return results


def compare(
    title: str, runs: int, contenders: list[Contender], per: int | None = None
) -> dict[str, int]:
    """Tapline is the first contender. With `per`, times are for one of that many items. Returns
    the peak memory of each that ran."""
    heading(title)
    results = take_samples(runs, contenders)
    ran = {name: samples for name, samples in results.items() if not isinstance(samples, Missing)}
    ours = statistics.median(sample.seconds for sample in ran[contenders[0].name])
    for who in contenders:
        if who.name not in ran:
            report(who.name, f"missing: {results[who.name]}")
            SCORES.append(Score(SECTION.title, who.name, "", "", "missing"))
            continue
        text = describe(ran[who.name], per)
        if who is not contenders[0]:
            ratio = statistics.median(sample.seconds for sample in ran[who.name]) / ours
            text += f"  Tapline is {ratio:.2f}x as fast"
            target = outcome = ""
            if who.target:
                target, outcome = f"{who.target:g}x", OUTCOMES[ratio >= who.target]
                text += " " + verdict(target, ratio >= who.target)
            SCORES.append(Score(SECTION.title, who.name, f"{ratio:.2f}x", target, outcome))
        show(who.name, text)
    return {name: max(sample.peak_bytes for sample in samples) for name, samples in ran.items()}


def describe(samples: list[Sample], per: int | None) -> str:
    times = [sample.seconds for sample in samples]
    median = statistics.median(times)
    text = f"{median / per * 1e9:8.0f} ns" if per else f"{median:8.4f} s "
    text += f"  spread {(max(times) - min(times)) / median:4.0%} in {len(times)}"
    return text + f"  peak {max(sample.peak_bytes for sample in samples) / MIB:5.0f} MiB"


@dataclass
class Section:
    title: str = ""


class Score(NamedTuple):
    job: str
    beside: str
    result: str
    target: str
    verdict: str


SECTION = Section()
SCORES: list[Score] = []


def heading(title: str) -> None:
    SECTION.title = title
    print(f"\n{title}", flush=True)


def show(name: str, text: str) -> None:
    print(f"  {name:<30}{text}", flush=True)


def verdict(target: str, met: bool) -> str:
    return f"(target {target}: {OUTCOMES[met]})"


def report(name: str, text: str, scored: bool = False) -> None:
    """A text that is scored, or ends with a verdict, goes into the closing table too."""
    show(name, text)
    if judged := re.fullmatch(r"(.*)\(target (.*): (\w+)\)", text):
        result, target, outcome = (" ".join(part.split()) for part in judged.groups())
        SCORES.append(Score(SECTION.title, name, result, target, outcome))
    elif scored:
        SCORES.append(Score(SECTION.title, name, text.strip(), "", ""))


def report_memory(name: str, peak_bytes: int, limit_bytes: int) -> None:
    met = verdict(f"{limit_bytes / MIB:.0f} MiB", peak_bytes <= limit_bytes)
    report(name, f"{peak_bytes / MIB:8.0f} MiB  {met}")


def print_scores() -> None:
    """As Markdown. A ratio says how many times as fast Tapline is."""
    print("\n| Job | Beside | Result | Target | Verdict |\n|---|---|---|---|---|")
    for job, scores in itertools.groupby(SCORES, key=lambda score: score.job):
        for number, score in enumerate(scores):
            print("| " + " | ".join(["" if number else job, *score[1:]]) + " |")
