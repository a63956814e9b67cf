"""What calls.c does, for the ways that Python has: rows|threads COUNT [FOLDER]"""

import csv
import logging
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import tapline

THREADS = 64
TEXT = f"{'Batch was loaded, and no row was refused':.<80}"


def send_rows(count: int, file: str | None) -> None:
    send: Callable[[dict[str, object]], object] = partial(tapline.tap, "step")
    if file:
        send = csv.DictWriter(open(file, "w", buffering=1), ["id", "name", "amount"]).writerow
    for number in range(count):
        send({"id": number, "name": "Ada Lovelace", "amount": number % 977})


def publish(count: int, file: str | None) -> None:
    logging.basicConfig(filename=file, level=logging.INFO)
    say = logging.info if file else tapline.info

    def publish_share(first: int) -> None:
        for _ in range(first, count, THREADS):
            say(TEXT)

    with ThreadPoolExecutor(THREADS) as threads:
        list(threads.map(publish_share, range(THREADS)))


def main(way: str, count: str, folder: str | None = None) -> None:
    if not folder:
        tapline.start("calls")
    start = time.perf_counter()
    {"rows": send_rows, "threads": publish}[way](int(count), folder and f"{folder}/lines")
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
