"""Shipping between homes over loopback TCP."""

import re
import select
import shutil
import signal
import socket
import subprocess
import threading
import uuid

import pytest
import zmq

from harness import BUILD, Actor, act, actor_rows, files_holding, job, parse_csv, wait_until
from manual import examples, shell
from sites import Site
from tmux import Tmux
from wire import BEGIN, END, Publisher, say


@pytest.fixture
def site(tapline, tmp_path):
    with Site(tapline, tmp_path) as site:
        yield site


def test_a_home_can_be_deleted_the_moment_exec_returns(tapline, site):
    host = site.host("ci")
    private = (host.home / "key").read_text().strip()
    shutil.rmtree(host.home)
    line = "echo $TAPLINE_PRIVATE_KEY; seq 50000 | tapline probe n --input lines >/dev/null; exit 3"
    arguments = ["exec", "--ship-to", site.address, "--name", "ci", "--tap", "n", "-c", line]
    assert host(*arguments, env={"TAPLINE_PRIVATE_KEY": private}, status=3).stderr == ""
    assert files_holding(host.home, private) == []
    host.close()
    shutil.rmtree(host.home)

    assert tapline.json("ls")[0]["exit_code"] == 3
    assert tapline.csv("export", "ci", "n")[1:] == [[str(n)] for n in range(1, 50001)]
    assert len(tapline.csv("export", "ci", "n", "--at-failure")) == 21
    assert tapline.messages("ci", "OnOutput") == ["***"]


def test_taps_and_stop_reach_a_job_on_another_host(tapline, site):
    host = site.host("etl")
    site.ship(host)
    actor = Actor(host, *"run=job path=p rows=5 wait rows=5 wait rows=5 wait".split())
    site.await_run("job")
    tap = tapline("tap", "add", "job", "p").stdout.strip()
    actor.advance()
    assert tapline.csv("export", "job", "p") == actor_rows(range(6, 11))
    tapline("tap", "remove", tap)
    actor.advance()
    tapline("stop", "job")
    assert actor.process.wait() == -signal.SIGTERM
    site.await_run("job", status="canceled")
    assert tapline.csv("export", "job", "p") == actor_rows(range(6, 11))

    tapline("tap", "add", "--next", "job", "p", "--file", "next.csv")
    act(host, "run=job path=p rows=1 end")
    wait_until((tapline.home / "dumps" / "next.csv").exists, "the dump")
    assert (tapline.home / "dumps" / "next.csv").read_text() == "id,name\n1,name-1\n"
    assert "that is where to ask" in host("ls", status=2).stderr


def test_the_examples_in_the_manual(tapline, site):
    lasting, fleeting = examples("hosts.md", "sh")
    site.stop()
    sides = {"collector": tapline, "etl-7": site.host("etl-7", allowed=False)}
    ours = {"tcp://*:7411": site.address, "tcp://collector:7411": site.address}

    def with_ours(text):
        return re.sub("|".join(map(re.escape, ours)), lambda found: ours[found[0]], text)

    for side, line, prints in re.findall(r"(\S+)\$ +(.*?) *(?:# prints (.*))?\n", lasting):
        if " serve " in line or " ship " in line:
            command = with_ours(f"exec {line}")
            server = sides[side].start("sh", "-c", command, stderr=subprocess.PIPE)
            server.stderr.readline()
        else:
            ours[prints or line] = shell(sides[side], with_ours(line)).strip()
    act(sides["etl-7"], "run=job end")
    site.await_run("job", status="succeeded")

    (tapline.folder / "nightly.sh").symlink_to("/bin/true")
    container = site.host("ci", allowed=False)
    making, running = with_ours(fleeting).split("\n", 1)
    tapline("allow", "ci", shell(container, making).strip())
    shell(container, running)
    assert tapline.json("ls")[0]["package_name"] == "nightly.sh"


def test_a_viewer_watches_and_holds_a_job_on_another_host(tapline, site):
    host = site.host("etl")
    site.ship(host)
    actor = Actor(host, *"run=job path=p wait rows=3 wait batches=2 end".split())
    site.await_run("job")
    stream = tapline.start(BUILD / "tapline", "view", "job", "p", "--format=csv")
    with Tmux(tapline, "tapline", "view", "job", "p", "--break-when", "id = 2") as terminal:
        wait_until(lambda: len(list(host.home.glob("runs/*/*.tap"))) == 2, "the viewers")
        actor.process.stdin.write(b"\n")
        actor.process.stdin.flush()
        assert "name-2" in terminal.await_text("at row 2")
        assert tapline.json("top")[0]["state"] == "held"
        terminal.press("c")
        actor.await_ready()
        assert actor.finish() == 0
    assert parse_csv(stream.communicate()[0].decode()) == actor_rows(range(1, 2004))


def test_a_key_is_found_wherever_it_is_said_to_be(tapline, site):
    host = site.host("other")
    key = host("keygen", "ci.key").stdout.strip()
    tapline("allow", "ci", key)
    private = (host.folder / "ci.key").read_text()
    assert host("keygen", env={"TAPLINE_PRIVATE_KEY": private}).stdout.strip() == key
    host.env["TAPLINE_KEY_FILE"] = "ci.key"
    assert host("keygen").stdout.strip() == key
    assert host("exec", "--ship-to", site.address, "--", "true").stderr == ""
    assert tapline.query("SELECT name FROM hosts") == [("ci",)]


def test_forgetting_no_destination_leaves_the_collector_running(tapline, site):
    assert "no destination" in tapline("ship", "--forget").stderr
    assert tapline.collector() == site.server.pid


def cut_connections(listener, port, budgets):
    """Passes bytes on, and cuts each connection when the next budget is spent."""
    for budget in budgets:
        with listener.accept()[0] as near, socket.create_connection(("127.0.0.1", port)) as far:
            while budget > 0:
                source = select.select([near, far], [], [])[0][0]
                try:
                    data = source.recv(min(budget, 65536))
                    (far if source is near else near).sendall(data)
                except OSError:
                    data = b""
                budget = budget - len(data) if data else 0


def test_cut_connections_lose_and_double_nothing(tapline, site):
    host = site.host("etl")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        budgets = [100, 5000, 300_000, 700_000, 10**9]
        arguments = (listener, int(site.address.split(":")[2]), budgets)
        threading.Thread(target=cut_connections, args=arguments, daemon=True).start()
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        steps = "run=job path=p info=40000 batches=30 end".split()
        result = host("exec", "--ship-to", address, "--tap", "p", "--", job("actor"), *steps)
        assert result.stderr == ""
    assert tapline.messages() == [str(n) for n in range(1, 40001)]
    assert tapline.csv("export", "last", "p") == actor_rows(range(1, 30001))


def test_a_silent_host_is_out_of_contact_and_its_backlog_comes_later(tapline, site):
    host = site.host("etl")
    shipper = site.ship(host)
    given_up = Actor(host, "run=other", "wait", "end", env={"PATH": "/nowhere"})
    actor = Actor(host, *"run=job path=p wait info=100 wait".split(), env={"PATH": "/nowhere"})
    site.await_run("job")
    shipper.terminate()
    shipper.wait()
    actor.advance()
    actor.kill()
    wait_until(lambda: "out of contact" in tapline("report", "job").stdout, "the silence to show")
    assert tapline.json("ls")[0]["status"] == "running"
    assert tapline.json("top")[0]["state"] == "out of contact"
    assert "etl is out of contact" in tapline("tap", "add", "job", "p", status=2).stderr
    assert tapline.json("tap", "list", "job") == []
    assert "tapline stop --force 1" in tapline("stop", "other", status=2).stderr
    tapline("stop", "other", "--force")
    assert tapline.json("ls", "other")[0]["status"] == "canceled"
    given_up.kill()

    site.stop()
    site.ship(host)
    site.listen()
    site.await_run("job", status="crashed", out_of_contact_since=None)
    assert len(tapline.messages()) == 100


def test_a_refused_key_is_named_and_nothing_is_lost(tapline, site):
    host = site.host("new", allowed=False)
    result = host("exec", "--ship-to", site.address, "--name", "job", "--", "echo", "hello")
    assert result.stdout == "hello\n" and result.stderr.count("\n") == 1
    assert "unsent" in result.stderr and f"tapline allow NAME {host.key}" in result.stderr
    assert tapline.json("ls") == []
    assert int(host("metrics").stdout.split("\ntapline_spool_bytes ")[1]) > 0
    tapline("allow", "new", host.key)
    site.await_run("job", status="succeeded")


def test_a_wrong_collector_key_or_address_is_named(site):
    wrong_key, nobody = site.host("a"), site.host("b")
    command = ["--ship-wait", "1", "--", "true"]
    result = wrong_key("exec", "--ship-to", site.address, "--collector-key", nobody.key, *command)
    assert "--collector-key is not its key" in result.stderr
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        assert "nothing answers" in nobody("exec", "--ship-to", address, *command).stderr
    assert "already ships to" in nobody("ship", "--to", site.address, status=2).stderr
    result = site.tapline("ship", "--to", address, "--collector-key", site.key, status=2)
    assert "store of its own" in result.stderr


@pytest.fixture
def connect(site, pb):
    """Speaks to the collector by hand, with a host's key."""
    context = zmq.Context()

    def as_host(host):
        publisher = Publisher(pb, site.connect(context, host))
        assert "Hello" in publisher.send(1, BEGIN).error
        assert publisher.ask(pb.Request(hello={}).SerializeToString()).error == ""
        return publisher

    yield as_host
    context.destroy(linger=0)


def test_a_hosts_late_record_does_not_bring_back_a_pruned_run(tapline, site, connect):
    publisher = connect(site.host("far"))
    publisher.send(1, BEGIN, END)
    assert publisher.receive().control.HasField("flush")  # before the verdict
    tapline("prune", "wire")
    assert publisher.send(3, say("late")).ack.sequence == 3
    assert tapline.json("ls") == []


def test_a_host_can_only_publish_its_own_runs(tapline, site, pb, connect):
    act(tapline, "run=local end")
    first, second = connect(site.host("one")), connect(site.host("two"))
    assert first.send(1, BEGIN).ack.sequence == 1
    for second.run in (first.run, tapline.json("ls", "local")[0]["execution_uuid"]):
        assert "not this host's" in second.send(1, say("intruder"), stream=2).error
    for request in (dict(catch_up={}), dict(remove_tap=1), dict(create_run=dict(run=first.run))):
        assert "can only publish" in second.ask(pb.Request(**request).SerializeToString()).error
    renewed = connect(site.host("one"))
    renewed.run = first.run
    assert renewed.send(2, say("same name, new key")).ack.sequence == 2

    allowed = tapline.home / "allowed"
    allowed.write_text(allowed.read_text().replace(site.hosts[1].key, "#"))
    second.run = str(uuid.uuid4())
    wait_until(lambda: second.send(1, BEGIN).error, "the key to be taken back")
    assert tapline.query("SELECT message FROM events WHERE type = 70") == [("same name, new key",)]


def test_there_is_no_way_in_without_curve(site):
    with zmq.Context() as context, context.socket(zmq.DEALER) as dealer:
        dealer.linger = 0
        failures = zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL | zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL
        with dealer.get_monitor_socket(failures | zmq.EVENT_HANDSHAKE_SUCCEEDED) as monitor:
            dealer.connect(site.address)
            assert int.from_bytes(monitor.recv_multipart()[0][:2], "little") & failures
            dealer.disable_monitor()


def test_as_process_1_exec_reaps_orphans_and_forwards_signals(tapline, site):
    container = ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child"]
    if subprocess.run([*container, "true"], capture_output=True).returncode:
        pytest.skip("cannot make a pid namespace")
    host = site.host("pod")
    script = """orphan=$(sh -c 'sleep 0.01 >/dev/null & echo $!')
        while [ -e /proc/$orphan ]; do sleep 0.01; done
        trap 'exit 7' TERM; kill 1; while :; do sleep 0.01; done"""
    command = [BUILD / "tapline", "exec", "--ship-to", site.address, "--", "sh", "-c", script]
    assert host.execute(*container, *command, status=7).stderr == ""
    assert tapline.json("ls")[0]["exit_code"] == 7
