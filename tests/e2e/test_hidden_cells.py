"""Whatever reads cells that were hidden says so."""

import pytest
from tmux import Tmux

MASKED = "email is masked: each value was stored as ***"
REPLACED = "a secret was replaced by *** in some cells of note"
BOTH = [MASKED, REPLACED]


@pytest.fixture
def runs(tapline):
    """Two runs. `city` has all of the secret but its last byte, which must not count."""
    secret = "made-up" + "Secret!"
    rows = f"id,email,note,city\n1,a@x.no,plain,{secret[:-1]}\n2,b@x.no,with {secret},Oslo\n"
    line = "tapline probe first | tapline probe second >/dev/null"
    options = ["--name=job", "--tap=*", "--mask=email", "--secret=LOGIN"]
    for _ in range(2):
        tapline("exec", *options, "-c", line, input=rows, env={"LOGIN": secret})


def notes(text):
    return [note for note in BOTH for _ in range(text.count(note))]


@pytest.mark.parametrize(
    "query, expected",
    [
        ("SELECT * FROM t", BOTH),
        ("SELECT sum(email) FROM t", [MASKED]),
        ("SELECT id FROM t WHERE email = 'a@x.no'", [MASKED]),
        ("SELECT max(note) FROM t", [REPLACED]),
        ("SELECT id, city FROM t", []),
        ("SELECT count(*) FROM t", []),
    ],
)
def test_sql_names_the_hidden_columns_that_it_read(tapline, runs, query, expected):
    query = query.replace("FROM t", 'FROM "job/first"')
    assert notes(tapline("sql", query).stderr) == expected


def test_commands_say_which_cells_were_hidden(tapline, runs):
    assert notes(tapline("export", "last", "first").stderr) == BOTH
    assert notes(tapline("view", "last", "first").stderr) == BOTH
    assert notes(tapline("trace", "last", "id=2").stdout) == BOTH
    compared = tapline("diff", 1, 2).stdout
    assert REPLACED in compared and "email is masked" in compared


def test_the_api_says_which_cells_were_hidden(web, runs):
    assert web.get("runs/1/rows", path="first")["notes"] == BOTH
    assert web.get("runs/1/profile", path="first")["notes"] == BOTH
    sides = {"from": "first", "to": "second"}
    compared = [note["message"] for note in web.get("runs/1/diff", **sides)["notes"]]
    assert web.get("runs/1/side-by-side", **sides)["notes"] == compared
    assert compared == ["email is masked: only whether it is NULL is compared", BOTH[1]]
    for column, expected in ("email", [MASKED]), ("note", [REPLACED]), ("city", []):
        assert web.get("runs/1/chart", path="first", chart="column", x=column)["notes"] == expected


def test_the_viewer_says_so_on_its_screen(tapline, runs):
    with Tmux(tapline, "tapline", "view", "last", "first") as terminal:
        assert "a secret was replaced" in terminal.await_text(MASKED)
