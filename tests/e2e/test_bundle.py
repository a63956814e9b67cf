"""`report --format html`, `bundle` and `import`."""

import json
import random
import shlex
import zipfile
from html.parser import HTMLParser

import pytest
from flows import path, record
from harness import BUILD, EXAMPLES, NO_COLLECTOR, Actor, Tapline, act, files_holding, job
from harness import parse_csv, wait_until

TABLES = "tasks events task_values paths schemas fields taps captures blocks runs".split()
LOCAL = {"id", "run", "parent", "task", "path", "schema", "tap", "settled"}

CHECKER = """
import sys
for line in sys.stdin:
    print(line, end="")
    if line.startswith("150,"):
        sys.exit(f"no account for {line.split(',')[1].upper()}, nor for 'unstored@example.org'")
"""


@pytest.fixture
def other(tapline, tmp_path):
    """A colleague's home, in which ids have been given out already."""
    colleague = Tapline(tmp_path, tmp_path / "other")
    colleague("tap", "add", "--next", "load", "orders")
    act(colleague, "run=load task=Copy path=orders rows=5 end end")
    yield colleague
    colleague.close()


def unpack(tapline, name="b.zip"):
    with zipfile.ZipFile(tapline.folder / name) as archive:
        return {entry: archive.read(entry) for entry in archive.namelist()}


def repack(tapline, parts, name="b.zip"):
    with zipfile.ZipFile(tapline.folder / name, "w", zipfile.ZIP_DEFLATED) as archive:
        for entry, data in parts.items():
            archive.writestr(entry, data)


def stored(tapline):
    """Every column of every table, but for those that hold ids."""
    found = {}
    for table in TABLES:
        names = [row[1] for row in tapline.query(f"PRAGMA table_info({table})")]
        columns = ", ".join(name for name in names if name not in LOCAL)
        found[table] = sorted(map(repr, tapline.query(f"SELECT {columns} FROM {table}")))
    return found


def record_failure(tapline):
    tapline("tap", "add", "--next", "load", "orders", "--sample", "3")
    act(tapline, "run=load kinds info=3000 task=Copy path=orders batches=3 rows=7 kill", status=-9)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


def test_the_page_shows_recorded_text_as_text_and_fetches_nothing(tapline):
    markup = "</title></td><script>x()</script><img src=x>&amp;"
    steps = [f"{step}={markup}" for step in ("run", "task", "say", "path")]
    tapline.execute(job("actor"), *steps, "rows=3", "kill", status=-9)
    html = tapline("report", "last", "--format", "html").stdout
    page = Page(html)
    assert not page.tags & {"script", "img", "a", "link"} and "url(" not in html
    assert page.attributes <= {"lang", "charset", "http-equiv", "content", "name", "class"}
    assert page.text.count(markup) > 5 and "name-3" in page.text
    assert "html" in tapline("ls", "--format", "html", status=2).stderr


def test_a_bundle_reads_as_it_is_and_says_what_was_sampled(tapline):
    record_failure(tapline)
    assert "sample" in tapline("bundle", "last", "-o", "b.zip").stderr
    parts = unpack(tapline)
    last, tapped = json.loads(parts["manifest.json"])["files"]
    assert parts[tapped["file"]].decode() == tapline("export", "last", "orders").stdout
    assert tapped["rows"] == 1003 and "sample" in tapped["notes"][0]
    assert parse_csv(parts[last["file"]].decode())[-1] == ["3007", "name-3007"]
    assert parts["messages.csv"].decode() == tapline("log", "last", "--format", "csv").stdout
    assert "The task 'Copy' crashed." in Page(parts["report.html"].decode()).text
    assert not list((tapline.home / "bundling").iterdir())


def test_an_import_restores_every_stored_value(tapline, tmp_path):
    record_failure(tapline)
    line = "seq 9 | tapline probe p | false"
    tapline("exec", "--param=a=1", "--tap=p=p.csv", "-c", line, status=1)
    for kind in "edges", "times", "passes", "tasks":
        tapline("tap", "add", "--next", "rows", "out")
        tapline.execute(job("export_rows"), kind)
    empty = Tapline(tmp_path, tmp_path / "empty")
    for run in range(1, 7):
        tapline("bundle", run, "-o", "b.zip")
        assert empty("import", "b.zip").stdout == f"{run}\n"
        assert empty("log", run).stdout == tapline("log", run).stdout
    assert stored(empty) == stored(tapline)
    empty.close()


def test_an_imported_run_is_loaded_once_and_answers_every_question(tapline, other):
    record_failure(tapline)
    tapline("bundle", "last", "-o", "b.zip")
    rivals = [other.start(BUILD / "tapline", "import", "b.zip") for _ in range(3)]
    (run,) = {int(rival.communicate()[0]) for rival in rivals}
    again = other("import", "b.zip")
    assert int(again.stdout) == run and "already" in again.stderr
    assert len(other.json("ls")) == 2

    for words in ["export", "last", "orders"], ["export", "last", "orders", "--at-failure"]:
        assert other(*words).stdout == tapline(*words).stdout
    assert other.json("why", run)[0]["paths"][0]["last_rows"][-1]["row"] == 3007
    assert other.json("report", run)[0]["paths"] == tapline.json("report", "last")[0]["paths"]
    count = 'SELECT count(*) AS n, max(_row) AS last FROM "load/orders" WHERE _run = '
    assert other.json("sql", f"{count}{run}") == tapline.json("sql", f"{count}1")
    assert "3,007" in other("diff", run, status=1).stdout
    other("check")


def test_a_mask_reaches_every_part(tapline, other):
    rows = [f"{n},p{n}@hush.example,{7000000 + n},wrote to p{n}@hush.example\n" for n in range(200)]
    (tapline.folder / "in.csv").write_text("id,email,pay,note\n" + "".join(rows))
    (tapline.folder / "check.py").write_text(CHECKER)
    line = "grep -v p7@hush.example.net in.csv | tapline probe raw | python3 check.py"
    options = ["--param=who=p3@hush.example", "--tap=raw", "--where=pay > 6999999"]
    tapline("exec", *options, "-c", line, status=1)
    refusal = tapline("bundle", "last", "-o", "b.zip", "--mask=emial", status=2).stderr
    assert "nearest is 'email'" in refusal
    assert not (tapline.folder / "b.zip").exists()

    tapline("bundle", "last", "-o", "b.zip", "--mask", "Email,pay", "--keep=note")
    parts = unpack(tapline)
    other("import", "b.zip")
    for secret in "hush", "HUSH", "unstored", "7000150", "6999999":
        assert not [name for name, data in parts.items() if secret.encode() in data], secret
        assert not files_holding(other.home, secret)
    assert json.loads(parts["manifest.json"])["masked"] == ["Email", "pay"]
    assert other.csv("export", "last", "raw")[151] == ["150", "***", "***", "wrote to ***"]
    assert other.json("why", "last")[0]["cause"] == "no account for ***, nor for '***'"

    # The ranges in a block's directory hold the start of a text, backwards.
    assert b"hsuh" not in parts["run.pages"]
    tapline("bundle", "last", "-o", "b.zip")
    assert b"hsuh" in unpack(tapline)["run.pages"]


NEVER_STORED = """
people = [{"id": n, "email": f"p{n}@hush.example", "by": f"p{n + 500}@hush.example", "town": "Oslo",
           "pay": 85000 + n} for n in range(100)]
for person in people[:2]:
    with tapline.task(f"Greet {person['email']}"):
        tapline.tap("greeted", [{"id": person["id"]}])
tapline.tap("read", people)
tapline.tap("renamed", [{"to": p["email"], "wage": p["pay"]} for p in reversed(people)])
raise SystemExit(1)
"""


def masked(tapline, *options):
    """What was said, and the first row of each file of rows."""
    said = tapline("bundle", "last", "-o", "b.zip", *options).stderr
    parts = unpack(tapline)
    assert not [name for name, data in parts.items() if b"hush" in data]
    files = [parse_csv(data.decode()) for name, data in parts.items() if name.startswith("rows/")]
    return said, [row for rows in files for row in rows[1:2]], parts["report.html"].decode()


def test_a_mask_reaches_values_that_were_never_stored(tapline, python):
    python.write(NEVER_STORED)
    options = ["--param=who=hush", "--param=day=monday", "--tap=renamed", "--where=to = 'hush'"]
    settings = shlex.join(f"{name}={value}" for name, value in python.env.items())
    line = f"grep -v x@hush.example job.py | env {settings} {python.interpreter}"
    tapline("exec", *options, "-c", line, status=1)

    said, rows, report = masked(tapline, "--mask=email")
    assert "may hold masked values: by, to;" in said and "monday" not in report
    assert rows == [["0"], ["1"], ["80", "***", "***", "Oslo", "85080"], ["***", "85019"]]
    said, rows, report = masked(tapline, "--mask=email,pay", "--keep=day,id")
    assert "by, to, wage;" in said and "monday" in report and rows[-1] == ["***", "***"]
    refusal = tapline("bundle", "last", "-o", "b.zip", "--mask=email", "--keep=days", status=2)
    assert "nearest is 'day'" in refusal.stderr


def test_a_mask_whose_values_were_all_stored_withholds_only_copies(tapline):
    rows = [[f"hush{n}", "Oslo", 500 + n, 500 + n, 7000000 + n, 7000000 + 2 * n] for n in range(9)]
    record(tapline, path("out", "name town pay:int wage:int card:int other:int", rows))
    said, rows, _ = masked(tapline, "--mask=name,pay,card")
    assert "other, wage;" in said and rows == [["***", "Oslo", *["***"] * 4]]


def test_what_is_no_sound_bundle_is_refused_and_leaves_nothing(tapline, other):
    record_failure(tapline)
    tapline("bundle", "last", "-o", "b.zip")
    whole, parts, before = (tapline.folder / "b.zip").read_bytes(), unpack(tapline), stored(other)
    manifest, pages = json.loads(parts["manifest.json"]), parts["run.pages"]
    second = 4 + int.from_bytes(pages[:4], "little")

    def refusal():
        return other("import", "b.zip", status=2).stderr

    for name, data, words in [
        ("manifest.json", b"[]", "not one that"),
        ("manifest.json", b" " * (17 << 20), "over 16 MiB"),
        ("manifest.json", json.dumps({**manifest, "tapline_bundle": 99}), "format 99"),
        ("manifest.json", json.dumps({**manifest, "execution_uuid": "x"}), "no UUID"),
        ("run.pages", pages[:-10], "ends early"),
        ("run.pages", pages + pages, "makes no sense"),
        ("run.pages", pages[second:], "events makes no sense"),
        ("run.pages", b"\xff" * 8, "too large"),
    ]:
        repack(tapline, {**parts, name: data})
        assert words in refusal()
    repack(tapline, {"notes.txt": b"hello"})
    assert "did not make it" in refusal()
    for data in b"", b"id,name\n", whole[:-30], whole[:-900] + b"x" + whole[-899:]:
        (tapline.folder / "b.zip").write_bytes(data)
        assert "cannot import b.zip" in refusal()
    assert len(other.json("ls")) == 1
    wait_until(lambda: not other.query("SELECT 1 FROM sweepings"), "the sweep")
    assert stored(other) == before


def test_a_bundle_with_any_byte_changed_is_refused_or_harmless(tapline, other):
    tapline("tap", "add", "--next", "load", "orders")
    act(tapline, "run=load task=Copy path=orders rows=7 kill", status=-9)
    tapline("bundle", "last", "-o", "b.zip")
    parts, chance = unpack(tapline), random.Random(1)
    uuid = json.loads(parts["manifest.json"])["execution_uuid"].encode()
    for attempt in range(30):
        another = b"%08d" % attempt + uuid[8:]
        fresh = {name: data.replace(uuid, another) for name, data in parts.items()}
        pages = bytearray(fresh["run.pages"])
        pages[chance.randrange(len(pages))] ^= 1 << chance.randrange(8)
        repack(tapline, {**fresh, "run.pages": bytes(pages)})
        result = other("import", "b.zip", status=None)
        assert result.returncode in (0, 2)
        if result.returncode == 0:
            assert other("report", "last", "--format", "html", status=None).returncode in (0, 2)
    other("ls")


def test_a_live_run_can_be_bundled_but_not_imported(tapline, other):
    actor = Actor(tapline, "run=load", "say=hello", "wait")
    assert "had not ended" in tapline("bundle", "last", "-o", "b.zip").stderr
    assert "had not ended" in other("import", "b.zip", status=2).stderr
    actor.finish()


@pytest.mark.parametrize("command", [("import", "b.zip"), ("create", EXAMPLES / "customers.yaml")])
def test_a_run_that_is_still_in_the_spool_gets_its_id_first(tapline, other, command):
    other("bundle", "last", "-o", "b.zip")
    act(tapline, "run=spooled info=3000 end", env=NO_COLLECTOR)
    assert tapline.unshipped()
    assert tapline(*command).stdout == "2\n"
    assert tapline.query("SELECT package FROM runs WHERE id = 1") == [("spooled",)]
