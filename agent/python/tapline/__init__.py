"""Record what a data job does, and which rows go through it.

    import tapline

    with tapline.run("nightly"):
        orders = tapline.tap("orders", load_orders())
        tapline.info("loaded %d orders", len(orders))

Outside a run, nothing is recorded and `tap` only returns its data.

`read`, `runs` and `sql` give back what was recorded, as tables for Polars, pyarrow or DuckDB.
"""

import sys

# `python -m tapline` only starts another program, so it need not wait for the imports below.
if sys.argv[:1] == ["-m"] and sys.orig_argv[-len(sys.argv)] == "tapline":
    from .__main__ import main
    main()

from typing import TYPE_CHECKING

from ._events import LogHandler, debug, error, info, progress, warning
from ._native import VERSION as __version__
from ._scopes import Scope, run, start, task
from ._tap import tap
from ._tasks import Task, current, environment, parameters, secret, variable

__all__ = [
    "LogHandler",
    "Scope",
    "Task",
    "__version__",
    "current",
    "debug",
    "environment",
    "error",
    "info",
    "parameters",
    "progress",
    "run",
    "secret",
    "start",
    "tap",
    "task",
    "variable",
    "warning",
]

# Reading is loaded at its first use, so that a job that only records pays nothing for it.
if TYPE_CHECKING:
    from ._read import ReadError as ReadError, ReadWarning as ReadWarning  # noqa: F401
    from ._read import Table as Table, read as read, runs as runs, sql as sql  # noqa: F401
else:
    _READING = ["ReadError", "ReadWarning", "Table", "read", "runs", "sql"]

    def __getattr__(name: str) -> object:
        if name not in _READING:
            raise AttributeError(f"module 'tapline' has no attribute {name!r}")
        from . import _read

        return getattr(_read, name)

    def __dir__() -> list[str]:
        return [*globals(), *_READING]
