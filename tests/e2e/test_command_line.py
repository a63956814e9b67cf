"""What all commands have in common."""

import os
import re
import signal
import subprocess

import pytest

from harness import BUILD, ROOT
from puppet import Terminal, play


def command_names(tapline):
    return re.findall(r"^  (\w+(?: \w+)?)  ", tapline("help").stdout, re.MULTILINE)


def test_every_command_has_an_example_and_is_in_the_manual(tapline):
    manual = (ROOT / "docs" / "commands.md").read_text()
    assert manual.endswith(tapline("--reference").stdout), "`make reference` rewrites the list"
    names = command_names(tapline)
    assert all(f"`{name}" in manual for name in names)
    assert len(names) == len(list((ROOT / "collector" / "cli" / "commands").glob("*.c")))
    for name in names:
        assert f"tapline {name}" in tapline(*name.split(), "--help").stdout.split("Example")[1]
        assert tapline("help", *name.split()).stdout.startswith(f"Usage: tapline {name} ")
    assert tapline("tap", "add", "-h").stdout == tapline("help", "tap", "add").stdout


def test_commands_word_their_help_alike_and_share_their_short_options(tapline):
    meanings = {}
    for name in command_names(tapline):
        text = tapline("help", *name.split()).stdout
        verb = re.search(r"^(?!Usage)\w+", text, re.MULTILINE)[0]
        assert not verb.endswith("s"), f"{name} begins with '{verb}', which is not a command"
        for letter, option in re.findall(r"^  (-\w,|   ) (--[\w-]+)", text, re.MULTILINE):
            meanings.setdefault(option, set()).add(letter.strip())
    del meanings["--tap"]  # to choose a tap by its id is not to make one
    assert {option for option, letters in meanings.items() if len(letters) > 1} == set()
    letters = [letter for (letter,) in meanings.values() if letter]
    assert len(letters) == len(set(letters)) > 5


@pytest.mark.ordinary_build(only="a sanitizer loads libraries of its own")
def test_a_recorded_job_loads_no_heavy_library(tapline):
    line = "tapline fire info hello; echo a | tapline probe p"
    loaded = tapline("exec", "-c", line, env={"LD_DEBUG": "files"}).stderr
    assert "libprotobuf-c" in loaded
    assert not re.findall(r"lib(?:zmq|stdc\+\+|gnutls|crypto|icu)", loaded)


def test_a_library_that_cannot_be_loaded_late_is_named(tapline):
    (tapline.folder / "libmicrohttpd.so.12").write_text("not a library")
    env = {"LD_LIBRARY_PATH": str(tapline.folder)}
    said = tapline("dashboard", "--port", "0", "--no-open", env=env, status=127).stderr
    assert "install the package that has libmicrohttpd" in said


@pytest.mark.parametrize(
    "words, said",
    [
        ([], "Usage: tapline COMMAND"),
        (["tap"], "tap remove"),
        (["reprot"], "the nearest is 'report'"),
        (["tap", "lst"], "the nearest is 'tap list'"),
        (["ls", "--nonsense"], "tapline ls --help"),
        (["ls", "a", "b"], "'b' is one argument too many"),
        (["ls", "--limit", "-1"], "--limit takes a whole number"),
        (["ls", "--status", "ok"], "created, running, canceled, failed, crashed or succeeded"),
        (["ls", "--since", "01/02/2026"], "year first"),
        (["ls", "--param", "day"], "NAME=VALUE"),
        (["sql", "--timeout=0", "SELECT 1"], "--timeout takes a whole number from 1, not '0'"),
        (["dashboard", "--port=65536"], "--port takes a whole number from 0 to 65535"),
        (["exec", "--ship-wait=5", "--", "true"], "go with --ship-to"),
        (["ship", "--forget", "--to=tcp://127.0.0.1:1"], "--forget does not go with --to"),
        (["log"], "name a run"),
        (["export", "1", "p", "--tap=1", "--at-failure"], "--at-failure gives the last rows"),
        (["tap", "add", "1", "p", "--max-rows=x"], "--max-rows takes a whole number"),
        (["log", "1", "--follow", "--reverse"], "neither --reverse"),
        (["report", "1", "--format", "xml"], "text, json, csv or html"),
    ],
)
def test_wrong_usage_exits_2(tapline, words, said):
    result = tapline(*words, status=2)
    assert said in result.stderr and result.stdout == ""


def test_version(tapline):
    header = (ROOT / "agent" / "include" / "tapline.h").read_text()
    version = re.search(r'TAPLINE_VERSION "(.*)"', header)[1]
    assert tapline("--version").stdout == f"tapline {version}\n"


def test_asking_makes_no_home_and_names_the_one_searched(tapline):
    for words, status in [("ls", 0), ("tap list", 0), ("log last", 2), ("report 1", 2)]:
        result = tapline(*words.split(), status=status)
        assert str(tapline.home) in result.stderr and result.stdout == ""
    assert not tapline.home.exists()


def test_a_run_is_found_by_id_uuid_last_or_package(tapline):
    for package in ["Übung", "other", "Übung", "other"]:
        play(tapline, package, "end 7")
        tapline("ls")
    uuid = tapline.json("report", 2)[0]["execution_uuid"]
    for text, run in [("1", 1), (uuid.upper(), 2), ("last", 4), ("üBUNG", 3), ("OTHER", 4)]:
        assert tapline.json("report", text)[0]["execution_id"] == run
    assert f"no run 9 in {tapline.home}" in tapline("log", 9, status=2).stderr
    assert "the nearest package is 'other'" in tapline("log", "otehr", status=2).stderr


def test_a_file_to_write_may_be_stdout(tapline):
    line = "printf 'a,b\\n1,2\\n' | tapline probe p >/dev/null"
    assert tapline("exec", "--tap=p=-", "-c", line).stdout == "a,b\n1,2\n"
    assert tapline("export", "last", "p", "-o", "-").stdout == "a,b\n1,2\n"
    assert tapline("bundle", "last", "-o", "-", text=False).stdout.startswith(b"PK")
    assert not (tapline.folder / "-").exists()


def test_a_command_that_is_suggested_can_be_pasted(tapline):
    play(tapline, "it's $(late)", "end 7")
    said = tapline("tap", "add", "last", "a b", status=2).stderr
    tapline.execute("sh", "-c", said.partition("the next one: ")[2])
    (tap,) = tapline.json("tap", "list")
    assert (tap["package_name"], tap["dataflow_path_id_string"]) == ("it's $(late)", "a b")


@pytest.mark.parametrize("words", [["help"], ["ls", "--help"], ["log", "last"]])
def test_a_closed_pipe_is_quiet_and_a_full_disk_is_not(tapline, words):
    play(tapline, "job", "end 7")

    def run(stdout, **options):
        process = tapline.start(
            BUILD / "tapline", *words, stdout=stdout, stderr=subprocess.PIPE, **options
        )
        return process.communicate()[1], process.returncode

    reader, writer = os.pipe()
    os.close(reader)
    assert run(writer) == (b"", -signal.SIGPIPE)
    assert run(writer, restore_signals=False) == (b"", 0)  # Python ignores SIGPIPE
    os.close(writer)
    with open("/dev/full", "wb") as full:
        said, status = run(full)
    assert b"No space left" in said and status == 2


def test_a_terminal_gets_colour_and_never_a_recorded_control_character(tapline):
    play(tapline, "job", "error \x1b]0;title\x07 \u009b2J", "end 4")
    coloured = Terminal(tapline, "log", "last").finish()
    assert "\x1b[31merror" in coloured and r"\x1B]0;title\x07 \u009B2J" in coloured
    for command in ["log", "report"]:
        for form in ["text", "json", "csv"]:
            shown = Terminal(tapline, command, "last", "--format", form, env={"NO_COLOR": "1"})
            assert not re.search("[\x1b\x07\x9b]", shown.finish())
    assert "\x1b[" not in tapline("report", "last").stdout
