"""The optional configuration file."""

import sys

import pytest

from harness import act, files_holding, job

ROWS = "id,name,Card #\n1,Ada Lovelace,4111-1111\n"


@pytest.fixture
def config(tmp_path):
    file = tmp_path / ".config" / "tapline" / "tapline.conf"
    file.parent.mkdir(parents=True)
    return file


def last_rows(tapline, path="p"):
    return tapline.csv("export", "last", path, "--at-failure")[1:]


def probe_and_fail(tapline, **settings):
    """Returns what was said. The job's own rows and status must be untouched."""
    result = tapline("exec", "-c", "tapline probe p > out; exit 3", input=ROWS, status=3,
                     **settings)
    assert (tapline.folder / "out").read_text() == ROWS
    return result.stderr


def test_a_c_job_gets_its_masks_and_last_rows_unless_it_has_its_own(tapline, config):
    config.write_text("mask = name\nlast-rows = 2\n")
    act(tapline, "run=load path=p rows=5 kill", status=None)
    assert last_rows(tapline) == [["4", "***"], ["5", "***"]]
    act(tapline, "last_rows=1 mask=id run=load path=p rows=5 kill", status=None)
    assert last_rows(tapline) == [["***", "***"]]
    assert not files_holding(tapline.home, "name-5")


def test_a_python_job_gets_them(tapline, python, config):
    config.write_text("mask = name\nlast-rows = 1\n")
    script = python.write("""
        with tapline.run("load"):
            list(tapline.tap("p", [{"id": n, "name": "Ada"} for n in range(3)]))
            raise ValueError
    """)
    tapline.execute(sys.executable, script, env=python.env, status=1)
    assert last_rows(tapline) == [["2", "***"]]


def test_a_child_with_another_home_folder_keeps_the_masks(tapline, config):
    config.write_text("mask = name\n")
    tapline("exec", "--", "env", "HOME=/nonexistent", job("actor"), "run=load", "path=p", "rows=1",
            "kill", status=None)
    assert last_rows(tapline) == [["1", "***"]]


@pytest.mark.parametrize("text", [
    b'mask=name,"Card #"',
    b'\xef\xbb\xbf# Caf\xe9\r\n\r\n  MASK\t= NAME ,\r\nmask = "card #" \r\nLast_Rows = 5\r\n',
    b'# ours\rmask = name, "Card #", n\xc3\xa6vn\r',
])
def test_it_is_read_as_people_save_it(tapline, config, text):
    config.write_bytes(text)
    assert probe_and_fail(tapline) == ""
    assert last_rows(tapline) == [["1", "***", "***"]]


@pytest.mark.parametrize("line", [
    b"masks = name", b"mask: name", b"mask =", b"mask = name id", b"mask = name; id",
    b"mask = 'name'", b'mask = "name, id"', b'mask = "name', b"mask = name # ours",
    b'mask = "n\xe6vn"', "mask = name".encode("utf-16-le"), b"mask = " + b"x" * 4000,
    b"last-rows = many", b"last-rows = 10001", b"RETENTION_WINDOW = 90",
], ids=lambda line: repr(line[:24]))
def test_a_mistake_is_named_and_masks_everything(tapline, config, line):
    config.write_bytes(b"# ours\r\n" + line + b"\n")
    assert probe_and_fail(tapline).count(f"{config}, line 2: ") == 1
    assert last_rows(tapline) == [["***"] * 3]
    assert "line 2" in tapline.messages(event_name="OnWarning")[0]
    assert not files_holding(tapline.home, "Lovelace")


def test_a_file_that_cannot_be_read_masks_everything(tapline, config):
    config.symlink_to("gone")
    for chosen in ["", "missing.conf", "."]:
        assert "every column is masked" in probe_and_fail(tapline, env={"TAPLINE_CONFIG": chosen})
        assert last_rows(tapline) == [["***"] * 3]


def test_a_masked_value_that_a_pipeline_prints_is_not_recorded(tapline, config):
    config.write_text("mask = name\n")
    assert tapline("exec", "-c", "tapline probe p; exit 3", input=ROWS, status=3).stdout == ROWS
    assert last_rows(tapline) == [["1", "***", "4111-1111"]]
    assert files_holding(tapline.home, "Lovelace") == []
