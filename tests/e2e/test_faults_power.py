"""A spool as a power cut or a bad disk leaves it: torn, cut short, or with a bit flipped."""

import ctypes
import random
import struct

import pytest

from faults import sample
from harness import NO_COLLECTOR, Actor, act, actor_rows

PAGE, MESSAGES, ROWS = 4096, 3000, 3000
WORK = "run=job path=p" + " info=1000 batches=1" * 3

# Places in tl_segment_header.
CHECKSUM, CHECKED, BOOT, HEADER_SIZE = 8, slice(16, 120), 40, 152
# And in tl_tail_header: its count of rows, and the first tap's three.
COUNTS = [*range(64, 72), *range(104, 128)]


def restart_machine(tapline):
    """Makes the spool one that was written before the last boot."""
    xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
    xxh3.restype, xxh3.argtypes = ctypes.c_uint64, [ctypes.c_char_p, ctypes.c_size_t]
    for file in tapline.segments():
        data = bytearray(file.read_bytes())
        data[BOOT] ^= 1
        struct.pack_into("Q", data, CHECKSUM, xxh3(bytes(data[CHECKED]), len(data[CHECKED])))
        file.write_bytes(data)


def flip(data, at, chance):
    return data[:at] + bytes([data[at] ^ 1 << chance.randrange(8)]) + data[at + 1:]


def tear(data, at, chance):
    start = at - at % PAGE
    return data[:start] + bytes(len(data[start:start + PAGE])) + data[start + PAGE:]


def scramble(data, at, chance):
    return data[:at] + chance.randbytes(len(data[at:at + 512])) + data[at + 512:]


def truncate(data, at, chance):
    return data[:at]


def harm(file, how, chance):
    """Returns whether the file's header was among what it cost."""
    data = file.read_bytes()
    used = len(data.rstrip(b"\0")) or 1
    at = chance.choice([chance.randrange(used), chance.randrange(min(used, 300)), used - 1])
    file.write_bytes(how(data, at, chance))
    return at < (PAGE if how is tear else HEADER_SIZE)


def check_nothing_is_wrong(tapline):
    """Returns the newest run, and how many of its messages and rows are left."""
    run = tapline.json("ls")[0]
    messages = [int(message) for message in tapline.messages()]
    assert messages == sorted(set(messages) & set(range(1, MESSAGES + 1)))
    export = tapline("export", "last", "p", status=None)
    ids = [int(line.split(",")[0]) for line in export.stdout.splitlines()[1:]]
    assert ids == sorted(set(ids) & set(range(1, ROWS + 1)))
    assert export.stdout.splitlines()[1:] == [",".join(row) for row in actor_rows(ids)[1:]]
    assert len(ids) == ROWS or export.returncode or "incomplete" in export.stderr
    assert tapline.stored("SELECT name FROM tasks WHERE status = 2") == []
    assert run["status"] != "running" and not tapline.unshipped()
    for command in ("report", "why"):
        assert tapline(command, "last", status=None).returncode in (0, 1)
    assert "is sound" in tapline("check").stderr
    return run, len(messages), len(ids)


@pytest.mark.parametrize("how", [flip, tear, scramble, truncate])
def test_a_damaged_segment_costs_little_and_that_is_counted(tapline, figures, how):
    for seed in sample(range(25), 1):
        chance = random.Random(seed)
        tapline("tap", "add", "--next", "job", "p")
        tapline("serve", "--stop")
        act(tapline, f"{WORK} end", env=NO_COLLECTOR)
        victim = chance.choice(tapline.segments())
        lost_header = harm(victim, how, chance)

        run, messages, rows = check_nothing_is_wrong(tapline)
        whole = (messages, rows, run["status"]) == (MESSAGES, ROWS, "succeeded")
        assert whole or run["damaged_records"] >= max(1, MESSAGES - messages) or lost_header, seed
        assert whole or run["incomplete"], seed
        if run["incomplete"]:
            assert (tapline.home / "damaged" / victim.name).exists(), seed
            assert "Damaged" in tapline("status").stdout
        if how is not truncate and not lost_header:
            assert messages >= MESSAGES - 1000, seed  # a burst's may all be deltas of its first
        figures["spool files damaged"] += 1


@pytest.mark.parametrize("how", [flip, tear, scramble, truncate])
def test_damage_to_the_spools_other_files_costs_no_record(tapline, figures, how):
    for seed in sample(range(2, 10), 1):
        chance = random.Random(seed)
        tapline("tap", "add", "--next", "job", "p")
        tapline("serve", "--stop")
        act(tapline, f"{WORK} kill", env=NO_COLLECTOR, status=-9)
        for file in [tapline.home / "spool" / "ledger", *sorted(tapline.home.glob("runs/*/*"))]:
            harm(file, how, chance)
            figures["spool files damaged"] += 1
        run, messages, rows = check_nothing_is_wrong(tapline)
        assert (run["status"], messages, rows) == ("crashed", MESSAGES, ROWS), seed


@pytest.mark.parametrize("at", sample(COUNTS, 2))
def test_a_damaged_count_is_not_believed(tapline, at):
    tapline("tap", "add", "--next", "job", "p")
    tapline("serve", "--stop")
    act(tapline, f"{WORK} kill", env=NO_COLLECTOR, status=-9)
    (file,) = tapline.home.glob("runs/*/*.tail")
    file.write_bytes(flip(file.read_bytes(), at, random.Random(at)))
    assert tapline.json("ls")[0]["incomplete"]
    assert "counts were damaged" in tapline("report", "last").stdout
    counts = "SELECT rows, seen, matched, dropped FROM paths, captures"
    assert tapline.stored(counts) == [(ROWS, ROWS, ROWS, 0)]


@pytest.mark.parametrize("left", ["nothing", "zeros", "headers", "everything"])
def test_a_run_that_was_going_when_the_power_went_has_crashed(tapline, left):
    actor = Actor(tapline, *"run=job task=t say=stored wait say=spooled wait".split())
    tapline("ls")
    tapline("serve", "--stop")
    actor.advance()
    actor.kill()
    restart_machine(tapline)
    (file,) = tapline.segments()
    data = file.read_bytes()
    kept = {"headers": HEADER_SIZE, "everything": len(data)}.get(left, 0)
    file.write_bytes(data[:kept].ljust(0 if left == "nothing" else len(data), b"\0"))

    assert tapline.messages() == ["stored", "spooled"][: 1 + (left == "everything")]
    assert tapline.stored("SELECT DISTINCT status FROM tasks") == [(6,)]
    (run,) = tapline.json("ls")
    warnings = tapline.messages(event_name="OnWarning")
    assert run["status"] == "crashed"
    assert "may be missing" in warnings[0] if kept else run["incomplete"]
