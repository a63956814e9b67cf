"""Driving tests/jobs/flow.c."""

from harness import job


def path(route, columns, rows):
    """`route` is `Source`, `Source>Destination` or `Source.Output>Destination`."""
    start, _, destination = route.partition(">")
    source, _, output = start.partition(".")
    head = ["path", source, output or "Output", destination or "-", *columns.split()]
    return [head] + [["row", *("\\N" if cell is None else cell for cell in row)] for row in rows]


def record(tapline, *parts, tap=()):
    """Runs it with a tap that has these options on every path, or with none if `tap` is None."""
    if tap is not None:
        tapline("tap", "add", "--next", "flow", "*", *tap)
    lines = ("\t".join(map(str, words)) + "\n" for part in parts for words in part)
    tapline.execute(job("flow"), input="".join(lines))
