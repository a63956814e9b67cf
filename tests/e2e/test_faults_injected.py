"""Each allocation, write, sync and open fails in turn, once and then from there on."""

import re
import shutil
import signal
import subprocess

import pytest

from faults import FOR_EVER, Injector
from harness import (
    BUILD, NO_COLLECTOR, TIMEOUT, Actor, act, actor_rows, files_holding, wait_until
)
from wire import BEGIN, connected, say

IN_A_JOB = ["allocation", "library allocation", "write", "open"]
UNREAD_ARGUMENTS = (
    r"tapline: (cannot read the arguments|\(null\)): Cannot allocate memory\n"
    r"|tapline (exec|probe): out of memory\nTry `tapline"
)
MISSING_ROWS = "is incomplete|may be incomplete|has no tap on|there is no path"
UNWRITTEN_ROWS = r"p\.csv(: tap \d+ is incomplete| was not written)"
ROWS = "".join(f"{n},name-{n}\n" for n in range(3000))


def is_part_of(part, whole):
    rest = iter(whole)
    return all(item in rest for item in part)


@pytest.mark.parametrize("kind", IN_A_JOB)
def test_a_job_goes_on_and_is_told_of_whatever_is_missing(tapline, tmp_path, figures, kind):
    tapline("tap", "add", "--next", "job", "p", "--mask", "name")
    (tap,) = (tapline.home / "next").iterdir()
    order, injector = tap.read_bytes(), Injector(tmp_path, kind)
    steps = "run=job task=t path=p info=700 batches=3 end=failed info=1 end"
    newest = 0
    for step in injector.steps(figures, few=6):
        tap.write_bytes(order)
        result = act(tapline, steps, env={**NO_COLLECTOR, **injector.env})
        told = result.stderr.startswith(("recording is off", "the recording is incomplete"))
        assert result.stdout == "" and result.stderr.count("\n") == told, step
        assert not told or injector.is_named_in(result.stderr), (step, result.stderr)
        assert files_holding(tapline.home, "name-3000") == [], step

        runs = tapline.query(f"SELECT id, status FROM runs WHERE id > {newest}")
        assert told or runs, step
        for newest, status in runs:
            assert status == 7, step
            said = f"SELECT message FROM events WHERE run = {newest} AND type = 70 ORDER BY id"
            messages = [int(message) for (message,) in tapline.stored(said)]
            export = tapline("export", newest, "p", status=None)
            rows = export.stdout.splitlines()[1:]
            assert is_part_of(messages, range(1, 702)), step
            # A job that cannot read the configuration file masks every column, and says so.
            unread = "id, name are masked" in export.stderr
            if unread and not told:
                assert "every column is masked" in tapline("log", newest).stdout, step
            ids = ["***"] * 3000 if unread else range(1, 3001)
            assert is_part_of(rows, (f"{n},***" for n in ids)), step
            assert told or len(messages) == 701, step
            assert len(rows) == 3000 or re.search(MISSING_ROWS, export.stderr), step
            tasks = tapline.stored(f"SELECT status FROM tasks WHERE run = {newest} AND key != 0")
            assert told or tasks == [(4,)], step
    assert "is sound" in tapline("check").stderr


@pytest.mark.parametrize("kind", IN_A_JOB)
@pytest.mark.parametrize("where", ["exec", "exec -c", "probe"])
def test_a_wrapped_job_keeps_its_output_and_status(tapline, tmp_path, figures, kind, where):
    injector = Injector(tmp_path, kind)
    settings = " ".join(f"{name}={value}" for name, value in injector.env.items())
    line = f"{settings * (where == 'probe')} tapline probe p --no-header | cat; exit $((3 + $?))"
    line = f"set -o pipefail; {line}"
    command = ["-c", line] if where == "exec -c" else ["--", "bash", "-c", line]
    tapline("config")
    for step in injector.steps(figures, few=2):
        env = {} if where == "probe" else injector.env
        result = tapline("exec", "--tap", "p=p.csv", *command, env=env, input=ROWS, status=None)
        if result.stdout == "" and re.match(UNREAD_ARGUMENTS, result.stderr):
            continue  # it had not the memory to read its arguments
        assert (result.returncode, result.stdout == ROWS) == (3, True), (step, result.stderr)
        dump = tapline.folder / "p.csv"
        whole = dump.exists() and dump.read_text().partition("\n")[2] == ROWS
        said = result.stderr + tapline("log", "last", status=None).stdout
        assert whole or injector.is_named_in(said) or re.search(UNWRITTEN_ROWS, said), step
        dump.unlink(missing_ok=True)


@pytest.mark.parametrize("kind", [*IN_A_JOB, "sync", "kill"])
def test_a_collector_that_fails_loses_nothing(tapline, tmp_path, figures, kind):
    tapline("tap", "add", "--next", "job", "p", "--file", "p.csv")
    tapline("serve", "--stop")
    act(tapline, "run=job task=t path=p info=700 batches=3 kill", env=NO_COLLECTOR, status=-9)
    start = tmp_path / "start"
    shutil.copytree(tapline.home, start, ignore=shutil.ignore_patterns("*.sock"))
    injector = Injector(tmp_path, kind)

    def dumped():
        return list((tapline.home / "dumps").glob("*.csv"))

    for step in injector.steps(figures, few=3, lengths=(1, 3)):
        shutil.rmtree(tapline.home)
        shutil.copytree(start, tapline.home)
        server = tapline.start(BUILD / "tapline", "serve", env=injector.env, stderr=subprocess.PIPE)
        wait_until(lambda: server.poll() is not None or not tapline.unshipped(), step)
        if not injector.first:
            wait_until(dumped, "the dump")
        server.terminate()
        said = server.communicate(timeout=TIMEOUT)[1].decode()
        assert "Sanitizer" not in said and "runtime error:" not in said, (step, said)
        # ZeroMQ aborts when it is out of memory, and 127 is for a library that cannot be loaded.
        ends = {"kill": -signal.SIGKILL, "library allocation": -signal.SIGABRT}
        assert server.returncode in (0, 2, 127, ends.get(kind)), (step, said)
        assert server.returncode != 2 or injector.is_named_in(said), (step, said)

        assert tapline.messages() == [str(n) for n in range(1, 701)], step
        assert tapline.csv("export", "job", "p") == actor_rows(range(1, 3001)), step
        last_rows = tapline.csv("export", "job", "p", "--at-failure")
        assert last_rows == actor_rows(range(2981, 3001)), step
        assert tapline.stored("SELECT status, damaged_records FROM runs") == [(6, 0)], step
        outcome = "SELECT dump_file, dump_error FROM taps WHERE dump_file IS NOT dump_error"
        ((file, error),) = wait_until(lambda: tapline.stored(outcome), step)
        assert injector.is_named_in(error) if error else file in map(str, dumped()), (step, error)
        for dump in dumped():
            assert dump.read_text().splitlines() == list(map(",".join, actor_rows(range(1, 3001))))
        assert "is sound" in tapline("check").stderr, step
        tapline("serve", "--stop")


@pytest.mark.parametrize("kind", ["write", "sync"])
def test_nothing_is_acknowledged_before_it_is_on_the_disk(tapline, tmp_path, pb, kind):
    injector = Injector(tmp_path, kind)
    server = tapline.start(BUILD / "tapline", "serve", env=injector.env, stderr=subprocess.PIPE)
    assert b"collecting" in server.stderr.readline()
    with connected(pb, tapline.json("status")[0]["endpoint"]) as publisher:
        assert publisher.send(1, BEGIN).ack.sequence == 1
        injector.replan(1, FOR_EVER)
        refusal = publisher.send(2, say("hello"))
        assert "cannot write" in refusal.error and not refusal.HasField("ack")
        injector.replan(0, 0)
        assert publisher.send(2, say("hello")).ack.sequence == 2
    server.kill()
    assert tapline.messages() == ["hello"]


def test_a_reader_waits_for_a_shipper_that_is_slow_to_clear_up(tapline, tmp_path):
    paths = 350  # at 20 ms each, longer than a reader waits in silence
    steps = " ".join(f"path=p{n} rows=1" for n in range(paths))
    actor = Actor(tapline, *f"run=job {steps} wait end".split(), env=NO_COLLECTOR)
    injector = Injector(tmp_path, "slow removal")
    injector.plan(1, FOR_EVER)
    server = tapline.start(BUILD / "tapline", "serve", env=injector.env, stderr=subprocess.PIPE)
    assert b"collecting" in server.stderr.readline()
    actor.finish()
    listed = tapline("ls")
    assert listed.stderr == "" and "succeeded" in listed.stdout
    wait_until(lambda: injector.calls() > paths, "the paths' files to be removed")


@pytest.mark.parametrize(
    "command, kind",
    [("export job p -o", kind) for kind in IN_A_JOB]
    + [("backup", kind) for kind in ("write", "sync", "kill")],
)
def test_a_file_is_written_whole_or_not_at_all(tapline, tmp_path, figures, command, kind):
    tapline("tap", "add", "--next", "job", "p")
    act(tapline, "run=job path=p batches=3 end")
    injector, file, whole = Injector(tmp_path, kind), tapline.folder / "out", None
    for step in injector.steps(figures, few=2):
        file.write_bytes(b"earlier")
        result = tapline(*command.split(), "out", env=injector.env, status=None)
        size = file.stat().st_size
        whole = whole or file.read_bytes()
        if result.returncode == 0:
            assert size == len(whole) if command == "backup" else file.read_bytes() == whole, step
        else:
            assert file.read_bytes() == b"earlier" or size == len(whole), step
            assert kind == "kill" or injector.is_named_in(result.stderr), (step, result.stderr)
        assert list(tapline.folder.iterdir()) == [file], step
