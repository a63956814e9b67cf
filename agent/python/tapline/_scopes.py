"""Runs and tasks as blocks and as decorators."""

import functools
import inspect
import os
import sys
import warnings
from collections.abc import AsyncGenerator, Callable, Generator, Iterable
from typing import Any, Literal, TypeVar, cast, overload

from . import _native
from ._tasks import Task, active, begin_run, current
from ._values import name_of

Function = TypeVar("Function", bound=Callable[..., Any])
Logging = Literal["none", "basic", "performance", "verbose"]
Begin = Callable[[str | None], Task]

_LEVELS = {
    "none": _native.LOG_NONE,
    "basic": _native.LOG_BASIC,
    "performance": _native.LOG_PERFORMANCE,
    "verbose": _native.LOG_VERBOSE,
}


class Scope:
    """What `run` and `task` give: use it in a `with` statement, or as a decorator."""

    def __init__(self, name: str | None, begin: Begin) -> None:
        self._name = None if name is None else name_of(name)
        self._begin = begin
        self._used = False
        self._entered: dict[Task, Task | None] = {}  # with what was active before each

    def __enter__(self) -> Task:
        self._used = True
        task = self._begin(self._name)
        self._entered[task] = active.get()
        active.set(task)
        return task

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        # Threads may share a scope; and a generator may be closed far from where it began.
        task = active.get()
        while task is not None and task not in self._entered:
            task = task._parent
        if task is not None:
            active.set(self._entered[task])
        if task := task or next(reversed(self._entered), None):
            del self._entered[task]
            task.end(error)

    async def __aenter__(self) -> Task:
        return self.__enter__()

    async def __aexit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self.__exit__(kind, error, trace)

    def __call__(self, function: Function) -> Function:
        self._used = True
        name = self._name or getattr(function, "__name__", None)
        wrap = _wrap_function
        if inspect.iscoroutinefunction(function):
            wrap = _wrap_coroutine
        elif inspect.isgeneratorfunction(function):
            wrap = _wrap_generator
        elif inspect.isasyncgenfunction(function):
            wrap = _wrap_async_generator
        wrapper = wrap(function, lambda: Scope(name, self._begin))
        return cast(Function, functools.wraps(function)(wrapper))

    def __del__(self) -> None:
        if not self._used:
            warnings.warn(
                "tapline.run and tapline.task record nothing without `with` or `@`;"
                " tapline.start begins a run at once",
                RuntimeWarning,
                stacklevel=2,
            )


AnyFunction = Callable[..., Any]


def _wrap_function(function: AnyFunction, scope: Callable[[], Scope]) -> AnyFunction:
    def wrapper(*arguments: Any, **keywords: Any) -> Any:
        with scope():
            return function(*arguments, **keywords)

    return wrapper


def _wrap_coroutine(function: AnyFunction, scope: Callable[[], Scope]) -> AnyFunction:
    async def wrapper(*arguments: Any, **keywords: Any) -> Any:
        with scope():
            return await function(*arguments, **keywords)

    return wrapper


class _Pause:
    """While a generator waits at a `yield`, its consumer must be in its own task again."""

    def __init__(self) -> None:
        self._other = active.get()

    def _swap(self, *ending: object) -> None:
        mine = active.get()
        active.set(self._other)
        self._other = mine

    __enter__ = __exit__ = _swap


def _wrap_generator(function: AnyFunction, scope: Callable[[], Scope]) -> AnyFunction:
    def wrapper(*arguments: Any, **keywords: Any) -> Generator[Any, Any, Any]:
        pause = _Pause()
        try:
            with scope():
                inner = function(*arguments, **keywords)
                step, sent = inner.send, None
                while True:
                    try:
                        item = step(sent)
                    except StopIteration as stop:
                        return stop.value
                    try:
                        with pause:
                            step, sent = inner.send, (yield item)
                    except BaseException as thrown:
                        step, sent = inner.throw, thrown
        finally:
            pause.__exit__()

    return wrapper


def _wrap_async_generator(function: AnyFunction, scope: Callable[[], Scope]) -> AnyFunction:
    async def wrapper(*arguments: Any, **keywords: Any) -> AsyncGenerator[Any, Any]:
        pause = _Pause()
        try:
            with scope():
                inner = function(*arguments, **keywords)
                step, sent = inner.asend, None
                while True:
                    try:
                        item = await step(sent)
                    except StopAsyncIteration:
                        return
                    try:
                        with pause:
                            step, sent = inner.asend, (yield item)
                    except BaseException as thrown:
                        step, sent = inner.athrow, thrown
        finally:
            pause.__exit__()

    return wrapper


def _script_name() -> str:
    folder, file = os.path.split(sys.argv[0] if sys.argv else "")
    name = os.path.basename(folder) if file == "__main__.py" else file
    return name if name.strip("-") and name != "-c" else "python"


def _runner(logging: Logging, last_rows: int | None, mask: Iterable[str]) -> Begin:
    if logging not in _LEVELS:
        raise ValueError(f"logging is one of {', '.join(_LEVELS)}, and not {logging!r}")
    kept = 0 if last_rows is None else min(last_rows, 2**31 - 1) or _native.NO_LAST_ROWS
    masks = (mask if isinstance(mask, str) else ",".join(mask)) or None
    return lambda name: begin_run(name_of(name or _script_name()), _LEVELS[logging], kept, masks)


def _begin_task(name: str | None) -> Task:
    if parent := current():
        return parent._begin(name_of(name))
    nothing = Task(_native.nothing())
    nothing._close()
    return nothing


@overload
def run(name: Function, /) -> Function:
    ...


@overload
def run(
    name: str | None = None,
    /,
    *,
    logging: Logging = "basic",
    last_rows: int | None = None,
    mask: Iterable[str] = (),
) -> Scope:
    ...


def run(
    name: Any = None,
    /,
    *,
    logging: Logging = "basic",
    last_rows: int | None = None,
    mask: Iterable[str] = (),
) -> Any:
    """A run of the package `name`: by default the function's name, or else the script's.
    Inside another run, such as that of `tapline exec`, it is a task."""
    begin = _runner(logging, last_rows, mask)
    return Scope(None, begin)(name) if callable(name) else Scope(name, begin)


def start(
    name: str | None = None,
    /,
    *,
    logging: Logging = "basic",
    last_rows: int | None = None,
    mask: Iterable[str] = (),
) -> Task:
    """Begins a run at once. It ends with the program, and as the program does."""
    return Scope(name, _runner(logging, last_rows, mask)).__enter__()


@overload
def task(name: str, /) -> Scope:
    ...


@overload
def task(name: Function, /) -> Function:
    ...


def task(name: Any, /) -> Any:
    """A step inside the current task. As a bare decorator it takes the function's name."""
    return Scope(None, _begin_task)(name) if callable(name) else Scope(name, _begin_task)
