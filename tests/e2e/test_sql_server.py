"""Loads into SQL Server, through the real FreeTDS driver and a stand-in for the server."""

from datetime import date, datetime

import pytest

from packages import task
from sql_server import sql_server
from test_databases import FROM_FILE, TO_FILE, destination, flow, numbers, saved, source, sql, use

REJECTS = {**TO_FILE, "from": "Write.errors"}


def command(text="INSERT INTO t (n) VALUES (?)", parameters="n", **keys):
    keys.update(connection="Db", sql=text, parameters=parameters)
    return task("Write", "database command", **keys)


@pytest.fixture
def server():
    with sql_server(n="int", s="nvarchar(5)", at="datetime", day="date") as running:
        yield running


@pytest.mark.parametrize("write", [destination("t"), command(types={"n": "int"})])
def test_a_bad_row_costs_no_other(tapline, server, write):
    numbers(tapline, [*range(400), "lots", *range(400, 500), -1, 1.5, *range(500, 600)])
    use(tapline, server, flow(FROM_FILE, write, REJECTS))
    assert server.rows == [[n] for n in range(600)]
    assert [row[0] for row in saved(tapline)[1:]] == ["lots", "-1", "1.5"]


def test_a_text_that_is_too_long_is_a_bad_row(tapline, server):
    numbers(tapline, ["é日本", "too long", "fits"])
    use(tapline, server, flow(FROM_FILE, destination("t", columns={"s": "n"}), REJECTS))
    assert server.rows == [["é日本"], ["fits"]] and saved(tapline)[1][0] == "too long"


@pytest.mark.parametrize(
    "write, bad", [(destination("t"), -1), (command(), -1), (command(), "lots")]
)
def test_no_row_is_forgiven_once_the_transaction_has_ended(tapline, server, write, bad):
    server.xact_abort = bad == -1
    numbers(tapline, [*range(300), bad, *range(300, 400)])
    message = use(tapline, server, flow(FROM_FILE, write, REJECTS), status=1)
    assert "the transaction did not survive" in message and server.rows == []


def test_times_do_not_depend_on_the_language_of_the_login(tapline, server):
    rows = ["2024-03-01 13:04:05,2024-03-01", "1969-12-31 23:59:59.1234567,1753-01-02", ",2024-1-3"]
    (tapline.folder / "in.csv").write_text("\n".join(["at,day", *rows, "soon,"]))
    use(tapline, server, flow(FROM_FILE, destination("t"), REJECTS))
    assert server.rows == [
        [datetime(2024, 3, 1, 13, 4, 5), date(2024, 3, 1)],
        [datetime(1969, 12, 31, 23, 59, 59, 123456), date(1753, 1, 2)],
        [None, date(2024, 1, 3)],
    ]
    values = ['=(DT_DBTIMESTAMP)"2024-03-01 13:04:05"', '=(DT_DBDATE)"2024-03-01"']
    use(tapline, server, sql("INSERT INTO t (at) VALUES (?), (?)", parameters=values))
    assert server.rows[3:] == [[datetime(2024, 3, 1, 13, 4, 5)], [datetime(2024, 3, 1)]]


def test_a_failure_after_the_first_result_fails_the_task(tapline, server):
    numbers(tapline, [1])
    for failing in (
        flow(source(query="EXEC fails_late"), TO_FILE),
        flow(FROM_FILE, command("EXEC fails_late ?")),
        sql("EXEC fails_late"),
    ):
        assert "The second step failed" in use(tapline, server, failing, status=1)
    assert not (tapline.folder / "out.csv").exists()


def test_a_lookup_shares_the_connection_of_a_load(tapline, server):
    numbers(tapline, [1, 2, 3])
    keys = {"query": "SELECT twice(?)", "cache": "none", "on": "n", "columns": {"double": "n"}}
    find = task("Find", "lookup", connection="Db", **keys)
    read = {**FROM_FILE, "columns": {"n": "int"}}
    use(tapline, server, flow(read, find, destination("t", columns={"n": "double"})))
    assert server.rows == [[2], [4], [6]]
