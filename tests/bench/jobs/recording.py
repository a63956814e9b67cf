"""What recording with no tap, profiles included, adds to the example package, in instructions."""

from collections import Counter
from pathlib import Path

from measure import Missing, expect, heading, report, verdict
from workshop import PACKAGE, Workshop

TARGET = 0.015


def count_instructions(profile: Path) -> tuple[int, int]:
    """Those in calls into libtapline, with all that they call; and those of the whole process."""
    library: set[str] = set()
    calls: Counter[tuple[str, str]] = Counter()
    latest: dict[str, str] = {}
    lines = iter(profile.read_text().splitlines())
    for line in lines:
        key, _, value = line.replace(": ", "=", 1).partition("=")
        latest[key] = value
        if key == "fn" and "agent/lib/" in latest["fl"]:
            library.add(value)
        elif key == "calls":
            calls[latest["fn"], latest["cfn"]] += int(next(lines).split()[1])
    inward = [cost for (by, of), cost in calls.items() if of in library and by not in library]
    return sum(inward), int(latest["totals"])


def measure(workshop: Workshop) -> None:
    heading(f"Instructions that recording adds to the example package, on {workshop.rows:,} rows")
    try:
        valgrind = workshop.peer("valgrind")
    except Missing as reason:
        report("valgrind", f"missing: {reason}")
        return
    profile = workshop.fresh("callgrind.out")
    options = ["--tool=callgrind", "--compress-strings=no", f"--callgrind-out-file={profile}"]
    parameters = ["--param", f"input={workshop.table}", "--param", "output=/dev/null"]
    with workshop.empty_home() as home:
        home.run(valgrind, *options, home.program, "run", PACKAGE, *parameters)
        home.catch_up()
        expect(home.query("SELECT min(rows) FROM paths"), (workshop.rows,), "rows counted")
        expect(home.query("SELECT count(*) FROM profiles"),
               home.query("SELECT count(*) FROM paths"), "profiles")
    recording, whole = count_instructions(profile)
    expect(recording > 0, True, "calls into the library were found, which takes -g")
    share = recording / (whole - recording)
    report("the rest of the run", f"{share:8.2%}  {verdict(f'{TARGET:.1%}', share <= TARGET)}")
