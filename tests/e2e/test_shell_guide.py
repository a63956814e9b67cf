"""The examples in docs/shell.md do what it says."""

from harness import BUILD
from manual import examples


def write_script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def test_the_shell_examples(tapline):
    write_script(tapline.folder / "nightly.sh", "echo loaded")
    write_script(tapline.folder / "extract", "printf 'id,name\\n2,b\\n1,a\\n'")
    write_script(tapline.folder / "load", "cat >/dev/null")
    job, files, pipeline, watched, code, events, table = [
        tapline.execute("sh", "-ec", text).stdout for text in examples("shell.md", "sh")
    ]
    assert "in/*.csv.gz" in files and "totals.csv" in files
    assert "2026-03-31" in job and "succeeded" in job
    assert (tapline.folder / "raw.csv").read_text() == "id,name\n2,b\n1,a\n"
    assert [tap["data_tap_id"] for tap in tapline.json("tap", "list")] == [int(pipeline)]
    assert "{ sleep 1; cat; }" in watched
    assert "revenue.sql was edited" in code
    assert "12 rows have no key" in events and "half" not in events
    assert "stdout" in table and "ann@example.org" in (tapline.folder / "users.csv").read_text()


def test_the_cron_line_in_crons_bare_environment(tapline, tmp_path):
    write_script(tmp_path / "nightly.sh", "tapline fire info begun; echo loaded")
    (table,) = examples("shell.md", "crontab")
    (entry,) = table.replace("/usr/local/bin", str(BUILD)).splitlines()
    bare = [f"HOME={tmp_path}", "LOGNAME=ada", "SHELL=/bin/sh", "PATH=/usr/bin:/bin"]
    tapline.home = tmp_path / ".local" / "state" / "tapline"
    tapline.env["TAPLINE_HOME"] = str(tapline.home)
    tapline.execute("env", "-i", *bare, "/bin/sh", "-c", entry.split(maxsplit=5)[5])
    assert (tmp_path / "nightly.log").read_text() == "loaded\n"
    assert tapline.messages("nightly.sh") == ["begun"]
    assert tapline.messages("nightly.sh", "OnOutput") == ["loaded"]
