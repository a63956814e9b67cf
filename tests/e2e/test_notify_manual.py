"""The manual's page on notices, and its guide to a server for a team."""

import grp
import json
import os
import socket
from urllib.parse import urlsplit

import pytest

from harness import wait_until
from manual import examples, shell
from test_web_links import free_port
from web import Dashboard


@pytest.fixture
def chat(tapline, target):
    (tapline.folder / "webhook-url").write_text(f"{target.url}/hooks/secret\n")
    return target


def test_the_page_on_notices(tapline, chat):
    shell(tapline, examples("alerts.md", "sh")[1])
    tapline("health", "--notify", status=1)
    test, notice = [body for _, body in chat.taken]
    assert test["state"] == "test"
    assert json.loads((tapline.folder / "notices.jsonl").read_text()) == notice
    shown = notice["text"].replace(f"`{socket.gethostname()}`", "etl-1").replace("`", "")
    assert [shown + "\n"] == examples("alerts.md", "text")


def test_the_guide_for_a_team(tapline, chat):
    setting_up, dashboard, _ = examples("team.md", "sh")
    shell(tapline, setting_up.replace(" data", " " + grp.getgrgid(os.getgid()).gr_name))
    load = tapline.folder / "load.sh"
    load.write_text("#!/bin/sh\nexit 3\n")
    load.chmod(0o755)
    (crontab,) = examples("team.md", "cron")
    for line in crontab.splitlines()[1:]:
        assert tapline.execute("sh", "-c", line.split(" ", 5)[5], status=None).returncode in (1, 3)
    wait_until(lambda: len(chat.taken) == 2, "the test and the notice")
    link = chat.taken[1][1]["link"]
    assert link == "https://etl.example.com/tapline/runs/1"

    # There is no systemd here, so the test starts the dashboard as the unit would.
    shell(tapline, dashboard[:dashboard.index("systemctl")])
    (setting,) = tapline.folder.parent.glob(".config/systemd/user/*/url.conf")
    address, port = setting.read_text().split("TAPLINE_URL=")[1].strip(), free_port()
    web = Dashboard(tapline, "--keep-token", "--url", address, "--port", port, "--no-open")
    web.port = port
    colleague = web.as_colleague()
    assert link.startswith(address)
    page = colleague.request("GET", urlsplit(link).path, token=False)
    assert page.status == 200 and b"<script" in page.read()
    assert colleague.get("runs")["runs"][0]["status"] == "failed"
    web.stop()
