"""Python imports this as it starts, since `python -m tapline` puts its folder on PYTHONPATH.

It imports nothing until the script asks for pandas or Polars, and leaves the paths as they were."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from typing import Any


class Finder:
    """Lets the other finders find a library, and has it watched once it is loaded."""

    def find_spec(self, name: str, *where: "Any") -> "ModuleSpec | None":
        if name not in ("pandas", "polars"):
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1:]:
            if hasattr(finder, "find_spec") and (spec := finder.find_spec(name, *where)):
                try:
                    from tapline._script.operations import watch_once_loaded
                    watch_once_loaded(spec)
                except Exception as fault:
                    print(f"tapline: warning: steps are not recorded: {fault}", file=sys.stderr)
                return spec
        return None


def _step_aside() -> None:
    """Restores the paths, and imports the sitecustomize that this one hides, if there is one."""
    sys.path.remove(os.path.dirname(__file__))
    if rest := os.environ.pop("PYTHONPATH").partition(os.pathsep)[2]:
        os.environ["PYTHONPATH"] = rest
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ModuleNotFoundError as missing:
        if missing.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


sys.meta_path.insert(0, Finder())
_step_aside()
