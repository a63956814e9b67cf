"""`tap`, and the stand-ins that record rows as the job itself asks for them."""

import inspect
import sys
from collections.abc import (
    AsyncIterator,
    Awaitable,
    Iterable,
    Iterator,
    MappingView,
    Sequence,
    Set,
)
from numbers import Integral
from typing import Any, TypeVar, overload

from ._path import Names, Path
from ._tables import Adder, adder_for
from ._tasks import Task, current, nearest_open
from ._values import is_a, members_of, name_of, text_of

Data = TypeVar("Data")
_SCALARS = (str, bytes, bytearray, memoryview, int, float, type(None))


def _add_row(path: Path, row: object, names: Names) -> None:
    path.add([row], names)


def _add_collection(path: Path, rows: Any, names: Names) -> None:
    path.add_all(rows if isinstance(rows, (list, tuple, range)) else list(rows), names)


def _add_item(path: Path, item: object, names: Names) -> None:
    """What an iterator gives is a table, a list of dicts or tuples, or one row."""
    if type(item) in (dict, tuple):
        path.add([item], names)
    elif type(item) is list and all(isinstance(row, (dict, tuple)) for row in item):
        path.add_all(item, names)
    else:
        (adder_for(item) or _add_row)(path, item, names)


class _Feed:
    """Takes rows to a path. If they outlast their task, they go to the task round it."""

    def __init__(self, task: Task, name: str, names: Names) -> None:
        self.task = task
        self.path = task._paths.get(name) or task._path(name)
        self.names = names

    def give(self, add: Adder, data: Data) -> Data:
        if not self.task._open:
            if not (task := nearest_open(self.task)):
                return data
            self.task, self.path = task, task._path(self.path.name)
        try:
            add(self.path, data, self.names)
        except Exception as fault:
            self.path.fail(fault)
        return data


class _StandIn:
    """Leaves all that it does not record to the object that it stands for."""

    _source: Any
    _feed: _Feed

    def __init__(self, source: object, feed: _Feed) -> None:
        vars(self).update(_source=source, _feed=feed)

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_source"), name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self._source, name, value)

    def _keep_tapped(self, result: object) -> object:
        return self if result is self._source else result

    def __enter__(self) -> object:
        return self._keep_tapped(self._source.__enter__())

    def __exit__(self, *ending: object) -> object:
        return self._source.__exit__(*ending)

    async def __aenter__(self) -> object:
        return self._keep_tapped(await self._source.__aenter__())

    async def __aexit__(self, *ending: object) -> object:
        return await self._source.__aexit__(*ending)


class _Iterator(_StandIn):
    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        return self._feed.give(_add_item, next(self._source))

    def send(self, value: object) -> Any:
        return self._feed.give(_add_item, self._source.send(value))


class _AsyncIterator(_StandIn):
    def __aiter__(self) -> AsyncIterator[Any]:
        return self

    async def __anext__(self) -> Any:
        return self._feed.give(_add_item, await anext(self._source))


class _Cursor(_StandIn):
    def _fetch(self, add: Adder, rows: Any) -> Any:
        if not isinstance(rows, (tuple, list)) and inspect.isawaitable(rows):
            return self._fetch_later(add, rows)

        def add_named(path: Path, rows: object, names: Names) -> None:
            description = self._source.description or ()  # some drivers have none until now
            add(path, rows, names or tuple([column[0] for column in description]))

        return rows if rows is None else self._feed.give(add_named, rows)

    async def _fetch_later(self, add: Adder, rows: Awaitable[Any]) -> Any:
        return self._fetch(add, await rows)

    def execute(self, *arguments: Any, **keywords: Any) -> object:
        return self._keep_tapped(self._source.execute(*arguments, **keywords))

    def fetchone(self) -> Any:
        return self._fetch(_add_row, self._source.fetchone())

    def fetchmany(self, *arguments: Any, **keywords: Any) -> Any:
        return self._fetch(_add_collection, self._source.fetchmany(*arguments, **keywords))

    def fetchall(self) -> Any:
        return self._fetch(_add_collection, self._source.fetchall())

    def __next__(self) -> Any:
        return self._fetch(_add_row, next(self._source))

    def __iter__(self) -> Iterator[Any]:
        for row in self._source:
            yield self._fetch(_add_row, row)

    async def __aiter__(self) -> AsyncIterator[Any]:
        async for row in self._source:
            yield self._fetch(_add_row, row)


def _is_one_row(data: object) -> bool:
    if type(data) is tuple:
        return bool(data) and not (isinstance(data[0], (tuple, list)) or members_of(data[0]))
    return type(data) is dict or isinstance(data, _SCALARS) or members_of(data) is not None


def _attach(feed: _Feed, data: Any) -> object:
    kind = type(data)
    if kind is list:
        return feed.give(_add_collection, data)
    if kind is not dict and (add := adder_for(data)):
        return feed.give(add, data)
    if _is_one_row(data):
        return data if data is None else feed.give(_add_row, data)
    if isinstance(data, (Sequence, Set, MappingView)):
        return feed.give(_add_collection, data)
    if is_a(data, "pyarrow", "RecordBatchReader"):  # a real one, which other libraries accept
        reader = sys.modules["pyarrow"].RecordBatchReader
        return reader.from_batches(data.schema, _Iterator(iter(data), feed))
    if is_a(data, "polars", "LazyFrame"):
        feed.path.complain("a LazyFrame has none until it is run. Tap the result of collect().")
    elif hasattr(kind, "__arrow_c_stream__"):
        feed.path.complain(f"reading a {kind.__name__} could use it up. Tap a table made from it.")
    elif hasattr(kind, "fetchone") and hasattr(data, "description"):
        return _Cursor(data, feed)
    elif isinstance(data, Iterator):
        return _Iterator(data, feed)
    elif isinstance(data, AsyncIterator):
        return _AsyncIterator(data, feed)
    else:
        hint = "iter() of it" if isinstance(data, Iterable) else "a dict, a list or a table"
        feed.path.complain(f"a {kind.__name__} is not known to hold rows. Tap {hint}.")
    return data


def _column_name(label: object) -> str:
    """A frame's columns may be numbered."""
    return text_of(label) if isinstance(label, Integral) else name_of(label)


def _listed(names: object) -> Iterable[object]:
    """One name needs no list. A table that is given by mistake is not read for names."""
    if isinstance(names, (list, tuple, Set, Iterator)):
        return names
    return () if names is None else (names,)


@overload
def tap(
    name: str, data: Data, /, *, columns: Iterable[str] = (), inputs: Iterable[str] = ()
) -> Data:
    ...


@overload
def tap(
    data: Data, name: str, /, *, columns: Iterable[str] = (), inputs: Iterable[str] = ()
) -> Data:
    ...


def tap(name: Any, data: Any, /, *, columns: Iterable[str] = (), inputs: Iterable[str] = ()) -> Any:
    """Marks `data` as the rows of the path `name`, and returns it.

    Rows are counted, the last few are kept in case of a failure, and all are captured if someone
    has tapped the path. For an iterator or a cursor the result is a stand-in, which records rows as
    they are read from it. `columns` names the cells of tuples and lists, and `inputs` the paths
    that the rows were made from. The data may also come first, as in
    `frame.pipe(tapline.tap, "clean")`.
    """
    if isinstance(data, str) and not isinstance(name, str):
        name, data = data, name
    task = current()
    if task is None:
        return data
    names = () if columns is None else tuple(map(_column_name, columns))
    feed = _Feed(task, name_of(name), names)
    try:
        for source in _listed(inputs):
            feed.path.add_input(name_of(source))
        return _attach(feed, data)
    except Exception as fault:
        feed.path.fail(fault)
        return data
