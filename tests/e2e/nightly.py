"""A nightly job with two probes and no tap, whose nights can be spoilt."""

import random

COUNTRIES = ["DE", "FR", "NO", "SE"]
PIPELINE = "tapline probe raw < orders.csv | cat | tapline probe clean > /dev/null"
GOOD_NIGHTS = 8


def orders(day, spoil=None):
    chance = random.Random(day)
    lines = ["id,country,amount"]
    for n in range(400 + chance.randrange(20)):
        amount = f"{chance.uniform(20, 60):.2f}"
        row = dict(id=day * 1000 + n, country=chance.choice(COUNTRIES), amount=amount)
        lines.append(",".join(map(str, {**row, **(spoil(row) if spoil else {})}.values())))
    return "\n".join(lines) + "\n"


def in_cents(row):
    return dict(amount=f"{float(row['amount']) * 100:.2f}")


def with_strays(row):
    return dict(amount="oops") if row["id"] % 10 == 3 else {}


class Nightly:
    def __init__(self, tapline):
        self.tapline, self.day = tapline, 0

    def __call__(self, spoil=None, *options, then=""):
        self.day += 1
        (self.tapline.folder / "orders.csv").write_text(orders(self.day, spoil))
        self.tapline("exec", "--name", "nightly", *options, "-c", PIPELINE + then)

    def settle(self):
        for _ in range(GOOD_NIGHTS):
            self()
        return self
