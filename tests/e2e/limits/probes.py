"""Limits on what a probe reads as rows."""

import json

from .case import WORKS, limit, names


def probe(t, text, *options):
    assert t("probe", "p", "--tap", *options, input=text).stdout == text
    whole = not t.json("tap", "list", "last")[0]["rows_dropped"]
    return t.verdict(whole and t.count("blocks") and not t.count("fields WHERE name = '_raw'"))


@limit("A record in a probe", "64 MiB", slack=1024, far=4, heavy=True)
def _(t, size):
    return probe(t, f"a,b\n1,2\n1,{'x' * (size - 2)}\n3,4\n")


@limit("Nesting of JSON in a probe", "256 levels", slack=1, far=1000)
def _(t, depth):
    return probe(t, '{"a":' * depth + "1" + "}" * depth + "\n", "--input=jsonl")


@limit("Rows that depart from their file's habits", "not written consistently", far=2, heavy=True)
def _(t, count):
    text = '{"a":1,"b":2}\n' + '{"b":2,"a":1}\n' * count
    t("probe", "p", "--tap", input=text)
    exported = t("export", "last", "p", "--original")
    return WORKS if exported.stdout == text else exported.stderr


@limit("Keys of JSON on one path", "keys", far=50)
def _(t, count):
    return probe(t, json.dumps(dict.fromkeys(names(count), 1)) + "\n", "--input=jsonl")


def fail_after(t, size, stage):
    rows = size // 1024
    t.write("in.csv", "id,note\n" + "".join(f"{n:07},{'x' * 1015}\n" for n in range(rows)))
    t("exec", "-c", f"tapline probe p <in.csv | {{ {stage} >/dev/null; exit 1; }}", status=1)
    ((kept,),) = t.query("SELECT sum(rows) FROM blocks")
    return WORKS if kept == rows else "the last" if kept > 4000 else "few"


@limit("Text that a probe keeps for a failed stage", "the last", slack=2048, far=3)
def _(t, size):
    return fail_after(t, size, "cat")


@limit("The same before `sort` or a database client", "the last", slack=2048, far=2, heavy=True)
def _(t, size):
    return fail_after(t, size, "sort -S 20M")
