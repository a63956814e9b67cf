"""The examples in the README and docs/, and running them."""

import re

from harness import ROOT

PAGES = {page.name: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}

# These build and install. tests/install and .ci/run give the same commands, in clones of their own.
INSTALLING = re.compile(r"(make|sudo|pip|cc) ")

# What differs from one run to the next, and the padding that goes with it.
UNSTEADY = [
    (re.compile(r"(\d{4}-\d\d-\d\d )?\d\d:\d\d:\d\d(\.\d+)?"), "TIME"),
    (re.compile(r"\b[\d.]+ m?s\b"), "DURATION"),
    (re.compile(r" +"), " "),
]


def blocks(page):
    """Each as its language and its text."""
    found = re.findall(r"^```(\w*)\n(.*?)^```", PAGES[page].read_text(), re.MULTILINE | re.DOTALL)
    return [(language, text) for language, text in found if not INSTALLING.match(text)]


def examples(page, language):
    return [text for kind, text in blocks(page) if kind == language]


def shell(tapline, text, **options):
    """Stops at the first command that fails, and returns stdout."""
    return tapline.execute("bash", "-ec", text, **options).stdout


def steady(text):
    for pattern, stand_in in UNSTEADY:
        text = pattern.sub(stand_in, text)
    return text


def replay(tapline, transcript):
    """Types each command of a console block, and expects what follows it. A line of … is any."""
    for step in re.split(r"^\$ ", transcript, flags=re.MULTILINE)[1:]:
        command, wanted = step.split("\n", 1)
        said = shell(tapline, f"{command} 2>&1", status=None)
        pattern = re.escape(steady(wanted)).replace("…\\\n", "(.*\n)*")
        assert re.fullmatch(pattern, steady(said)), f"$ {command}\n{said}"
