"""A failed night with no tap leads to the row that broke it."""

import gzip
import json
import shlex
import sys

import pytest
from harness import SOAK, wait_until

MILLION = 1_000_000
HEADER = "id,name,day,amount\n"


def line(n):
    return f"{n},name{n % 977},2026-01-{n % 28 + 1:02},{n % 90}.25\n"


@pytest.fixture(scope="module")
def million():
    return [line(n) for n in range(1, MILLION + 1)]


def write(tapline, rows, changes=(), header=HEADER):
    """`rows` is a list of lines or their number, and `changes` has other lines by row."""
    rows = [line(n) for n in range(1, rows + 1)] if isinstance(rows, int) else list(rows)
    for number, text in dict(changes).items():
        rows[number - 1] = text
    (tapline.folder / "in.csv").write_text(header + "".join(rows), newline="")


def fail(tapline, stage, probe="", before="cat in.csv", options=()):
    command = f"{before} | tapline probe raw {probe} | {stage}"
    assert tapline("exec", "--name", "night", *options, "-c", command, status=None).returncode
    return tapline.json("why", "last")[0]


def says(message):
    return f"{{ cat >/dev/null; printf %s {shlex.quote(message)} >&2; exit 1; }}"


def found(why):
    return why["likely_row"] and (why["likely_row"]["row"], why["likely_row"]["evidence"])


def kept(tapline):
    return tapline.query("SELECT min(first_position) + 1, sum(rows) FROM blocks")[0]


PYTHON = "import csv, sys\nfor row in csv.DictReader(sys.stdin):\n    float(row['amount'])"
TABLE = "CREATE TABLE t (id integer, name text, day text, amount real) "
# sqlite3 carries on past a bad line and exits with 0, so a job has to count its rows.
COUNTED = f"'CREATE TABLE n (n CHECK (n = {MILLION})); INSERT INTO n SELECT count(*) FROM t'"
IMPORT = f"'{TABLE} STRICT' '.import --csv --skip 1 /dev/stdin t' {COUNTED}"
AWK = '$4 == "N/A" { print "line " NR ": no amount" > "/dev/stderr"; exit 1 }'
STAGES = {
    "awk": (f"awk -F, '{AWK}'", "line"),
    "python": (f"{sys.executable} -c {shlex.quote(PYTHON)}", "value"),
    "sqlite3": (f"sqlite3 -bail :memory: {IMPORT}", "line"),
    "psql": (None, "value,line"),
}
PLACES = [7001, 500_001, MILLION - 50]
EVERY_CASE = [(tool, row) for tool in STAGES for row in PLACES]
SOME_CASES = [("awk", PLACES[2]), ("python", PLACES[0]), ("psql", PLACES[1])]


@pytest.mark.parametrize("tool, row", EVERY_CASE if SOAK else SOME_CASES)
def test_one_bad_row_in_a_million(tapline, request, million, tool, row):
    stage, evidence = STAGES[tool]
    if tool == "psql":
        postgres = request.getfixturevalue("postgres")
        postgres.execute(TABLE)
        stage = shlex.join([*map(str, postgres.psql), "-c", r"\copy t from pstdin csv header"])
    write(tapline, million, {row: f"{row},Ada,2026-01-01,N/A\n"})
    likely = fail(tapline, stage)["likely_row"]
    assert (likely["row"], likely["line"], likely["column"]) == (row, row + 1, "amount")
    assert likely["evidence"] == evidence + ",stray"
    assert likely["rows"] == [{"row": row, "values": [str(row), "Ada", "2026-01-01", "N/A"]}]
    first, count = kept(tapline)
    assert count == MILLION if tool in ("sqlite3", "psql") else count < MILLION / 3 and first <= row


def test_sqlite3_carries_on_past_its_bad_line(tapline):
    write(tapline, 1000, {70: "70,Ada,2026-01-01,N/A\n"})
    assert found(fail(tapline, STAGES["sqlite3"][0])) == (70, "line,stray")


def test_other_events_between_two_lines_of_an_error_hide_neither(tapline):
    write(tapline, 1000, {70: "70,Ada,2026-01-01,N/A\n"})
    stage = (
        "{ cat >/dev/null; echo 'fatal: no amount' >&2; seq 9 | xargs -n1 tapline fire info;"
        " echo 'CONTEXT: line 71' >&2; exit 1; }"
    )
    assert found(fail(tapline, stage)) == (70, "line,stray")


def test_a_loader_that_drops_a_row_and_exits_with_0(tapline):
    load = f"sqlite3 :memory: '{TABLE} STRICT' '.import --csv --skip 1 /dev/stdin t'"

    def night(changes=(), between=""):
        write(tapline, 1000, changes)
        tapline("exec", "--name", "night", "-c", f"tapline probe raw <in.csv |{between} {load}")
        why = tapline.json("why", "last")[0]
        return found(why), [finding["kind"] for finding in why["unusual"]]

    bad = {70: "70,Ada,2026-01-01,N/A\n"}
    assert night() == (None, [])
    assert night(bad) == ((70, "line,stray"), ["bad_line"])
    assert tapline("why", "last").stdout.count("/dev/stdin:71: INSERT failed") == 1
    assert night(bad, " sed 2d |") == ((70, "stray,near"), ["bad_line"])
    tapline("mark", "last", "good")
    assert night(bad) == ((70, "line,stray"), [])


def test_no_row_is_blamed_for_an_end_that_has_nothing_to_do_with_rows(tapline):
    write(tapline, 100, {30: "30,name1,2026-01-01,n/a\n"})
    tapline("exec", "-c", "tapline probe raw <in.csv | wc -l; kill -TERM $$", status=None)
    assert found(tapline.json("why", "last")[0]) is None
    tapline("exec", "--reads", "orders=in.csv", "false", status=1)
    assert "bad row" not in tapline("why", "last").stdout


@pytest.mark.parametrize("between, evidence", [("", "line,stray"), ("tail -n +2 |", "stray,near")])
def test_in_a_script_a_line_counts_only_if_no_stage_comes_between(tapline, between, evidence):
    write(tapline, 100, {70: "70,Ada,2026-01-01,N/A\n"})
    line = f"tapline probe raw <in.csv | {between} {STAGES['awk'][0]}"
    (tapline.folder / "job.sh").write_text(line)
    tapline("exec", "sh", "job.sh", status=1)
    assert found(tapline.json("why", "last")[0]) == (70, evidence)


def test_a_small_night_from_the_failure_to_the_row(tapline):
    """The probe has left before its reader begins."""
    write(tapline, 1000, {70: "70,Ada,2026-01-01,N/A\n"})
    late = f"until [ -e left ]; do sleep 0.01; done; {STAGES['python'][0]}"
    command = f"{{ tapline probe raw <in.csv; touch left; }} | {{ {late}; }}"
    tapline("exec", "--name", "night", "-c", command, status=1)
    page = tapline("why", "night").stdout
    assert "row 70 of Paths[raw.Output]" in page
    assert "the error quotes the value of its amount" in page
    assert "may be earlier" not in page
    suggested = shlex.split(tapline.json("why", "night")[0]["commands"][-1]["command"])[1:]
    alone = tapline(*suggested).stdout
    assert alone == HEADER + "70,Ada,2026-01-01,N/A\n"
    assert "'N/A'" in tapline.execute(sys.executable, "-c", PYTHON, input=alone, status=1).stderr
    everything = tapline("export", "night", "raw", "--at-failure").stdout
    assert everything == (tapline.folder / "in.csv").read_text()
    for key, verdict in ("70", "seen"), ("1001", "absent"):
        (step,) = tapline.json("trace", "night", f"id={key}", status=None)[0]["steps"]
        assert step["verdict"] == verdict


def test_what_an_error_says_of_its_row(tapline):
    write(tapline, 100, {10: '10,"a\nb\nc",2026-01-01,1.25\n', 11: '11,"b\nc",2026-01-01,1.25\n'})
    for message, expected in {
        "awk: cmd. line:1: (FILENAME=- FNR=54) fatal: division by zero attempted": (50, "line"),
        "ERROR:  no\nCONTEXT:  COPY t, line 13": (10, "line"),
        "Illegal division by zero at load.pl line 7, <STDIN> line 5.": (4, "line"),
        "ERROR: duplicate key\nDETAIL:  Key (id)=(42) already exists.": (42, "value"),
        "KeyError: 'name77'": (77, "value"),
        "./load: line 12: frobnicate: command not found": None,
        "psql:load.sql:30: ERROR:  syntax error\nLINE 3: SELEC": None,
        'Traceback (most recent call last):\n  File "l", line 9\n    g("name5")\nOSError: 28': None,
        "JSONDecodeError: Expecting value: line 7 column 5 (char 4)": None,
    }.items():
        assert found(fail(tapline, says(message + "\n"))) == expected, message
    assert "nothing points to any one of the 100 rows" in tapline("why", "last").stdout
    assert found(fail(tapline, "tail -n +3 | " + says("error in line 54\n"))) is None


def test_odd_rows_and_lines_that_are_no_rows(tapline):
    write(tapline, 100, {30: "30,name1,2026-01-01,n/a\n"})
    assert found(fail(tapline, says("error\n"))) == (30, "stray")
    assert found(fail(tapline, says("error in row 30\n"))) == (30, "stray,near")
    assert found(fail(tapline, says("error in line 9000\n"))) is None
    write(tapline, 100, {5: "\n\n" + line(5), 40: "40,NAME 1,2026-01-01,1.25\n"})
    assert found(fail(tapline, says("error\n"))) == (40, "shape")
    assert found(fail(tapline, says("error in line 43\n"))) == (40, "shape,near")
    assert found(fail(tapline, says("error in line 20\n"))) is None
    write(tapline, 100, {60: "60,short\n"})
    likely = fail(tapline, says("error\n"))["likely_row"]
    assert (likely["row"], likely["value"]) == (60, "60,short")


def test_other_kinds_of_input(tapline):
    text = "".join(json.dumps({"id": n, "note": "a\nb"}) + "\n" for n in range(1, 5001))
    (tapline.folder / "in.gz").write_bytes(gzip.compress(text.encode()))
    why = fail(tapline, says("jq: error (at <stdin>:77): no\n"), before="cat in.gz")
    assert found(why) == (77, "line")
    write(tapline, [line(n).replace("\n", "\r\n") for n in range(1, 5001)] + ["\r\n"], header="")
    assert found(fail(tapline, says("error in line 77\n"))) == (77, "line")


def test_masks_and_secrets_hold(tapline):
    rows = [f"{n},card-{n}-x,pass-{n}-x,said hunter2-{n % 2}\n" for n in range(1, 20_001)]
    write(tapline, rows, {9000: "9000,card-0-x\n"}, header="id,card,password,note\n")
    tapline.env["KEY"] = "hunter2-1"
    fail(tapline, says("error\n"), "--mask card", options=["--secret", "KEY"])
    exported = tapline.csv("export", "last", "raw", "--at-failure")[1:]
    assert [row[0] for row in exported] == [str(n) for n in range(1, 20_001) if n != 9000]
    assert {" ".join(row[1:]) for row in exported} == {"*** *** said ***", "*** *** said hunter2-0"}


def test_only_a_failure_stores_them(tapline):
    write(tapline, 500)
    good = "tapline probe raw <in.csv | cat >/dev/null"
    tapline("exec", "-c", good)
    assert kept(tapline) == (None, None)
    wait_until(lambda: not list(tapline.home.glob("runs/*/*.held")), "the keeper to leave")
    # Neither an earlier failure nor a number that the user chose lets more rows in.
    recorded = "until [[ $(tapline log last) == *'Task failed'* ]]; do :; done"
    tapline("exec", "-c", f"false | false; {recorded}; {good}")
    assert kept(tapline) == (481, 20)
    fail(tapline, says("error\n"), "--last-rows 3")
    assert len(tapline.csv("export", "last", "raw", "--at-failure")) == 1 + 3
