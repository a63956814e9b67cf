"""The calls behind SSIS's procedures. A refusal is its error number, negated."""

import pytest

from harness import EXAMPLES, job, parse_csv, wait_until

TASK, CAPITAL = "\\Package\\Data Flow Task", "Paths[Capital.Derived Column Output]"
GUID = "{0A1B2C3D-0000-4000-8000-00000000000F}"
TYPED = """\
parameters: {n: {type: int}, key: {sensitive: true, default: ""}}
tasks: [{name: Say, type: log, message: '=@[$Package::n] + 1'}]
"""


@pytest.fixture
def call(tapline):
    return lambda *words: int(tapline.execute(job("catalog_call"), *words, status=None).stdout)


@pytest.fixture
def typed(tapline):
    (tapline.folder / "typed.yaml").write_text(TYPED)
    tapline("deploy", ".", "--folder", "F", "--project", "P")


def test_a_folder_is_made_once(call):
    names = ["A", "a", "NULL", "a<b", "B"]
    assert [call("folder", name) for name in names] == [1, -27190, -27189, -27199, 2]


def test_a_synchronized_run_leaves_its_dump(tapline, call):
    assert call("create", "F", "P", "customers", 0) == -27146
    tapline("deploy", EXAMPLES, "--folder", "F", "--project", "P")
    assert call("create", "F", "P", "customers.dtsx", 0) == 1
    for setting in [(30, "output", "o.csv"), (50, "LOGGING_LEVEL", 2), (50, "SYNCHRONIZED", 1)]:
        assert call("set", 1, *setting) == 0
    assert call("tap", 1, TASK, CAPITAL, "a.csv", 3) == 1
    assert call("tap", 1, TASK, CAPITAL, "b.csv", -1) == -27213
    assert call("tap", 1, GUID, CAPITAL, "../b.csv", -1) == -27101
    assert call("tap", 1, GUID, CAPITAL, "b.csv", -1) == 2
    assert call("tap", 1, GUID, CAPITAL, "b.csv", -1) == -27214
    assert tapline.query("SELECT * FROM execution_data_taps") == [
        (1, 1, TASK, CAPITAL, None, 3, "a.csv"),
        (2, 1, None, CAPITAL, GUID[1:-1], -1, "b.csv"),
    ]
    assert [call("untap", 2), call("untap", 2), call("start", 1)] == [0, -27215, 0]
    assert len(parse_csv((tapline.home / "dumps" / "a.csv").read_text())) == 4
    assert tapline.messages() == [] and (tapline.folder / "o.csv").exists()

    assert call("start", 1) == -27121
    assert call("set", 1, 30, "output", "x") == -27224
    assert [call("tap", 1, TASK, "Sort", "c.csv", -1), call("untap", 1)] == [-27212] * 2
    assert [call("stop", 1), call("stop", 9), call("start", 9)] == [-27124, -27124, -27103]


def test_parameters_are_checked_when_set_and_required_at_the_start(tapline, call, typed):
    assert call("create", "F", "P", "typed", 0) == 1
    for setting, number in [
        ((1, 30, "n", "NULL"), 27138),
        ((1, 40, "n", 1), 27101),
        ((9, 30, "n", 1), 27103),
        ((1, 30, "m", 1), 27176),
        ((1, 20, "n", 1), 27176),
        ((1, 50, "n", 1), 27176),
        ((1, 30, "n", "one"), 27147),
        ((1, 50, "SYNCHRONIZED", "maybe"), 27147),
        ((1, 50, "LOGGING_LEVEL", 5), 27217),
    ]:
        assert call("set", *setting) == -number, setting
    refusal = tapline.execute(job("catalog_call"), "set", 1, 30, "key", "x", status=1)
    assert "cannot be stored" in refusal.stderr
    assert call("start", 1) == -27184
    assert [call("set", 1, 30, "n", 41), call("start", 1)] == [0, 0]
    wait_until(lambda: tapline.json("ls")[0]["status"] == "succeeded", "the detached run")
    assert tapline.messages() == ["42"]


def test_a_reference_and_a_version_are_checked(tapline, call, typed):
    assert call("create", "F", "NULL", "typed", 0) == -27138
    assert call("create", "F", "P", "other", 0) == -27146
    assert call("create", "F", "P", "typed", 1) == -27208
    tapline("env", "set", "F/E", "n=one")
    tapline("env", "link", "F/E", "F/P")
    assert call("create", "F", "P", "typed", 1) == -27148
    tapline("env", "set", "F/E", "n=1")
    assert call("create", "F", "P", "typed", 1) == 1
    tapline("deploy", ".", "--folder", "F", "--project", "P")
    assert call("start", 1) == -27150
