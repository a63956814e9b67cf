"""A path, and rows that are Python objects."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

from . import _native
from ._values import describe, is_a, members_of, text_of

Names = tuple[str, ...]
Piece = slice | list[int]  # some rows of a table
PIECE_ROWS = 2048  # converted at a time, so that a tap does not double the job's memory


class Path:
    def __init__(self, name: str, task: _native.Task, handle: _native.Path) -> None:
        self.name = name
        self.handle = handle
        self._task = task
        self._said: set[str] = set()
        self._inputs: set[str] = set()
        self._has_columns = False
        # The keys that dicts have had so far, and their names: one value, as threads share it.
        self._keyed: tuple[tuple[object, ...], Names] = (), ()
        self._numbered: Names = ()

    def add_input(self, name: str) -> None:
        if name not in self._inputs:
            self._inputs.add(name)
            self.handle.input(name)

    def complain(self, cause: str) -> None:
        """Marks the path's taps, and says once in the run's log why rows are missing."""
        self.handle.gap(f"rows were not recorded: {cause}")
        if cause not in self._said:
            self._said.add(cause)
            text = f"Rows of '{self.name}' are not recorded: {cause}"
            self._task.fire(_native.WARNING, text, "tapline", 0, 0)

    def fail(self, fault: Exception) -> None:
        self.complain(f"reading them raised {type(fault).__name__}.")  # its text may quote a cell

    def text_of(self, cell: object) -> str | None:
        """The text that a cell has in a column of mixed types."""
        described = describe(self._task.hides, cell)
        return None if described is None else _native.text(described, False)

    def give(
        self, rows: int, names: Sequence[object], add: Callable[[Piece], None], piece_rows: int
    ) -> None:
        """Has `add` record those of so many rows that are of any use, and counts the others."""
        first, picks = self.handle.skip(rows)
        if picks:
            self._give_picked(memoryview(picks).cast("Q").tolist(), add)
        if first == rows and not picks and names and not self._has_columns:
            self.handle.rows([], tuple(map(text_of, names)), None)
        self._has_columns = self._has_columns or first < rows or bool(picks or names)
        for start in range(first, rows, piece_rows):
            add(slice(start, min(start + piece_rows, rows)))

    def _give_picked(self, picks: list[int], add: Callable[[Piece], None]) -> None:
        self.handle.picking(True)
        try:
            add(picks)
        except Exception:
            pass  # They are counted already, and a profile says how many rows it saw.
        finally:
            self.handle.picking(False)

    def add_all(self, rows: Sequence[Any], names: Names) -> None:
        def add(piece: Piece) -> None:
            chosen = list(rows[piece]) if isinstance(piece, slice) else [rows[n] for n in piece]
            self.add(chosen, names)

        self.give(len(rows), names, add, PIECE_ROWS)

    def add(self, rows: list[Any], names: Names) -> None:
        """`names` are for rows that have none of their own."""
        kind = type(rows[0])
        if kind is dict and self.handle.rows(rows, self._keyed[1], self._keyed[0]):
            return
        if names and kind is not tuple and is_a(rows[0], "sqlite3", "Row"):
            rows, kind = list(map(tuple, rows)), tuple  # a dict would lose a repeated name
        if kind in (tuple, list) and self.handle.rows(rows, names or self._numbered, None):
            return
        for keyed, alike in itertools.groupby(map(_simplify, rows), lambda row: type(row) is dict):
            if keyed:
                self._add_dicts(list(alike))
            else:
                self._add_tuples(list(alike), names)

    def _add_dicts(self, rows: list[Any]) -> None:
        keys, names = self._keyed
        if not self.handle.rows(rows, names, keys):
            keys = tuple(dict.fromkeys(itertools.chain(keys, *rows)))
            names = tuple(map(text_of, keys))
            self._keyed = keys, names
            self.handle.rows(rows, names, keys)

    def _add_tuples(self, rows: list[Any], names: Names) -> None:
        width = max(map(len, rows))
        if not names:
            width = max(width, len(self._numbered))
        numbered = tuple(f"column_{place + 1}" for place in range(len(names), width))
        if not names:
            self._numbered = numbered
        self.handle.rows(rows, names + numbered, None)


def _simplify(row: object) -> dict[Any, Any] | tuple[Any, ...]:
    if (members := members_of(row)) is not None:
        return dict(members)
    if isinstance(row, Sequence) and not isinstance(row, (str, bytes, bytearray, memoryview)):
        return tuple(row)
    return {"value": row}
