"""Prints the seconds that one tap() or describe() of a frame takes: LIBRARY tap|describe ROWS"""

import importlib
import sys
import time
from typing import Any

import tapline

NAMES = [f"column_{n}" for n in range(20)]
WORDS = [f"{word} {n}" for n in range(2500) for word in ("North", "south", "EAST", "West")]


def polars_frame(rows: int) -> Any:
    """Eight columns of integers, six of reals, two of times and four of text."""
    polars = importlib.import_module("polars")
    noise = [polars.int_range(rows, eager=True).hash(seed) for seed in range(20)]
    columns = [noise.pop() % 10 ** (n + 1) for n in range(8)]
    columns += [(noise.pop() / 2**61).exp() for _ in range(6)]
    columns += [(noise.pop() % 10**12).cast(polars.Datetime("ms")) for _ in range(2)]
    columns += [polars.Series(WORDS)[noise.pop() % 10 ** (n + 1)] for n in range(4)]
    return polars.DataFrame(dict(zip(NAMES, columns)))


def pandas_frame(rows: int) -> Any:
    """The same kinds of column."""
    numpy, pandas = map(importlib.import_module, ("numpy", "pandas"))
    noise = numpy.random.default_rng(1)
    columns = [noise.integers(0, 10 ** (n + 1), rows) for n in range(8)]
    columns += [numpy.exp(noise.random(rows) * 8) for _ in range(6)]
    columns += [noise.integers(0, 10**18, rows).astype("M8[ns]") for _ in range(2)]
    columns += [numpy.array(WORDS, object)[noise.integers(0, 10**n, rows)] for n in range(1, 5)]
    return pandas.DataFrame(dict(zip(NAMES, columns)), copy=False)


def main(library: str, way: str, rows: str) -> None:
    frame = (polars_frame if library == "polars" else pandas_frame)(int(rows))
    with tapline.run("bench"):
        # Each is called once beforehand, so that neither pays for what its library loads late.
        if way == "tap":
            tapline.tap("first", frame.head(100))
        else:
            frame.head(100).describe()
        start = time.perf_counter()
        if way == "tap":
            with tapline.task("Load"):  # its end closes the path, which finishes the profile
                tapline.tap("orders", frame)
        else:
            frame.describe()
        print(time.perf_counter() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
