"""How the rows of a merge were paired. Its main side is the left, except in a right join."""

import sys
import threading
from collections.abc import Iterable
from typing import Any, NamedTuple

from .._values import is_a

_KINDS = ("inner", "left", "right", "outer", "full")  # the others are meant to drop or multiply
_latest = threading.local()


class Pairing(NamedTuple):
    rows: int = 0  # of the main side
    unmatched: int = 0  # those of them that found no partner
    extra: int = 0  # the pairs beyond one for each that found any

    def plus(self, other: "Pairing") -> "Pairing":
        return Pairing(*(one + another for one, another in zip(self, other)))

    def in_words(self) -> str:
        """Empty if every row had one partner."""
        facts = []
        if self.extra:
            facts.append(f"repeated keys multiplied its {self.rows:,} rows, adding {self.extra:,}")
        if self.unmatched:
            facts.append(f"{self.unmatched:,} of {self.rows:,} rows found no match")
        return ", and ".join(facts)


def after_pairing(result: Any, arguments: tuple[Any, ...], keywords: object) -> None:
    """pandas has listed the row of each side for each row of the result, with -1 for none.
    In place of a list, None means that side's rows in their order."""
    numpy, merge, (_, main, other) = sys.modules["numpy"], arguments[0], result
    if merge.how not in _KINDS:
        return
    rows = len(merge.left)
    if merge.how == "right":
        rows, main, other = len(merge.right), other, main
    total = rows if main is None else len(main)
    _latest.total = total
    lonely = 0 if other is None or not total or other.min() >= 0 else int((other < 0).sum())
    if main is None or merge.how in ("left", "right"):
        _latest.pairing = Pairing(rows, lonely, total - rows)
        return
    present = numpy.zeros(rows + 1, bool)  # -1 lands in the last
    present[main] = True
    kept = int(numpy.count_nonzero(present[:rows]))
    strangers = int((main < 0).sum()) if present[rows] else 0
    _latest.pairing = Pairing(rows, rows - kept + lonely, total - strangers - kept)


def of_pandas_merge(result: Any, given: Iterable[object]) -> Pairing | None:
    """That of this thread's latest merge, unless it was another, as when `join` takes a list."""
    pairing: Pairing | None = vars(_latest).pop("pairing", None)
    is_cross = any(type(each) is str and each == "cross" for each in given)
    return pairing if pairing and _latest.total == len(result) and not is_cross else None


def _columns(keys: Any) -> list[str] | None:
    """None if a key is computed, since computing it again could call the script's code."""
    keys = keys if isinstance(keys, (list, tuple)) else [keys]
    names = [
        key.meta.output_name() if is_a(key, "polars", "Expr") and key.meta.is_column() else key
        for key in keys
    ]
    return names if all(type(name) is str for name in names) else None


def of_polars_join(
    result: Any, left: Any, /, other: Any, on: Any = None, how: str = "inner", **options: Any
) -> Pairing | None:
    """Polars does not tell, so the keys are joined again unless the result settles it."""
    sides = [(left, _columns(options.get("left_on") if on is None else on)),
             (other, _columns(options.get("right_on") if on is None else on))]
    if how not in _KINDS or not (sides[0][1] and sides[1][1]):
        return None
    nulls = {name: options[name] for name in ("nulls_equal", "join_nulls") if name in options}

    def unmatched(one: Any, another: Any) -> int:
        pairs = one[0].lazy().join(
            another[0].lazy(), left_on=one[1], right_on=another[1], how="anti", **nulls
        )
        return int(pairs.select(sys.modules["polars"].len()).collect().item())

    main, second = reversed(sides) if how == "right" else sides
    rows, pairs = main[0].height, result.height
    own = set(second[0].columns) - set(main[0].columns) - set(second[1] or ())
    witness = next((n for n in own if n in result and not second[0][n].null_count()), None)
    if how == "inner":
        is_unique = second[0].height <= rows and second[0].n_unique(second[1]) == second[0].height
        lonely = rows - pairs if is_unique else unmatched(main, second)
        return Pairing(rows, lonely, pairs - (rows - lonely))
    lonely = result[witness].null_count() if witness else unmatched(main, second)
    strangers = unmatched(second, main) if how in ("outer", "full") else 0
    return Pairing(rows, lonely, pairs - strangers - rows)
