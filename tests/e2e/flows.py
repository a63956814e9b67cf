"""Driving tests/jobs/flow.c."""

from harness import job


def path(route, columns, rows):
    """`route` is `Source`, `Source>Destination` or `Source.Output>Destination`."""
    start, _, destination = route.partition(">")
    source, _, output = start.partition(".")
    head = ["path", source, output or "Output", destination or "-", *columns.split()]
    return [head] + [["row", *("\\N" if cell is None else cell for cell in row)] for row in rows]


def chain(lines):
    """Unless some path names a destination, each names the one before it as its input."""
    is_graph = any(words[0] == "path" and words[3] != "-" for words in lines)
    before = None
    for words in lines:
        yield words
        if words[0] == "path" and not is_graph:
            if before not in (None, words[1]):
                yield "input", before
            before = words[1]


def record(tapline, *parts, tap=()):
    """Runs it with a tap that has these options on every path, or with none if `tap` is None."""
    if tap is not None:
        tapline("tap", "add", "--next", "flow", "*", *tap)
    told = chain([words for part in parts for words in part])
    lines = ("\t".join(map(str, words)) + "\n" for words in told)
    tapline.execute(job("flow"), input="".join(lines))
