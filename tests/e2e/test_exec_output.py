"""What `exec` records of a file that the job writes, of redrawn lines, and of rows on stdout."""

import random

import pytest

from harness import assert_nowhere, wait_until

SHARED = "may not all be this job's"
USERS = "id,email,password\n1,ann@example.org,hunter-one\n2,bo@example.org,hunter-two\n"


def lines(tapline):
    return tapline.messages(event_name="OnOutput")


def notes(tapline):
    return " ".join(tapline.messages() + tapline.messages(event_name="OnWarning"))


def paths(tapline):
    listed = tapline.json("report", "last")[0]["paths"]
    return {path["source_component_name"]: path["rows_sent"] for path in listed}


def shell(tapline, line, **options):
    return tapline.execute("bash", "-c", line, **options)


# ---- Files ----


@pytest.mark.parametrize(
    "line",
    [
        "JOB >o 2>&1",
        "seq 50 >o; JOB >>o 2>&1",
        "seq 50 >o; JOB >>o 2>>o",
        "seq 50 >o; JOB 1<>o 2>&1",
        "{ seq 50; JOB; seq 50; } >o 2>&1",
        "exec 3>o; rm o; JOB >&3 2>&3",
        "tapline exec -- JOB >o 2>&1",
        "JOB >/dev/null",
    ],
)
def test_only_what_the_job_added_is_recorded(tapline, line):
    shell(tapline, line.replace("JOB", "tapline exec -- sh -c 'echo one; printf two'"))
    assert lines(tapline) == ["one", "two"]
    assert notes(tapline) == ""


def start_waiting_job(tapline, redirection):
    job = "tapline exec -- sh -c 'echo first; read x; echo second'"
    process = tapline.start("bash", "-c", f"{job} {redirection}")
    wait_until(lambda: tapline.json("ls") and lines(tapline) == ["first"], "the first line")
    return process


@pytest.mark.parametrize("redirection", [">o", ">>o"])
def test_a_log_that_is_rotated_by_truncation_is_followed(tapline, redirection):
    process = start_waiting_job(tapline, redirection)
    (tapline.folder / "o").write_text("")
    process.communicate(b"\n")
    assert lines(tapline) == ["first", "second"]
    assert "truncated" in notes(tapline)


def test_another_process_with_the_file_open_is_mentioned(tapline):
    with open(tapline.folder / "o", "a") as log:
        tapline.start("cat", stdout=log)
    shell(tapline, "tapline exec echo mine >>o")
    assert SHARED in notes(tapline)


def test_a_line_from_a_passing_writer_is_mentioned(tapline):
    process = start_waiting_job(tapline, ">>o")
    shell(tapline, "echo stranger >>o")
    wait_until(lambda: "stranger" in lines(tapline), "the other line")
    process.communicate(b"\n")
    assert SHARED in notes(tapline)


def test_a_file_that_cannot_be_read_is_written_all_the_same(tapline):
    powerless = "setpriv --bounding-set=-dac_override,-dac_read_search"
    set_up = f"[ $UID = 0 ] && as='{powerless}'; : >o; chmod 200 o"
    shell(tapline, f"{set_up}; $as tapline exec echo hi >o")
    assert (tapline.folder / "o").stat().st_size == 3
    assert "stdout is not recorded, since its file cannot be read" in notes(tapline)


@pytest.mark.parametrize("option", ["--no-stdout", "--mask email", "--separate"])
def test_streams_in_one_file_can_be_told_apart(tapline, option):
    shell(tapline, f"tapline exec {option} -c 'echo data; echo note >&2' >o 2>&1")
    assert sorted((tapline.folder / "o").read_text().split()) == ["data", "note"]
    events = [e for e in tapline.json("log", "last") if e["event_name"] == "OnOutput"]
    stdout = {"stdout": "data"} if option == "--separate" else {}
    assert {e["stream"]: e["message"] for e in events} == {"stderr": "note", **stdout}


# ---- Redrawn lines ----


def test_a_redrawn_line_is_recorded_as_a_terminal_shows_it(tapline):
    cases = {
        "10%\r50%\r100%": "100%",
        "énorme\rab": "aborme",
        "a long bar\r\033[Kdone": "done",
        "a long bar\r          \rdone\r\r": "done",
        "12345\r\033[1mab\033[0m": "\033[1mab\033[0m345",
        "".join(f"\r{n} rows" for n in range(400_000)) + " disk full": "399999 rows disk full",
    }
    tapline("exec", "cat", input="\n".join(cases))
    assert lines(tapline) == list(cases.values())


def test_any_redrawing_agrees_with_a_simple_terminal(tapline):
    generator = random.Random(3)
    drawn = ["".join(generator.choices("abé€\r", k=generator.randrange(30))) for _ in range(300)]

    def shown(line):
        screen = ""
        for part in line.split("\r"):
            screen = part + screen[len(part):]
        return screen

    tapline("exec", "cat", input="".join(line + "\n" for line in drawn))
    assert lines(tapline) == [shown(line) for line in drawn]


def test_drawing_over_a_secret_leaves_no_half(tapline):
    tapline("exec", "cat", input="key abcdefghijkl\r12345678\n", env={"MY_TOKEN": "abcdefghijkl"})
    assert lines(tapline) == ["12345678"]


# ---- Rows ----


@pytest.mark.parametrize("redirection", [">o", ">o 2>&1", "", "2>&1", ">/dev/null"])
@pytest.mark.parametrize("stages", ["", " --mask email", " --mask email | sort -r", " | tac"])
def test_rows_that_a_probe_passes_on_are_not_stored_as_output(tapline, stages, redirection):
    line = f"cat | tapline probe u{stages}; echo failed, sadly >&2"
    shell(tapline, f"tapline exec -c '{line}' {redirection}", input=USERS)
    assert lines(tapline) == ["failed, sadly"]
    assert paths(tapline) == {"u": 2}
    assert_nowhere(tapline, "hunter-", *["@example.org"] * ("mask" in stages))


@pytest.mark.parametrize(
    "rows",
    ["seq 3", "printf 'a,b\\n1,\"x\\ny\"\\n'", "echo a,b; seq -f %.0f,x 60000"],
    ids=["lines", "quoted", "many"],
)
@pytest.mark.parametrize("inner", ["", "tapline exec -- "])
def test_messages_round_a_probes_rows_are_kept(tapline, rows, inner):
    (tapline.folder / "job").write_text(f"echo start; ({rows}) | tapline probe p; echo end")
    shell(tapline, f"tapline exec -- {inner}sh job >o 2>&1")
    assert lines(tapline) == ["start", "end"]


@pytest.mark.parametrize("redirection", [">o", "| cat >o"])
def test_a_table_on_stdout_is_a_path_with_masks(tapline, redirection):
    shell(tapline, f"tapline exec --mask email -c 'cat; exit 1' {redirection}; :", input=USERS)
    assert (tapline.folder / "o").read_text() == USERS
    assert (lines(tapline), paths(tapline)) == ([], {"stdout": 2})
    rows = tapline.csv("export", "last", "stdout", "--at-failure")
    assert [row[0] for row in rows] == ["id", "1", "2"]
    assert "example.org" not in str(rows) and "hunter" not in str(rows)
    assert_nowhere(tapline, "hunter-", "@example.org")


@pytest.mark.parametrize("redirection", [">o 2>&1", "2>&1 | cat >o", ">o"])
@pytest.mark.parametrize(
    "table",
    [
        USERS,
        " id |  password  \n----+------------\n  1 | hunter-one\n  2 | hunter-two\n(2 rows)\n",
        "+----+------------+\n| id | password   |\n+----+------------+\n"
        "|  1 | hunter-one |\n|  2 | hunter-two |\n+----+------------+\n",
    ],
    ids=["csv", "psql", "mysql"],
)
def test_a_table_with_a_secret_is_taken_out_of_a_log(tapline, table, redirection):
    before = [*"1234567", "a,b", "1,2", "checking user,password"]
    log = "\n".join(before) + f"\n{table}ERROR in a,b\n"
    shell(tapline, f"tapline exec cat {redirection}", input=log)
    assert (tapline.folder / "o").read_text() == log
    assert [line for line in lines(tapline) if line[0] not in "+("] == [*before, "ERROR in a,b"]
    assert paths(tapline) == {"stdout": 2}
    assert_nowhere(tapline, "hunter-")


@pytest.mark.parametrize(
    "later",
    [
        " id | password \n----+----------\n  1 | hunter-1\n  2 | hunter-2\n(2 rows)\n\n",
        "+----+----------+\n| id | password |\n+----+----------+\n|  1 | hunter-1 |\n"
        "+----+----------+\n",
    ],
    ids=["psql", "mysql"],
)
def test_a_later_querys_table_with_a_secret_is_only_counted(tapline, later):
    first = " id | name \n----+------\n  1 | a\n(1 row)\n\n"
    shell(tapline, "tapline exec cat >o", input=f"{first}{later}done\nthis | stays\n")
    assert lines(tapline)[-2:] == ["done", "this | stays"]
    assert paths(tapline) == {"stdout": 1}
    assert_nowhere(tapline, "hunter-")


@pytest.mark.parametrize(
    "table, count",
    [
        ("id,note\n1,a\n2,\"b\nc\"\n3,d\n", 3),
        ("id\tnote\n1\t a\n", 1),
        ("1|2\n3|4\n", 2),
        ('{"id": 1}\n{"id": 2}\n', 2),
        ("id,note\n" + f"1,{'x' * 200_000}\n" * 3, 3),
        ("id,n\n" + "1,2\n" * 100_000, 100_000),
    ],
    ids=["csv", "tsv", "headerless", "json", "wide", "long"],
)
def test_messages_round_a_table_stay_lines(tapline, table, count):
    tapline("exec", "cat", input=f"exporting\n{table}all done")
    assert (lines(tapline), paths(tapline)) == (["exporting", "all done"], {"stdout": count})
    assert tapline.messages(event_name="OnWarning") == []


@pytest.mark.parametrize(
    "log",
    [
        "2026-03-31 02:15:00,123 started\n2026-03-31 02:15:01,456 ended",
        "02:15|INFO|started\n02:16|INFO|ended",
        "loaded 1,000 rows\nloaded 2,000 rows",
        "first, the orders\nthen, the lines",
        '{"level": "info", "msg": "started"}\n{"level": "info", "msg": "ended"}',
        "rows=1,bad=0\nrows=2,bad=0",
        "a,b\nno table",
        "a,b",
    ],
)
def test_a_log_is_no_table(tapline, log):
    tapline("exec", "cat", input=log + "\n")
    assert (lines(tapline), paths(tapline)) == (log.split("\n"), {})
