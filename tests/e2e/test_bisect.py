"""`tapline bisect` finds the fewest recorded rows on which a command fails."""

import signal
import subprocess
from pathlib import Path

from harness import BUILD, wait_until
from manual import examples

HEADER = 'id;"amount"\r\n'
CHECK = """awk -F';' '/N.A/ {print "error: line " NR " is no number" > "/dev/stderr"; exit 1}'"""


def record(tapline, count, odd):
    rows = "".join(odd.get(i, f"{i};5") + "\r\n" for i in range(1, count + 1))
    tapline("probe", "raw", "--tap", input=(HEADER + rows).encode())


def bisect(tapline, line, *options, status=0):
    done = tapline(
        "bisect", "last", "raw", *options, "--", "bash", "-c", line, status=status, text=False
    )
    return done.stdout.decode(), done.stderr


def test_it_finds_one_row_or_a_pair_that_fail_in_the_same_way(tapline):
    record(tapline, 4096, {7: "7;other", 100: "3000;6", 3333: "3333;N/A"})
    line = (
        "cat > in; if grep -q other in && test $(wc -l < in) -lt 4000;"
        f" then echo fatal: other >&2; exit 1; fi; {CHECK} in"
    )
    rows, said = bisect(tapline, line)
    assert rows == HEADER + "3333;N/A\r\n"
    assert "fails in another way, with exit 1: fatal: other" in said
    assert "1 row (row 3,333) of 4,096" in said and said.count(": try ") <= 12 + 6

    rows, said = bisect(tapline, """awk -F';' 'seen[$1]++ {print "twice: " $1; exit 3}' >&2""")
    assert rows == HEADER + "3000;6\r\n3000;5\r\n" and "(rows 100 and 3,000)" in said
    assert bisect(tapline, "test $(wc -l) -le 5")[0].count("\n") == 1 + 5


def test_it_needs_no_tap_and_records_no_try(tapline, python, tmp_path):
    (tmp_path / "in").write_text("id;amount\n1;5\n2;N/A\n3;5\n")
    tapline("exec", "-c", f"tapline probe raw < {tmp_path}/in | {CHECK}", status=1)
    line = f"{BUILD}/tapline probe alone --tap | {BUILD}/tapline exec -- {CHECK}"
    assert bisect(tapline, line)[0] == "id;amount\n2;N/A\n"
    script = python.write("with tapline.run('inner'): tapline.tap('rows', [{'a': 1}])")
    words = ("bisect", "last", "raw", "--", python.interpreter, script)
    assert "passes on the full set" in tapline(*words, env=python.env, status=1).stderr
    assert len(tapline.json("ls")) == 1


def test_the_manuals_examples(tapline):
    clean = tapline.folder / "clean"
    clean.write_text(f"#!/bin/sh\ntee seen | {CHECK}\n")
    clean.chmod(0o755)
    rows = b"id;amount\n1;5\n2;N/A\n"
    tapline("exec", "--name=nightly", "-c", "tapline probe raw | ./clean", input=rows, status=1)
    replay, search = examples("export.md", "bash")
    (tapline.folder / "seen").unlink()
    tapline.execute("bash", "-c", replay, status=1)
    assert (tapline.folder / "seen").read_bytes() == rows
    tapline.execute("bash", "-c", search)
    assert (tapline.folder / "bad.csv").read_text() == "id;amount\n2;N/A\n"


def test_it_says_when_no_row_is_to_blame(tapline):
    record(tapline, 4, {})
    for line, words in [
        ("cat", "passes on the full set of 4 rows"),
        ("exit 3", "with no rows at all"),
        ("rm flag || { touch flag; false; }", "comes and goes")
    ]:
        rows, said = bisect(tapline, line, status=1)
        assert rows == "" and words in said
    assert "cannot run nothing" in tapline(
        "bisect", "last", "raw", "--", "nothing", status=2
    ).stderr
    assert "run many times" in " ".join(tapline("bisect", "--help").stdout.split())


def has_gone(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] == "Z"
    except OSError:
        return True


def test_the_time_limit_and_an_interrupt_end_all_of_a_try(tapline, tmp_path):
    record(tapline, 8, {2: "2;N/A"})
    pid = tmp_path / "pid"
    hangs = (
        f"cat > in; if test $(wc -l < in) = 3; then sleep 600 & echo $! > {pid}; wait; fi;"
        f" {CHECK} in"
    )
    job = tapline.start(
        BUILD / "tapline",
        "bisect",
        "last",
        "raw",
        "--",
        "bash",
        "-c",
        hangs,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE
    )
    wait_until(lambda: pid.exists() and pid.read_text(), "a try to hang")
    job.send_signal(signal.SIGINT)
    rows, said = job.communicate()
    assert job.returncode == 130 and len(rows.splitlines()) == 1 + 4 and "interrupted" in str(said)
    wait_until(lambda: has_gone(int(pid.read_text())), "the end of the try")

    hangs_once = f"rm {pid} && sleep 600"
    assert "no end within the time limit" in bisect(
        tapline, hangs_once, "--timeout", "1", status=1
    )[1]
