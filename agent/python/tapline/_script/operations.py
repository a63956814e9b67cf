"""Which calls of pandas and Polars are steps, and the wrapper that sees them."""

import functools
import sys
from collections.abc import Callable, Iterator
from importlib.machinery import ModuleSpec
from types import FunctionType, MethodType
from typing import Any

from .. import _native
from . import lineage, merges, steps
from .steps import Kind, Operation

_AGGREGATES = (
    "agg aggregate all any apply count describe first head last len map_groups max mean median min"
    " n_unique nunique ohlc prod quantile sem size std sum tail value_counts var"
)
_GROUPS = (
    "core.groupby.DataFrameGroupBy core.groupby.SeriesGroupBy core.resample.Resampler",
    "dataframe.group_by.GroupBy dataframe.group_by.DynamicGroupBy"
    " dataframe.group_by.RollingGroupBy",
)

# The kind of step, the classes (or "." for the library itself), and the functions. A name that ends
# in * is a prefix. The first row that has a function decides, and one that a version lacks is left.
#
# No method of pandas may be listed that detects chained assignment, such as fillna or __setitem__:
# those count the references to their frame, and a wrapper holds one more.
OPERATIONS: dict[str, list[tuple[Kind, str, str]]] = {
    "pandas": [
        (Kind.READ, ".", "read_* json_normalize"),
        (Kind.READ, "io.parsers.TextFileReader", "__next__ get_chunk read"),
        (Kind.MERGE, ". DataFrame", "merge merge_asof merge_ordered join"),
        (Kind.FILTER, "DataFrame", "query dropna drop_duplicates"),
        (Kind.FILTER, "core.groupby.DataFrameGroupBy", "filter"),
        (Kind.INDEX, "DataFrame core.indexing._LocIndexer", "__getitem__"),
        (Kind.GROUP, _GROUPS[0], _AGGREGATES),
        (Kind.GROUP, ". DataFrame Series", "pivot_table crosstab value_counts"),
        (Kind.CONCAT, ".", "concat"),
        (Kind.WRITE, "DataFrame", "to_csv to_excel to_feather to_hdf to_json to_orc to_parquet"),
        (Kind.WRITE, "DataFrame", "to_pickle to_sql to_stata to_xml"),
        (Kind.CARRY, ". DataFrame", "get_dummies melt pivot stack unstack"),
    ],
    "polars": [
        (Kind.READ, ".", "read_*"),
        (Kind.MERGE, "DataFrame", "join join_asof join_where"),
        (Kind.FILTER, "DataFrame", "filter remove drop_nulls drop_nans unique"),
        (Kind.GROUP, _GROUPS[1], _AGGREGATES),
        (Kind.GROUP, "DataFrame", "pivot"),
        (Kind.CONCAT, ". DataFrame", "concat vstack extend"),
        (Kind.WRITE, "DataFrame", "write_*"),
        (Kind.COLLECT, ". LazyFrame", "collect collect_all"),
        (Kind.SINK, "LazyFrame", "sink_*"),
        (Kind.CARRY, ".", "from_pandas"),
        (Kind.CARRY, "DataFrame LazyFrame lazyframe.group_by.LazyGroupBy", "* __getitem__"),
    ],
}

# Calls inside pandas that say what a frame was made from, and which rows a merge has paired.
_INSIDE_PANDAS: list[tuple[str, str, Callable[..., None]]] = [
    ("DataFrame", "__finalize__", lineage.after_finalize),
    ("core.reshape.merge._MergeOperation", "_get_join_info", merges.after_pairing),
]


class Watched(functools.partial[Any]):
    """Stands for a function, and calls `after(result, arguments, keywords)` when it has returned.

    Both `partial` and `call_then` are in C, so no frame comes between the function and its caller.
    That keeps tracebacks, the place of a warning and the variables that `query` sees unchanged."""

    __wrapped__: Any
    __qualname__: str

    def __get__(self, instance: object, owner: object = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.args[0], name)

    def __reduce__(self) -> Any:
        return self.__qualname__  # by name, as a function is pickled

    def __repr__(self) -> str:
        return repr(self.__wrapped__)


def _watch(owner: Any, name: str, after: Callable[..., None]) -> None:
    """Replaces a function where it is defined too, since that is where pickle looks for it."""
    if isinstance(owner, type):
        owner = next((base for base in owner.__mro__ if name in vars(base)), owner)
    function = vars(owner).get(name)
    if type(function) is not FunctionType:
        return
    watched = functools.update_wrapper(Watched(_native.call_then, function, after), function)
    setattr(owner, name, watched)
    home = sys.modules.get(function.__module__)
    if home and vars(home).get(name) is function:
        setattr(home, name, watched)


def _owners(library: object, paths: str) -> Iterator[Any]:
    for path in paths.split():
        owner = library
        for part in filter(None, path.split(".")):
            owner = getattr(owner, part, None)
        if owner is not None:
            yield owner


def _names(owner: object, patterns: str) -> Iterator[str]:
    for pattern in patterns.split():
        if pattern.endswith("*"):
            yield from [n for n in vars(owner) if n.startswith(pattern[:-1]) and n[0] != "_"]
        else:
            yield pattern


def _watch_library(library: Any) -> None:
    steps.prepare(library)
    for kind, paths, patterns in OPERATIONS[library.__name__]:
        for owner in _owners(library, paths):
            for name in _names(owner, patterns):
                _watch(owner, name, Operation(kind, name).after)
    for path, name, after in _INSIDE_PANDAS if library.__name__ == "pandas" else ():
        for owner in _owners(library, path):
            _watch(owner, name, after)


def watch_once_loaded(spec: ModuleSpec) -> None:
    loader: Any = spec.loader

    def after(result: None, arguments: tuple[Any, ...], keywords: object) -> None:
        if arguments[0].__name__ == spec.name:
            del loader.exec_module
            _watch_library(arguments[0])

    if loader is not None:
        loader.exec_module = functools.partial(_native.call_then, loader.exec_module, after)
