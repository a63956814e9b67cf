"""Record what a data job does, and which rows go through it.

    import tapline

    with tapline.run("nightly"):
        orders = tapline.tap("orders", load_orders())
        tapline.info("loaded %d orders", len(orders))

Outside a run, nothing is recorded and `tap` only returns its data.
"""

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
