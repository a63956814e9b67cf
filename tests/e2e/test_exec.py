"""What `exec` and `fire` record."""

import gzip
import json
import os
import random
import signal
import subprocess
import sys

import pytest

from harness import BUILD, assert_nowhere

PROGRAM = BUILD / "tapline"


def output(tapline, run="last"):
    events = tapline.json("log", run)
    return [(e["stream"], e["message"]) for e in events if e["event_name"] == "OnOutput"]


def details(tapline):
    return {d["name"]: d["value"] for d in tapline.json("report", "last")[0]["details"]}


def tasks(tapline):
    return [
        (t["executable_name"], t["status"], t["exit_code"])
        for t in tapline.json("report", "last")[0]["tasks"][1:]
    ]


def test_a_command_is_recorded_with_its_lines_and_facts(tapline):
    script = "printf 'one\\r\\n\\nlast'; echo oops >&2"
    result = tapline("exec", "--param", "day=1=2", "--id-file", "id", "sh", "-c", script)
    assert (result.stdout, result.stderr) == ("one\r\n\nlast", "oops\n")
    lines = output(tapline, (tapline.folder / "id").read_text().strip())
    assert [text for stream, text in lines if stream == "stdout"] == ["one", "", "last"]
    assert [text for stream, text in lines if stream == "stderr"] == ["oops"]
    facts = details(tapline)
    assert facts["folder"] == str(tapline.folder)
    assert tapline.execute("sh", "-c", facts["command"]).stdout == result.stdout
    assert float(facts["peak memory"].split()[0]) > 0 and "user" in facts["cpu time"]
    assert [run["status"] for run in tapline.json("ls", "--param", "day=1=2")] == ["succeeded"]


def test_scenario_18_each_failure_has_its_cause(tapline):
    (tapline.folder / "plain").write_text("")
    (tapline.folder / "dos").write_bytes(b"#!/bin/sh\r\n")
    (tapline.folder / "dos").chmod(0o755)
    tapline("exec", "sh", "-c", "exit 3", status=3)
    tapline("exec", "sh", "-c", "kill -TERM $$", status=-signal.SIGTERM)
    assert "Permission denied" in tapline("exec", "./plain", status=126).stderr
    assert "CR LF" in tapline("exec", "./dos", status=127).stderr
    assert "command not found" in tapline("exec", "no-such-thing", status=127).stderr
    assert "no-such-thing: command not found" in tapline.messages(event_name="OnError")[0]
    assert [(r["status"], r["exit_code"], r["signal"]) for r in tapline.json("ls")] == [
        ("failed", code, 15 if code == 143 else None) for code in (127, 127, 126, 143, 3)
    ]


def test_scenario_17_a_huge_line_is_cut_between_characters(tapline):
    data = "before\n" + "€" * 3_500_000 + "last words\nafter\n"
    assert tapline("exec", "cat", input=data).stdout == data
    before, long, after = [text for _, text in output(tapline)]
    assert (before, after) == ("before", "after")
    assert long.lstrip("€") == " [cut from 10500010 bytes] " + "€" * 21842 + "last words"
    assert len(long) > 300_000


def test_the_cap_keeps_the_start_and_the_end(tapline):
    assert len(tapline("exec", "--max-lines", "5", "seq", "900000").stdout.split()) == 900000
    assert [int(text) for _, text in output(tapline)] == [*range(1, 6), *range(899001, 900001)]
    assert "898995 lines of stdout" in tapline.messages(event_name="OnWarning")[1]


def test_binary_output_is_only_counted(tapline):
    packed = gzip.compress(random.Random(1).randbytes(200_000), mtime=0)
    data = b"a stray \xa2 or \0 is text\n" + packed + b"\nall done, and no errors\n"
    assert tapline("exec", "cat", input=data, text=False).stdout == data
    lines = [text for _, text in output(tapline)]
    assert lines == ["a stray \\xA2 or \0 is text", "all done, and no errors"]
    assert f"{len(packed) + 1} bytes of binary" in details(tapline)["stdout"]


@pytest.mark.parametrize("option", [["--no-stdout"], ["--mask", "email"]])
def test_stdout_that_is_data_is_left_out(tapline, option):
    assert tapline("exec", *option, "-c", "echo data; echo note >&2").stdout == "data\n"
    assert output(tapline) == [("stderr", "note")]


def test_a_mask_keeps_stdout_out_of_a_nested_exec_too(tapline):
    inner = ["tapline", "exec", "--name", "inner", "sh", "-c", "echo ann@example.org | rev"]
    for outer in [], ["--record", "none", "tapline", "exec"]:
        assert tapline("exec", *outer, "--mask", "email", *inner).stdout == "gro.elpmaxe@nna\n"
        assert output(tapline) == []


def test_a_nested_exec_is_a_task_and_its_lines_come_once(tapline):
    line = "tapline exec --name inner -c 'tapline fire info hello; echo once; exit 4'; echo $?"
    tapline("exec", "-c", line)
    assert len(tapline.json("ls")) == 1
    assert tasks(tapline) == [("inner", "failed", 4)]
    assert output(tapline) == [("stdout", "once"), ("stdout", "4")]
    assert "hello" in tapline("log", "last", "--task", "inner").stdout


def test_fire_raises_each_kind_of_event(tapline):
    tapline(
        "exec",
        "-c",
        "tapline fire info two words; tapline fire WARNING w --code -7 --subcomponent load;"
        "tapline fire error -- -1; tapline fire progress half --percent 50",
    )
    events = tapline.json("log", "last")[1:-1]
    assert [(e["event_name"], e["message"]) for e in events] == [
        ("OnInformation", "two words"),
        ("OnWarning", "w"),
        ("OnError", "-1"),
        ("OnProgress", "half"),
    ]
    assert (events[1]["message_code"], events[1]["subcomponent_name"]) == (-7, "load")


def test_fire_outside_a_run_says_so_and_touches_no_data(tapline):
    result = tapline.execute("sh", "-ec", "tapline fire info hi; cat", input="rows\n")
    assert result.stdout == "rows\n" and "not inside a run" in result.stderr
    assert not tapline.home.exists()


def test_wrong_usage_runs_nothing(tapline):
    for words in (
        ["exec"],
        ["exec", "-c", "touch ran", "extra"],
        ["exec", "--max-rows", "1", "touch", "ran"],
        ["exec", "--id-file", "no/such/folder", "touch", "ran"],
        ["fire", "info"],
        ["fire", "shout", "x"],
        ["fire", "info", "x", "--code", "9999999999"],
    ):
        assert tapline(*words, status=2).stderr
    assert not (tapline.folder / "ran").exists()


def test_with_no_usable_home_the_job_runs_with_one_warning(tapline):
    line = "tapline fire info x; tapline exec cat | tapline probe p; exit 5"
    env = {"TAPLINE_HOME": "/dev/null/home"}
    result = tapline("exec", "--tap", "p=p.csv", "-c", line, env=env, input="a\n", status=5)
    assert result.stdout == "a\n"
    assert result.stderr.count("\n") == 1 and "recording is off" in result.stderr


def test_a_frozen_collector_holds_nothing_up(tapline):
    tapline("exec", "true")
    tapline("ls")
    collector = tapline.collector()
    os.kill(collector, signal.SIGSTOP)
    result = tapline("exec", "seq", "1000")
    os.kill(collector, signal.SIGCONT)
    assert result.stderr == ""
    assert [text for _, text in output(tapline)] == result.stdout.split()


def test_a_tap_is_written_and_one_that_never_matched_is_reported(tapline):
    rows = "id,name\n1,a\n2,b\n"
    options = ["--tap", "raw=raw.csv", "--where", "id = 2"]
    tapline("exec", *options, "-c", "cat | tapline probe raw >/dev/null", input=rows)
    assert (tapline.folder / "raw.csv").read_text() == "id,name\n2,b\n"
    tapline("exec", "--tap", "nothing", "true")
    assert "never matched" in tapline("report", "last").stdout


# ---- Stages ----

OK = "succeeded"
LOOP = "while read x; do echo $x; done"


@pytest.mark.parametrize(
    "line, stages",
    [
        ("false | cat", [("false", "failed", 1), ("cat", OK, 0)]),
        ("yes | head -1", [("yes", OK, 141), ("head -1", OK, 0)]),
        (
            "cd / && echo 'a|b' \"$(echo c | cat)\" 2>&1 |\n grep x >&2 || echo \"$_ $?\" # a | b",
            [("echo 'a|b' \"$(echo c | cat)\" 2>&1", OK, 0), ("grep x >&2", "failed", 1)],
        ),
        (
            f"(exit 3) | {LOOP}; echo ${{PIPESTATUS[@]}}",
            [("(exit 3)", "failed", 3), (LOOP, OK, 0)],
        ),
        (f"set -eu; IFS=; seq 2 |& {LOOP}", [("seq 2", OK, 0), (LOOP, OK, 0)]),
        (
            "set -eo pipefail; true | false; echo no",
            [("true", OK, 0), ("false", "failed", 1)],
        ),
        (
            "for i in 0 1; do exit $i | cat; done; if false | false; then :; fi; exit 9",
            [("exit $i", OK, 0), ("cat", OK, 0), ("exit $i", "failed", 1), ("cat", OK, 0)],
        ),
        (
            "true | cat | false; true | cat",
            [("true", OK, 0), ("cat", OK, 0), ("false", "failed", 1)]
            + [("true", OK, 0), ("cat", OK, 0)],
        ),
        ("trap 'echo bye' EXIT; false | cat", [("false", "failed", 1), ("cat", OK, 0)]),
        ("cat <<END | wc -l\nit's | not\nEND", [("cat <<END", OK, 0), ("wc -l", OK, 0)]),
        ("set -x; echo $0 $BASH_ENV; set +x; ls /proc/self/fd | cat", None),
        ("set -e -v; true | cat", []),
        (f"true | {LOOP}; true | {LOOP}", [("true", OK, 0), (LOOP, OK, 0)] * 2),
        (f"trap ':; :' EXIT; true | {LOOP}", [("true", OK, 0), (LOOP, OK, 0)]),
        ("echo a | | b", []),
        ("false | cat; (echo $? ${PIPESTATUS[@]})", [("false", "failed", 1), ("cat", OK, 0)]),
        *[
            (f"false | cat; ( {inside} )", [("false", "failed", 1), ("cat", OK, 0)])
            for inside in [
                "for x in a; do :; done", "for ((i=0; i<1; i++)); do :; done", "( (echo a) )",
                "case a in a) echo a;; esac", "{ if ! [[ a ]]; then :; fi; }", "((1))",
            ]
        ],
        (
            "true | true; false | (for x in 1; do :; done); (for y in 1; do :; done)",
            [("true", OK, 0)] * 2 + [("false", "failed", 1), ("(for x in 1; do :; done)", OK, 0)],
        ),
        ("true | false || (cd /; exit 4)", [("true", OK, 0), ("false", "failed", 1)]),
        (
            "f() { seq 2; return 3; }; f | cat $(true) && (true); (exit 5) | cat; (true | cat)",
            [("f", "failed", 3), ("cat $(true)", OK, 0), ("(exit 5)", "failed", 5), ("cat", OK, 0)],
        ),
    ],
)
def test_bash_does_what_it_would_have_and_each_stage_is_recorded(tapline, line, stages):
    plain = tapline.execute("bash", "-c", line, status=None)
    wrapped = tapline("exec", "-c", line, status=plain.returncode)
    assert (wrapped.stdout, wrapped.stderr) == (plain.stdout, plain.stderr)
    assert stages is None or tasks(tapline) == stages


def test_the_users_own_start_up_file_is_still_read(tapline):
    (tapline.folder / "start").write_text("greet() { echo hello; }")
    result = tapline("exec", "-c", "greet | cat; echo $BASH_ENV", env={"BASH_ENV": "$PWD/start"})
    assert result.stdout == "hello\n$PWD/start\n"


def test_a_failed_stage_is_marked_and_keeps_the_last_rows(tapline):
    line = "(printf 'id,n\\n1,a\\n2,b\\n'; exit 1) | tapline probe raw | cat >/dev/null"
    tapline("exec", "-c", line)
    assert "succeeded" in (listed := tapline("ls").stdout) and "1 failed task" in listed
    assert tapline("export", "last", "raw", "--at-failure").stdout == "id,n\n1,a\n2,b\n"


# ---- Secrets ----

SECRET, ESCAPED = "p@ss/w0rd", "p%40ss%2Fw0rd"


def test_scenario_21_a_secret_is_in_no_file_or_page(tapline, web):
    line = (
        f"echo {SECRET} {ESCAPED} >&2; tapline fire info '{SECRET} {ESCAPED}';"
        f"printf 'a,b\\n%s,%s\\n' {SECRET} {ESCAPED} | tapline probe cells"
    )
    options = ["--secret", "DB", "--param", f"x={SECRET} {ESCAPED}", "--name", f"job {SECRET}"]
    result = tapline("exec", *options, "--tap", "cells", "-c", line, env={"DB": SECRET})
    assert result.stdout == f"a,b\n{SECRET},{ESCAPED}\n"
    assert tapline("export", "last", "cells").stdout == "a,b\n***,***\n"
    pages = [web.get(page) for page in ("runs", "runs/1", "runs/1/log", "runs/1/why")]
    pages += [web.get("runs/1/rows", path="cells"), tapline("report", 1, "--format", "html").stdout]
    assert all("***" in str(page) for page in pages) and "w0rd" not in str(pages)
    web.process.terminate()
    assert_nowhere(tapline, SECRET, ESCAPED)


def test_a_command_line_gives_its_secrets_away(tapline):
    words = ["--password=first one!", "--token", "second-one", f"db://u:{ESCAPED}@h/d", SECRET]
    options = ["--param", "note=third-one", "--param", "api_key=third-one"]
    tapline("exec", *options, "env", "PGPASSWORD=abc", "echo", *words, "--token-file", "f")
    assert details(tapline)["command"] == (
        "env 'PGPASSWORD=***' echo '--password=***' --token '***' 'db://u:***@h/d' ***"
        " --token-file f"
    )
    assert_nowhere(tapline, "first one!", "second-one", "third-one", "=abc", SECRET, ESCAPED)


def test_a_short_secret_is_hidden_in_its_stage_too(tapline):
    tapline("exec", "-c", "PASSWORD='x y' true | true --token qz9 \"Server=s;Pwd=qz8;\"")
    assert [task[0] for task in tasks(tapline)] == [
        "PASSWORD=*** true",
        'true --token *** "Server=s;Pwd=***;"',
    ]
    assert_nowhere(tapline, "qz9", "qz8")


def test_a_secret_that_a_child_declares_is_hidden_in_its_output(tapline):
    line = "tapline exec -- tapline exec --secret INNER printenv INNER | cat"
    assert tapline("exec", "-c", line, env={"INNER": SECRET}).stdout == SECRET + "\n"
    assert_nowhere(tapline, SECRET)


def test_a_secret_is_whole_across_reads_and_cuts(tapline):
    pipe = subprocess.PIPE
    process = tapline.start(PROGRAM, "exec", "cat", env={"MY_TOKEN": SECRET}, stdout=pipe)
    for byte in SECRET.encode() + b"\n":
        os.write(process.stdin.fileno(), bytes([byte]))
        assert os.read(process.stdout.fileno(), 1) == bytes([byte])
    start, end = (1 << 20) - 64 - (64 << 10), 64 << 10
    line = "." * (start - 5) + SECRET + "." * (1 << 20) + SECRET + "." * (end - 5)
    process.communicate(line.encode())
    cut = f"*** [cut from {len(line)} bytes] "
    assert [text.strip(".") for _, text in output(tapline)] == ["***", cut]
    assert_nowhere(tapline, SECRET[:4], SECRET[-4:])


def test_a_value_given_to_secret_by_mistake_is_not_repeated(tapline):
    result = tapline("exec", "--secret", SECRET, sys.executable, "-c", "pass")
    assert "--secret takes the name" in result.stderr and SECRET not in result.stderr
    assert_nowhere(tapline, SECRET)


def test_a_secret_is_hidden_where_its_characters_are_escaped_by_number(tapline):
    secret = "pässw&rd😀12345"
    quoted = json.dumps(secret)
    spellings = [quoted, quoted.replace("&", "\\u0026"), repr(secret.encode())]
    tapline("exec", "--", "cat", input="\n".join(spellings), env={"API_TOKEN": secret})
    assert tapline.messages(event_name="OnOutput") == ['"***"', '"***"', "b'***'"]
