"""A job's log, read against those of its earlier runs."""

import random
import re
import sqlite3
from contextlib import closing

from harness import Tapline, files_holding, wait_until
from manual import examples

CHATTER = "ERROR: the optional cache is away\ndone: 0 errors\n"


def say(tapline, out="", err="", status=0, name="nightly"):
    (tapline.folder / "out").write_text(out)
    (tapline.folder / "err").write_text(err)
    line = f"cat out; cat err >&2; exit {status}"
    tapline("exec", "--name", name, "--", "sh", "-c", line, status=status)


def why(tapline, run="last"):
    return tapline.json("why", run)[0]


def messages(events):
    return [event["message"] for event in events]


def forget_summaries(tapline):
    tapline("ls")
    with closing(sqlite3.connect(tapline.home / "store.db", 60, isolation_level=None)) as store:
        assert store.execute("DELETE FROM log_summaries").rowcount > 0


def test_why_leads_with_what_good_runs_never_print(tapline):
    say(tapline, "begun on Mon 2027-01-04 as pid 17\n", CHATTER)
    out = "begun on Tue 2027-01-05 as pid 912\n\033[31mno rates for today\033[0m\n"
    say(tapline, out, CHATTER, 1)
    progress = "".join(f"copied part {n}\n" for n in range(6000))
    say(tapline, "\033[1;31mERROR:\033[0m lost the lock\n" + progress, CHATTER, 1)
    say(tapline, "", CHATTER, 1)

    causes = {2: "no rates for today", 3: "ERROR: lost the lock", 4: None}
    assert {run: why(tapline, run)["cause"] for run in causes} == causes
    assert messages(why(tapline, 3)["new_lines"]) == [causes[3], "copied part 5999"]
    assert "[31m" not in tapline("why", 2).stdout
    cookbook = next(query for query in examples("sql.md", "sql") if "'OnError'" in query)
    failed = [(row["execution_id"], row["message"]) for row in tapline.json("sql", cookbook)]
    assert [(run, text is None) for run, text in failed] == [(4, True), (3, False), (2, False)]
    assert "lost the lock" in failed[1][1]

    forget_summaries(tapline)
    assert {run: why(tapline, run)["cause"] for run in causes} == causes


def test_with_no_history_the_failed_stage_speaks_first(tapline):
    after = "sh -c 'cat; echo done: 0 errors >&2; echo ERROR: nothing came >&2'"
    tapline("exec", "--name", "a", "-c", f"cat missing | {after}", env={"LC_ALL": "C"})
    assert why(tapline)["cause"] == "cat: missing: No such file or directory"
    say(tapline, "", "fatal: connection refused\ndone: 0 errors\n", 1)
    assert why(tapline)["cause"] == "fatal: connection refused"


def test_two_errors_of_dbt_are_the_same_only_if_they_are(tapline):
    for second, column in enumerate(["amout", "prise", "amout"]):
        at = f"\033[0m02:00:0{second}"
        say(
            tapline,
            f"{at}  1 of 2 \033[31mERROR\033[0m creating table model orders .. [ERROR in 0.1s]\n"
            f"{at}  Completed with 1 error and 0 warnings:\n"
            f"{at}    Database Error in model orders (models/orders.sql)\n"
            f'  column "{column}" does not exist\n  LINE 3: select {column}\n'
            f"{at}  Done. PASS=1 WARN=0 ERROR=1 SKIP=0 TOTAL=2\n",
            status=1,
        )
    assert why(tapline)["cause"].endswith('(models/orders.sql): column "amout" does not exist')
    assert [run["execution_id"] for run in why(tapline)["same_cause"]] == [1]


def night(day, chance, joined=1.0):
    """Its days differ more than twofold, and only its counts mean anything."""
    orders = chance.randint(15000, 40000)
    return (
        f"2027-01-{day + 1:02} 02:00:{chance.randint(0, 59):02} [{chance.randint(9, 99999)}] go\n"
        f"pid={chance.randint(2, 4000000)} sequence at {7 ** day}, load number {day + 1}\n"
        f"COPY {orders}\nCOPY 300\nINSERT 0 {int(orders * 0.97 * joined)}\nINSERT 0 12\n"
        f"Time: {chance.lognormvariate(3, 2):.3f} ms\nmargin {44 + chance.random():.2f}\n"
        + "waiting 5\n" * chance.randint(0, 3)
    )


def test_a_count_that_every_run_prints_is_judged_and_compared(tapline):
    chance = random.Random(1)
    for day in range(9):
        say(tapline, night(day, chance))
    assert {run["verdict"] for run in tapline.json("ls")} == {"usual", "too few runs"}
    changed = [f["message"] for f in tapline.json("diff", 2, status=None)[0]["findings"]]
    assert sorted(m.split("`")[1].split()[0] for m in changed if "`" in m) == [
        "COPY",
        "INSERT",
        "margin",
    ]

    say(tapline, night(9, chance, joined=2) + "NOTICE: a new remark\n")
    answer = why(tapline)
    (finding,) = why(tapline)["unusual"]
    assert (finding["kind"], finding["figure"]) == ("count", "INSERT * N (1 of 2)")
    assert "about 2 times" in answer["summary"]
    assert messages(answer["new_lines"]) == ["NOTICE: a new remark"]

    forget_summaries(tapline)
    say(tapline, night(10, chance).replace("COPY 300", "COPY 0").replace("in 44", "in 4400"))
    assert [f["figure"] for f in why(tapline)["unusual"]] == ["COPY N (2 of 2)", "margin N"]


def test_a_number_that_always_jumps_about_is_no_major_change(tapline):
    for night, lock in enumerate([900, 31000, 7000, 18000, 2500, 26000, 4000, 22000]):
        say(tapline, f"took lock {lock}\nINSERT 0 {1000 if night < 7 else 2000}\n")
    assert "major" not in tapline("diff", 7, status=None).stdout
    major, = re.findall("major .*", tapline("diff", 8, status=None).stdout)
    assert "INSERT 0 2000" in major
    assert re.search("the log +INSERT N +2,000 +1,000", tapline("why", 8).stdout)


def test_a_lone_count_that_doubles_is_unusual_and_stays_out_of_a_masked_bundle(tapline, tmp_path):
    for rows in 20100, 16400, 23900, 22300, 17800, 21000, 41248:
        (tapline.folder / "in.csv").write_text("id,name\n1,Ada\n")
        line = "tapline probe p <in.csv >/dev/null; echo Zanzibar $ROWS"
        (tapline.folder / "job.sh").write_text(line)
        tapline("exec", "--", "sh", "job.sh", env={"ROWS": str(rows)})
    assert "`Zanzibar 41248`" in why(tapline)["summary"]
    tapline("bundle", "last", "--mask", "name", "-o", "masked.zip")
    (tmp_path / "other").mkdir()
    with closing(Tapline(tmp_path / "other")) as other:
        other("import", tapline.folder / "masked.zip")
        assert why(other)["unusual"] and not files_holding(other.home, "Zanzibar")

    tapline("prune", 1)
    kept = "SELECT run FROM log_summaries WHERE run = 1"
    wait_until(lambda: not tapline.stored(kept), "the summary to be pruned")


def test_a_line_has_the_level_that_it_says_and_its_stream(tapline):
    say(tapline, "0 errors\nERROR: on out\n", "Warning: on err\nerror: on err\nplain\n")

    def found(*options):
        logged = sorted(messages(tapline.json("log", "last", *options)))
        assert logged == sorted(messages(tapline.json("search", "r", *options)))
        return logged

    assert found("--level", "error") == ["ERROR: on out", "error: on err"]
    assert found("--level", "warning", "--stream", "stderr") == ["Warning: on err", "error: on err"]
    assert found("--stream", "stdout") == ["0 errors", "ERROR: on out"]
    assert tapline.json("ls")[0]["trouble"] is None
    assert "stderr" in tapline("log", "last", "--stream", "both", status=2).stderr
