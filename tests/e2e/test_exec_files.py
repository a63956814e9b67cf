"""`exec --reads` and `--writes`: a job's files become paths, and their faults findings."""

import gzip
import os
import random
import signal
import subprocess

from harness import TIMEOUT, assert_nowhere


def orders(night, rows=200, scale=1):
    chance = random.Random(night)
    lines = (
        f"{night * 1000 + n},{chance.choice('NESW')},{chance.uniform(20, 60) * scale:.2f}\n"
        for n in range(rows)
    )
    return "id,region,amount\n" + "".join(lines)


def put(tapline, files):
    for name, content in files.items():
        data = content.encode() if isinstance(content, str) else content
        (tapline.folder / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)


def run(tapline, options, line="true", status=0):
    tapline("exec", "--name", "job", *options.split(), "--", "sh", "-c", line, status=status)


def counts(tapline):
    return {p["source_component_name"]: p["rows_sent"] for p in tapline.json("paths", "last")}


def findings(tapline):
    """The findings of each run that has some."""
    found = {}
    sql = "SELECT execution_id, message FROM execution_findings ORDER BY 1, position"
    for number, message in tapline.query(sql):
        found.setdefault(number, []).append(message)
    return found


def test_files_become_paths_as_they_were_when_the_job_began(tapline):
    put(tapline, {
        "a1.csv": "id,email\n1,ann@example.org\n",
        "a2.csv.gz": "email;id\r\nbob@example.org;2\r\n",
        "a3.dat": "id,email\n3,cy@example.org\n".encode("utf-16"),
        "events": '{"k": 1}\n{"k": 2}\n',
        "ids.csv": "id\n7\n8\n",
        "notes.txt": "Dear all, the feed moves on Monday.\nPlease tell us, if that is too soon.\n",
        "hello.txt": "Hello, world\n",
        "job.log": "2026-01-01 10:00:00,123 INFO start\n2026-01-01 10:00:01,456 INFO done\n",
        "model.bin": random.Random(1).randbytes(5000),
        "book.csv": b"PK\3\4,a\n1,2\n",
        "out-old.csv": "n,m\n0,0\n",
    })
    os.utime(tapline.folder / "ids.csv", (0, 86400))
    os.mkfifo(tapline.folder / "a4.fifo")
    (tapline.folder / "a5").mkdir()
    run(
        tapline,
        "--reads a=a* --reads events=events --reads ids=ids.csv --reads zero=/dev/zero"
        " --reads other={*.txt,job.log,model.bin,book.csv} --writes out=out*.csv"
        " --mask email --tap a=tapped",
        ": >a1.csv; rm a2.csv.gz; mv a3.dat b; echo x >events; mv out-old.csv out-older.csv;"
        " printf 'n,m\\n1,2\\n3,4\\n' >out.csv",
    )
    assert list(counts(tapline).items()) == [("a", 3), ("events", 2), ("ids", 2), ("out", 2)]
    assert [row[0] for row in tapline.csv("export", "last", "a")] == ["id", "1", "2", "3"]
    assert_nowhere(tapline, "example.org")
    sql = "SELECT name, file, status, row_count FROM execution_files ORDER BY file"
    assert tapline.query(sql) == [
        ("zero", "/dev/zero", "special", None),
        ("a", "a1.csv", "table", 1),
        ("a", "a2.csv.gz", "table", 1),
        ("a", "a3.dat", "table", 1),
        ("a", "a4.fifo", "special", None),
        ("a", "a5", "special", None),
        ("other", "book.csv", "file", None),
        ("events", "events", "table", 2),
        ("other", "hello.txt", "file", None),
        ("ids", "ids.csv", "table", 2),
        ("other", "job.log", "file", None),
        ("other", "model.bin", "file", None),
        ("other", "notes.txt", "file", None),
        ("out", "out.csv", "table", 2),
    ]
    digest = "f0b01ae92871a3e96b4c9182041120e4"  # libxxhash's XXH3_128bits
    sql = "SELECT direction, bytes, modified, hash FROM execution_files WHERE name = 'ids'"
    assert tapline.json("sql", sql) == [
        {"direction": "input", "bytes": 7, "modified": "1970-01-02T00:00:00Z", "hash": digest}
    ]
    report = tapline("report", "last").stdout
    assert "ids=ids.csv" in report and digest in report and "no other path" not in report
    assert sorted(tapline.query("SELECT name FROM path_inputs")) == [("a",), ("events",), ("ids",)]
    assert findings(tapline) == {}


def test_a_file_too_large_to_copy_is_right_or_is_said_to_be_unread(tapline):
    rows = 66_000
    put(tapline, {"big.csv": "id,text\n" + f"1,{'x' * 1021}\n" * rows})
    run(tapline, "--reads big=big.csv", "mv big.csv moved.csv")
    assert counts(tapline) == {"big": rows}
    # A terabyte of holes cannot be read before the job has changed it, or has been told to end.
    os.truncate(tapline.folder / "moved.csv", 1 << 40)
    run(tapline, "--reads big=moved.csv", "echo 2,y 1<>moved.csv")
    assert counts(tapline) == {"big": None}
    assert "it changed meanwhile" in tapline.messages(event_name="OnWarning")[-1]

    job = tapline.start("tapline", "exec", "--reads", "big=moved.csv", "--", "sh", "-c",
                        "echo ready; exec sleep 60", stderr=subprocess.PIPE)
    assert job.stdout.readline() == b"ready\n"
    job.terminate()
    assert job.wait(TIMEOUT) == -signal.SIGTERM
    sql = "SELECT status, hash NOT NULL FROM execution_files ORDER BY execution_id"
    assert tapline.query(sql) == [("table", 1), ("unread", 0), ("unread", 0)]


def test_missing_empty_and_repeated_inputs_are_findings(tapline):
    def night(files, line="echo >out", status=0):
        for old in tapline.folder.glob("in*"):
            old.unlink()
        put(tapline, files)
        run(tapline, "--reads orders=in* --reads rates=rates.csv --writes out=out", line, status)

    put(tapline, {"rates.csv": "code,rate\nEUR,1.1\n"})
    night({"in1.csv": orders(1)})
    night({"in2.csv": orders(2)})
    night({"in3.csv.gz": orders(2)})
    assert "the input orders is repeated" in tapline("why", "last").stdout
    put(tapline, {"rates.csv": "code,rate\nEUR,1.2\n"})
    night({"in4.csv": orders(4)}, "exit 1", 1)
    night({"in4.csv": orders(4)})
    night({}, "exit 1", 1)
    assert tapline.json("why", "last")[0]["summary"] == (
        "The job failed with exit 1; the input orders is missing: no file matches in*."
    )
    night({"in.csv": ""}, "exit 1", 1)
    night({"in.csv.gz": "id,region,amount\n"})
    night({"in9.csv": orders(9)}, "true")
    night({"in1.csv": orders(10), "in2.csv": "\r\n\r\n"})
    assert findings(tapline) == {
        3: ["the input orders is repeated: in3.csv.gz has the same content as in2.csv in run 2"],
        6: ["the input orders is missing: no file matches in*"],
        7: ["the input orders is empty: in.csv has no bytes"],
        8: ["the input orders is empty: in.csv.gz has no rows"],
        9: ["the output out is missing: the job wrote no file that matches out"],
        10: ["the input orders has an empty file: in2.csv has no rows"],
    }
    diff = tapline("diff", 5, 2, status=None).stdout
    assert "the input rates changed: rates.csv (18 bytes" in diff


def test_a_folder_that_keeps_its_old_files_needs_a_new_one(tapline):
    for night in (1, 2, 3, 3):
        put(tapline, {f"{night}.csv": orders(night, 5)})
        run(tapline, "--reads orders=*.csv")
    assert list(findings(tapline)) == [4]


def test_an_input_in_cents_is_explained_by_one_why(tapline):
    put(tapline, {"rates.csv": "code,rate\nEUR,1.1\n"})
    for night in range(1, 9):
        put(tapline, {"in.csv": orders(night, scale=100 if night == 8 else 1)})
        run(tapline, "--reads orders=in.csv --reads rates=rates.csv --writes out=out.csv",
            "mv in.csv out.csv")
    why = tapline.json("why", "last")[0]
    assert list(findings(tapline)) == [8]
    assert [change["name"] for change in why["surroundings"]] == ["input orders"]
    page = tapline("why", why["execution_id"]).stdout
    change, = why["surroundings"]
    assert f"now {change['value']}\n" in page
    assert "first on Paths[orders.Output]: amount is about 98 times" in why["summary"]
    assert len(findings(tapline)[8]) == 1  # the output's amounts follow from the input's


def test_wrong_usage_runs_nothing(tapline):
    for options in ("--reads in.csv", "--writes out=", "--reads a=x --writes a=y"):
        run(tapline, options, "touch ran", status=2)
    assert not (tapline.folder / "ran").exists()
