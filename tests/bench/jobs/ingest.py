"""Messages, from the first being published to the last being committed."""

import csv
import time
from functools import partial

from measure import Contender, Sample, compare, expect, run
from syslogs import by_rsyslog, by_syslog_ng
from workshop import Home, Workshop

SOURCE = "customers.Data Flow Task1"


def store_messages(workshop: Workshop, home: Home) -> Sample:
    """From the first message's time: the bare loop does not count reading its input either."""
    home.run(workshop.program("publish"), workshop.messages)
    home.catch_up()
    committed = time.time_ns()
    (published,) = home.query("SELECT time FROM events WHERE type = 70 ORDER BY id LIMIT 1")
    workshop.expect_messages(home)
    return Sample((committed - published) / 1e9, home.collector_peak(), "")


def measure(workshop: Workshop) -> None:
    as_csv = workshop.fresh("messages.csv")
    with workshop.messages.open() as lines, as_csv.open("w", newline="") as file:
        rows = ((time.time_ns(), SOURCE, code, line[:-1]) for code, line in enumerate(lines))
        csv.writer(file, lineterminator="\n").writerows(rows)

    def tapline(check: bool) -> Sample:
        with workshop.empty_home() as home:
            return store_messages(workshop, home)

    def sqlite(check: bool) -> Sample:
        shell = [workshop.peer("sqlite3"), workshop.fresh("messages.db")]
        sample = run(
            *shell,
            "PRAGMA page_size = 65536",
            "CREATE TABLE events (time INTEGER, source TEXT, code INTEGER, message TEXT)",
            f".import --csv '{as_csv}' events",
        )
        stored = run(*shell, "SELECT count(*) FROM events WHERE length(message) = 80").stdout
        expect(int(stored), workshop.message_count, "messages imported")
        return sample

    def bare_insert(check: bool) -> Sample:
        database = workshop.fresh("messages.db")
        sample = run(workshop.program("insert_sqlite"), workshop.messages, database)
        count = "SELECT count(DISTINCT code) FROM events WHERE length(message) = 80"
        stored = run(workshop.peer("sqlite3"), database, count).stdout
        expect(int(stored), workshop.message_count, "messages inserted")
        return sample.by_its_own_clock()

    compare(
        f"A message from publish to committed, {workshop.message_count:,} in a row",
        workshop.runs,
        [
            Contender("Tapline", tapline),
            Contender("rsyslog, on a tenth", partial(by_rsyslog, workshop), target=10),
            Contender("syslog-ng, on a tenth", partial(by_syslog_ng, workshop), target=6),
            Contender("sqlite3 .import", sqlite, target=1),
            Contender("bare SQLite insert", bare_insert),
        ],
        per=workshop.message_count,
    )
