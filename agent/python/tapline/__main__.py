"""usage: python -m tapline SCRIPT [ARG...]

Runs a script as `tapline exec -- python SCRIPT` would, and records its pandas and Polars steps."""

import os
import sys

PACKAGE = os.path.dirname(os.path.abspath(__file__))
PROGRAM = os.path.join(PACKAGE, "tapline")
BOOT = os.path.join(PACKAGE, "_script", "boot")


def _interpreter_options() -> list[str]:
    """Those before `-m tapline`, which may be joined to them, as in `-um tapline`."""
    options = sys.orig_argv[1:1 - len(sys.argv)]
    if options[-1] == "tapline":
        options.pop()
    joined = options.pop().partition("m")[0]
    return options if joined == "-" else [*options, joined]


def _wrapper() -> list[str]:
    """Inside a run the script is a task, so that two scripts' paths stay apart, unless it is the
    run's own command. Either way the run already records the output."""
    if "TAPLINE_WRAPPER" not in os.environ:
        return [PROGRAM, "exec", "--"]
    if os.path.basename(os.path.realpath(f"/proc/{os.getppid()}/exe")) == "tapline":
        return []
    return [PROGRAM, "exec", "--record", "none", "--"]


def main() -> None:
    """A new interpreter runs the script, so that nothing of ours is on its stack."""
    arguments = sys.argv[1:]
    if not arguments or arguments[0] in ("-h", "--help"):
        print(__doc__, file=sys.stdout if arguments else sys.stderr)
        sys.exit(0 if arguments else 2)
    if sys.flags.ignore_environment or sys.flags.no_site:
        print("tapline: warning: steps are not recorded under -E, -I or -S", file=sys.stderr)
    else:
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [BOOT, os.getenv("PYTHONPATH")]))
    command = [*_wrapper(), sys.executable, *_interpreter_options(), *arguments]
    os.execv(command[0], command)


if __name__ == "__main__":
    main()
