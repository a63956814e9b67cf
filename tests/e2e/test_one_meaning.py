"""Every command gives a value the same meaning.

Values are made first and then written untidily, so the right answers need no parsing. Each column
name has another kind in each run, and in the third table of each run."""

import random
from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from typing import Callable

import pytest

from extension import ask_extension

pytestmark = pytest.mark.ordinary_build

ROWS = 40
STRAY = "n/a"


@dataclass
class Kind:
    draw: Callable  # makes a value
    write: Callable  # spells it in a file, not always in the same way
    read: Callable  # takes it back from an answer
    literal: Callable = str
    has_gaps: bool = True  # blanks and strays


def kinds(dice, separator):
    def number(text):
        return Decimal(str(text))

    def quoted(value):
        return f"'{value}'"

    def money(value):
        text = f"{value:,.2f}" if dice.random() < 0.7 else f"{value:.2f}"
        return text.translate(str.maketrans(",.", ".,")) if separator == ";" else text

    def zoned(value):
        local = value.astimezone(timezone(timedelta(minutes=dice.choice([0, 60, -480, 330]))))
        return local.isoformat(dice.choice("T ")).replace("+00:00", "Z")

    def cents():
        return Decimal(dice.choice([10010, 20020, -30030, 900, dice.randint(-9**7, 9**8)])) / 100

    noon = datetime(2026, 3, 28, 12, tzinfo=timezone.utc)
    codes = ["007", "7", "+47", "47", "1E3", "1000", "10E2", "0100", "9"]
    return [
        Kind(lambda: Decimal(dice.choice([9, 10, 100, dice.randint(-50, 5000)])),
             lambda value: dice.choice(["{}", "{}", " {} "]).format(value), number),
        Kind(cents, money, number),
        Kind(lambda: abs(cents()), lambda value: f"€{money(value)}", number),
        Kind(lambda: date(2025, 12, 1) + timedelta(dice.randrange(70)),
             lambda value: f"{value:%d/%m/%Y}", date.fromisoformat, quoted),
        Kind(lambda: noon + timedelta(minutes=30 * dice.randrange(40)), zoned,
             datetime.fromisoformat, quoted),
        Kind(lambda: dice.choice(codes), str, str, quoted, has_gaps=False),
        Kind(lambda: dice.choice(["red", "Red", "green", "9", "10", "é", "blue", "sky", "a b"]),
             str, str, quoted, has_gaps=False),
    ]


@dataclass
class Column:
    name: str
    kind: Kind
    values: list  # None for a blank or a stray
    texts: list

    @classmethod
    def make(cls, dice, name, kind):
        gaps = 0.2 if kind.has_gaps else 0
        values = [None if dice.random() < gaps else kind.draw() for _ in range(ROWS)]
        texts = [dice.choice(["", STRAY]) if v is None else kind.write(v) for v in values]
        return cls(name, kind, values, texts)

    def changed(self, dice):
        """The same column after a step that changes a few values, and spells all of them anew."""
        values = [self.kind.draw() if dice.random() < 0.15 else v for v in self.values]
        texts = [text if v is None else self.kind.write(v) for v, text in zip(values, self.texts)]
        return Column(self.name, self.kind, values, texts)

    @property
    def present(self):
        return sorted(value for value in self.values if value is not None)

    @property
    def pivot(self):
        return self.present[len(self.present) // 2]

    @property
    def is_numeric(self):
        return isinstance(self.pivot, Decimal)

    def ids(self, test):
        return [n for n, value in enumerate(self.values) if value is not None and test(value)]

    def tests(self):
        """Conditions that both SQL and --where take, with the rows that they keep."""
        name, pivot = self.name, self.pivot
        literal = self.kind.literal(pivot)
        return {
            f"{name} > {literal}": self.ids(lambda value: value > pivot),
            f"NOT {name} > {literal}": self.ids(lambda value: value <= pivot),
            f"{name} = {literal}": self.ids(lambda value: value == pivot),
        }

    def value_of(self, text):
        """The value of a cell that a command shows, either as it was recorded or as it is read."""
        if text in self.texts:
            return self.values[self.texts.index(text)]
        return None if text is None else self.kind.read(text)


def write(tapline, name, columns, separator):
    def cell(text):
        return f'"{text}"' if separator in text else text

    lines = [["id", *(column.name for column in columns)]]
    lines += [[str(n), *(cell(column.texts[n]) for column in columns)] for n in range(ROWS)]
    (tapline.folder / name).write_text("".join(separator.join(line) + "\n" for line in lines))


def record(tapline, dice, run):
    """Returns the columns of the paths `before` and `after`."""
    separator = ",;,"[run - 1]
    every = kinds(dice, separator)
    every = every[run:] + every[:run]
    before = [Column.make(dice, f"c{n}", kind) for n, kind in enumerate(every)]
    after = [column.changed(dice) for column in before]
    other = [Column.make(dice, f"c{n}", kind) for n, kind in enumerate(reversed(every))]
    files = {"before": before, "after": after, "other": other}
    for name, columns in files.items():
        write(tapline, name, columns, separator)
        tapline("tap", "add", "--next", "job", name)
    for column in before:
        tapline("tap", "add", "--next", "job", "sifted", "--where", list(column.tests())[run - 1])
    script = [f"tapline probe {name} <{name}" for name in files] + ["tapline probe sifted <before"]
    tapline("exec", "--name", "job", "-c", f"({'; '.join(script)}) >/dev/null")
    return before, after


def check_sql(tapline, run, column, later):
    name, present, read = column.name, column.present, column.kind.read
    rows = f'FROM "job/before" WHERE _run = {run} AND id IN (SELECT id FROM "job/other")'
    joined = f'"job/before" a JOIN "job/after" b USING (_run, {name}) WHERE _run = {run}'
    lists = [f"SELECT id {rows} AND {test}" for test in column.tests()]
    lists.append(f"SELECT id {rows} AND {name} NOT NULL ORDER BY {name}, id")
    lists.append(f"SELECT id {rows} AND _strays ->> '{name}' = '{STRAY}'")
    query = (
        f"SELECT min({name}), max({name}), sum({name}), count(DISTINCT {name}),"
        f" (SELECT count(*) FROM {joined}), "
        + ", ".join(f"(SELECT group_concat(id) FROM ({each}))" for each in lists) + rows
    )
    (found,) = [tuple(row.values()) for row in tapline.json("sql", query)]
    assert ask_extension(tapline, query) == [[found]]
    least, greatest, total, distinct, pairs, *listed = found
    assert (read(least), read(greatest), distinct) == (present[0], present[-1], len(set(present)))
    assert not column.is_numeric or read(total) == sum(present)
    assert pairs == sum(later.values.count(value) for value in present)
    assert [[int(n) for n in ids.split(",")] if ids else [] for ids in listed] == [
        *column.tests().values(),
        sorted(column.ids(lambda _: True), key=column.values.__getitem__),
        [n for n, text in enumerate(column.texts) if text == STRAY],
    ]


def check_filters(tapline, run, column, tap):
    for test, wanted in column.tests().items():
        kept = tapline.json("export", run, "before", "--where", test)
        assert [int(row["id"]) for row in kept] == wanted, test
        assert [row[column.name] for row in kept] == [column.texts[n] for n in wanted]
    kept = tapline.json("sql", f"SELECT id FROM tap_{tap}")
    assert [row["id"] for row in kept] == list(column.tests().values())[run - 1]


def check_grid(web, run, column):
    page = web.get(f"runs/{run}/rows", path="before", sort=column.name, column="id")
    ids = [int(row["cells"][0]) for row in page["rows"]]
    assert len(ids) == ROWS
    assert [n for n in ids if column.values[n] is not None] == sorted(
        column.ids(lambda _: True), key=column.values.__getitem__
    )


def check_charts(web, run, column, amounts):
    if not isinstance(column.pivot, str):
        drawn = web.get(f"runs/{run}/chart", path="before", chart="histogram", x=column.name)
        assert drawn["drawn"] == len(column.present)
        ends = [drawn["x"]["min"], drawn["x"]["max"]]
        assert not column.is_numeric or ends == [float(column.present[n]) for n in (0, -1)]
        return
    axes = {"x": column.name, "y": amounts.name}
    drawn = web.get(f"runs/{run}/chart", path="before", chart="column", **axes)
    totals = Counter()
    for label, amount in zip(column.values, amounts.values):
        if amount is not None:
            totals[label] += amount
    assert {bar["label"]: Decimal(str(bar["sum"])) for bar in drawn["bars"]} == dict(totals)


def check_profile(web, run, column):
    profiles = web.get(f"runs/{run}/profile", path="before", whole=1)["profiles"]
    (profile,) = [each for each in profiles if each["column"] == column.name]
    present = column.present
    assert [column.value_of(profile[end]) for end in ("min", "max")] == [present[0], present[-1]]
    assert profile["distinct"] == len(set(present)) + (STRAY in column.texts)
    assert not column.is_numeric or Decimal(str(profile["sum"])) == sum(present)


def check_diff(tapline, run, before, after):
    options = ["--from", "before", "--to", "after", "--key", "id"]
    (answer,) = tapline.json("diff", run, *options, status=1)
    changed = {each["column"]: each["rows_changed"] for each in answer["changed_columns"]}
    assert changed == +Counter({
        old.name: sum(one != other for one, other in zip(old.values, new.values))
        for old, new in zip(before, after)
    })


def check_trace(tapline, run, column, later):
    """The key is one that the step kept, since trace would look for another form of a lost one."""
    key = max(set(column.present) & set(later.present))
    (answer,) = tapline.json("trace", run, f"{column.name}={key}")
    seen = {step["path"]: step["rows"] for step in answer["steps"]}
    assert (seen["before"], seen["after"]) == (column.values.count(key), later.values.count(key))


def test_every_command_gives_the_answer_that_python_does(tapline, web):
    dice = random.Random(16)
    runs = {run: record(tapline, dice, run) for run in (1, 2, 3)}
    for run, (before, after) in runs.items():
        first_filter = (run - 1) * (3 + len(before)) + 4
        amounts = next(column for column in before if column.kind.write.__name__ == "money")
        for n, (column, later) in enumerate(zip(before, after)):
            check_sql(tapline, run, column, later)
            check_filters(tapline, run, column, first_filter + n)
            check_grid(web, run, column)
            check_charts(web, run, column, amounts)
            check_profile(web, run, column)
            check_trace(tapline, run, column, later)
        check_diff(tapline, run, before, after)
