"""Reading back what was recorded. collector/python and collector/arrow do the work."""

import re
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date, datetime, time
from decimal import Decimal
from itertools import islice
from typing import Any

from . import _reader
from ._reader import ReadError as ReadError

_SHOWN_ROWS, _SHOWN_WIDTH, _SHOWN_LETTERS = 10, 140, 32
_FROM_TEXT: dict[str, Callable[[str], object]] = {
    "decimal": Decimal,
    "date": date.fromisoformat,
    "time": time.fromisoformat,
    "timestamp": datetime.fromisoformat,
    "timestamptz": lambda text: datetime.fromisoformat(text + "Z"),
}


class ReadWarning(UserWarning):
    """Something to know about the rows, such as that they are masked, sampled or incomplete."""


class Table:
    """Rows that Polars, pyarrow, pandas and DuckDB take as an Arrow stream, any number of times.

    Iterating gives each row as a dict, with no need for Arrow. `columns` has each column's type,
    by name, and `notes` has the text of the warnings.
    """

    def __init__(self, question: str, params: Mapping[str, object]) -> None:
        pairs = tuple((name, text) for name, value in params.items() for text in _texts(value))
        try:
            self._dataset, fields, self._count, notes = _reader.ask(question, pairs)
        except ReadError as error:
            raise ReadError(_in_python(str(error))) from None
        self.columns = dict(fields)
        self.notes = _in_python(notes).splitlines()
        for note in self.notes:
            warnings.warn(note, ReadWarning, stacklevel=3)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        # Polars copies text unless it comes as views, but does not ask for them. Much of pyarrow
        # refuses them, so they cannot be given to all.
        caller = sys._getframe().f_back
        views = caller is not None and caller.f_globals.get("__name__", "").startswith("polars.")
        return _reader.stream(self._dataset, views)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        scan = _reader.scan(self._dataset)
        while batch := _reader.next_columns(scan):
            for row in zip(*map(_objects, self.columns.values(), batch)):
                yield dict(zip(self.columns, row))

    def __repr__(self) -> str:
        rows = list(islice(self, _SHOWN_ROWS + 1))
        more = len(rows) > _SHOWN_ROWS
        count = f"{max(self._count, len(rows)):,}" + ("+" if more and self._count < 0 else "")
        shown, room = [], _SHOWN_WIDTH
        for name, kind in self.columns.items():
            cells = [name, kind, *(row[name] for row in rows[:_SHOWN_ROWS]), *["…"] * more]
            texts = [_shown(cell) for cell in cells]
            width = max(map(len, texts)) + 2
            if (room := room - width) < 0:
                break
            shown.append([text.ljust(width) for text in texts])
        lines = [f"tapline.Table (rows: {count}, columns: {len(self.columns)})"]
        lines += ["".join(line).rstrip() for line in zip(*shown)]
        if rest := list(self.columns)[len(shown):]:
            lines.append("More columns: " + ", ".join(map(_shown, rest)))
        return "\n".join(lines + [f"Note: {note}" for note in self.notes])


def _in_python(message: str) -> str:
    """Advice that names an option of the command line, with its argument here in its place."""
    message = re.sub(r"--as '?([^=\n]+)=([a-z-]+)'?", r'as_={"\1": "\2"}', message)
    return message.replace("--at-failure", "at_failure=True")


def _texts(value: object) -> list[str]:
    """An argument as the values of an option, which may be absent or repeated."""
    if isinstance(value, Mapping):
        return [f"{name}={item}" for name, item in value.items()]
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [str(item) for item in value]
    return [] if value is None else [str(value)]


def _objects(kind: str, cells: list[Any]) -> Iterable[object]:
    parse = _FROM_TEXT.get(kind)
    return (cell and parse(cell) for cell in cells) if parse else cells


def _shown(cell: object) -> str:
    text = str(cell) if str(cell).isprintable() else repr(cell)
    return text if len(text) <= _SHOWN_LETTERS else text[: _SHOWN_LETTERS - 1] + "…"


def read(
    run: int | str | Iterable[int | str],
    path: str,
    columns: str | Iterable[str] | None = None,
    where: str | None = None,
    *,
    text: bool = False,
    as_: Mapping[str, str] | None = None,
    at_failure: bool = False,
    tap: int | None = None,
    task: str | None = None,
    pass_: int | None = None,
) -> Table:
    """The rows that a tap kept on a path. The arguments are those of `tapline export`.

    A list of runs gives one table, with the column `_run`. Each column has the type of its reading.
    A value that does not fit is null, and is kept in the column `_strays`. `text=True` gives every
    column as it was recorded, and `as_={"zip": "text"}` changes the reading of one.
    """
    names = _texts(columns)
    if columns is not None and not names:
        raise ReadError("the list of columns is empty; leave it out to have them all")
    by_run = isinstance(run, Iterable) and not isinstance(run, str)
    rows = {"run": run, "by_run": by_run, "path": path, "task": task, "tap": tap, "pass": pass_}
    form = {"columns": names, "where": where, "text": bool(text), "as": as_}
    return Table("read", {**rows, "last_rows": bool(at_failure), **form})


def runs(
    package: str | None = None,
    *,
    status: str | None = None,
    trouble: bool = False,
    since: str | date | None = None,
    parameters: Mapping[str, object] | None = None,
    limit: int | None = None,
) -> Table:
    """The runs, newest first. The arguments are those of `tapline ls`."""
    which = {"package": package, "status": status, "trouble": bool(trouble), "since": since}
    return Table("runs", {**which, "param": parameters, "limit": limit})


def sql(query: str, *, as_: Mapping[str, str] | None = None) -> Table:
    """The result of a query of `tapline sql`, which is held in memory."""
    return Table("sql", {"query": query, "as": as_})
