"""Messages: sent directly, or through the `logging` module."""

import logging
from typing import Protocol

from . import _native
from ._tasks import current
from ._values import text_of


class Fire(Protocol):
    def __call__(self, message: object, /, *values: object, code: int = 0) -> bool:
        """Records `message % values`. False means that nobody listens for such messages."""


def _format(message: object, values: tuple[object, ...]) -> str:
    text = text_of(message)
    try:
        return text % values if values else text
    except Exception:
        return " ".join([text, *map(text_of, values)])


def _firing(event_type: int) -> Fire:
    def fire(message: object, /, *values: object, code: int = 0) -> bool:
        task = current()
        if task is None:
            return False
        text = message if type(message) is str and not values else _format(message, values)
        return task._handle.fire(event_type, text, None, code, 0)

    fire.__doc__ = Fire.__call__.__doc__
    return fire


debug = _firing(_native.DIAGNOSTIC)
info = _firing(_native.INFORMATION)
warning = _firing(_native.WARNING)
error = _firing(_native.ERROR)


def progress(percent: float, message: object = "") -> bool:
    """Records how far the current task has come."""
    task = current()
    whole = int(min(percent, 100)) if percent > 0 else 0
    return bool(task and task._handle.fire(_native.PROGRESS, text_of(message), None, 0, whole))


# By tens of logging's levels.
_EVENT_TYPES = [_native.DIAGNOSTIC] * 2 + [_native.INFORMATION, _native.WARNING]


class LogHandler(logging.Handler):
    """Sends records to the current task, with the logger's name as their source."""

    def handle(self, record: logging.LogRecord) -> bool:
        """As the base class, but for its lock: the library has its own."""
        verdict: object = self.filter(record) if self.filters else True
        if verdict:
            self.emit(verdict if isinstance(verdict, logging.LogRecord) else record)
        return bool(verdict)

    def emit(self, record: logging.LogRecord) -> None:
        task = current()
        if task is None:
            return
        try:
            plain = not (self.formatter or record.exc_info or record.exc_text or record.stack_info)
            text = record.getMessage() if plain else self.format(record)
            level = record.levelno
            event_type = _EVENT_TYPES[level // 10] if level < logging.ERROR else _native.ERROR
            task._handle.fire(event_type, text, record.name, 0, 0)
        except Exception:
            self.handleError(record)
