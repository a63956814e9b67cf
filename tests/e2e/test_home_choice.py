"""The home is chosen by --home, TAPLINE_HOME, the user's configuration file or the system's."""

import os
import shutil

import pytest

from harness import act


def home_of(tapline, *words, **options):
    return tapline.json(*words, **options)[0]["home"]


def configure(tapline, text):
    (tapline.folder / "tapline.conf").write_bytes(text.encode())
    tapline.env.update(TAPLINE_HOME="", TAPLINE_CONFIG=str(tapline.folder / "tapline.conf"))


def test_every_command_takes_home(tapline):
    other = {"TAPLINE_HOME": str(tapline.folder / "other")}
    line = ["exec", "--home", tapline.home, "-c", "cd /; tapline fire info hello"]
    tapline(*line, env=other)
    assert tapline.messages() == ["hello"] and not (tapline.folder / "other").exists()
    for words in ["status", "--home", "x"], ["--home", "x", "status"], ["--home=x", "status"]:
        assert home_of(tapline, *words) == str(tapline.folder / "x")
    assert tapline("exec", "printf", "%s", "--home").stdout == "--home"
    for words in ["ls", "--home="], ["--home"]:
        assert "--home needs a folder" in tapline(*words, status=2).stderr


def test_the_configuration_file_names_the_home_for_jobs_and_commands(tapline):
    configure(tapline, f"home = {tapline.home}\n")
    assert act(tapline, "run=job say=hello end").stderr == ""
    assert tapline.messages("job") == ["hello"] and (tapline.home / "store.db").exists()
    assert home_of(tapline, "status", env={"TAPLINE_HOME": "/chosen"}) == "/chosen"


@pytest.mark.parametrize("text", ["home=/a b", '\ufeffHome = "/a b" \r\n', "home=/x\nhome=/a b\t"])
def test_ways_to_write_it(tapline, text):
    configure(tapline, text)
    assert home_of(tapline, "status") == "/a b"


@pytest.mark.parametrize("value", ["", "runs", "~/runs", '"'])
def test_a_home_that_is_no_whole_path_is_refused(tapline, value):
    configure(tapline, f"# ours\nhome = {value}\n")
    assert "tapline.conf, line 2: home takes" in tapline("ls", status=2).stderr
    result = tapline("exec", "echo", "hello")
    assert result.stdout == "hello\n" and "line 2: home takes" in result.stderr
    tapline.env["TAPLINE_HOME"] = str(tapline.home)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a process an /etc of its own")
def test_the_systems_file_comes_before_the_users(tapline):
    etc = tapline.folder / "etc"
    (etc / "tapline").mkdir(parents=True)
    shutil.copy("/etc/ld.so.cache", etc)
    (etc / "tapline/tapline.conf").write_text(f"home = {tapline.home}\nmask = a\n")
    tapline.wrapper = ["unshare", "--mount", "sh", "-c", 'mount --bind "$0" /etc && exec "$@"', etc]
    configure(tapline, "home = /own\n")
    assert home_of(tapline, "status") == "/own"
    configure(tapline, "mask = b\n")
    assert home_of(tapline, "status") == str(tapline.home)
    tapline("probe", "p", "--tap", input="a,b,c\nfirst,second,third\n")
    rows = tapline("export", "last", "p").stdout
    assert "third" in rows and "first" not in rows and "second" not in rows
