"""Links that last: kept tokens, the read-only token, and a reverse proxy."""

import http.client
import json
import re
import socket
from pathlib import Path

import pytest

from harness import TIMEOUT, Actor, act, outside, wait_until
from manual import examples
from web import Dashboard

SITE = "https://data.example.org"

NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {}
http {
    access_log off;
    client_body_temp_path t; proxy_temp_path t;
    fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
    server { listen 127.0.0.1:%(port)d; %(location)s }
}
"""
# A proxy may leave the path on or take it off, and name either itself or the dashboard as the host.
LOCATIONS = [
    *examples("dashboard.md", "nginx"),
    "location /tapline/ { proxy_pass http://127.0.0.1:7470/; proxy_set_header Host $host; }",
]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def listens(port, host="127.0.0.1"):
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0


def test_tokens_last_only_if_they_are_kept(tapline):
    def tokens(*options):
        web = Dashboard(tapline, "--port=0", *options)
        web.get("runs")
        found = {web.token, web.as_colleague().token}
        web.stop()
        assert len(found) == 2
        return found

    kept, file = tokens("--keep-token"), tapline.home / "dashboard.tokens"
    assert tokens("--keep-token") == kept and not tokens() & kept
    assert file.stat().st_mode & 0o777 == 0o600
    file.write_text("")
    assert "does not hold two tokens" in tapline("dashboard", "--keep-token", status=2).stderr
    file.unlink()
    assert not tokens("--keep-token") & kept


def test_the_read_only_token_reads_and_changes_nothing(tapline):
    actor = Actor(tapline, *"run=job path=p rows=1 wait end".split())
    web = Dashboard(tapline)
    colleague = web.as_colleague()
    tap = web.post("runs/job/taps", path="p")["data_tap_id"]
    assert colleague.get("changes")["read_only"] and not web.get("changes")["read_only"]
    assert colleague.get("runs/job/path", path="p")["taps"]
    assert b"job" in colleague.download("sql.csv", q="SELECT package_name FROM executions").read()
    for method, endpoint, options in [
        ("POST", "runs/job/taps", {"path": "p"}),
        ("POST", "runs/job/viewers", {"path": "p"}),
        ("DELETE", f"taps/{tap}", {}),
        ("GET", f"viewers/{tap}", {}),
        ("POST", f"viewers/{tap}/pause", {}),
    ]:
        assert "reading only" in colleague.ask(method, endpoint, 403, **options)
    assert [each["data_tap_id"] for each in tapline.json("tap", "list", "job")] == [tap]
    web.stop()
    actor.finish()


@pytest.mark.parametrize("location", LOCATIONS, ids=["path kept", "path taken off"])
def test_behind_nginx_under_a_path(tapline, location):
    nginx = Path(outside("TAPLINE_SERVERS")) / "usr/sbin/nginx"
    act(tapline, "run=nightly end")
    inner = free_port()
    web = Dashboard(tapline, f"--port={inner}", f"--url={SITE}:443/tapline/")
    assert web.address == f"{SITE}/tapline/?token={web.token}"
    port = free_port()
    location = location.replace("7470", str(inner))
    (tapline.folder / "nginx.conf").write_text(NGINX % {"port": port, "location": location})
    tapline.start(nginx, "-p", tapline.folder, "-c", "nginx.conf", "-e", "stderr")
    wait_until(lambda: listens(port), "nginx")

    def fetch(address, method="GET", body=None, token=web.as_colleague().token, origin=SITE):
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=TIMEOUT)
        headers = {"Host": "data.example.org", "Origin": origin, "Authorization": f"Bearer {token}"}
        connection.request(method, address, body, headers)
        response = connection.getresponse()
        return response.status, response.getheader("Content-Type"), response.read().decode()

    page = fetch("/tapline/runs/1/why")[2]
    files = re.findall(r'(?:href|src)="(/[^"]*)"', page)
    assert [fetch(file)[1].split(";")[0] for file in files] == ["text/css", "text/javascript"]
    assert json.loads(fetch("/tapline/api/runs/1")[2])["package_name"] == "nightly"
    assert fetch("/tapline/api/sql", "POST", "SELECT 1")[0] == 200
    assert fetch("/tapline/api/runs", token="")[0] == 401
    assert fetch("/tapline/api/runs", origin="https://other.example.org")[0] == 403
    web.stop()


def test_it_listens_on_one_address_and_answers_as_its_own_host(tapline):
    for options, there, not_there in [
        ([], "127.0.0.1", "127.0.0.2"),
        (["--bind=127.0.0.2"], "127.0.0.2", "127.0.0.1"),
    ]:
        port = free_port()
        web = Dashboard(tapline, f"--port={port}", f"--url=http://dash:{port}", *options)
        assert listens(port, there) and not listens(port, not_there)
        if not options:
            web.get("runs", headers={"Host": "dash"})
            web.get("runs", headers={"Host": "dash.example.org"}, expect=403)
        web.stop()


def test_wrong_addresses_are_refused(tapline):
    for url in "h/x", "ftp://h/", "http://h/a b", 'http://h/"><b', "http://h/../x", "http://h/?a":
        assert f"'{url}' is no address" in tapline("dashboard", "--url", url, status=2).stderr
    assert "not 'any'" in tapline("dashboard", "--bind=any", status=2).stderr
    assert "needs --url" in tapline("dashboard", "--bind=127.0.0.2", status=2).stderr
    assert not tapline.home.exists()
