"""`why`, for every kind of job and every way of ending."""

import pytest
from harness import Actor, act

PACKAGE = """
name: Bob's prices
parameters: {input: good.csv}
tasks:
  - name: Load it
    type: data flow
    components:
      - {name: Read, type: flat file source, file: "=@[$Package::input]"}
      - {name: Double, type: derived column, columns: {Twice: "(DT_I4)Price * 2"}}
      - {name: Write, type: flat file destination, file: out.csv}
"""

PICKY = """
import sys
for line in sys.stdin:
    print(line if line[0] == "i" else f"{int(line.split(',')[1])},1\\n", end="")
"""


def why(tapline, run="last"):
    """Checks on the way that the text fits one screen."""
    text = tapline("why", run).stdout
    lines = text.splitlines()
    assert len(lines) <= 38 and max(map(len, lines)) <= 100, text
    (answer,) = tapline.json("why", run)
    assert answer["commands"][-1]["command"] in lines[-1]
    return {**answer, "text": text, "said": " ".join(n["message"] for n in answer["notes"])}


def follow(tapline, answer):
    """Runs every command that was suggested. Returns the output of the last."""
    return [tapline.execute("sh", "-c", c["command"]).stdout for c in answer["commands"]][-1]


def write_prices(tapline, name, rows, bad=None, value="n/a"):
    lines = [f"{n},{value if n == bad else n}\n" for n in range(1, rows + 1)]
    (tapline.folder / name).write_text("id,Price\n" + "".join(lines))


def sides(answer):
    return [(path["side"], path["source_component_name"]) for path in answer["paths"]]


def test_a_job_killed_at_row_73412_with_no_tap_shows_that_row(tapline):
    act(tapline, "run=load task=Copy path=orders rows=73412 kill", status=-9)
    answer = why(tapline)
    assert answer["task"]["executable_name"] == "Copy"
    assert answer["paths"][0]["last_rows"][-1] == {"row": 73412, "values": [73412, "name-73412"]}
    assert "73,412  73412  name-73412" in answer["text"]
    assert "may be earlier" not in answer["said"] and answer["memory_evidence"] is None
    assert follow(tapline, answer).endswith("73412,name-73412\n")


def test_a_package_marks_its_bad_row_and_knows_its_past(tapline):
    (tapline.folder / "p.yaml").write_text(PACKAGE)
    write_prices(tapline, "good.csv", 500)
    write_prices(tapline, "a.csv", 500, bad=123)
    write_prices(tapline, "b.csv", 500, bad=77, value="it's free")
    tapline("run", "p.yaml")
    tapline("run", "p.yaml", "--param", "input=a.csv", status=1)
    answer = why(tapline)
    assert answer["summary"] == "The task 'Load it' failed at 'Double'."
    assert sides(answer) == [("into", "Read"), ("out of", "Double")]
    assert answer["paths"][0]["bad_row"] == 123
    assert "bad ▶ 123  123  n/a" in answer["text"] and answer["text"].count("▶") == 1
    assert "good.csv → a.csv" in answer["text"] and "this is new" in answer["said"]
    assert follow(tapline, answer).endswith("123,n/a\n")

    write_prices(tapline, "a.csv", 500, bad=77, value="free")
    tapline("run", "p.yaml", "--param", "input=missing.csv", status=None)
    tapline("run", "p.yaml", "--param", "input=a.csv", status=1)
    assert [run["execution_id"] for run in why(tapline)["same_cause"]] == [2]


@pytest.mark.parametrize("name", ["night's load", "team/load", "-x"])
def test_a_failed_stage_gets_the_probes_beside_it_and_a_tap_that_works(tapline, name):
    write_prices(tapline, "in.csv", 100_000, bad=50)
    (tapline.folder / "picky.py").write_text(PICKY)
    line = (
        "cat in.csv | tapline probe first | cat | tapline probe 'raw rows' | python3 picky.py"
        " | tapline probe clean | tapline probe last >/dev/null"
    )
    tapline("exec", f"--name={name}", "-c", line)
    answer = why(tapline)
    assert answer["summary"] == (
        "The stage `python3 picky.py` failed with exit 1, although the run succeeded."
    )
    assert answer["cause"].startswith("ValueError: invalid literal")
    assert sides(answer) == [("into", "raw rows"), ("out of", "clean")]
    assert follow(tapline, answer).endswith("\n50,n/a\n")

    # With few rows kept, the bad one has gone by.
    line = line.replace("'raw rows'", "'raw rows' --last-rows 20")
    tapline("exec", f"--name={name}", "-c", line)
    answer = why(tapline)
    assert "pipe runs ahead" in answer["said"]
    follow(tapline, answer)

    tapline("exec", f"--name={name}", "-c", line)
    answer = why(tapline)
    assert "happened before" in answer["said"]
    assert "\n50,n/a\n" in follow(tapline, answer)


def test_a_stage_whose_reader_left_is_not_blamed(tapline):
    line = "python3 -c 'while 1: print(1)' | sh -c 'read a; echo no good: error >&2; exit 3'"
    tapline("exec", "-c", line, status=3)
    answer = why(tapline)
    assert (answer["task"]["exit_code"], answer["cause"]) == (3, "no good: error")


def test_a_batch_runs_ahead(tapline):
    act(tapline, "run=load path=orders batches=3 kill", status=-9)
    answer = why(tapline)
    assert "came as one batch" in answer["said"]
    assert answer["commands"][-1]["command"] == "tapline tap add --next load 'Paths[orders.Output]'"


def test_memory_is_blamed_only_with_evidence(tapline):
    tapline("exec", "--", "sh", "-c", "echo 5 GiB of memory in use >&2; kill -9 $$", status=-9)
    answer = why(tapline)
    assert answer["summary"] == "The job was killed by SIGKILL."
    assert answer["memory_evidence"] is None and "SIGKILL alone" in answer["said"]

    tapline("exec", "--", "python3", "-c", "bytearray(1 << 60)", status=1)
    assert "ran out of memory" in why(tapline)["said"]


@pytest.mark.parametrize("signal, blamed", [(9, True), (0, False)])
def test_a_kill_in_the_control_group_counts_if_the_job_got_one(tapline, signal, blamed):
    act(tapline, f"run=load oom signal={signal} end=failed")
    assert bool(why(tapline)["memory_evidence"]) == blamed


def test_runs_that_did_not_fail_get_an_answer_too(tapline):
    for _ in range(2):
        act(tapline, "run=load path=orders rows=3 end")
    answer = why(tapline)
    assert answer["summary"] == "Nothing failed."
    assert ["too few runs" in note["message"] for note in answer["notes"]] == [True]
    follow(tapline, answer)

    actor = Actor(tapline, "run=load", "task=Copy", "path=orders", "rows=3", "wait")
    answer = why(tapline)
    assert answer["summary"] == "The task 'Copy' is running." and "3 passed" in answer["text"]
    tapline("stop", "last")
    actor.finish()
    answer = why(tapline)
    assert answer["summary"] == "The task 'Copy' was canceled." and "tapline stop" in answer["said"]

    (tapline.folder / "p.yaml").write_text(PACKAGE)
    write_prices(tapline, "good.csv", 5)
    tapline("create", "p.yaml")
    follow(tapline, why(tapline))
    assert why(tapline)["status"] == "succeeded"


def test_much_and_wide_still_fits_one_screen(tapline):
    rows = [[f"column_{n}" for n in range(60)]] + [["\033[2J" + "é" * 50] * 60] * 30
    (tapline.folder / "in.csv").write_text("".join(",".join(row) + "\n" for row in rows))
    noisy = "(cat; seq 99 >&2; echo $E >&2; exit $X)"
    line = f"cat in.csv | tapline probe a | {noisy} | tapline probe b"
    for fail in 0, 1:
        values = [f"--param=p{n}={str(fail) * 200}" for n in range(30)]
        env = {"X": str(fail), "E": "error in column_59 " + "word " * 999}
        tapline("exec", *values, "-c", line + " >/dev/null", env=env)
    text = why(tapline)["text"]
    assert "of 60 columns" in text and "\033" not in text
    assert any("ROW" in line and "column_59" in line for line in text.splitlines())
