"""`view`: its screens in a real terminal, and its streams."""

import base64
import random
from subprocess import DEVNULL, PIPE

import pytest

from harness import BUILD, EXAMPLES, TIMEOUT, Actor, act, actor_rows, parse_csv, wait_until
from python_jobs import Python
from tmux import Tmux


def waiting_actor(tapline, steps):
    return Actor(tapline, "run=job", "path=p", "wait", *steps.split())


def await_viewers(tapline, count=1):
    wait_until(lambda: len(tapline.json("tap", "list")) == count, "the viewers")


def start_stream(tapline, *options):
    viewer = tapline.start(BUILD / "tapline", "view", "last", "p", *options, stderr=PIPE)
    await_viewers(tapline)
    return viewer


def finish(viewer):
    out, said = viewer.communicate(timeout=TIMEOUT)
    return viewer.returncode, out.decode(), said.decode()


def line_with(screen, text):
    return next(line for line in screen.splitlines() if text in line).split()


def test_a_created_run_is_held_at_its_first_batch(tapline):
    files = ["--param", f"input={EXAMPLES}/customers.csv", "--param", "output=out.csv"]
    tapline("create", EXAMPLES / "customers.yaml", *files)
    with Tmux(tapline, "tapline", "view", "last", "Capital", "--pause") as terminal:
        assert "CustomerAmount" in terminal.await_text("WAITING")
        tapline("start", "last", "--detach")
        screen = terminal.await_text("after row 8, 8 new")
        assert line_with(screen, "ZENITH") == ["7", "1007", "ZENITH", "TOOLS", "∅", "2024-04-01"]
        assert not (tapline.folder / "out.csv").exists()
        terminal.press("c")
        assert "passed 8 · shown 8" in terminal.await_text("ENDED  succeeded")
        terminal.press("q")
        terminal.await_text("exit status 0")


def test_break_step_continue_copy_and_detach(tapline):
    actor = waiting_actor(tapline, "batches=4 wait batches=1 wait end")
    breakpoints = ["--break-when", "id = 1500 OR id = 3200"]
    with Tmux(tapline, "tapline", "view", "last", "p", *breakpoints, lines=10) as terminal:
        terminal.await_text("FLOWING")
        actor.process.stdin.write(b"\n")
        actor.process.stdin.flush()
        screen = terminal.await_text("HELD  at row 1,500")
        assert line_with(screen, "▶") == ["▶", "1,500", "1500", "name-1500"]
        terminal.press("s")
        screen = terminal.await_text("after row 3,000, 1,000 new")
        assert screen.splitlines()[2].split() == ["2,001", "2001", "name-2001"]

        terminal.accept_clipboard()
        terminal.press("y")
        terminal.await_text("6 rows in sight")
        wanted = actor_rows(range(2001, 2007))
        assert [line.split("\t") for line in terminal.clipboard().splitlines()] == wanted

        terminal.press("c")
        terminal.await_text("at row 3,200")
        terminal.press("c")
        actor.await_ready()
        terminal.press("p")
        terminal.await_text("will hold at the next batch")
        actor.process.stdin.write(b"\n")
        actor.process.stdin.flush()
        terminal.await_text("after row 5,000")
        terminal.press("d")
        terminal.await_text("DETACHED")
        assert actor.finish() == 0

        (tapline.folder / "a.csv").write_text("mine")
        terminal.press("w", "C-u", "a.csv", "Enter")
        terminal.await_text("Saved 5,000 rows")
    assert (tapline.folder / "a.csv").read_text() == "mine"
    assert parse_csv((tapline.folder / "a[1].csv").read_text()) == actor_rows(range(1, 5001))


def test_a_python_job_is_held_and_goes_on(tapline):
    python = Python(tapline)
    script = python.write("""
        with tapline.run("job"):
            tapline.tap("p", {"id": 0})
            input()
            for n in range(1, 10):
                tapline.tap("p", {"id": n})
                open(f"after-{n}", "w").close()
    """)
    job = tapline.start(python.interpreter, script, env=python.env)
    wait_until(lambda: tapline.json("paths", "last", status=None), "the path")
    with Tmux(tapline, "tapline", "view", "last", "p", "--break-when", "id = 5") as terminal:
        terminal.await_text("FLOWING")
        job.stdin.write(b"\n")
        job.stdin.flush()
        terminal.await_text("HELD  at row 6")
        assert max(file.name for file in tapline.folder.glob("after-*")) == "after-4"
        terminal.press("c")
        assert job.wait(TIMEOUT) == 0


def test_a_finished_tap_is_scrolled_resized_and_charted(tapline):
    header = "id,kind,amount,note," + ",".join(f"wide_column_{n}" for n in range(8))
    notes = ["", '""', "NULL", "\x1b[2J東京"]
    rows = [f"{n},{'ab'[n % 3 > 0]},{n % 10}.5,{notes[n % 4]}" + ",x" * 8 for n in range(300)]
    tapline("probe", "p", "--tap", input="\n".join([header, *rows, ""]))
    with Tmux(tapline, "tapline", "view", "last", "p", "--where", "id >= 100") as terminal:
        lines = terminal.await_text("passed 300 · shown 200").splitlines()
        assert [line.split()[4] for line in lines[2:6]] == ["∅", "x", "NULL", "\\x1B[2J東京"]
        assert lines[2].split()[:2] == ["101", "100"]
        terminal.press("End", *["Right"] * 12)
        assert "  300  " in terminal.await_text("wide_column_7")
        terminal.press("Enter")
        screen = terminal.await_text("in row 300")
        assert line_with(screen, "amount") == ["[x]", "amount", "text", "9.5"]
        terminal.press("Space", "1")
        assert line_with(terminal.await_text("›"), "kind")[:3] == ["row", "kind", "amount"]
        terminal.press("2")
        terminal.await_text("Rows by amount, from 0.5 to 9.5")
        terminal.press("3")
        terminal.await_text("amount (up) against")
        terminal.press("4")
        assert line_with(terminal.await_text("Rows by kind"), "%")[-2:] == ["134", "67.0%"]
        for page in "12345?":
            terminal.resize(8, 3)
            terminal.press(page)
        terminal.resize(90, 12)
        wait_until(lambda: "q quit" in terminal.screen().splitlines()[11], "the new size")


def test_a_failed_run_shows_its_last_rows(tapline):
    act(tapline, "run=job path=p rows=500 kill", status=None)
    assert tapline.csv("view", "last", "p") == actor_rows(range(481, 501))
    with Tmux(tapline, "tapline", "view", "last", "p") as terminal:
        assert "name-500" in terminal.await_text("crashed; its last rows")


def test_two_viewers_stream_a_path_and_do_not_change_what_is_exported(tapline):
    actor = waiting_actor(tapline, "batches=3 end")
    everything = start_stream(tapline, "--pause")
    some = tapline.start(BUILD / "tapline", "view", "last", "p", "--sample", "1000", stderr=PIPE)
    await_viewers(tapline, 2)
    tapline("tap", "add", "last", "p", "--max-rows", "2")
    assert actor.finish() == 0
    assert parse_csv(finish(everything)[1]) == actor_rows(range(1, 3001))
    assert parse_csv(finish(some)[1]) == actor_rows([1, 1001, 2001])
    assert tapline.csv("export", "last", "p") == actor_rows([1, 2])


def test_a_stream_ends_with_the_batch_of_its_breakpoint(tapline):
    actor = waiting_actor(tapline, "batches=5 end")
    viewer = start_stream(tapline, "--break-when", "name = 'name-1234'")
    assert actor.finish() == 0
    status, out, said = finish(viewer)
    assert (status, parse_csv(out)) == (0, actor_rows(range(1, 2001)))
    assert "row 1234 met the breakpoint" in said


def test_a_breakpoint_that_fails_on_a_row_holds_the_job_there_and_spoils_nothing(tapline):
    actor = waiting_actor(tapline, "batches=3 end")
    condition = "10 / (id - 1500) = 99 OR id = 1600"
    with Tmux(tapline, "tapline", "view", "last", "p", "--break-when", condition) as terminal:
        terminal.await_text("FLOWING")
        actor.process.stdin.write(b"\n")
        actor.process.stdin.flush()
        terminal.await_text("HELD  at row 1,500: the breakpoint failed")
        terminal.press("c")
        terminal.await_text("HELD  at row 1,600")
        terminal.press("c")
        assert "shown 3,000" in terminal.await_text("ENDED  succeeded")
    assert actor.finish() == 0
    report = tapline("report", "last").stdout
    assert "incomplete" not in report and "failed" not in report


def test_a_viewer_keeps_only_its_newest_rows_and_a_stream_owns_up_to_those_it_missed(tapline):
    probe = tapline.start(BUILD / "tapline", "probe", "p", "--input", "lines", stdout=DEVNULL)
    wait_until(lambda: tapline.json("paths", "last", status=None), "the path")
    viewer = start_stream(tapline)
    noise = random.Random(1)
    for _ in range(100):
        probe.stdin.write(base64.encodebytes(noise.randbytes(1 << 20)))
    probe.stdin.close()
    assert probe.wait(TIMEOUT) == 0
    ((size, stored),) = tapline.query("SELECT sum(length(data)), sum(rows) FROM blocks")
    ((kept, expired),) = tapline.query("SELECT kept, expired FROM captures")
    assert 48 << 20 < size <= 64 << 20 and stored == kept - expired
    assert "made room" in tapline("export", "last", "p", "--limit", "1").stderr
    assert "made room" in tapline("sql", 'SELECT count(*) FROM "p/p"').stderr
    first = base64.encodebytes(random.Random(1).randbytes(57)).decode().strip()
    assert "not captured" in tapline("trace", "last", f"line={first}").stdout
    tapline("probe", "p", "--input", "lines", "--tap", input=first + "\n")
    assert "incomplete" in tapline("diff", "2", "1", status=1).stdout
    status, out, said = finish(viewer)
    assert status == 2 and f"{kept - (out.count(chr(10)) - 1)} rows are missing" in said


@pytest.mark.parametrize(
    "options, reason",
    [
        (["p", "--break-when", "idd = 1"], "--break-when"),
        (["p", "--break-when", "id ="], "--break-when"),
        (["p", "--chart", "histogram", "--x", "nam"], "'name'"),
        (["p", "--chart", "pie"], "scatter"),
        (["*"], "one path"),
    ],
)
def test_a_bad_viewer_is_refused_before_it_is_attached(tapline, options, reason):
    waiting_actor(tapline, "end")
    assert reason in tapline("view", "last", *options, status=2).stderr
    assert tapline.json("tap", "list", "last") == []


@pytest.mark.parametrize("path, reason", [("p", "idd"), ("q", "without opening 'p'")])
def test_what_is_found_wrong_later_fails_the_viewer_and_not_the_job(tapline, path, reason):
    actor = Actor(tapline, "run=job", "wait", f"path={path}", "rows=5", "end")
    viewer = start_stream(tapline, "--break-when", "idd = 1")
    assert actor.finish() == 0
    status, _, said = finish(viewer)
    assert status == 2 and reason in said
    assert "have passed" in tapline("view", "last", path, "--mask", "name", status=2).stderr
