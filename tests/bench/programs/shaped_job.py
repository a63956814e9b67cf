"""Records runs of the package `job` that are large in one way only: SHAPE SIZE NIGHT...

A night is `good`, `wrong` (it has more rows, with other values), or `failed` (wrong, and it fails).
"""

import contextlib
import sys

import tapline

Rows = list[dict[str, object]]


def spell(number: int) -> str:
    """A word, since lines of a log that differ only in their numbers count as one."""
    return "".join("ghijklmnop"[int(digit)] for digit in str(number))


def step(task: str, path: str, rows: Rows) -> None:
    with tapline.task(task):
        tapline.variable("total", len(rows))
        tapline.info(f"{task} loaded {len(rows)} rows")
        tapline.tap(path, rows)


def work(shape: str, size: int, rows: Rows) -> None:
    step("first", "orders", rows)
    if shape == "columns":
        step("wide", "rows", [row | {f"c{n}": row["amount"] for n in range(size)} for row in rows])
    elif shape == "paths":
        for number in range(size):
            inputs = [f"step{number - 1}" if number else "orders"]
            tapline.tap(f"step{number}", rows, inputs=inputs)
    elif shape == "passes":
        for _ in range(size):
            step("load", "rows", rows)
    elif shape == "tasks":
        for number in range(size):
            step(f"load {spell(number)}", "rows", rows)


def main(shape: str, size: str, *nights: str) -> None:
    for night in nights:
        count, amount = (8, 1.5) if night == "good" else (40, None)
        with contextlib.suppress(ValueError), tapline.run("job"):
            work(shape, int(size), [{"id": id, "amount": amount} for id in range(count)])
            if night == "failed":
                raise ValueError("the load failed")


if __name__ == "__main__":
    main(*sys.argv[1:])
