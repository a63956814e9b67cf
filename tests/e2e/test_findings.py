"""What the verdict notices in real runs, and what it lets pass."""

import random
import re
import subprocess
import uuid
from datetime import date, timedelta

import pytest

from harness import BUILD
from wire import BEGIN, END, connected

HEADER = ["id", "day", "region", "amount", "items", "sku", "note"]
SECOND = 10**9
DAY = 86400 * SECOND
MONDAY = 1767571200 * SECOND  # 2026-01-05


def orders(night, count=300):
    chance = random.Random(night)
    return [
        dict(
            id=night * 1000 + number,
            day=date(2026, 1, 20) + timedelta(night),
            region=chance.choices(["North", "South", "East"], [5, 3, 2])[0],
            amount=f"{chance.lognormvariate(3.7, 0.5):.2f}",
            items=chance.randint(1, 6),
            sku=f"SKU-{chance.randrange(10**5):05}",
            note=f"Caf{chance.choice('eé')} order {chance.randrange(10**4)}",
        )
        for number in range(count + chance.randrange(count // 10))
    ]


def as_csv(rows):
    lines = [rows[0] if rows else HEADER, *(row.values() for row in rows)]
    return "".join(",".join(map(str, line)) + "\n" for line in lines)


def findings(tapline):
    return tapline.json("ls", "--limit", "1")[0]["unusual"]


def deliver(tapline, rows):
    tapline("probe", "orders", input=as_csv(rows))
    return findings(tapline)


def change(column, how, every=1):
    def spoil(rows):
        for row in rows[::every]:
            row[column] = how(str(row[column]))
        return rows

    return spoil


def rename(old, new):
    return lambda rows: [{new if k == old else k: v for k, v in row.items()} for row in rows]


def in_cents(amount):
    return amount.replace(".", "")


# How a night is spoilt, and the kind, the column and the sentence of its only finding.
FAULTS = [
    (change("amount", in_cents), "scale", "amount",
     r"amount is about (9\d|1[01]0) times its usual size: median [34],\d\d0, usually [\d.]+ to"),
    (change("sku", lambda _: "", 4), "nulls", "sku", r"sku is (NULL|empty) in 25.*%.*usually none"),
    (change("items", lambda _: 0, 5), "zeros", "items", r"items is 0 in 20.*% of its values"),
    (change("note", lambda _: "N/A", 50), "placeholder", "note", r"note has a placeholder"),
    (change("amount", lambda _: -999, 10), "sign", "amount", r"amount is negative in 10"),
    (change("items", lambda _: "many", 50), "strays", "items", r"items does not fit its type in 2"),
    (change("id", lambda _: 7, 30), "repeats", "id", r"id repeats an earlier value in 3"),
    (change("region", lambda v: v.replace("South", "Sth")), "value", "region",
     r"region has a new value, 'Sth', in [23]\d"),
    (change("sku", str.lower, 10), "case", "sku", r"sku is in lower case in 10.*usually none"),
    (change("region", " {}".format, 3), "padding", "region", r"region begins or ends with a blank"),
    (change("sku", lambda v: v[:7]), "length", "sku",
     r"sku is shorter than usual: median 7 characters, usually 9$"),
    (change("day", lambda v: f"{v[8:]}/{v[5:7]}/{v[:4]}"), "format", "day",
     r"day is written in a new way, as '9/9/9999' and not as '9999-9-9', in 100%"),
    (change("day", lambda v: "2016" + v[4:]), "dates", "day",
     r"day is earlier than usual: median 2016-"),
    (change("note", lambda v: v.encode().decode("latin-1"), 10), "encoding", "note",
     r"note has a broken encoding in"),
    (lambda rows: [{**row, "amount": row["items"], "items": row["amount"]} for row in rows],
     "swapped", "amount", r"amount and items seem to be swapped"),
    (rename("sku", "article"), "renamed", "sku", r"sku is now called article$"),
    (lambda rows: [{**row, "tax": 1} for row in rows], "added", "tax", r"tax is a new column"),
    (lambda rows: [{k: row[k] for k in HEADER[:-1]} for row in rows], "removed", "note",
     r"note is missing, though the last 10 good runs had it"),
    (lambda rows: [{k: row[k] for k in reversed(HEADER)} for row in rows], "order", "note",
     r"the columns are in another order: column 1 is note, usually id"),
    (lambda rows: rows + rows[:100], "doubled", None, r"2\d.*% of the rows repeat an earlier row"),
    (lambda rows: [row for row in rows if row["region"] != "North"], "group", "region",
     r"'North' is gone from region, where it is usually [45]\d"),
    (lambda rows: rows[:30], "rows", None, r"only 30 rows came, usually 3\d\d to 3\d\d"),
    (lambda rows: [], "rows", None, r"no rows came"),
    (lambda rows: orders(7), "stale", None, r"the 3\d\d rows are the same as in run 8,"),
]  # fmt: skip


def test_each_kind_of_fault_gives_one_sentence_and_none_teaches(tapline):
    assert [deliver(tapline, orders(night)) for night in range(10)] == [[]] * 10
    for night, (spoil, kind, column, sentence) in enumerate(FAULTS, 10):
        found = deliver(tapline, spoil(orders(night)))
        assert [(each["kind"], each["column"]) for each in found] == [(kind, column)], found
        assert re.match(sentence, found[0]["message"])
    assert deliver(tapline, orders(40)) == []


def test_a_sampled_path_claims_only_what_its_sample_shows(tapline):
    def night(number):
        rows = orders(number, 5000)[:5000]
        return [{**row, "id": number * 5000 + at} for at, row in enumerate(rows)]

    assert [deliver(tapline, night(number)) for number in range(6)] == [[]] * 6
    (same,) = deliver(tapline, night(5))
    assert re.match(r"the number of rows and the [\d,]+ that were sampled are", same["message"])
    (twice,) = deliver(tapline, night(7) * 2)
    assert twice["message"] == "10,000 rows came, usually 5,000"
    (some,) = deliver(tapline, [row for row in night(8)[:2500] for _ in range(2)])
    assert re.match(r"at least \d+.*% of the rows repeat", some["message"])
    (cents,) = deliver(tapline, change("amount", in_cents, 5)(night(9)))
    assert re.match(r"amount has values that are about \d+ times their usual", cents["message"])


def test_judging_begins_after_five_runs(tapline):
    for night in range(4):
        deliver(tapline, orders(night))
    assert deliver(tapline, rename("sku", "article")(orders(4))) == []
    assert deliver(tapline, [])[0]["kind"] == "rows"
    verdicts = tapline.query("SELECT verdict, baseline_runs FROM runs WHERE id > 4")
    assert verdicts == [("too few runs", 4), ("unusual", 5)]


def test_a_change_teaches_once_it_has_lasted_or_is_marked_good(tapline):
    def is_marked(night, spoil=lambda rows: rows):
        return bool(deliver(tapline, spoil(orders(night))))

    assert not any(is_marked(night) for night in range(8))
    cents = change("amount", in_cents)
    assert [is_marked(night, cents) for night in range(8, 14)] == [True] * 4 + [False] * 2
    assert not is_marked(14), "going back is no fault"
    assert is_marked(15, change("amount", lambda v: in_cents(v) + "00"))

    lower = change("sku", str.lower)
    assert is_marked(16, lower)
    tapline("mark", "last", "good")
    assert not is_marked(17, lower)
    tapline("mark", "17", "bad")
    tapline("mark", "18", "bad")
    assert is_marked(18, lower)


def test_the_earliest_step_is_named_and_what_follows_from_it_is_not(tapline):
    def load(rows, step="cat"):
        line = f"tapline probe raw | {step} | tapline probe joined | tapline probe final >/dev/null"
        tapline("exec", "--name", "load", "-c", line, input=as_csv(rows))
        return [(f["path"], f["kind"], f["message"]) for f in findings(tapline)]

    assert [load(orders(night)) for night in range(7)] == [[]] * 7
    ((path, kind, _),) = load(change("amount", in_cents)(orders(7)))
    assert ("raw" in path, kind) == (True, "scale")
    ((path, kind, _),) = load(orders(8)[:25])
    assert ("raw" in path, kind) == (True, "rows")

    ((path, kind, message),) = load(orders(9)[:300], "awk 'NR % 20'")
    assert ("joined" in path, kind) == (True, "step")
    assert message == "285 rows came from the 300 of raw: 5% were lost, usually none"
    ((path, kind, message),) = load(orders(10)[:300], "awk '{print} NR % 4 == 0'")
    assert ("joined" in path, kind) == (True, "step")
    assert message == "375 rows came from the 300 of raw: 20% are extra, usually none"


@pytest.fixture
def publish(tapline, pb):
    """Publishes a run at a time of its own choosing, and returns the sentences of its findings."""
    server = tapline.start(BUILD / "tapline", "serve", stderr=subprocess.PIPE)
    assert b"collecting" in server.stderr.readline()
    with connected(pb, tapline.json("status")[0]["endpoint"]) as publisher:

        def run(time, took=SECOND, rows=None, **variables):
            records = [BEGIN, dict(task=1, task_begin=dict(name="Load"))]
            if rows is not None:
                records.append(dict(path=dict(key=1, source="orders")))
                count = dict(count=dict(path=1, rows=rows))
                records.append(count if rows >= 0 else dict(path=dict(key=1, uncounted=True)))
            for name, value in variables.items():
                records.append(dict(value=dict(kind="VARIABLE", name=name, text=b"%d" % value)))
            start, end = (dict(clock=at, time=MONDAY + at) for at in (time, time + took))
            records = [start | each for each in records] + [end | END | dict(task=1), end | END]
            publisher.run = str(uuid.uuid4())
            publisher.send(1, *records)
            return [each["message"] for each in findings(tapline)]

        yield run
    server.terminate()
    assert server.wait() == 0, server.stderr.read()


def test_a_variable_or_a_duration_far_from_its_range(publish):
    def night(number, seconds, revenue):
        day_of_month = (number + 21) % 30 + 1
        return publish(number * DAY, seconds * SECOND, revenue=revenue, day=day_of_month)

    assert [night(n, 60 + n, 800_000 + n % 2 * 20_000) for n in range(1, 9)] == [[]] * 8
    assert night(9, 100, 1_000_000) == []
    assert night(10, 65, 84_000_000) == ["revenue is 84,000,000, usually 800,000 to 1,000,000"]
    assert night(11, 900, 810_000) == ["Load took 15m 00s, usually 1m 01s to 1m 40s"]


def test_milliseconds_may_jitter_a_hundredfold(publish):
    times = [5] * 8 + [500, 1, 2500, 20]
    assert [publish(n * DAY, ms * 10**6) for n, ms in enumerate(times, 1)] == [[]] * len(times)


def test_a_weekly_rhythm_is_learnt_by_the_clock(publish):
    """The job misses a night now and then, so counting runs would lose track of the weekday."""
    days = [day for day in range(7, 37) if day not in (16, 23, 24)]
    marked = [day for day in days if publish(day * DAY, rows=(80 if day % 7 > 4 else 1000) + day)]
    assert marked == [12, 13], "only the first weekend"
    assert publish(37 * DAY, rows=110)[0].startswith("only 110 rows came, usually 1,0")
    assert publish(40 * DAY, rows=110) == []


def test_a_job_that_runs_every_minute_remembers_yesterday(publish):
    def morning(day):
        minutes = range(40)
        rows = [100] * 36 + [5000] * 4
        return [n for n in minutes if publish(day * DAY + n * 60 * SECOND, rows=rows[n])]

    assert morning(1) == [36, 37, 38, 39]
    assert publish(DAY + 40 * 60 * SECOND, rows=5000) == []
    assert morning(2) == []


def test_a_path_that_is_not_opened_has_no_rows_but_one_that_is_not_counted_may(publish):
    assert [publish(night * DAY, rows=500) for night in range(1, 7)] == [[]] * 6
    assert publish(7 * DAY, rows=-1) == []
    assert publish(8 * DAY) == ["no rows came, usually 500"]
