"""What database clients print, and compressed files, as the rows that they hold."""

import bz2
import gzip
import io
import json
import lzma
import random
import shlex
import subprocess
import tarfile
import zipfile

import pytest

from harness import assert_nowhere, wait_until
from test_probe import PROGRAM, counts, is_drained, numbered, objects, probe, warnings

WORDS = ["a", "b c", "x|y", " | ", "C++", "+", "(1 row)", "-----", "日本語", "é", "\n", "a\\b", '"']


def psql(server, *commands, options=()):
    words = [word for word in server.psql if word != "-XqAt"] + ["-X", *options]
    for command in commands:
        words += ["-c", command]
    return ["env", "PGCLIENTENCODING=UTF8", *map(str, words)]


def printed(server, *commands, **options):
    return subprocess.check_output(psql(server, *commands, **options))


def query_of(table):
    def literal(value):
        return "NULL" if value is None else "'" + value.replace("'", "''") + "'"

    values = ", ".join("(" + ", ".join(map(literal, row)) + ")" for row in table)
    return f"SELECT * FROM (VALUES {values}) t"


def cells(tapline):
    return [list(row.values()) for row in objects(tapline)]


@pytest.mark.parametrize("width", [1, 3])
def test_psql_s_table_gives_the_query_s_rows(tapline, postgres, width):
    chance = random.Random(width)

    def value():
        text = "".join(chance.choices(WORDS, k=chance.randrange(4)))
        return "\n".join(line.strip() for line in text.split("\n")) or None  # padding hides spaces

    table = [[value() for _ in range(width)] for _ in range(300)]
    output = printed(postgres, "SET search_path = public", query_of(table))
    probe(tapline, output, "--tap")
    assert cells(tapline) == table
    assert list(objects(tapline)[0]) == [f"column{n + 1}" for n in range(width)]
    probe(tapline, output)
    assert counts(tapline) == [("p", 300)] and not warnings(tapline)


def test_psql_s_other_tables(tapline, postgres):
    two = "SELECT n AS id, 'x' || n AS name FROM generate_series(9, 10) n"
    expected = [{"id": "9", "name": "x9"}, {"id": "10", "name": "x10"}]
    for options in [], ["-A"], ["-Pborder=2"], ["-Pfooter=off"], ["-vFETCH_COUNT=1"]:
        probe(tapline, printed(postgres, two, options=options), "--tap")
        assert (objects(tapline), warnings(tapline)) == (expected, ""), options
    probe(tapline, printed(postgres, two + " WHERE false"))
    assert counts(tapline) == [("p", 0)]
    probe(tapline, printed(postgres, two, two, "SELECT 1 AS other, 2 AS name"), "--tap")
    assert [row["id"] for row in objects(tapline)] == ["9", "10", "9", "10", None]
    assert "other columns" in warnings(tapline)


@pytest.mark.parametrize("mask, kept", [("name", [{"id": "1", "name": "***"}]), ("nmae", [])])
def test_a_printed_table_is_masked(tapline, postgres, mask, kept):
    output = printed(postgres, "SELECT 1 AS id, 'Lovelace' AS name", "SELECT 'Hopper' AS name")
    probe(tapline, output, "--tap", "--mask", mask)
    assert counts(tapline) == [("p", 2)]
    assert objects(tapline) == kept
    assert_nowhere(tapline, "Lovelace", "Hopper")


def test_a_dump_gives_the_query_s_rows(tapline, postgres):
    table = [["1", None, "a\tb\nc\r"], ["2", "\\N", "C:\\new"], ["3", "", '"quoted"'],
             ["4", "NULL", "it's"], ["", "", ""], [None, None, None]]
    probe(tapline, printed(postgres, f"COPY ({query_of(table)}) TO STDOUT"), "--tap")
    assert cells(tapline) == table


def test_a_dump_is_counted_though_its_first_null_is_late(tapline):
    text = "id\tname\n" + "1\ta\n" * 100_000 + "2\t\\N\n" * 100_000 + '3\t"open\n4\tb\\tc\n' * 9
    for options in [], ["--tap"]:
        probe(tapline, text, *options)
        assert (counts(tapline), warnings(tapline)) == ([("p", 200_018)], "")
    assert cells(tapline)[-19:-16] == [["2", None], ["3", '"open'], ["4", "b\tc"]]


@pytest.mark.parametrize("text, options, expected, warns", [
    ("id\tv\n1\tNULL\n2\ta\\tb\\\\\\0\n3\t\n", [], [None, "a\tb\\\0", ""], False),
    ("id\tv\n1\t\\N\n2\tC:\\Users\\new\n", [], [None, "C:\\Users\\new"], False),
    ("id\tv\n1\tC:\\new\n", [], ["C:\\new"], True),
    ("id\tv\n1\ta\\nb\n", ["--input", "dump"], ["a\nb"], False),
    ("v\n\n\\N\nb\n", ["--input", "dump", "--header"], ["", None, "b"], False),
    ("id\tv\n1\tNULL\n2\t\\n\n", ["--input", "csv", "--separator", "tab"], ["NULL", "\\n"], False),
    ('id\tv\n1\tNULL\n2\t"a\nb"\n', [], ["NULL", "a\nb"], False),
])
def test_escapes_are_read_only_in_a_dump(tapline, text, options, expected, warns):
    probe(tapline, text, "--tap", *options)
    assert [row["v"] for row in objects(tapline)] == expected
    assert ("--input dump" in warnings(tapline)) == warns


BOXED = """\
+----+-------+
| id | name  |
+----+-------+
|  1 | a | b |
|  2 | NULL  |
|  3 |       |
| 10 | x
y   |
+----+-------+
"""
MARKDOWN = "| id | name |\n|---:|:-----|\n| 1 | a \\| b |\n| 2 | |\n"


@pytest.mark.parametrize("text, expected", [
    (BOXED + "4 rows in set (0.00 sec)\n", ["a | b", None, "", "x\ny"]),
    (BOXED * 2, ["a | b", None, "", "x\ny"] * 2),
    (MARKDOWN, ["a | b", None]),
    (f"Here it is, as asked:\n\n```\n{MARKDOWN}```\nAnything else?".replace("\n", "\r\n"),
     ["a | b", None]),
    ("id | name\n--- | ---\n1 | a\n2 | b", ["a", "b"]),
    ('id,name\n1,"a|b\n---|---"\n', ["a|b\n---|---"]),
    ("id|name\n-|-\n", ["-"]),
])
def test_boxed_and_markdown_tables(tapline, text, expected):
    probe(tapline, text, "--tap")
    assert [row["name"] for row in objects(tapline)] == expected


def test_a_job_s_printed_table_is_its_path_stdout(tapline, postgres):
    query = "SELECT 1 AS id, E'Ada\\nLovelace' AS name UNION ALL SELECT 2, NULL"
    jobs = [(shlex.join(psql(postgres, query)), ["Ada\nLovelace", None]),
            (shlex.join(["printf", "%s", BOXED]), ["a | b", None, "", "x\ny"]),
            (shlex.join(["printf", "%s", MARKDOWN + "\n"]), ["a | b", None])]
    for script, names in jobs:
        (tapline.folder / "job.sh").write_text(f"echo ' begin '; {script}; echo ' end'")
        tapline("exec", "--tap", "stdout", "--", "sh", "job.sh")
        assert [row["name"] for row in tapline.json("export", "last", "stdout")] == names
        log = tapline("log", "last").stdout
        assert " begin" in log and " end" in log and "|" not in log


# ---- JSON's types ----


def json_lines(values):
    return "".join(json.dumps({"id": n, "v": value}) + "\n" for n, value in enumerate(values))


@pytest.mark.parametrize("step", [1, -1])
def test_a_json_string_differs_from_the_value_that_it_spells(tapline, step):
    values = [None, "1", "true", '"1"', "null", "a", "", "1.50", 1, True, 1.5][::step]
    probe(tapline, json_lines(values), "--tap")
    assert json.dumps([row["v"] for row in objects(tapline)]) == json.dumps(values)
    assert tapline.json("sql", 'SELECT count(DISTINCT v) AS n FROM "p/p"') == [{"n": 10}]


def test_json_numbers_that_became_strings_are_a_difference(tapline):
    for values in [1, 2], ["1", "2"]:
        probe(tapline, json_lines(values), "--tap")
        assert [row["v"] for row in objects(tapline)] == values
    assert "JSON values → JSON strings" in tapline("diff", "2", "1", status=1).stdout
    probe(tapline, "id,v\n0,1\n1,2\n", "--tap")
    assert "changed type" not in tapline("diff", "3", "1", status=None).stdout


@pytest.mark.parametrize("runs", ["12", "21"])
def test_a_json_string_is_the_same_among_strings_and_among_numbers(tapline, runs):
    for values in [1, "1", "a"], ["1", "1", "a"]:
        probe(tapline, json_lines(values), "--tap")
    shown = tapline("diff", *runs, "--path", "p", "--key", "id", status=1).stdout
    assert "1 changed, 2 the same" in shown and "~ id=0" in shown


# ---- Compressed and binary input ----


def zstd(data):
    return subprocess.run(["zstd", "-c"], input=data, capture_output=True, check=True).stdout


TEXT = ("id,name\n" + numbered(1, 60_000)).encode()
PACKERS = pytest.mark.parametrize("pack", [gzip.compress, zstd], ids=["gzip", "zstd"])


@PACKERS
def test_compressed_members_are_one_table(tapline, pack):
    packed = pack(TEXT[:100_001]) + pack(b"") + pack(TEXT[100_001:])
    for options in [], ["--tap"]:
        probe(tapline, packed, *options)
        assert (counts(tapline), warnings(tapline)) == ([("p", 60_000)], "")
    assert tapline("export", "last", "p").stdout.replace("\r", "") == TEXT.decode()


@PACKERS
def test_compressed_bytes_may_come_one_at_a_time(tapline, pack):
    with subprocess.Popen([PROGRAM, "probe", "p", "--tap"], env=tapline.env, bufsize=0,
                          stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        for byte in pack(b"id,name\n1,") + pack(b"Ada"):
            process.stdin.write(bytes([byte]))
            wait_until(lambda: is_drained(process.stdin), "the probe to read")
    assert (cells(tapline), warnings(tapline)) == ([["1", "Ada"]], "")


@PACKERS
def test_a_cut_stream_has_only_its_whole_rows(tapline, pack):
    packed = pack(TEXT)
    probe(tapline, packed[:len(packed) * 3 // 4], "--tap")
    kept = tapline("export", "last", "p").stdout.replace("\r", "")
    assert TEXT.decode().startswith(kept) and 1000 < kept.count("\n") < 60_000
    assert f"cut short after {kept.count(chr(10)) - 1} whole rows" in warnings(tapline)


@PACKERS
def test_a_damaged_stream_has_no_count(tapline, pack):
    packed = bytearray(pack(TEXT))
    packed[len(packed) // 2] ^= 0x55
    for data in bytes(packed), pack(TEXT) + b"trailing text":
        probe(tapline, data)
        assert "could not be read to its end" in warnings(tapline)
        assert counts(tapline) == [("p", None)]


def test_other_formats_are_named_and_not_counted(tapline):
    zipped, tarred = io.BytesIO(), io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as archive:
        archive.writestr("a.csv", TEXT[:99])
    with tarfile.open(fileobj=tarred, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("a.csv"))
    for name, data in {
        "xz": lzma.compress(TEXT[:99]), "bzip2": bz2.compress(TEXT[:99]),
        "a zip archive": zipped.getvalue(), "a tar archive inside gzip": tarred.getvalue(),
        "Parquet": b"PAR1\x15\x04\x15\n\n\nPAR1",
    }.items():
        probe(tapline, data)
        assert warnings(tapline).startswith(f"probe p: the input is {name}")
        assert counts(tapline) == [("p", None)]
    for command in "paths", "report":
        assert "unknown" in tapline(command, "last").stdout
    query = "SELECT DISTINCT rows_sent FROM execution_data_statistics"
    assert tapline.json("sql", query) == [{"rows_sent": None}]
    for text in "PAR1,PAR2\n1,2\n", "P":
        probe(tapline, text)
        assert (counts(tapline), warnings(tapline)) == ([("p", 1)], "")


def test_diff_does_not_compare_an_unknown_count(tapline):
    for data in "id,name\n1,a\n", gzip.compress(b"id,name\n1,a\n") + b"junk":
        probe(tapline, data)
    shown = tapline("diff", "2", "1", status=None).stdout
    assert "unknown" in shown and "fewer" not in shown and "The outcome, row counts" not in shown
    [path] = tapline.json("diff", "2", "1", status=None)[0]["paths"]
    assert (path["baseline_rows_sent"], path["rows_sent"]) == (1, None)
