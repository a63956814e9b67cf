"""tapline probe, on input of every kind and in pipes that go wrong."""

import csv
import ctypes
import fcntl
import io
import json
import mmap
import os
import random
import signal
import subprocess
import sys
import termios
import threading
from pathlib import Path

import pytest

from harness import BUILD, assert_nowhere, wait_until

PROGRAM = BUILD / "tapline"
TABLE = [["id", "name"], ["1", "Ada"], ["2", "Bo, Jr"], ["3", "Zoë"]]
CLEAN = 'id,name\n1,Ada\n2,"Bo, Jr"\n3,Zoë\n'


def probe(tapline, data, *options, **settings):
    data = data.encode() if isinstance(data, str) else data
    result = tapline("probe", "p", *options, input=data, text=False, **settings)
    assert result.stdout == data
    return result


def rows(tapline, *options):
    return tapline.csv("export", "last", "p", "--exact", *options)


def objects(tapline, *options):
    return tapline.json("export", "last", "p", *options)


def counts(tapline):
    return [(p["source_component_name"], p["rows_sent"]) for p in tapline.json("paths", "last")]


def warnings(tapline):
    return "\n".join(tapline.messages(event_name="OnWarning"))


def numbered(first, last):
    return "".join(f"{i},name {i}\n" for i in range(first, last + 1))


def is_drained(pipe):
    return not any(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)))


class Live:
    """A probe that is fed by hand."""

    def __init__(self, tapline, *options, **settings):
        self.process = tapline.start(PROGRAM, "probe", "p", *options, **settings)

    def send(self, text):
        """Returns once all of it has come out again."""
        data = text.encode() if isinstance(text, str) else text
        writer = threading.Thread(target=os.write, args=(self.process.stdin.fileno(), data))
        writer.start()
        assert self.process.stdout.read(len(data)) == data
        writer.join()

    def end(self):
        self.process.stdin.close()
        assert self.process.wait() == 0

    def kill(self, number=signal.SIGKILL):
        self.process.send_signal(number)
        assert self.process.wait() == -number


@pytest.mark.parametrize(
    "data, options",
    [
        (CLEAN, []),
        (CLEAN[:-1], []),
        (CLEAN.replace("\n", "\r\n").encode("utf-8-sig"), []),
        (CLEAN.replace("\n", "\r"), []),
        (CLEAN.encode("utf-16"), []),
        (CLEAN.encode("cp1252"), ["--encoding", "cp1252"]),
        ("Customers of May\n\n" + CLEAN.replace("\n2", "\n\n2"), []),
        ("sep=;\n id ; name \n1;Ada\n2;Bo, Jr\n3;Zoë\n", []),
        ("id\tname\n1\tAda\n2\tBo, Jr\n3\tZoë\n", []),
        ("id\tname\n1\tAda\n2\tBo, Jr\n3\tZoë\n", ["--input", "tsv"]),
        ("id:name\n1:Ada\n2:Bo, Jr\n3:Zoë\n", ["--separator", ":"]),
        ('{"id":1,"name":"Ada"}\r\n\n{"name":"Bo, Jr","id":2}\n{"id":3,"name":"Zo\\u00eb"}', []),
    ],
)
def test_a_table_is_the_same_however_it_was_saved(tapline, data, options):
    assert probe(tapline, data, "--tap", *options).stderr == ""
    assert rows(tapline) == TABLE
    assert warnings(tapline) == ""
    run = tapline.json("ls")[0]
    assert (run["package_name"], run["status"]) == ("p", "succeeded")


@pytest.mark.parametrize(
    "data, options, expected",
    [
        ("one\n\ntwo, and a half\r\nthree", [], [["line"], ["one"], [""], ["two, and a half"],
                                                 ["three"]]),
        ("a,b\n1,2\n", ["--input", "lines"], [["line"], ["a,b"], ["1,2"]]),
        ("name\nAda\n", ["--input", "csv"], [["name"], ["Ada"]]),
        ("1,Ada\n2,Bo\n", [], [["Column 0", "Column 1"], ["1", "Ada"], ["2", "Bo"]]),
        ("1,Ada\n2,Bo\n", ["--header"], [["1", "Ada"], ["2", "Bo"]]),
        ("a,b\nc,d\n", ["--no-header"], [["Column 0", "Column 1"], ["a", "b"], ["c", "d"]]),
        ("city,2023,2024\nOslo,1,2\n", [], [["city", "2023", "2024"], ["Oslo", "1", "2"]]),
        ("a,b\n", [], [["a", "b"]]),
    ],
)
def test_finds_or_is_told_the_kind_of_input(tapline, data, options, expected):
    probe(tapline, data, "--tap", *options)
    assert rows(tapline) == expected
    assert counts(tapline) == [("p", len(expected) - 1)]


def test_an_ambiguous_table_is_kept_as_lines_and_names_the_option(tapline):
    probe(tapline, "a,b;c\nd,e;f\n", "--tap")
    assert rows(tapline) == [["line"], ["a,b;c"], ["d,e;f"]]
    assert "--separator" in warnings(tapline)


@pytest.mark.parametrize(
    "data, count, words",
    [
        (CLEAN + ",\n  \n", 3, "were not counted: 2; if they are rows of NULLs, give --keep-empty"),
        (CLEAN.encode("cp1252"), 3, "bytes that are not UTF-8"),
        ('[{"a": 1}, {"a": 2}]\n', 1, "not an object a line"),
        ('[\n  {"a": 1},\n  {"a": 2}\n]\n', 4, "not an object a line"),
    ],
)
def test_says_what_it_made_of_doubtful_rows(tapline, data, count, words):
    probe(tapline, data)
    assert counts(tapline) == [("p", count)]
    assert words in warnings(tapline)


def test_empty_rows_can_be_kept_and_utf8_is_not_taken_for_a_code_page(tapline):
    probe(tapline, CLEAN + ",\n \n", "--keep-empty-rows", "--encoding", "CP1252")
    assert counts(tapline) == [("p", 5)] and "the input is UTF-8" in warnings(tapline)


def test_a_fence_is_no_row(tapline):
    for text in (f"```csv\n{CLEAN}```\n", "```json\n" + '{"a": 1}\n' * 3 + "```\n"):
        probe(tapline, text, "--tap")
        assert len(rows(tapline)) == 4 and "_raw" not in rows(tapline)[0]


@pytest.mark.parametrize("odd, more", [(",", 0), (" \n1,2,3", 1), ("```", 0), ('1,"a\n2,"b"', 2)])
def test_an_odd_line_deep_in_a_stream_is_counted_as_a_tap_would(tapline, odd, more):
    probe(tapline, f"id,name\n{numbered(1, 60_000)}{odd}\n{numbered(1, 30_000)}")
    assert counts(tapline) == [("p", 90_000 + more)]


def test_a_stray_quote_spoils_only_its_line(tapline):
    probe(tapline, 'id,name\n1,Ada\n2,"Bo\n3,Cy\n4,"D, E"\n5,"open\n6,Fay\n', "--tap")
    assert rows(tapline)[2:] == [
        ["", "", '2,"Bo'], ["3", "Cy", ""], ["4", "D, E", ""], ["", "", '5,"open'], ["6", "Fay", ""]
    ]


def test_the_lines_of_a_broken_masked_value_are_only_counted(tapline):
    probe(tapline, 'id,note\n1,a\n2,"b\nhidden,c\nd"e"\n3,f\n', "--tap", "--mask", "note")
    assert [row[0] for row in rows(tapline)] == ["id", "1", "3"]


def test_json_values_keep_their_text_and_keys_may_vary(tapline):
    live = Live(tapline, "--tap")
    live.send('{"n": 1.10, "big": 123456789012345678901234567890, "s": "a\\n\\ud83d\\ude00"}\n')
    live.send('{"s": "", "deep": {"a": [1e3, null,  "}"]}, "n": null}\n[1]\n{"n": 1, "n": 2}\n')
    live.end()
    assert [{k: v for k, v in row.items() if v is not None} for row in objects(tapline)] == [
        {"n": 1.1, "big": 123456789012345678901234567890, "s": "a\n😀"},
        {"s": "", "deep": '{"a": [1e3, null,  "}"]}'},
        {"_raw": "[1]"},
        {"_raw": '{"n": 1, "n": 2}'},
    ]
    assert '{"n":1.10,' in tapline("export", "last", "p", "--format", "json").stdout


def test_bad_records_are_kept_as_raw_text_and_reported(tapline):
    probe(tapline, 'id,name\n1,Ada\n2\n3,a,b\n4,"x"y"\n5,Eve\n', "--tap")
    assert rows(tapline)[1:] == [
        ["1", "Ada", ""], ["", "", "2"], ["", "", "3,a,b"], ["", "", '4,"x"y"'], ["5", "Eve", ""],
    ]
    assert "3 of 5 rows could not be parsed" in tapline("report", "last").stdout


def test_a_ragged_row_is_noticed_with_no_tap(tapline):
    probe(tapline, "id,name\n" + numbered(1, 49_999) + "oops\n" + numbered(50_001, 99_000))
    assert counts(tapline) == [("p", 99_000)]
    assert "row 50000 could not be parsed, since it has too few fields" in warnings(tapline)


def test_a_record_past_the_limit_is_dropped_and_the_table_goes_on(tapline):
    probe(tapline, "id,name\n1,a\n2," + "y" * (65 << 20) + '\n3,"open\n4,d\n', "--tap")
    assert rows(tapline)[1:] == [["1", "a", ""], ["", "", '3,"open'], ["4", "d", ""]]
    assert tapline.json("tap", "list", "last")[0]["rows_dropped"] == 1
    assert "row 2 is over 64 MiB" in warnings(tapline)


def test_the_search_for_a_closing_quote_ends(tapline):
    probe(tapline, 'id,name\n1,a\n2,"open\n' + ("9," + "x" * 9998 + "\n") * 7000 + '3,"d"\n',
          "--tap")
    assert counts(tapline) == [("p", 7003)]
    assert tapline.json("tap", "list", "last")[0]["rows_kept"] == 7003


@pytest.mark.parametrize("kind", [None, "csv", "jsonl", "lines"])
def test_any_bytes_pass_and_count_alike_tapped_or_not(tapline, kind):
    chance = random.Random(kind)
    pieces = [b",", b"\n", b"\r\n", b'"', b'{"a":', b"}", b"[", b"\\", b"1", b"\0", b"\xff", b" "]
    options = ["--input", kind] if kind else []
    for start in b"", b"a,b\n1,2\n", b"\xff\xfe":
        data = start + b"".join(chance.choices(pieces, k=120_000)) + chance.randbytes(20_000)
        probe(tapline, data, *options)
        untapped = counts(tapline)
        probe(tapline, data, "--tap", *options)
        assert counts(tapline) == untapped
        assert tapline.json("tap", "list", "last")[0]["rows_kept"] == untapped[0][1]


@pytest.mark.parametrize("kind", ["csv", "jsonl"])
def test_pieces_of_any_size_give_the_rows_that_python_wrote(tapline, kind):
    chance = random.Random(3)
    texts = ("".join(chance.choices('ab,"\n\r é\\', k=1 + i % 40)) for i in range(3000))
    table = [{"id": str(i), "text": text} for i, text in enumerate(texts)]
    text = io.StringIO()
    if kind == "csv":
        csv.writer(text).writerows([table[0].keys(), *(row.values() for row in table)])
    else:
        text.writelines(json.dumps(row) + "\n" for row in table)
    for options, expected in (["--tap"], table), ([], table[-20:]):
        live, data = Live(tapline, *options), text.getvalue().encode()
        while data:
            size = chance.choice([1, 2, 7, 100, 9000])
            live.send(data[:size])
            data = data[size:]
        live.kill()
        assert objects(tapline, *([] if options else ["--at-failure"])) == expected
        assert counts(tapline) == [("p", 3000)]


@pytest.mark.parametrize(
    "data, last, count",
    [
        ("id,name\n" + numbered(1, 73_412) + "73413,ha", ["73412", "name 73412"], 73_412),
        ("too few\nto tell\n", ["to tell"], 2),
        ("Sales of May\n\nid,name\n1,Ada\n", ["1", "Ada"], 1),
    ],
    ids=["table", "lines", "title"],
)
def test_what_was_passed_on_survives_a_kill(tapline, data, last, count):
    live = Live(tapline)
    live.send(data)
    live.kill()
    assert counts(tapline) == [("p", count)]
    assert rows(tapline, "--at-failure")[-1] == last


def test_long_rows_are_counted_and_the_last_kept(tapline):
    chance = random.Random(1)
    table = [[str(n), f"{n},\n" * chance.randint(1, 1000)] for n in range(1500)]
    with (tapline.folder / "long.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["id", "name"], *table])
    tapline("exec", "-c", "tapline probe p < long.csv | cmp - long.csv && exit 3", status=3)
    assert counts(tapline) == [("p", 1500)]
    assert rows(tapline, "--at-failure")[1:] == table


def test_a_first_guess_leaves_no_trace(tapline):
    live = Live(tapline, "--tap", "--where", "id > 1")
    live.send("Customers of May\n")
    assert counts(tapline) == [("p", 0)]
    live.send("\n" + CLEAN)
    live.end()
    assert rows(tapline) == [TABLE[0], *TABLE[2:]]
    assert counts(tapline) == [("p", 3)]
    assert tapline.json("tap", "list", "last")[0]["error"] is None


def test_a_tap_says_what_it_lost_to_a_kill_while_the_kind_was_in_doubt(tapline):
    live = Live(tapline, "--tap")
    live.send("one line\n")
    live.kill()
    assert tapline.json("tap", "list", "last")[0]["rows_dropped"] == 1


def test_a_few_lines_reach_a_tap_when_the_input_pauses(tapline):
    Live(tapline, "--tap").send("one\ntwo\n")
    wait_until(lambda: counts(tapline) == [("p", 2)], "the lines")
    assert rows(tapline) == [["line"], ["one"], ["two"]]


def test_a_tap_comes_and_goes_while_it_runs(tapline):
    live = Live(tapline)
    live.send("id,name\n" + numbered(1, 100) + "101,na")
    tap = tapline("tap", "add", "last", "p").stdout.strip()
    live.send("me 101\n" + numbered(102, 200))
    tapline("tap", "remove", tap)
    live.send(numbered(201, 300))
    live.end()
    assert [row[0] for row in rows(tapline)[1:]] == [str(i) for i in range(101, 201)]
    assert counts(tapline) == [("p", 300)]


@pytest.mark.parametrize("data", [CLEAN + '4,"Ev', CLEAN + "4", '{"id": 1}\n{"id": '])
def test_input_that_ends_in_mid_record_keeps_the_last_rows(tapline, data):
    probe(tapline, data)
    assert objects(tapline, "--at-failure")[-1]["_raw"] == data.split("\n")[-1]
    assert "ended in mid-record" in warnings(tapline)


@pytest.mark.parametrize(
    "data, options, kept",
    [
        ("id,email\n1,hunter2\n2,hunter2,x\n3,hunter2\n", ["--mask", "email"], 2),
        ("id,Password\n1,hunter2\nhunter2\n", [], 1),
        ("Ada,hunter2\nBo,hunter2\n", ["--mask", "email"], 0),
        ("1,hunter2\n2,hunter2\n", ["--mask", "email", "--input", "csv"], 0),
        ("1,hunter2\n2,hunter2\n", ["--mask", "Column 1", "--no-header"], 2),
        ("id,email\n1,hunter2\n", ["--mask", "emial"], 0),
        ('a,"hunter2"x\n1,2\n', ["--mask", "email", "--input", "csv"], 0),
        ("email\nhunter2\n", ["--mask", "email"], 0),
        ("password\nhunter2\n", [], 0),
        ("a,b;password\nc,d;hunter2\n", [], 0),
        ("Users,May\nuser,password\nada,hunter2\n", [], 0),
        ("user,password\nada,hunter2\n", ["--no-header"], 0),
        ("2024,7,password\n1,2,hunter2\n", [], 1),
        ("id,password\n1,hunter2\n".encode("utf-16-le"), [], 0),
        ('{"token": "hunter2"\n{"a": 1}\n', [], 1),
        ('{"a": {"b": [{"api_key": "hunter2"}]}}\n"hunter2"}]}}\n', [], 1),
        ('{"a": {"\\u0065mail": ["hunter2"]}}\n{"email": "hunter2"}\n', ["--mask", "email"], 2),
        ('[{"a": 1, "password": "hunter2"}, {"a": 2}]\n', [], 0),
        ('{\n  "password": "hunter2"\n}\n', [], 2),
    ],
)
def test_a_mask_is_not_got_round(tapline, data, options, kept):
    probe(tapline, data, "--tap", *options)
    assert tapline.json("tap", "list", "last")[0]["rows_kept"] == kept
    assert "hunter2" not in tapline("export", "last", "p", status=None).stdout.replace("\0", "")
    assert kept == counts(tapline)[0][1] or "only counted" in warnings(tapline)
    assert_nowhere(tapline, "hunter2")


def test_a_mask_added_later_covers_raw_text_and_the_last_rows(tapline):
    live = Live(tapline)
    live.send("id,email\n1,hunter2\n")
    live.send("2,hunter2,x\n")
    tapline("tap", "add", "last", "p", "--mask", "email")
    live.send("3,hunter2,x\n4,hunter2\n")
    live.kill()
    assert rows(tapline) == rows(tapline, "--at-failure") == [["id", "email", "_raw"],
                                                              ["4", "***", ""]]


def test_a_secret_of_the_environment_is_hidden_in_cells_and_raw_text(tapline):
    probe(tapline, "id,url\n1,u:opensesame@h\nopensesame\n", "--tap", env={"TOKEN": "opensesame"})
    assert rows(tapline)[1:] == [["1", "u:***@h", ""], ["", "", "***"]]


def test_ends_as_cat_would_when_its_reader_leaves(tapline):
    line = "yes a,b | tapline probe p | head -1; echo ${PIPESTATUS[1]}"
    result = tapline.execute("bash", "-c", line)
    assert (result.stdout, result.stderr) == ("a,b\n141\n", "")
    assert "its reader closed the pipe" in warnings(tapline)
    run = tapline.json("ls")[0]
    assert (run["status"], run["signal"]) == ("canceled", signal.SIGPIPE)


def test_many_small_writes_fit_the_pipe_of_a_reader_that_waits(tapline):
    live = Live(tapline, "--input", "lines")
    for _ in range(40):
        os.write(live.process.stdin.fileno(), b"x\n")
        wait_until(lambda: is_drained(live.process.stdin), "the probe to read")
    live.end()
    assert live.process.stdout.read() == b"x\n" * 40


def test_streams_may_be_non_blocking(tapline):
    data = "id,name\n" + numbered(1, 100_000)
    line = "import os, sys; os.set_blocking(0, False); os.set_blocking(1, False); "
    line += "os.execvp('tapline', ['tapline', 'probe', 'p'])"
    assert tapline.execute(sys.executable, "-c", line, input=data).stdout == data


def test_a_signal_or_a_failed_write_ends_its_own_run(tapline):
    live = Live(tapline, "--tap")
    live.send(CLEAN + "4,half")
    live.kill(signal.SIGTERM)
    assert rows(tapline) == TABLE
    result = tapline.execute("sh", "-c", "tapline probe p > /dev/full", input=CLEAN, status=2)
    assert "No space left" in result.stderr
    assert [run["status"] for run in tapline.json("ls")] == ["failed", "canceled"]


@pytest.mark.parametrize("collector", ["frozen", "absent"])
def test_output_does_not_depend_on_the_collector(tapline, collector):
    data = "id,name\n" + numbered(1, 100_000)
    if collector == "frozen":
        probe(tapline, "")
        pid = wait_until(tapline.collector, "the collector")
        os.kill(pid, signal.SIGSTOP)
        probe(tapline, data, "--tap")
        os.kill(pid, signal.SIGCONT)
    else:
        serving = tapline.start(PROGRAM, "serve", stderr=subprocess.DEVNULL)
        wait_until(tapline.collector, "the collector")
        live = Live(tapline, "--tap")
        live.send(data[:20])
        serving.kill()
        serving.wait()
        live.send(data[20:])
        live.end()
    assert tapline("export", "last", "p").stdout == data


@pytest.mark.ordinary_build
def test_memory_stays_small_whatever_comes(tapline):
    live = Live(tapline)
    live.send(",".join(f"c{i}" for i in range(500)) + "\n" + "1," * 499 + "1\n")
    live.send("x\n" * 20_000)
    for _ in range(128):
        live.send(b"y" * (1 << 20))
    status = Path(f"/proc/{live.process.pid}/status").read_text()
    if "libasan" not in Path(f"/proc/{live.process.pid}/maps").read_text():
        assert int(status.split("VmHWM:")[1].split()[0]) < 32 << 10
    live.end()
    assert counts(tapline) == [("p", 20_002)]


def test_with_no_usable_home_it_warns_once(tapline):
    result = probe(tapline, CLEAN, "--tap", env={"TAPLINE_HOME": "/dev/null/home"})
    assert result.stderr.count("\n") == 1 and "warning" in result.stderr


def test_writes_the_dump_that_it_is_asked_for(tapline):
    probe(tapline, CLEAN, "--tap=some.csv", "--columns", "name", "--max-rows", "1")
    assert (tapline.folder / "some.csv").read_text() == "name\nAda\n"


@pytest.mark.parametrize(
    "options, cause",
    [
        ([], "give the probe a name"),
        (["p", "--where", "a = 1"], "add --tap"),
        (["p", "--encoding", "klingon"], "iconv -l"),
        (["p", "--separator", "ab"], "one ASCII character"),
        (["p", "--input", "lines", "--header"], "for csv and tsv"),
    ],
)
def test_wrong_usage(tapline, options, cause):
    assert cause in tapline("probe", *options, status=2).stderr


def test_probes_are_listed_as_the_data_met_them(tapline):
    """The first starts last, and the last gets no data."""
    os.mkfifo(tapline.folder / "gate")
    line = "{ read < gate; tapline probe z; } | tapline probe y | sed d | tapline probe x"
    process = tapline.start(PROGRAM, "exec", "-c", line)
    process.stdin.write(CLEAN.encode())
    process.stdin.close()
    wait_until(lambda: tapline.json("ls") and len(counts(tapline)) == 2, "two probes")
    (tapline.folder / "gate").write_text("\n")
    assert process.wait() == 0
    assert counts(tapline) == [("z", 3), ("y", 3), ("x", 0)]


def test_the_passes_of_a_loop_share_one_path_and_one_tap(tapline):
    line = r"for i in 1 2 3; do printf 'n,m\n%s,x\n' $i | tapline probe p --tap; done"
    tapline("exec", "--", "bash", "-c", line)
    assert rows(tapline) == [["n", "m"], ["1", "x"], ["2", "x"], ["3", "x"]]
    assert counts(tapline) == [("p", 3)]
    assert len(tapline.json("tap", "list", "last")) == 1 and warnings(tapline) == ""


@pytest.mark.parametrize("status, masked", [(0, False), (1, False), (1, True)])
def test_passes_that_have_ended_are_set_aside_until_the_run_ends(tapline, status, masked):
    loop = "for i in 1 2; do { echo n,m; seq -f $i%g,0 8; } | tapline probe p; done"
    process = tapline.start(PROGRAM, "exec", "--", "bash", "-c", f"{loop}; read; exit {status}")

    def files(pattern):
        return sorted(file.suffix for file in tapline.home.glob(f"runs/*/{pattern}"))

    both = [".examples"] * 2 + [".tail"] * 2
    wait_until(lambda: tapline.json("ls") and files("ended/*") == both, "the files to move")
    assert files("*.tail") == [] and counts(tapline) == [("p", 16)]
    if masked:
        tapline("tap", "add", "last", "p", "--mask", "m")
    process.stdin.close()
    assert process.wait() == status
    wait_until(lambda: tapline.json("ls") and not any(tapline.home.glob("runs/*")), "the cleanup")
    assert counts(tapline) == [("p", 16)]
    assert tapline.stored("SELECT count(*) FROM blocks") == [(2 * (status and not masked),)]
    if status and not masked:
        assert rows(tapline, "--at-failure") == [["n", "m"]] + [
            [f"{i}{n}", "0"] for i in (1, 2) for n in range(1, 9)
        ]
        assert tapline.stored("SELECT count(*) FROM examples") == [(2,)]


def test_two_probes_with_one_name_are_pointed_out(tapline):
    process = tapline.start(PROGRAM, "exec", "--", "sh", "-c", "tapline probe p | tapline probe p")
    process.stdin.write(CLEAN.encode())
    process.stdin.flush()
    assert process.stdout.read(len(CLEAN.encode())) == CLEAN.encode()
    process.stdin.close()
    assert process.wait() == 0
    assert counts(tapline) == [("p", 6)]
    assert "give each its own name" in warnings(tapline)


def test_takes_the_taps_and_masks_of_its_run(tapline):
    line = "tapline probe p | cut -d, -f1 | tapline probe ids --input csv --header; exit 1"
    tapline("exec", "--tap", "p=p.csv", "--mask", "name", "-c", line, input=CLEAN, status=1)
    assert (tapline.folder / "p.csv").read_text() == "id,name\n1,***\n2,***\n3,***\n"
    assert tapline("export", "last", "ids", "--at-failure").stdout == "id\n1\n2\n3\n"


def test_a_run_with_no_usable_home_warns_once_for_all_its_probes(tapline):
    line = "tapline probe a --tap | tapline probe b"
    result = tapline("exec", "-c", line, input=CLEAN, env={"TAPLINE_HOME": "/dev/null/home"})
    assert result.stdout == CLEAN and result.stderr.count("\n") == 1


def test_a_writer_may_reuse_pages_that_it_lent_to_the_pipe(tapline):
    """With vmsplice a buffer is free again once the pipe is empty, as it is behind `cat`."""
    probe = tapline.start(PROGRAM, "probe", "p")
    size, letters = 16 << 10, b"abc"
    pages = mmap.mmap(-1, size)
    vector = (ctypes.c_size_t * 2)(ctypes.addressof(ctypes.c_char.from_buffer(pages)), size)
    unread = ctypes.c_int()

    def is_drained():
        fcntl.ioctl(probe.stdin, termios.FIONREAD, unread)
        return unread.value == 0

    for letter in letters:
        pages[:] = bytes([letter]) * size
        assert ctypes.CDLL(None).vmsplice(probe.stdin.fileno(), vector, 1, 0) == size
        wait_until(is_drained, "the probe to read")
    pages[:] = b"!" * size
    probe.stdin.close()
    assert probe.stdout.read() == b"".join(bytes([letter]) * size for letter in letters)


FIXED = "id Name  Sum\n1  Zoë    1.5\n\n22       1000\n3  Al"


@pytest.mark.parametrize(
    "data, options",
    [
        (FIXED, []),
        ("\ufeff\n" + FIXED.replace("\n", "\r\n"), []),
        ("Report\r" + FIXED.replace("\n", "\r"), ["--skip-lines", "1"]),
    ],
)
def test_fixed_widths_make_columns(tapline, data, options):
    tapline("probe", "p", "--tap", "--widths", "3,6,3", *options, input=data)
    assert tapline("export", "last", "p").stdout == "id,Name,Sum\n1,Zoë,1.5\n22,,1000\n3,Al,\n"


def test_fixed_widths_own_up_to_a_doubtful_header_and_keep_secrets(tapline):
    tapline("probe", "p", "--tap", "--widths", "3,8", input="Top\nid password\n1  hunter2\n")
    assert "--skip-lines" in warnings(tapline)
    assert "hunter2" not in tapline("export", "last", "p", status=None).stdout
    tapline("probe", "p", "--tap", "--widths", "1,1", "--no-header", input="ab\n")
    assert tapline("export", "last", "p").stdout == "Column 0,Column 1\na,b\n"
    for widths in ["", "3,", "0", "x"]:
        assert "--widths" in tapline("probe", "p", "--widths", widths, input="", status=2).stderr


def test_a_line_of_spaces_adds_no_column(tapline):
    tapline("probe", "p", "--tap", input="a,b\n1,2\n  \n3,4\n")
    assert tapline("export", "last", "p").stdout == "a,b\n1,2\n3,4\n"
