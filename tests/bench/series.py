"""Series of runs to score the verdict on: tables as jobs deliver them, and ways to spoil one."""

import csv
import itertools
import lzma
import math
import random
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pathlib import Path

Row = list[str]
Table = list[Row]  # with its header
Chance = random.Random
FIRST_DAY = date(2025, 1, 13)
CLEAN_START = 14
SPOILT_EVERY = 5


def skewed(chance: Chance, count: int) -> int:
    """A number under `count`, of which the low ones are much the commonest."""
    return int((count + 1) ** chance.random()) - 1


def make_words(chance: Chance, count: int, vowels: str = "aeiou") -> list[str]:
    def syllable() -> str:
        return chance.choice("bdfghklmnprstvw") + chance.choice(vowels)

    return ["".join(syllable() for _ in range(chance.randint(1, 4))) for _ in range(count)]


def flights(corpus: Path) -> Iterator[Table]:
    """Each day's flights from New York in 2013, with its storms and holidays."""
    with lzma.open(corpus / "daily" / "flights.csv.xz", "rt", newline="") as file:
        lines = csv.reader(file)
        header = next(lines)
        for _, day in itertools.groupby(lines, key=lambda row: row[:3]):
            yield [header, *day]


def sales(chance: Chance) -> Iterator[Table]:
    """A shop's invoice lines. Days differ twentyfold in size, and one invoice can fill much of one.
    There are returns, guests with no customer number, stock corrections, and huge outliers."""
    words = make_words(chance, 400)
    countries = [word.title() for word in make_words(chance, 35)]
    goods = [
        (
            f"{chance.randint(10000, 90000)}{chance.choice(['', '', '', '', 'A', 'B'])}",
            " ".join(chance.sample(words, chance.randint(2, 6))).upper() + " " * (n % 6 == 0),
            round(chance.lognormvariate(0.7, 0.9), 2),
        )
        for n in range(2000)
    ]
    numbers = itertools.count(536000)

    def invoice(time: datetime) -> Iterator[Row]:
        kind = chance.choices(["sale", "guest", "return", "correction"], [74, 5, 15, 6])[0]
        abroad = kind != "guest" and chance.random() < 0.1
        country = countries[1 + skewed(chance, 34) if abroad else 0]
        customer = str(chance.randint(12000, 18000)) if kind in ("sale", "return") else ""
        number = f"{'C' * (kind == 'return')}{next(numbers)}"
        lines = {"sale": 2.5, "guest": 3.6, "return": 0.3, "correction": -9}[kind]
        for _ in range(min(math.ceil(chance.lognormvariate(lines, 1)), 700)):
            code, text, price = goods[min(skewed(chance, 2000) + chance.randrange(150), 1999)]
            count = chance.choice([1, 1, 1, 2, 2, 3, 4, 6, 6, 10, 12, 12, 24, 48])
            if kind == "guest":
                count, price = chance.choice([1, 1, 1, 2, 3]), round(price * 2, 2)
            if chance.random() < 0.0005:
                count, price = chance.choice([(80000, price), (1, 13541.33), (4800, 0.0)])
            if kind == "correction":
                text, price = chance.choice(["", "", "", "damaged", "check", "?"]), 0.0
            sign = "-" if kind in ("return", "correction") else ""
            row = [number, code, text, f"{sign}{count}", str(time), str(price), customer, country]
            yield from [row] * (1 + (kind == "sale" and chance.random() < 0.012))

    header = "invoice item description quantity sold_at price customer country".split()
    for day in range(365):
        if day % 7 == 5:
            continue
        opening = datetime.combine(FIRST_DAY + timedelta(day), datetime.min.time())
        season = 1 + 1.2 * math.exp(-(((day - 310) / 35) ** 2))
        count = round(65 * season * chance.lognormvariate(0, 0.35) * (0.6 if day % 7 == 6 else 1))
        minutes = sorted(chance.triangular(480, 1100) // 1 for _ in range(count))
        yield [header, *(row for at in minutes for row in invoice(opening + timedelta(minutes=at)))]


def posts(chance: Chance) -> Iterator[Table]:
    """Weekly batches of 30 to 95 posts: free text with some accents, and categories."""
    words = make_words(chance, 1500, "aaaeeeiiooouuaeiouaeiouaeioué")
    outlets = [word.title() for word in make_words(chance, 14)]
    lines = itertools.count(1)

    def sentence(length: int) -> str:
        text = " ".join(words[skewed(chance, 1500)] for _ in range(max(length, 1)))
        return text.capitalize() + chance.choice(["", "", ".", ".", "?", "!", f" {length}%"])

    header = "line week published outlet type title text likes link checked".split()
    for week in range(156):
        monday, rows = FIRST_DAY + timedelta(weeks=week), []
        interest = [chance.lognormvariate(0, 0.4) / (n + 1) for n in range(len(outlets))]
        for _ in range(chance.randint(30, 95)):
            outlet = chance.choices(outlets, interest)[0]
            rows.append([
                str(next(lines)),
                str(week % 52 + 1),
                str(monday + timedelta(chance.randrange(7))),
                outlet,
                chance.choices(["article", "video", "photo", "event"], [70, 20, 9, 1])[0],
                sentence(chance.randint(3, 12)),
                sentence(int(chance.lognormvariate(3, 0.8))) if chance.random() < 0.9 else "",
                str(int(chance.lognormvariate(3, 1.8))),
                f"https://{outlet.lower()}.example/{chance.getrandbits(40):x}",
                chance.choice(["true", "false"]),
            ])  # fmt: skip
        yield [header, *rows]


def order(chance: Chance, number: int, day: date) -> Row:
    return [
        str(number),
        str(day),
        chance.choices(["North", "South", "East", "West"], [4, 3, 2, 1])[0],
        chance.choices(["paid", "open", "refunded"], [80, 17, 3])[0],
        f"{chance.lognormvariate(3.7, 0.6):.2f}",
        str(1 + skewed(chance, 9)),
        f"SKU-{chance.randrange(5000):04}",
    ]


ORDER = "id day region status amount items sku".split()


def office(chance: Chance) -> Iterator[Table]:
    """Orders that double in the year, with a tenth as many at weekends."""
    numbers = itertools.count(1)
    for day in range(210):
        size = 400 * 2 ** (day / 365) * chance.lognormvariate(0, 0.1) / (10 if day % 7 > 4 else 1)
        today = FIRST_DAY + timedelta(day)
        yield [ORDER, *(order(chance, next(numbers), today) for _ in range(round(size)))]


def minutes(chance: Chance) -> Iterator[Table]:
    """A job that runs every minute, on anything from no rows to a few dozen."""
    numbers = itertools.count(1)
    for minute in range(400):
        rate = 14 + 12 * math.cos(minute / 50)
        size = sum(chance.random() < rate / 200 for _ in range(200))
        today = FIRST_DAY + timedelta(minute // 250)
        yield [ORDER, *(order(chance, next(numbers), today) for _ in range(size))]


def snapshot(chance: Chance) -> Iterator[Table]:
    """A whole table each night, which grows by a few rows."""
    rows = [order(chance, number, FIRST_DAY - timedelta(number % 700)) for number in range(600)]
    for day in range(150):
        for _ in range(chance.randint(1, 14)):
            rows.append(order(chance, len(rows), FIRST_DAY + timedelta(day)))
        yield [ORDER, *rows]


def lookup(chance: Chance) -> Iterator[Table]:
    """A table that stays the same, but for a new row every month or so."""
    rows = [order(chance, number, FIRST_DAY - timedelta(number * 9)) for number in range(120)]
    for day in range(150):
        if chance.random() < 0.03:
            rows.append(order(chance, len(rows), FIRST_DAY + timedelta(day)))
        yield [ORDER, *rows]


MADE = {each.__name__: each for each in (sales, posts, office, minutes, snapshot, lookup)}


@dataclass
class Delivery:
    table: Table
    fault: str = ""
    columns: tuple[str, ...] = ()  # one of which the first finding should name


def are_numbers(values: list[str]) -> bool:
    return all(re.fullmatch(r"-?[\d.]+", value) for value in values)


def are_capitalised(values: list[str]) -> bool:
    return all(value != value.lower() for value in values[:40])


def are_categories(values: list[str]) -> bool:
    return len(set(values)) <= min(len(values) / 3, 40) and all(map(str.isalpha, values))


def are_dates(values: list[str]) -> bool:
    return all(re.match(r"\d{4}-\d\d-\d\d", value) for value in values)


def have_accents(values: list[str]) -> bool:
    return sum(not value.isascii() for value in values) > len(values) / 3


Fits = Callable[[list[str]], bool]

# Each has the columns that it suits, the share of their values that it changes, and how.
CELL_FAULTS: dict[str, tuple[Fits, float, Callable[[str], str]]] = {
    "unit": (are_numbers, 1, lambda value: f"{float(value) * 100:.0f}"),
    "blanks": (bool, 0.3, lambda value: ""),
    "zeros": (are_numbers, 0.3, lambda value: "0"),
    "filler": (are_numbers, 0.2, lambda value: "-999"),
    "placeholder": (bool, 0.1, lambda value: "N/A"),
    "case": (are_capitalised, 0.25, str.lower),
    "padding": (are_capitalised, 0.4, lambda value: value + " "),
    "spelling": (are_categories, 0.15, lambda value: value[:-1] + value[-1] * 2),
    "encoding": (have_accents, 0.25, lambda value: value.encode().decode("latin-1")),
    "date format": (are_dates, 0.2, lambda value: f"{value[8:10]}.{value[5:7]}.{value[:4]}"),
}
FAULTS = [*CELL_FAULTS, "swap", "dropped", "group", "doubled", "cut", "stale"]


def spoil(fault: str, table: Table, previous: Table, chance: Chance) -> Delivery | None:
    """Returns None if the table has nothing that the fault could show in."""
    header, *rows = map(list, table)
    filled = [[row[i] for row in rows if row[i]] for i in range(len(header))]
    fits = {"swap": are_numbers, "group": are_categories}.get(fault, bool)
    fits = CELL_FAULTS[fault][0] if fault in CELL_FAULTS else fits
    suitable = [i for i, values in enumerate(filled) if len(set(values)) > 2 and fits(values)]
    if len(rows) < 20 or len(suitable) <= (fault == "swap"):
        return None
    if fault == "stale" and table == previous:
        return None
    chance.shuffle(suitable)
    one, other = suitable[0], suitable[-1]
    if fault in CELL_FAULTS:
        _, share, change = CELL_FAULTS[fault]
        for row in chance.sample(rows, round(len(rows) * share)):
            row[one] = row[one] and change(row[one])
        return Delivery([header, *rows], fault, (header[one],))
    if fault == "swap":
        for row in rows:
            row[one], row[other] = row[other], row[one]
        return Delivery([header, *rows], fault, (header[one], header[other]))
    if fault == "dropped":
        return Delivery([row[:one] + row[one + 1:] for row in table], fault, (header[one],))
    largest = Counter(filled[one]).most_common(1)[0][0]
    remaining = {
        "group": [row for row in rows if row[one] != largest],
        "doubled": rows + rows[: len(rows) // 3],
        "cut": rows[: len(rows) // 10],
        "stale": previous[1:],
    }
    return Delivery([header, *remaining[fault]], fault)


def deliveries(tables: Iterator[Table], chance: Chance) -> Iterator[Delivery]:
    """After a clean start, every fifth table gets the next fault that suits it."""
    faults = itertools.cycle(chance.sample(FAULTS, len(FAULTS)))
    previous: Table = []
    turn = chance.randrange(SPOILT_EVERY)
    for number, table in enumerate(tables):
        is_due = number >= CLEAN_START and number % SPOILT_EVERY == turn
        tries = itertools.islice(faults, len(FAULTS) * is_due)
        spoilt = (spoil(fault, table, previous, chance) for fault in tries)
        yield next(filter(None, spoilt), Delivery(table))
        previous = table
