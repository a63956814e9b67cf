"""Records a call that the script made of pandas or Polars as rows on a path."""

import atexit
import enum
import os
import sys
import threading
import warnings
from types import CodeType, FrameType
from typing import Any

from .. import _native
from .._path import Path, Piece
from .._tap import tap
from .._tasks import Task, current
from .._values import is_a
from . import datasets, lineage, merges, sites
from .lineage import Origins

MOST_STEPS = 1000
MOST_DATASETS = 1000  # of one step
MOST_SHAPES = 16  # the sets of columns that one read in a loop keeps apart

# Converting a small frame costs more than most steps, so a long loop's are mostly just counted.
FIRST_PASSES, THEN_EVERY, SMALL_FRAME = 50, 1000, 10_000

_CELLS = {int, float, str, bool, tuple, type(None)}  # what a loop over a frame's rows asks it for


class Kind(enum.Enum):
    """The value is the verb in a path's name."""

    READ = "read"
    MERGE = "merge"
    FILTER = "filter"
    INDEX = "index"  # a filter if its key is a mask
    GROUP = "group"
    CONCAT = "concat"
    WRITE = "write"
    COLLECT = "collect"
    SINK = "sink"
    CARRY = "carry"  # not recorded, but its result comes from its arguments


class _Thread(threading.local):
    recording = False


_thread = _Thread()
_steps: dict[object, "Step | None"] = {}  # by the places of the call and of its callers
_codes: list[CodeType] = []  # kept, so that no other code gets an id that is in those places
_named: dict[str, "Step"] = {}
_functions: set[str] = set()  # the names of all that are steps


class Step:
    """One call in the script's code, however often it is made."""

    def __init__(self, source: str) -> None:
        self.name = ""
        self.source = source
        self.passes = 0
        self.shapes: dict[object, Step | None] = {}
        self.pairing: merges.Pairing | None = None
        self.task: Task | None = None
        self.datasets: set[tuple[int, str]] = set()

    def path(self, task: Task, inputs: Origins) -> Path:
        if task is not self.task:
            self.task, self.pairing = task, None
            task._handle.detail(f"path {self.name}", self.source)
        path = task._paths.get(self.name) or task._path(self.name)
        for name in sorted(inputs - {self.name}):
            path.add_input(name)
        return path

    def record(self, task: Task, frame: Any, inputs: Origins) -> None:
        path, rows = self.path(task, inputs), len(frame)
        self.passes += 1
        is_shown = self.passes <= FIRST_PASSES or self.passes % THEN_EVERY == 0
        if is_shown or rows >= SMALL_FRAME or not path.handle.count(rows):
            tap(self.name, frame)

    def add_dataset(self, task: Task, direction: str, place: str | None) -> None:
        if place and (id(task), place) not in self.datasets and len(self.datasets) < MOST_DATASETS:
            self.datasets.add((id(task), place))
            task._handle.detail(f"{direction} dataset {place}", self.name)

    def add_pairing(self, pairing: merges.Pairing) -> None:
        self.pairing = pairing.plus(self.pairing or merges.Pairing())
        if self.passes == 1:
            self.publish()

    def publish(self) -> None:
        """The counts are variables, which the verdict compares with those of earlier runs."""
        if not (self.task and self.pairing):
            return
        handle = self.task._handle
        if words := self.pairing.in_words():
            handle.detail(f"merge {self.name}", words)
        for what, count in ("unmatched", self.pairing.unmatched), ("extra", self.pairing.extra):
            if not handle.hides(name := f"{self.name}: {what} rows"):
                handle.variable(name, str(count))


def _is_mask(key: Any) -> bool:
    key = key[0] if type(key) is tuple and key else key
    if type(key) is list:
        return bool(key) and type(key[0]) is bool
    return callable(key) or getattr(getattr(key, "dtype", None), "kind", "") == "b"


class Operation:
    """A function of a library."""

    def __init__(self, kind: Kind, function: str) -> None:
        self.kind, self.function = kind, function
        self.verb = "filter" if kind is Kind.INDEX else kind.value
        if kind is Kind.FILTER:
            self.verb = "filter" if function in ("query", "remove") else function
        if kind is not Kind.CARRY:
            _functions.add(function)

    def after(self, result: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> None:
        kind = self.kind
        if kind is Kind.INDEX and (type(arguments[1]) is str or not _is_mask(arguments[1])):
            return
        if kind is Kind.CARRY and type(result) in _CELLS:
            return
        caller = sys._getframe(1)
        if _thread.recording or not sites.is_own(caller.f_code.co_filename):
            return
        given = (*arguments, *keywords.values())
        takes_others = kind in (Kind.MERGE, Kind.CONCAT, Kind.CARRY)
        inputs = lineage.of_all(() if kind is Kind.READ else given if takes_others else given[:1])
        if kind is Kind.CARRY or is_a(result, "polars", "LazyFrame"):
            return lineage.carry(result, inputs)
        if task := current():
            _thread.recording = True
            try:
                self._record(task, caller, result, arguments, keywords, inputs)
            except Exception as fault:  # its text may quote a cell
                _warn(task, f"Recording a call of {self.function} raised {type(fault).__name__}.")
            finally:
                _thread.recording = False

    def _record(
        self, task: Task, caller: FrameType, result: Any, arguments: tuple[Any, ...],
        keywords: dict[str, Any], inputs: Origins,
    ) -> None:
        kind = self.kind
        direction, dataset = "input" if kind is Kind.READ else "output", None
        if kind in (Kind.READ, Kind.WRITE, Kind.SINK):
            dataset = datasets.place_of(self.function, arguments[kind is not Kind.READ:], keywords)
        if kind is Kind.SINK:
            if step := self._step(task, caller):
                target = arguments[1] if len(arguments) > 1 else keywords.get("path")
                _record_sunk(step.path(task, inputs), self.function, target)
                step.add_dataset(task, direction, dataset)
            return
        if kind is Kind.WRITE or keywords.get("inplace"):
            result = arguments[0]
        several = result.values() if type(result) is dict else result
        for place, frame in enumerate(several if type(result) in (dict, list) else [result]):
            if not isinstance(frame, lineage.frame_types):
                return
            if self.function == "collect_all":
                lazy = arguments[0] if arguments else None
                inputs = lineage.origins_of(lazy[place] if type(lazy) in (list, tuple) else None)
            elif kind is Kind.CONCAT:  # what a generator gave is known only to the library
                inputs |= lineage.origins_of(frame)
            shape = tuple(getattr(frame, "columns", ())) if kind is Kind.READ else place
            if not (step := self._step(task, caller, shape)):
                return lineage.carry(frame, inputs)
            step.record(task, frame, inputs)
            step.add_dataset(task, direction, dataset)
            if kind is not Kind.WRITE:
                lineage.mark(frame, frozenset([step.name]))
            if kind is Kind.MERGE and (pairing := self._pairing(frame, arguments, keywords)):
                step.add_pairing(pairing)

    def _pairing(self, frame: Any, arguments: Any, keywords: Any) -> merges.Pairing | None:
        if not is_a(frame, "polars", "DataFrame"):
            return merges.of_pandas_merge(frame, (*arguments, *keywords.values()))
        is_plain = self.function == "join"
        return merges.of_polars_join(frame, *arguments, **keywords) if is_plain else None

    def _step(self, task: Task, caller: FrameType, shape: object = None) -> Step | None:
        """One line that reads files with different columns is a step for each."""
        frames = list(sites.own_frames(caller))
        key = self.verb, *[(id(frame.f_code), frame.f_lasti) for frame in frames]
        if key not in _steps:
            _codes.extend(frame.f_code for frame in frames)
            _steps[key] = self._new_step(task, frames)
        if (first := _steps[key]) is None:
            return None
        if shape not in first.shapes and len(first.shapes) < MOST_SHAPES:
            first.shapes[shape] = self._new_step(task, frames) if first.shapes else first
        return first.shapes.get(shape, first)

    def _new_step(self, task: Task, frames: list[FrameType]) -> Step | None:
        if len(_named) >= MOST_STEPS:
            _warn(task, f"Only the script's first {MOST_STEPS:,} steps are recorded.")
            return None
        step = Step(sites.source_of(frames[0]))
        names = sites.names_for(frames, self.verb, self.function, _functions)
        step.name = next(name for name in names if _named.setdefault(name.lower(), step) is step)
        return step


def _record_sunk(path: Path, function: str, target: object) -> None:
    """The rows never came through Python. Parquet and Arrow files say how many they hold."""
    polars, form = sys.modules["polars"], function.removeprefix("sink_")
    is_file = isinstance(target, (str, os.PathLike)) and os.path.isfile(target)
    if form not in ("parquet", "ipc") or not is_file:
        return path.handle.gap("Polars wrote them straight to their file")
    written = getattr(polars, f"scan_{form}")(target, glob=False)

    def add(rows: Piece) -> None:
        if isinstance(rows, slice):  # a sample for the profile would take reading all of the file
            path.handle.stream(written[rows].collect().__arrow_c_stream__())

    count = written.select(polars.len()).collect().item()
    path.give(count, written.collect_schema().names(), add, 1 << 20)


_warned: set[str] = set()


def _warn(task: Task, text: str) -> None:
    if text not in _warned:
        _warned.add(text)
        task._handle.fire(_native.WARNING, text, "tapline", 0, 0)


def _publish_loops() -> None:
    for step in list(_named.values()):
        if step.passes > 1:
            step.publish()


def _keep_warnings_once() -> None:
    """Python forgets which warnings it has shown whenever `catch_warnings` is used, and pandas uses
    it as we read a frame. The filters end as they began, so that need not count as a change."""
    if changed := getattr(warnings, "_filters_mutated", None):
        setattr(warnings, "_filters_mutated", lambda: None if _thread.recording else changed())


def prepare(library: Any) -> None:
    if not lineage.frame_types:
        _keep_warnings_once()
        atexit.register(_publish_loops)
    lineage.frame_types += library.DataFrame, library.Series
