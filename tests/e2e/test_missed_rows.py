"""However a tap comes to miss rows, it is marked wherever it is shown."""

import pytest

from faults import SmallDisk
from python_jobs import Python


@pytest.fixture
def disk(tapline):
    disk = SmallDisk(tapline, "16m")
    tapline.env["TAPLINE_HOME"] = str(disk.point / "home")
    yield disk
    tapline("serve", "--stop")
    tapline.wrapper = []


def test_a_process_that_could_not_record_leaves_its_tap_incomplete(tapline):
    probe = "seq 5 | tapline probe p --no-header >/dev/null"
    tapline("exec", "--tap", "p", "--", "sh", "-c", f"{probe}; ulimit -f 0; {probe}")
    [tap] = tapline.json("tap", "list", "last")
    assert (tap["status"], tap["rows_kept"], tap["rows_dropped"]) == ("incomplete", 5, None)
    assert "tap 1 may be incomplete" in tapline("report", "last").stdout
    assert "tap 1 may be incomplete" in tapline("export", "last", "p").stderr


@pytest.mark.parametrize("left", [0, 400 << 10])
def test_on_a_full_disk_a_run_waits_once_and_its_tap_is_incomplete(tapline, disk, left):
    """A probe that waits for room sleeps again and again, and the kernel counts that."""
    script = f"""
        probe() {{ seq 5 | tapline probe p --no-header >/dev/null; }}
        probe; tapline ls >/dev/null; tapline serve --stop 2>/dev/null
        fallocate -l $(($(stat -f -c '%a * %S' disk) - {left})) disk/filler
        probe; probe
        seq 5 | python3 -c "$0" tapline probe p --no-header
        rm disk/filler"""
    count_sleeps = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_nvcsw)"
    )
    sleeps = tapline("exec", "--no-stdout", "--tap", "p", "--", "sh", "-c", script, count_sleeps)
    assert int(sleeps.stdout) < 100
    [tap] = tapline.json("tap", "list", "last")
    assert (tap["status"], tap["rows_kept"]) == ("incomplete", 5) and tap["rows_dropped"] != 0


def test_rows_that_python_could_not_read_mark_the_tap(tapline):
    python = Python(tapline)
    source = """
        with tapline.run("job"):
            for rows in [{"id": 1}], object(), [{"id": 2}]:
                tapline.tap("p", rows)
    """
    python(source, tap=True)
    [tap] = tapline.json("tap", "list", "last")
    assert tap["status"] == "failed" and "not known to hold rows" in tap["error"]
    assert python.columns("p") == {"id": [1, 2]}
