"""Every test gets the real program, with a home and a working folder of its own."""

import importlib
import signal
import subprocess
import threading
from collections import Counter
from pathlib import Path

import pytest

from databases import Sqlite, postgres_server
from harness import BUILD, ROOT, SOAK, Tapline, outside
from python_jobs import Python
from target import Target
from web import Dashboard

# A shell's & and nohup ignore these, and the jobs that the tests interrupt would too.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)


def pytest_configure(config):
    config.addinivalue_line(
        "markers",
        "ordinary_build(only=REASON): `make test` runs every test under the sanitizers, and these"
        " on the ordinary build too. With a reason, they are left out under the sanitizers.",
    )


def pytest_runtest_setup(item):
    for marker in item.iter_markers("ordinary_build"):
        if "only" in marker.kwargs and BUILD.name == "sanitized":
            pytest.skip(marker.kwargs["only"])


@pytest.fixture
def tapline(tmp_path):
    program = Tapline(tmp_path)
    yield program
    program.close()


@pytest.fixture
def figures(record_property):
    """Counts of what a test tried, which `make soak` adds up and prints."""
    counts = Counter()
    yield counts
    record_property("figures", dict(counts))


def pytest_terminal_summary(terminalreporter):
    totals = Counter()
    for report in terminalreporter.stats.get("", []):
        totals.update(dict(report.user_properties).get("figures"))
    for name, count in sorted(totals.items()) if SOAK else []:
        terminalreporter.write_line(f"{count:12,} {name}")


@pytest.fixture
def corpus():
    """Files made by other people, which are not part of this project."""
    return Path(outside("TAPLINE_CORPUS"))


@pytest.fixture
def python(tapline):
    return Python(tapline)


@pytest.fixture
def arrow_python(tapline):
    return Python(tapline, outside("TAPLINE_ARROW_PYTHON"))


@pytest.fixture
def web(tapline):
    dashboard = Dashboard(tapline)
    yield dashboard
    dashboard.stop()


@pytest.fixture(scope="session")
def postgres_cluster():
    with postgres_server() as server:
        yield server


@pytest.fixture
def postgres(postgres_cluster):
    return postgres_cluster.new_database()


@pytest.fixture
def sqlite(tmp_path):
    return Sqlite(tmp_path / "test.db")


@pytest.fixture(params=["sqlite", "postgres"])
def database(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def generated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("generated")
    proto = ROOT / "proto"
    command = ["protoc", f"-I{proto}", f"--python_out={folder}", proto / "tapline.proto"]
    subprocess.run(command, check=True)
    return folder


@pytest.fixture
def pb(generated, monkeypatch):
    monkeypatch.syspath_prepend(generated)
    return importlib.import_module("tapline_pb2")


@pytest.fixture
def target():
    with Target() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.open.set()
        server.shutdown()
