"""Open runs and tasks, which of them is current, and how child processes find them."""

import atexit
import contextlib
import functools
import os
import sys
import threading
import traceback
from collections.abc import Iterator
from contextvars import ContextVar

from . import _native, _values
from ._path import Path

active: ContextVar["Task | None"] = ContextVar("tapline", default=None)

_lock = threading.RLock()  # for all that follows, the tree of tasks, and our part of os.environ
_runs: list["Task"] = []  # the first stands in where none is active, and children report to it
_joined: list["Task | None"] = []  # the task that started this process, once it was looked for
_replaced: dict[str, str | None] = {}  # what the environment had before the first run
_secrets: list[str] = []  # declared for the whole process, perhaps before any run
_warned = False


class Task:
    """A run, or a step of one. Once it has ended, nothing done with it has any effect."""

    def __init__(self, handle: _native.Task, parent: "Task | None" = None) -> None:
        self._handle = handle
        self._parent = parent
        self._open = True
        self._children: set[Task] = set()
        self._paths: dict[str, Path] = {}
        self._reported: object = None  # the exception whose traceback an inner task has recorded
        self._earlier_exception = getattr(sys, "last_value", None) if parent is None else None
        self.uuid: str = parent.uuid if parent else handle.uuid()

    def end(self, error: BaseException | None = None) -> None:
        """Ends it, with all that is open inside it, as `error` would have."""
        outcome, exit_code = _outcome(error)
        if self._open and error is not None and outcome == _native.FAILED:
            self._report(error)
        with _lock:
            if not self._open:
                return
            self._close()
            if self._parent:
                self._parent._children.discard(self)
            else:
                self._leave_process()
        self._handle.end(outcome, exit_code)

    def _close(self) -> None:
        inside = [self]
        while inside:
            task = inside.pop()
            task._open = False
            inside.extend(task._children)

    def _leave_process(self) -> None:
        _warn_of(self)
        if self in _runs:
            _runs.remove(self)
            _publish()

    def _report(self, error: BaseException) -> None:
        """The innermost task records a traceback, and the run records it again at full length."""
        summary = (id(error), _values.text_of(error))
        if self._parent:
            self._parent._reported = summary
            if self._reported == summary:
                return
        if isinstance(error, SystemExit):
            text = f"SystemExit: {summary[1]}"
        else:
            text = "".join(traceback.format_exception(error)).rstrip()
        self._handle.fire(_native.ERROR, text, None, 0, 0)

    def _begin(self, name: str) -> "Task":
        with _lock:
            child = Task(self._handle.begin(name), self)
            child._open = self._open
            self._children.add(child)
        return child

    def _path(self, name: str) -> Path:
        with _lock:
            if name not in self._paths:
                describe = functools.partial(_values.describe, self._handle.hides)
                self._paths[name] = Path(name, self._handle, self._handle.path(name, describe))
            return self._paths[name]

    def _settings(self) -> dict[str, str]:
        settings = self._handle.environment().split("\0")
        return dict(setting.split("=", 1) for setting in settings if setting)


def _outcome(error: BaseException | None) -> tuple[int, int]:
    """With the exit status that it asks for, or 0."""
    if error is None or isinstance(error, GeneratorExit):
        return _native.SUCCEEDED, 0
    if isinstance(error, SystemExit):
        code = error.code & 0xFF if isinstance(error.code, int) else int(error.code is not None)
        return _native.FAILED if code else _native.SUCCEEDED, code
    canceled = getattr(sys.modules.get("asyncio"), "CancelledError", KeyboardInterrupt)
    stopped = isinstance(error, (KeyboardInterrupt, canceled))
    return _native.CANCELED if stopped else _native.FAILED, 0


def _warn_of(task: Task) -> None:
    global _warned
    if not _warned and (problem := task._handle.problem()):
        _warned = True
        with contextlib.suppress(OSError):
            os.write(2, os.fsencode(f"tapline: {problem}\n"))


def _set_environment(settings: dict[str, str]) -> None:
    """New settings go in before old ones go, as another thread may be starting a process."""
    for name, value in settings.items():
        _replaced.setdefault(name, present := os.environ.get(name))
        if present != value:
            os.environ[name] = value
    for name in _replaced.keys() - settings.keys():
        if (earlier := _replaced.pop(name)) is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = earlier


def _publish() -> None:
    with _lock:
        outermost = _runs[0] if _runs else _joined[0] if _joined else None
        _set_environment(outermost._settings() if outermost else {})


def nearest_open(task: Task | None) -> Task | None:
    while task is not None and not task._open:
        task = task._parent
    return task


def current() -> Task | None:
    """The task that is being recorded here, if any. A new thread starts in the process's run."""
    task = active.get()
    if task is not None and (task._open or (task := nearest_open(task))):
        return task
    for task in _runs:
        return task
    if not _joined:
        with _lock:
            if not _joined and not _runs:
                handle = _native.join()
                _joined.append(Task(handle) if handle else None)
        return current()
    return _joined[0]


def begin_run(name: str, logging: int, last_rows: int, mask: str | None) -> Task:
    """Inside a run it is a task. Beside one, as in another thread, it is a run of its own."""
    with _lock:
        outer = nearest_open(active.get())
        if outer and not (mask or last_rows):
            return outer._begin(name)
        # Settings belong to a run's handle, which the library nests by the environment.
        outer = outer or (_joined[0] if _joined else None)
        _set_environment(outer._settings() if outer else {})
        try:
            task = Task(_native.run(os.fsencode(name.replace("\0", "")), logging, last_rows, mask))
            for text in _secrets:
                task._handle.secret(None, text)
            _runs.append(task)
        finally:
            _publish()
        _warn_of(task)
        return task


def environment() -> dict[str, str]:
    """`os.environ`, changed so that a child process reports inside the current task."""
    task = current()
    return {**os.environ, **(task._settings() if task else {})}


def secret(value: object) -> None:
    """Keeps `value` out of all that is recorded from now on, here and in child processes."""
    current()  # so that a child process has joined
    with _lock:
        if value is None or (text := _values.text_of(value)) in _secrets:
            return
        _secrets.append(text)
        for task in filter(None, [*_joined, *_runs]):
            task._handle.secret(None, text)
        _publish()


def _sensitive_parts(task: Task, name: str, value: object) -> Iterator[tuple[str, object]]:
    if task._handle.hides(name):
        yield name, value
    members = _values.members_of(value) or {}
    parts = enumerate(value) if isinstance(value, list) else members.items()
    for key, part in parts:
        yield from _sensitive_parts(task, f"{name}.{_values.text_of(key)}", part)


def _record(task: Task, values: dict[str, object], as_variables: bool) -> None:
    """Sensitive values go first: the library must know them before it meets them in others."""
    record = task._handle.variable if as_variables else task._handle.parameter
    sensitive: dict[str, object] = {}
    for name, value in values.items():
        with contextlib.suppress(Exception):  # flatten will meet it too, and say so
            sensitive.update(_sensitive_parts(task, name, value))
    for name, value in {**sensitive, **values}.items():
        record(name, None if value is None else _values.flatten(value, task._handle.hides))
    texts = (value for value in values.values() if isinstance(value, str))
    if sensitive or any("://" in text or "=" in text for text in texts):  # it may hold a password
        _publish()


def parameters(source: object = None, /, **values: object) -> None:
    """Records what the task was started with: a mapping, an argparse namespace or a dataclass,
    and keywords. A value whose name says that it is a password, secret, token or key is hidden."""
    if task := current():
        members = _values.members_of(source) or getattr(source, "__dict__", {})
        named = {_values.name_of(key): value for key, value in members.items()}
        _record(task, {**named, **values}, as_variables=False)


def variable(name: str, value: object) -> None:
    """Records a value that the job has on its way."""
    if task := current():
        _record(task, {_values.name_of(name): value}, as_variables=True)


@atexit.register
def _end_what_is_open() -> None:
    uncaught = None if hasattr(sys, "ps1") else getattr(sys, "last_value", None)
    for task in filter(None, [*_joined, *_runs]):
        if uncaught is not None and uncaught is not task._earlier_exception and task in _runs:
            task.end(uncaught)
        else:
            _warn_of(task)
            task._handle.end_at_exit()


def _after_fork_in_child() -> None:
    global _lock
    _lock = threading.RLock()


os.register_at_fork(after_in_child=_after_fork_in_child)
