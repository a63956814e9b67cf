"""Who the dashboard answers, and what it does with bad requests and slow readers."""

import http.client
import os
import signal
import socket
import urllib.parse
from pathlib import Path

import pytest

from harness import job, wait_until
from puppet import play
from web import Dashboard

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "


def record_rows(tapline, count):
    tapline("tap", "add", "--next", "rows", "out")
    tapline.execute(job("export_rows"), count)
    tapline("ls")  # it waits for the collector longer than the API does


def test_it_listens_on_loopback_alone_and_says_when_its_port_is_taken(tapline, web):
    assert web.address == f"http://127.0.0.1:{web.port}/?token={web.token}"
    sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    listening = [s[1] for s in sockets if s[3] == "0A" and s[1].endswith(f":{web.port:04X}")]
    assert listening == [f"0100007F:{web.port:04X}"]
    assert "choose another with --port" in tapline("dashboard", "--port", web.port, status=2).stderr
    assert "0 to 65535" in tapline("dashboard", "--port", 65536, status=2).stderr


def test_nothing_recorded_is_given_without_the_token(tapline, web):
    play(tapline, "payroll", "end 7")
    wrong = web.token[:-1] + ("0" if web.token[-1] != "0" else "1")
    for headers in {}, {"Authorization": f"Bearer {wrong}"}, {"Cookie": f"token={web.token}"}:
        assert "token" in web.get("runs", expect=401, token=False, headers=headers)
    web.post("tickets", expect=401, token=False)
    web.get("sql.csv", expect=401, token=False, q="SELECT 1", ticket=web.token)

    page = web.request("GET", "/runs/1/path", token=False)
    body = page.read()
    assert page.status == 200 and b"/app.js" in body and web.token.encode() not in body
    assert page.getheader("Set-Cookie") is None
    policy = page.getheader("Content-Security-Policy")
    assert "default-src 'none'" in policy and "unsafe" not in policy and "*" not in policy
    assert web.request("GET", "/app.js").getheader("Content-Type").startswith("text/javascript")
    assert web.request("GET", "/app.css").getheader("Content-Type").startswith("text/css")


def test_a_ticket_is_good_for_one_download_and_nothing_else(web):
    ticket = web.post("tickets")["ticket"]
    asked = {"token": False, "ticket": ticket, "q": "SELECT 7 AS n"}
    assert web.request("GET", "/api/sql.csv", **asked).read() == b"n\n7\n"
    web.get("sql.csv", expect=401, **asked)
    for method, endpoint in ("GET", "runs"), ("POST", "tickets"), ("DELETE", "taps/1"):
        ticket = web.post("tickets")["ticket"]
        assert "'ticket'" in web.ask(method, endpoint, expect=400, token=False, ticket=ticket)


def test_the_browser_is_started_without_the_token_on_its_command_line(tapline):
    opener = tapline.folder / "xdg-open"
    opener.write_text('#!/bin/sh\necho "$1" > part && mv part opened\n')
    opener.chmod(0o755)
    path = f"{tapline.folder}:{tapline.env['PATH']}"
    web = Dashboard(tapline, "--port", 0, env={"PATH": path, "BROWSER": "any"})
    wait_until((tapline.folder / "opened").exists, "the browser")
    opened = (tapline.folder / "opened").read_text().strip()
    assert web.token not in opened
    address = opened.removeprefix(f"http://127.0.0.1:{web.port}")
    places = [web.request("GET", address, token=False).getheader("Location") for _ in range(2)]
    assert places == [f"/?token={web.token}", "/"]
    web.stop()


def test_other_sites_are_refused_even_with_the_token(web):
    here = f"127.0.0.1:{web.port}"
    for host in "site.example", "localhost.example", "127.0.0.1.example", "localhost:1@example":
        web.get("changes", expect=403, headers={"Host": host})
        assert web.request("GET", "/", headers={"Host": host}).status == 403
    for origin in "null", "http://site.example", "http://127.0.0.1:1", f"https://{here}":
        web.post("tickets", expect=403, headers={"Origin": origin})
    web.post("tickets", headers={"Origin": f"http://{here}"})
    web.post("tickets", headers={"Host": "localhost:9000", "Origin": "http://localhost:9000"})


def test_a_bad_request_gets_a_status_and_a_reason(tapline, web):
    record_rows(tapline, 10)
    rows = "runs/1/rows?path=out&"
    for method, endpoint, status, reason in [
        ("GET", "nothing", 404, "no endpoint"),
        ("POST", "runs", 405, "takes GET"),
        ("POST", "runs/1/start", 404, "no endpoint"),
        ("GET", "runs/7", 404, str(tapline.home)),
        ("GET", "runs/%FF", 404, "\\xFF"),
        ("GET", "runs?limt=1", 400, "'limt'"),
        ("GET", "runs?limit=1001", 400, "0 to 1000"),
        ("GET", "runs?limit=1&limit=2", 400, "more than once"),
        ("GET", "runs?before=99999999999999999999", 400, "whole number"),
        ("GET", "runs?status=fine", 400, "succeeded"),
        ("GET", "runs?since=soon", 400, "since"),
        ("GET", "runs?param=x", 400, "NAME=VALUE"),
        ("GET", "runs?" + "param=a%3D1&" * 33, 400, "'param' can be given 32 times at most"),
        ("GET", rows + "tap=1&last_rows=1", 400, "'last_rows' gives the last rows"),
        ("POST", "runs/1/taps?path=out&max_rows=x", 400, "'max_rows' takes a whole number"),
        ("GET", "runs?q=a%00b", 400, "NUL"),
        ("GET", "search", 400, "'q' is missing"),
        ("GET", "runs/1/log?after=999", 404, "no event 999"),
        ("GET", "runs/1/log?after=1&offset=1", 400, "only one"),
        ("GET", "runs/1/log?task=none", 404, "no task"),
        ("GET", "runs/1/log/999", 404, "no event"),
        ("GET", "runs/1/rows", 400, "'path' is missing"),
        ("GET", "runs/1/rows?path=zzz", 404, "out"),
        ("GET", rows + "column=nme", 404, "'name'"),
        ("GET", rows + "sort=nme", 404, "'name'"),
        ("GET", rows + "where=id >", 400, ""),
        ("GET", rows + "where=1/(id-3) > 0", 400, "row 4"),
        ("GET", rows + "batch=5", 404, "batches"),
        ("GET", rows + "tap=9", 404, "tap 9"),
        ("GET", rows + "last_rows=1", 404, "no last rows"),
        ("GET", "runs/1/rows.csv?path=out&column=nme", 404, "'name'"),
        ("GET", "runs/1/rows.csv?path=out&null=,", 400, "comma"),
        ("GET", "runs/1/chart?path=out&chart=pie", 400, "histogram"),
        ("GET", "runs/1/diff", 404, "no earlier run"),
        ("GET", "runs/1/diff?key=id", 400, "'key' needs"),
        ("GET", "runs/1/trace?column=zzz&value=1", 404, "zzz"),
        ("POST", "runs/1/taps?path=out", 400, "has ended"),
        ("POST", "runs/1/taps?path=out&next=1&sample=200%25", 400, "sample"),
        ("POST", "runs/1/viewers?path=out", 400, "has ended"),
        ("DELETE", "taps/9", 404, "no tap 9"),
        ("GET", "viewers/1", 404, "no viewer"),
        ("POST", "viewers/1/explode", 404, "detach"),
        ("POST", "sql", 400, "missing"),
        ("POST", "sql?q=SELEC", 400, "SELEC"),
        ("GET", "sql.csv?q=SELECT nothing_here", 400, "nothing_here"),
    ]:
        said = web.ask(method, endpoint.replace(" ", "+"), expect=status)
        assert said and reason in said, (endpoint, said)
    assert "1 MiB" in web.post("sql", expect=413, body=b" " * (2 << 20))
    assert web.request("POST", "/").status == 405
    assert web.get("runs")["runs"][0]["execution_id"] == 1


def test_sql_only_reads_and_has_limits(tapline):
    web = Dashboard(tapline, "--port", 0, "--no-open", "--sql-timeout", 1)
    copy = tapline.folder / "copy.db"
    for query in "DELETE FROM runs", f"VACUUM INTO '{copy}'", f"ATTACH '{copy}' AS other":
        web.post("sql", expect=403, body=query)
    assert not copy.exists()
    assert "limit of 1 s" in web.post("sql", expect=422, body=ENDLESS + "SELECT max(i) FROM n")
    wide = "SELECT " + ", ".join(["zeroblob(250000000) || i"] * 3) + " FROM n"
    assert "memory" in web.post("sql", expect=413, body=ENDLESS + wide)
    assert "too long" in web.post("sql", expect=400, body="SELECT zeroblob(5000000)")
    capped = web.post("sql", body=ENDLESS + "SELECT i FROM n", limit=3)
    assert (capped["rows"], capped["more"]) == ([[1], [2], [3]], True)
    web.stop()


def test_the_dashboard_joins_what_the_command_line_does(tapline, web):
    record_rows(tapline, 500_000)
    query = "SELECT count(*), max(a.name), max(b.name) FROM tap_1 a JOIN tap_1 b USING (id)"
    assert web.post("sql", body=query)["rows"] == [list(tapline.json("sql", query)[0].values())]


def test_a_download_that_fails_midway_is_seen_to_fail(tapline, web):
    record_rows(tapline, 200_000)
    late_overflow = "SELECT id, abs(iif(id = 199999, -9223372036854775807 - 1, 0)) FROM tap_1"
    for response in (
        web.download("runs/1/rows.csv", path="out", where="1 / (id - 199999) <= 0"),
        web.download("sql.csv", q=late_overflow),
    ):
        assert response.status == 200
        with pytest.raises(http.client.IncompleteRead) as cut:
            response.read()
        assert len(cut.value.partial) > 100_000


def test_a_download_outlasts_the_time_limit_but_not_its_client_or_the_server(tapline):
    web = Dashboard(tapline, "--port", 0, "--no-open", "--sql-timeout", 1)
    endless = ENDLESS + "SELECT max(i) FROM n"

    def start():
        ticket = web.post("tickets")["ticket"]
        client = socket.create_connection(("127.0.0.1", web.port))
        address = f"/api/sql.csv?q={urllib.parse.quote(endless)}&ticket={ticket}"
        client.sendall(f"GET {address} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        wait_until(lambda: web.get(f"downloads/{ticket}")["state"] == "running", "the start")
        return client, lambda: web.get(f"downloads/{ticket}")["state"]

    client, state = start()
    assert "a download has no such limit" in web.post("sql", expect=422, body=endless)
    assert state() == "running"
    client.close()
    wait_until(lambda: state() == "canceled", "the end")
    with start()[0]:
        web.stop()


def stalled_download(web, address):
    """A client that takes the head of the answer and then no more, with little room for more."""
    client = socket.socket()
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    client.connect(("127.0.0.1", web.port))
    client.sendall(
        f"GET /api/{address} HTTP/1.1\r\nHost: localhost\r\n"
        f"Authorization: Bearer {web.token}\r\n\r\n".encode()
    )
    response = http.client.HTTPResponse(client)
    response.begin()
    client.close()
    return response


def test_a_stalled_download_lets_the_stores_log_be_reused(tapline, web):
    """The log stays under 96 MiB while 200 MB arrive, and is cut back to 64 MiB at most."""
    record_rows(tapline, 1_000_000)
    rows = stalled_download(web, "runs/1/rows.csv?path=out")
    query = "SELECT+package_name,zeroblob(9000000)+FROM+catalog.executions,(VALUES(1),(2))"
    catalog = stalled_download(web, f"sql.csv?q={query}")
    assert (rows.status, catalog.status) == (200, 200)

    log, sizes = tapline.home / "store.db-wal", []
    noise = b"".join(os.urandom(3000).hex().encode() + b"\n" for _ in range(3400))
    for number in range(10):
        tapline("probe", "noise", "--tap", "--input", "lines", input=noise, text=False)
        assert web.get("runs/last/rows", path="noise", offset=-1)["total"] > 0
        tapline("ls")
        sizes.append(log.stat().st_size)
    assert tapline.query("SELECT sum(length(data)) FROM blocks")[0][0] > 100e6
    assert max(sizes) < 96 << 20 and sizes[-1] <= 64 << 20, sizes

    assert rows.read() == tapline("export", 1, "out", text=False).stdout
    assert catalog.read().count(b"\n") == 3


def test_downloads_are_limited_and_one_that_is_given_up_makes_room(tapline, web):
    record_rows(tapline, 1_000_000)
    stalled = [stalled_download(web, "runs/1/rows.csv?path=out") for _ in range(4)]
    assert "4 downloads" in web.get("sql.csv", expect=429, q="SELECT 1")
    stalled.pop().close()
    wait_until(lambda: web.download("sql.csv", q="SELECT 1").status == 200, "room")


def test_a_frozen_collector_is_told_of_and_what_is_stored_is_still_shown(tapline, web):
    play(tapline, "nightly", "end 7")
    tapline("ls")
    collector = tapline.collector()
    os.kill(collector, signal.SIGSTOP)
    try:
        wait_until(lambda: not web.get("changes")["collector"], "the news")
        assert web.get("runs/1")["package_name"] == "nightly"
    finally:
        os.kill(collector, signal.SIGCONT)
    wait_until(lambda: web.get("changes")["collector"], "the news")
