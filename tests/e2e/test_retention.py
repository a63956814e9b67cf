"""Retention, `prune`, pins, `check` and `backup`."""

import os
import random
import shutil
import signal
import sqlite3
from contextlib import closing

import pytest

from harness import BUILD, EXAMPLES, Actor, Tapline, act, actor_rows, files_holding, parse_csv
from harness import wait_until
from puppet import Puppet, play

DAY = 86400 * 10**9
TABLES = "runs streams tasks events task_values paths schemas fields taps captures blocks sweepings"


def tamper(tapline, script):
    """Changes the store behind the back of a collector that has stopped."""
    tapline("ls")
    tapline("serve", "--stop")
    with closing(sqlite3.connect(tapline.home / "store.db")) as store:
        store.executescript(script)


def let_days_pass(tapline, days):
    wait_until(
        lambda: not tapline.query("SELECT 1 FROM runs WHERE settled IS NULL AND status <> 2"),
        "the runs to begin ageing",
    )
    tamper(tapline, f"UPDATE age_clock SET elapsed = elapsed + {days * DAY}")


def tapped_run(tapline, package, rows=100, ending="end"):
    tap = tapline("tap", "add", "--next", package, "Read").stdout.strip()
    act(tapline, f"run={package} path=Read rows={rows} {ending}")
    return tap


def packages(tapline):
    return [run["package_name"] for run in tapline.json("ls")][::-1]


def size(tapline):
    return sum(path.stat().st_size for path in tapline.home.glob("store.db*"))


def test_settings_have_defaults_and_are_checked(tapline):
    def setting(*words):
        return tapline.json("config", *words)[0]["property_value"]

    assert setting("retention_window") == "365"
    assert setting("LAST_ROWS_RETENTION_WINDOW") == "30"
    assert setting("RETENTION_WINDOW", "2 weeks") == "14"
    assert setting("max_store_size=1.5GB") == "1500000000"
    assert setting("OPERATION_CLEANUP_ENABLED", "off") == "FALSE"
    for value in "0", "3651", "1.5", "5 minutes", "nan", "":
        assert "1 to 3650 days" in tapline("config", "RETENTION_WINDOW", value, status=2).stderr
    assert "20GB" in tapline("config", "MAX_STORE_SIZE", "20", status=2).stderr
    assert "'RETENTION_WINDOW'" in tapline("config", "RETENTION_WINDOWS", status=2).stderr
    assert setting("RETENTION_WINDOW") == "14"


def test_last_rows_then_tapped_rows_then_runs_go_by_themselves(tapline):
    tapline("config", "ROWS_RETENTION_WINDOW", "90")
    tapped_run(tapline, "old", ending="end=4")
    tapped_run(tapline, "kept", ending="end=4")
    tapline("pin", "kept")
    live = Actor(tapline, "run=live", "wait", "end")

    let_days_pass(tapline, 29)
    assert len(tapline.csv("export", "old", "Read", "--at-failure")) == 21
    let_days_pass(tapline, 2)
    assert "pruned" in tapline("export", "old", "Read", "--at-failure", status=2).stderr
    assert tapline.csv("export", "old", "Read") == actor_rows(range(1, 101))
    let_days_pass(tapline, 60)
    assert "were pruned" in tapline("export", "old", "Read", status=2).stderr
    assert "pruned" in tapline("report", "old").stdout
    let_days_pass(tapline, 273)
    assert packages(tapline) == ["old", "kept", "live"]
    let_days_pass(tapline, 2)
    assert packages(tapline) == ["kept", "live"]
    assert "run 1 was pruned" in tapline("log", "1", status=2).stderr
    assert len(tapline.csv("export", "kept", "Read", "--at-failure")) == 21

    live.finish()
    tapline("unpin", "kept")
    wait_until(lambda: packages(tapline) == ["live"], "the unpinned run to go")
    tapline("check")


def test_wrong_clocks_wipe_nothing(tapline):
    act(tapline, f"skew=-{20 * 365 * 86400} run=behind end")
    let_days_pass(tapline, 0)
    tamper(tapline, f"UPDATE age_clock SET time = time - {3650 * DAY}")
    assert tapline.json("prune") == []
    tamper(tapline, f"UPDATE age_clock SET time = time - {3650 * DAY}, boot = 'an earlier one'")
    assert tapline.json("prune") == []
    assert packages(tapline) == ["behind"]
    assert tapline.query(f"SELECT elapsed / {DAY} FROM age_clock") == [(7,)]


def test_with_cleanup_off_a_dry_run_shows_what_prune_then_does(tapline):
    tapline("config", "OPERATION_CLEANUP_ENABLED", "FALSE")
    tapped_run(tapline, "old", ending="end=4")
    let_days_pass(tapline, 400)
    act(tapline, "run=new end")
    planned = tapline.json("prune", "--dry-run")
    assert [(p["execution_id"], p["what"], p["reason"]) for p in planned] == [
        (1, "run", "RETENTION_WINDOW")
    ]
    assert packages(tapline) == ["old", "new"]
    assert tapline.json("prune") == planned
    assert packages(tapline) == ["new"]


def test_the_size_cap_takes_the_oldest_runs_and_no_more_than_it_must(tapline):
    for name in "abcde":
        play(tapline, name, *[f"info {'x' * 1000}"] * 1000, "end 7")
        tapline("ls")
    tapline("pin", "a")
    ((pages, page_size),) = tapline.query("SELECT * FROM pragma_page_count, pragma_page_size")
    cap = pages * page_size - 500_000  # half a run less than there is
    tapline("config", "MAX_STORE_SIZE", f"{cap / 1e6}MB")
    assert [p["package_name"] for p in tapline.json("prune")] == ["b"]
    assert size(tapline) <= cap
    tapline("config", "MAX_STORE_SIZE", "1MB")
    let_days_pass(tapline, 1)
    wait_until(lambda: packages(tapline) == ["a", "e"], "the collector to keep to the cap")
    assert "still over" in tapline("prune").stderr


def tap_noise(tapline, package, count):
    """Taps rows of 1 kB that do not compress below half of that, and returns them."""
    chance = random.Random(count)
    rows = [[str(n), chance.randbytes(500).hex()] for n in range(count)]
    text = "id,noise\n" + "".join(",".join(row) + "\n" for row in rows)
    tapline("exec", "--name", package, "--tap=p", "-c", "tapline probe p >/dev/null", input=text)
    return rows


def test_the_size_cap_takes_old_rows_then_cuts_a_live_tap_and_leaves_the_runs(tapline):
    cap = 8_000_000
    tapline("config", "MAX_STORE_SIZE", cap)
    for name in "ab":
        play(tapline, name, "info all is well", "end 7")
    tap_noise(tapline, "old", 2000)
    pinned = tap_noise(tapline, "pinned", 1000)
    tapline("pin", "pinned")
    let_days_pass(tapline, 1)
    rows = tap_noise(tapline, "long", 30000)

    (tap,) = tapline.json("tap", "list", "long")
    kept, dropped = tap["rows_kept"], tap["rows_dropped"]
    assert kept > 2000 and dropped > 0 and kept + dropped == tap["rows_seen"] == len(rows)
    assert tap["status"] == "failed" and "MAX_STORE_SIZE" in tap["error"]
    export = tapline("export", "long", "p")
    assert parse_csv(export.stdout)[1:] == rows[:kept]
    count = tapline("sql", 'SELECT count(*) FROM "long/p"')
    for said in export.stderr, count.stderr, tapline("report", "long").stdout:
        assert "MAX_STORE_SIZE" in said and "incomplete" in said
    assert tapline.json("ls")[0]["incomplete"]

    assert tapline.json("tap", "list", "old")[0]["status"] == "pruned"
    assert tapline.csv("export", "pinned", "p")[1:] == pinned
    assert tapline.json("prune") == []
    assert packages(tapline) == ["a", "b", "old", "pinned", "long"]
    tapline("check")
    tapline("serve", "--stop")
    assert size(tapline) <= cap


def test_a_lower_cap_takes_even_the_newest_rows_before_any_run(tapline):
    play(tapline, "a", "info all is well", "end 7")
    for name in "b", "c":
        tap_noise(tapline, name, 6000)
    tapline("config", "MAX_STORE_SIZE", "3MB")
    let_days_pass(tapline, 0)
    planned = tapline.json("prune", "--dry-run")
    assert [(p["package_name"], p["what"]) for p in planned] == [("b", "tap"), ("c", "tap")]
    let_days_pass(tapline, 1)
    wait_until(lambda: tapline("ls") and size(tapline) <= 3_000_000, "the store to fit the cap")
    assert packages(tapline) == ["a", "b", "c"]


@pytest.mark.parametrize("lines", [1, 40, 1500])
def test_a_pruned_run_leaves_no_text_in_any_file(tapline, lines):
    """Its messages share their pages with those of a run that stays."""
    chance = random.Random(lines)
    jobs = {word: Puppet(tapline, word[0]) for word in ("hush-hush", "public")}
    for n in range(2 * lines):
        word = list(jobs)[n % 2 if n < 2 else chance.randrange(2)]
        jobs[word].do(f"info {(word + ' ') * chance.choice([1, 5, 30, 30, 30, 90])}")
        if n % 300 == 0:
            tapline("ls")
    for puppet in jobs.values():
        puppet.do("end 7")
        puppet.process.communicate()
    wait_until(lambda: tapline("ls") and not tapline.unshipped(), "the spool to empty")
    assert files_holding(tapline.home, "hush-hush")
    tapline("prune", "h")
    assert files_holding(tapline.home, "hush-hush") == []
    assert files_holding(tapline.home, "public")


def test_prune_says_so_if_a_reader_keeps_the_text_for_now(tapline):
    play(tapline, "job", "info hush-hush", "end 7")
    tapline("ls")
    reader = tapline.start("sqlite3", "-readonly", tapline.home / "store.db", bufsize=0)
    reader.stdin.write(b"BEGIN; SELECT count(*) FROM runs;\n")
    assert reader.stdout.readline() == b"1\n"
    assert "a reader is in the middle of a query" in tapline("prune", "job").stderr
    reader.communicate()
    wait_until(lambda: not files_holding(tapline.home, "hush-hush"), "the text to go")


def test_the_search_index_forgets_a_pruned_run_and_covers_the_others_again(tapline):
    def segments():
        return tapline.query("SELECT first_event, last_event, data FROM search_index")

    for name, line in ("a", "count 40000"), ("b", "info zq!xj^vk"), ("c", "count 40000"):
        play(tapline, name, line, "end 7")
        tapline("ls")
    (before,) = wait_until(segments, "the index")
    tapline("prune", "b")
    (after,) = wait_until(segments, "the index to be made again")

    def marks(segment, text):
        """Whether some chunk's filter has every piece of 3 bytes of the text."""
        chunks = -1
        for n in range(len(text) - 2):
            word = (int.from_bytes(text[n:n + 3], "big") * 0x9E3779B97F4A7C15 % 2**64) >> 47
            chunks &= int.from_bytes(segment[2][8 * (65 + word):][:8], "little")
        return chunks != 0

    assert marks(before, b"zq!xj^vk") and not marks(after, b"zq!xj^vk")
    assert marks(after, b"message") and len(tapline.json("search", "message 23456")) == 2


def test_one_tap_or_one_run_can_be_pruned_but_not_a_running_or_pinned_one(tapline):
    tapline("tap", "add", "--next", "job", "Read", "--file", "rows.csv")
    actor = Actor(tapline, "run=job", "path=Read", "rows=50000", "wait", "end")
    for words in ["job"], ["--tap", "1"]:
        assert "is running" in tapline("prune", *words, status=2).stderr
    actor.finish()
    wait_until(lambda: tapline.json("tap", "list", "job")[0]["dump_file"], "the dump")
    tapline("pin", "job")
    assert tapline.json("ls")[0]["pinned"]
    assert "unpin 1" in tapline("prune", "job", status=2).stderr
    assert tapline.json("prune", "--older-than", "0s") == []
    tapline("unpin", "job")

    assert "dump files are yours" in tapline("prune", "--tap", "1").stderr
    assert tapline.json("tap", "list", "job")[0]["status"] == "pruned"
    assert tapline.query("SELECT count(*) FROM blocks") == [(0,)]
    tapline("check")
    tapline("prune", "job")
    assert all(tapline.query(f"SELECT * FROM {table}") == [] for table in TABLES.split())
    assert (tapline.home / "dumps" / "rows.csv").exists()
    act(tapline, "run=next end")
    assert tapline.json("ls")[0]["execution_id"] == 2


def test_pruning_by_age_and_package_and_of_rows_alone(tapline):
    for package in "one", "two":
        tapped_run(tapline, package, ending="end=4")
    assert tapline.json("prune", "--older-than", "1h") == []
    gone = tapline.json("prune", "--older-than", "0s", "--package", "two", "--rows")
    assert [(p["package_name"], p["what"]) for p in gone] == [("two", "tap"), ("two", "last rows")]
    assert len(tapline.csv("export", "one", "Read")) == 101
    assert packages(tapline) == ["one", "two"]
    assert "only one of" in tapline("prune", "one", "--tap", "1", status=2).stderr
    assert "no run 9" in tapline("prune", "9", status=2).stderr


def test_a_run_that_never_began_takes_its_folder_with_it(tapline):
    parameters = "--param", f"input={EXAMPLES}/customers.csv", "--param", "output=out.csv"
    run = tapline("create", EXAMPLES / "customers.yaml", *parameters).stdout.strip()
    tapline("tap", "add", run, "Capital")
    assert list((tapline.home / "runs").iterdir())
    tapline("prune", run)
    assert not list((tapline.home / "runs").iterdir())
    assert tapline.json("tap", "list") == []


def test_a_prune_killed_halfway_is_finished_and_nothing_live_is_lost(tapline):
    tapped_run(tapline, "big", ending="info=500000 end")
    live = Actor(tapline, "run=live", "info=5000", "wait", "info=5000", "wait", "info=5000", "end")
    tapline("ls")
    full, collector = size(tapline), tapline.collector()
    prune = tapline.start(BUILD / "tapline", "prune", "1")
    live.process.stdin.write(b"\n")
    live.process.stdin.flush()
    with closing(sqlite3.connect(f"file:{tapline.home}/store.db?mode=ro", uri=True)) as store:

        def number(sql):
            return store.execute(sql).fetchall()[0][0]

        wait_until(lambda: number("SELECT min(id) FROM events") > 1, "the first events to go")
        os.kill(collector, signal.SIGSTOP)
        prune.kill()
        prune.wait()
        os.kill(collector, signal.SIGKILL)
        assert 0 < number("SELECT count(*) FROM events WHERE run = 1") < 500000
        assert store.execute("SELECT package FROM runs").fetchall() == [("live",)]
    tapline("check")

    tapline("prune", "1")
    assert size(tapline) < full / 10
    assert live.finish() == 0
    assert len(set(tapline.messages("live"))) == len(tapline.messages("live")) == 15000
    assert tapline.query("PRAGMA foreign_key_check") == []
    assert tapline.query("SELECT * FROM sweepings") == []


@pytest.mark.parametrize(
    "harm, kind, remedy",
    [
        (
            "UPDATE blocks SET data = CAST(substr(data, 1, length(data) - 4) || 'oops' AS BLOB)",
            "block",
            "prune --tap 1",
        ),
        ("DELETE FROM blocks", "count", "prune --tap 1"),
        ("UPDATE events SET task = 99", "reference", "backup"),
        ("INSERT INTO search_index VALUES (9, 1, 0, x'00')", "index", "DELETE FROM search_index"),
    ],
)
def test_check_finds_damage_and_says_what_to_do(tapline, harm, kind, remedy):
    tapped_run(tapline, "job")
    tamper(tapline, "")
    assert "is sound" in tapline("check").stderr
    tamper(tapline, harm)
    (finding,) = tapline.json("check", status=1)
    assert finding["kind"] == kind and remedy in finding["remedy"]
    if remedy.startswith("prune"):
        tapline(*remedy.split())
        tapline("check")


@pytest.mark.parametrize("offset", [0, 3 * 16384])
def test_check_finds_a_damaged_file(tapline, offset):
    tapped_run(tapline, "job")
    tamper(tapline, "")
    with open(tapline.home / "store.db", "r+b") as file:
        file.seek(offset)
        file.write(b"\xff" * 4096)
    assert "put a backup" in tapline("check", status=1).stdout


def test_a_backup_is_private_and_can_be_restored(tapline, tmp_path):
    tapped_run(tapline, "job")
    live = Actor(tapline, "run=live", "say=hello", "wait", "end")
    copy = tapline.folder / "file:copy.db"
    copy.write_text("an earlier backup")
    tapline("backup", copy.name)
    live.finish()
    assert list(tapline.folder.iterdir()) == [copy]
    assert copy.stat().st_mode & 0o777 == 0o600

    restored = Tapline(tmp_path, tmp_path / "restored")
    restored.home.mkdir(0o700)
    shutil.copy(copy, restored.home / "store.db")
    assert restored.csv("export", "job", "Read") == actor_rows(range(1, 101))
    assert restored.messages("live") == ["hello"]
    assert restored.query("SELECT * FROM pragma_journal_mode, pragma_auto_vacuum") == [("wal", 2)]
    restored("check")
    restored.close()


def test_a_backup_that_fails_leaves_the_last_one(tapline):
    act(tapline, "run=job info=5000 end")
    tapline("ls")
    copy = tapline.folder / "copy.db"
    copy.write_text("an earlier backup")
    cramped = tapline.execute("/bin/sh", "-c", "ulimit -f 200; tapline backup copy.db", status=2)
    assert "cannot copy" in cramped.stderr
    assert list(tapline.folder.iterdir()) == [copy] and copy.read_text() == "an earlier backup"
    assert "store itself" in tapline("backup", tapline.home / "store.db", status=2).stderr
    assert "No such file" in tapline("backup", "nowhere/copy.db", status=2).stderr
    assert "not a plain file" in tapline("backup", ".", status=2).stderr
