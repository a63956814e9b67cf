"""Where the script made a call, and what to name the path.

A name comes from the call's own statement, and never from a line number or a value, so that it is
the same after an edit elsewhere and on another night. The statement is read from its bytecode,
because parsing the source would repeat the compiler's warnings."""

import bisect
import dis
import functools
import itertools
import linecache
import os
import re
import sys
from collections.abc import Iterator
from types import CodeType, FrameType
from typing import NamedTuple

CALLERS = 3  # how many frames tell one use of a helper function from another
LONGEST_SOURCE = 200

_ENDS = ("STORE_", "POP_", "RETURN_", "YIELD_", "LIST_APPEND", "MAP_ADD", "GET_ITER", "RESUME")
_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_GROUPINGS = ("groupby", "group_by", "group_by_dynamic", "resample", "rolling")
_DATA_FILE = re.compile(r"\.(arrow|csv|feather|n?d?jsonl?|parquet|pkl|tsv|txt|xlsx?)\b")

# Words that tell nothing of the rows. Scripts use such variables again and again.
_VAGUE = re.compile(
    r"(.?.?|.?df|data|frame|table|te?mp|res|result|out|main|run|self|col|loc|lit|path|file|join"
    r"|sys|argv|args|str|select)\d*",
    re.IGNORECASE,
)

_listings: dict[int, tuple[CodeType, list[dis.Instruction]]] = {}  # by the code's id


@functools.cache
def is_own(file: str) -> bool:
    """Whether a file is of the job, and not of Python or an installed package."""
    if file == getattr(sys.modules["__main__"], "__file__", None):
        return True
    installed = re.search(r"/(site|dist)-packages/", file)
    return not (installed or file.startswith(("<", _STANDARD_LIBRARY, _PACKAGE)))


def own_frames(frame: FrameType | None) -> Iterator[FrameType]:
    """The nearest few, without the libraries' frames between them."""
    count = 0
    while frame and count < CALLERS:
        if is_own(frame.f_code.co_filename):
            count += 1
            yield frame
        frame = frame.f_back


class Statement(NamedTuple):
    before: list[dis.Instruction]  # up to the call
    after: list[dis.Instruction]
    variable: str  # that it assigns, if any
    returns: bool
    lines: range  # of the call

    @classmethod
    def at(cls, frame: FrameType) -> "Statement":
        code = frame.f_code
        if id(code) not in _listings:
            _listings[id(code)] = code, list(dis.get_instructions(code))
        listing = _listings[id(code)][1]
        call = bisect.bisect_right(listing, frame.f_lasti, key=lambda each: each.offset) - 1
        call += listing[call].opname == "PRECALL"
        start, end = call, call + 1
        while start and not listing[start - 1].opname.startswith(_ENDS):
            start -= 1
        while end < len(listing) - 1 and not listing[end].opname.startswith(_ENDS):
            end += 1
        last, place = listing[end], listing[call].positions
        stored = (_texts([last]) or [""])[0] if last.opname.startswith("STORE_") else ""
        line = frame.f_lineno
        lines = range(line, max(line, place and place.end_lineno or 0) + 1)
        returns = last.opname == "RETURN_VALUE"
        return cls(listing[start:call], listing[call + 1:end], stored, returns, lines)

    def ends_with_call(self, steps: set[str]) -> bool:
        """Whether the call's rows are the statement's: no step follows, or takes them in."""
        effects = (dis.stack_effect(each.opcode, each.arg, jump=False) for each in self.after)
        taken = min(itertools.accumulate(effects), default=0) < 0
        return not taken and steps.isdisjoint(_texts(self.after))

    def subject(self, verb: str, function: str) -> str:
        """A word of the call's arguments: the file, the other frame or the column."""
        texts = _texts(self.before)
        openers = _GROUPINGS if verb == "group" and set(texts) & set(_GROUPINGS) else (function,)
        if places := [place for place, text in enumerate(texts) if text in openers]:
            texts = texts[places[-1] + 1:]
        else:  # without the frame that is indexed, which its mask names again
            texts = [text for text in texts[1:] if texts.count(text) == 1]
        if verb in ("read", "write", "sink"):  # any other constant could be a password
            constants = [each.argval for each in self.before if each.opname == "LOAD_CONST"]
            named = texts[:1] + [text for text in texts if text not in constants]
            texts = [text for text in texts if _DATA_FILE.search(text)] + named
        for text in texts:
            word = re.search(r"[^\W\d_]+(_[^\W\d_]+)*", os.path.basename(text).partition(".")[0])
            if word and word[0] != self.variable and not _VAGUE.fullmatch(word[0]):
                return word[0][:32].lower()
        return ""


def _texts(instructions: list[dis.Instruction]) -> list[str]:
    """The names and string constants that they use. Some instructions have two variables."""
    values = (
        each.argval if "_FAST_" in each.opname and type(each.argval) is tuple else [each.argval]
        for each in instructions
        if each.opname.startswith(("LOAD_", "STORE_"))
    )
    return [value for value in itertools.chain(*values) if type(value) is str]


def _telling(word: str) -> str:
    return "" if word.startswith("<") or _VAGUE.fullmatch(word) else word


def _joined(*words: str) -> str:
    return "_".join(dict.fromkeys(filter(None, words)))


def names_for(frames: list[FrameType], verb: str, function: str, steps: set[str]) -> Iterator[str]:
    """Names for a step's path, the best first and without end.

    `sales = orders.merge(customers)` gives sales. Where a variable does not tell the step from
    others, as in `df = df.merge(customers)`, the call does: merge_customers. In a function, the
    name begins with what the caller assigns the result to, or else with the function's name."""
    own = Statement.at(frames[0])
    scope = _telling(frames[0].f_code.co_name.strip("_"))
    if len(frames) > 1 and (frames[0].f_back is frames[1] or not scope):
        caller = Statement.at(frames[1])
        if caller.variable not in _texts(caller.before):
            scope = _telling(caller.variable) or scope
    variable = _telling(own.variable)
    is_new = variable and variable not in _texts(own.before)
    if (is_new or own.returns and scope) and own.ends_with_call(steps):
        yield _joined(scope, variable)
    name = _joined(scope, variable, verb, own.subject(verb, function))
    yield name
    yield from (f"{name}_{number}" for number in itertools.count(2))


def source_of(frame: FrameType) -> str:
    """As in `job.py:12: sales = orders.merge(customers)`."""
    file, lines = frame.f_code.co_filename, Statement.at(frame).lines
    text = " ".join(linecache.getline(file, line).strip() for line in lines)
    folder = os.path.dirname(getattr(sys.modules["__main__"], "__file__", ""))
    cut = text if len(text) <= LONGEST_SOURCE else text[:LONGEST_SOURCE].rpartition(" ")[0] + " …"
    return f"{file.removeprefix(folder + os.sep)}:{lines[0]}: {cut}"
