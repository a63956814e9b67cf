"""A Python job that records itself. Run it, then ask `tapline report orders`. To see its rows,
first say `tapline tap add --next orders priced`, and afterwards `tapline export orders priced`."""

import argparse
import logging
from collections.abc import Iterator
from decimal import Decimal

import tapline

ITEMS = ["bolt", "nut", "washer"]


@tapline.task
def price(count: int) -> Iterator[dict[str, object]]:
    for number in range(1, count + 1):
        yield {"id": number, "item": ITEMS[number % 3], "price": number * Decimal("0.25")}


@tapline.run("orders")
def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--count", type=int, default=100)
    arguments = parser.parse_args()
    tapline.parameters(arguments, currency="EUR")
    orders = list(tapline.tap("priced", price(arguments.count)))
    logging.info("priced %d orders", len(orders))


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s", handlers=[tapline.LogHandler()])
    main()
