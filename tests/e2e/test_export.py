"""`tapline export`: every value comes back exactly, and what is missing is said."""

import os
import pty
import select
import sqlite3
import subprocess
from contextlib import closing
from datetime import datetime

import pytest

from harness import BUILD, EXAMPLES, job, parse_csv, wait_until

pytestmark = pytest.mark.ordinary_build

MANY = 100_000  # several blocks
EXPORT = ("export", "last", "out")


def add_tap(tapline, *options, path="out"):
    return tapline("tap", "add", "--next", "rows", path, *options).stdout.strip()


def record(tapline, kind, *options):
    add_tap(tapline, *options)
    tapline.execute(job("export_rows"), kind)


def counted(ids):
    return [["id", "name"]] + [[str(i), f"name {i % 7}" if i % 5 else ""] for i in ids]


def test_another_reader_gets_the_same_header_and_values(tapline):
    record(tapline, "quotes")
    values = ['odd, "name"', "a,b", 'say "hi"', "one\ntwo", "one\r\ntwo"]
    assert tapline.csv(*EXPORT) == [[value] for value in values]
    assert tapline.json(*EXPORT) == [{values[0]: value} for value in values[1:]]


def test_null_is_not_any_text(tapline):
    record(tapline, "nulls")
    assert tapline(*EXPORT).stdout == 'v\n\\N\n""\nNULL\n"\\N"\n \n'
    assert tapline(*EXPORT, "--null", "NULL").stdout == 'v\nNULL\n""\n"NULL"\n\\N\n \n'
    assert [row["v"] for row in tapline.json(*EXPORT)] == [None, "", "NULL", "\\N", " "]


def test_large_integers_keep_every_digit(tapline):
    record(tapline, "integers")
    values = [2**53, 2**53 + 1, -(2**63), 2**63 - 1, -1]
    assert tapline.csv(*EXPORT)[1:] == [[str(n), str(n % 2**64)] for n in values]
    assert [int(row["n"]) for row in tapline.json(*EXPORT)] == values
    assert tapline.json(*EXPORT, "--where", "n = 9007199254740993", "--columns", "n") == [
        {"n": "9007199254740993"}
    ]


def test_numbers_read_from_a_file_stay_the_text_that_was_read(tapline):
    columns = [
        ["3873194.8699999987", "1.10", "-0.5", "1.1"],
        ["12345678901234567890.123456789", "00123", "-0", "1e3"],
    ]
    text = "CustomerName,a,b\n" + "".join(f"x,{a},{b}\n" for a, b in zip(*columns)) * 100
    (tapline.folder / "in.csv").write_text(text)
    parameters = ["--param", "input=in.csv", "--param", "output=out.csv"]
    tapline("run", EXAMPLES / "customers.yaml", *parameters, "--tap", "Read Customer")
    export = ("export", "last", "Read Customer")
    assert tapline(*export).stdout == text
    assert tapline.csv(*export, "--where", "a = 1.1", "--columns", "b", "--limit", 2) == [
        ["b"], ["00123"], ["1e3"]
    ]


@pytest.mark.parametrize("zone", ["UTC", "XXX+8"])
def test_times_keep_their_offset_or_their_lack_of_one(tapline, zone):
    record(tapline, "times")
    zoned, plain = tapline.csv(*EXPORT, env={"TZ": zone})[1]
    assert datetime.fromisoformat(zoned).isoformat() == "2020-11-04T00:00:00+07:00"
    assert datetime.fromisoformat(plain).isoformat() == "2020-01-01T00:00:00.000001"
    assert tapline.json(*EXPORT, env={"TZ": zone}) == [{"zoned": zoned, "plain": plain}]


def test_bytes_that_are_not_utf8_are_escaped_unless_exact(tapline):
    record(tapline, "bytes")
    values = ["before", "a\\xff\\xfez", "\x1b[2jafter"]
    assert [row["v"].lower() for row in tapline.json(*EXPORT)] == values
    assert tapline(*EXPORT).stdout.lower().split() == ["v", *values]
    assert tapline(*EXPORT, "--exact", text=False).stdout.split()[2] == b"a\xff\xfez"


def test_a_terminal_gets_no_control_characters(tapline):
    record(tapline, "bytes")
    screen, terminal = pty.openpty()
    assert tapline.start(BUILD / "tapline", *EXPORT, stdout=terminal).wait() == 0
    shown = b""
    while b"after" not in shown:
        shown += os.read(screen, 1000)
    os.close(screen)
    os.close(terminal)
    assert b"\x1b" not in shown


def test_formulas_are_guarded_and_counted(tapline):
    record(tapline, "formulas")
    guarded, exact = tapline(*EXPORT), tapline(*EXPORT, "--exact", "--excel")
    assert parse_csv(guarded.stdout) == [["v"], ["'=1+1"], ["-5"], ["'@SUM(A1)"]]
    assert "2 cells" in guarded.stderr
    assert (exact.stdout, exact.stderr) == ("\ufeffv\r\n=1+1\r\n-5\r\n@SUM(A1)\r\n", "")


def test_json_keeps_columns_with_one_name(tapline):
    record(tapline, "twins")
    assert tapline.json(*EXPORT) == [{"a": 1, "a_3": 2, "a_2": 3}]


def test_many_blocks_in_order_by_page_and_by_filter(tapline):
    record(tapline, MANY)
    whole = tapline(*EXPORT, "-o", "all.csv")
    assert (whole.stdout, whole.stderr) == ("", "")
    assert parse_csv((tapline.folder / "all.csv").read_text()) == counted(range(MANY))
    page = tapline.csv(*EXPORT, "--offset", 30_001, "--limit", 40_000)
    assert page == counted(range(30_001, 70_001))
    assert tapline.csv(*EXPORT, "--offset", MANY) == tapline.csv(*EXPORT, "--limit", 0)

    where = ("--where", "name = 'name 3' AND id >= 50000")
    matches = [i for i in range(50_000, MANY) if i % 7 == 3 and i % 5]
    assert tapline.csv(*EXPORT, *where) == counted(matches)
    assert tapline.csv(*EXPORT, *where, "--offset", 5000, "--limit", 9) == counted(
        matches[5000:5009]
    )
    assert tapline.csv(*EXPORT, "--columns", "NAME,id", "--offset", MANY - 1) == [
        ["name", "id"], ["name 4", "99999"]
    ]


def test_a_stalled_reader_holds_no_transaction_and_a_closed_pipe_ends_it_quietly(tapline):
    record(tapline, MANY)
    export = tapline.start(BUILD / "tapline", *EXPORT, stderr=subprocess.PIPE)
    assert export.stdout.read(20).startswith(b"id,name\n0,")
    tapline("serve", "--stop")
    with closing(sqlite3.connect(tapline.home / "store.db", timeout=60)) as store:
        store.execute("CREATE TABLE newer (x)")
        assert store.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0] == 0
    export.stdout.close()
    assert export.stderr.read() == b""


def test_a_stdout_that_does_not_block_gets_every_row(tapline):
    record(tapline, MANY)
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    export = tapline.start(BUILD / "tapline", *EXPORT, stdout=writing)
    wait_until(lambda: not select.select([], [writing], [], 0)[1], "the pipe to fill")
    os.close(writing)
    with open(reading) as pipe:
        assert parse_csv(pipe.read()) == counted(range(MANY))
    assert export.wait() == 0


def test_loop_passes_are_one_table_with_columns_joined_by_name(tapline):
    record(tapline, "passes")
    assert tapline(*EXPORT).stdout == "id,name,extra\n0,,\n0,,\n1,name 1,\n,,new\n"


def test_a_tap_with_no_rows_gives_the_header(tapline):
    record(tapline, 0)
    assert tapline(*EXPORT).stdout == "id,name\n"
    assert tapline.json(*EXPORT) == []
    record(tapline, 9, "--where", "id > 100", "--columns", "name")
    assert tapline(*EXPORT).stdout == "name\n"


@pytest.mark.parametrize(
    "options, ids, note",
    [
        (["--max-rows", 3], [0, 1, 2], "capped: --max-rows 3 left later rows out"),
        (["--max-rows", 10], range(10), None),
        (["--sample", 4], [0, 4, 8], "sampled: it kept one row in every 4"),
        (["--where", "id > 7"], [8, 9], "filtered: it kept only rows where id > 7"),
    ],
)
def test_a_tap_that_kept_only_some_rows_says_so(tapline, options, ids, note):
    record(tapline, 10, *options)
    result = tapline(*EXPORT)
    assert parse_csv(result.stdout) == counted(ids)
    assert result.stderr == (f"tapline: tap 1 is {note}\n" if note else "")


def test_a_cap_used_up_on_another_path_is_no_loss(tapline):
    record(tapline, "tasks", "--max-rows", 1)
    assert tapline(*EXPORT, "--task", "First").stderr == ""
    said = tapline(*EXPORT, "--task", "Second").stderr
    assert "capped" in said and "incomplete" not in said


def test_a_tap_that_failed_says_so(tapline):
    record(tapline, 10, "--where", "idd > 7")
    assert "incomplete" in tapline(*EXPORT).stderr


def test_with_no_tap_the_next_step_is_named(tapline):
    tapline.execute(job("export_rows"), 50)
    assert "--tap 'Paths[out.Output]'" in tapline(*EXPORT, status=2).stderr
    assert "only after a failure" in tapline(*EXPORT, "--at-failure", status=2).stderr
    tapline.execute(job("export_rows"), 50, "fail")
    assert "--at-failure" in tapline(*EXPORT, status=2).stderr
    assert tapline.csv(*EXPORT, "--at-failure") == counted(range(30, 50))


def test_only_taps_that_differ_need_choosing(tapline):
    add_tap(tapline, path="*")
    record(tapline, 4)
    assert tapline.csv(*EXPORT) == counted(range(4))

    capped = add_tap(tapline, "--max-rows", 2)
    record(tapline, 4)
    assert f"--tap {capped}: 2 rows --max-rows 2" in tapline(*EXPORT, status=2).stderr
    assert tapline.csv(*EXPORT, "--tap", capped) == counted(range(2))
    assert "tap 1 is not on" in tapline(*EXPORT, "--tap", 1, status=2).stderr


def test_task_chooses_between_paths_and_a_dump_cannot(tapline):
    add_tap(tapline, "--file", "all.csv")
    tapline.execute(job("export_rows"), "tasks")
    assert "Second" in tapline(*EXPORT, status=2).stderr
    assert tapline(*EXPORT, "--task", "Second").stdout == "v\ntwo\n"
    with closing(sqlite3.connect(f"file:{tapline.home}/store.db?mode=ro", uri=True)) as store:
        failure = wait_until(
            lambda: store.execute("SELECT dump_error FROM taps").fetchone()[0], "the dump"
        )
    assert "matched 2 paths" in failure
    assert not (tapline.home / "dumps" / "all.csv").exists()


def test_a_failure_names_its_cause_and_leaves_the_old_file(tapline):
    record(tapline, MANY)
    old = tapline.folder / "old.csv"
    old.write_text("old")
    for options, cause in [
        (["--columns", "nmae"], "'name'"),
        (["--where", "nmae = 'x'"], "'name'"),
        (["--where", "id >"], "--where"),
        (["--where", "1 / (id - 90000) > 0"], "row 90001"),
        (["--limit", "-1"], "--limit"),
        (["--null", "a,b"], "--null"),
        (["--format", "json", "--excel"], "--excel"),
    ]:
        assert cause in tapline(*EXPORT, "-o", old, *options, status=2).stderr
    assert old.read_text() == "old"
    assert "No space left" in tapline(*EXPORT, "-o", "/dev/full", status=2).stderr
