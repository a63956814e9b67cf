"""Which path feeds which: from pipelines, --from, inputs= and the stages of older runs."""

import sqlite3
from contextlib import closing

import pytest

from manual import examples
from python_jobs import Python

PIPELINE = "seq 10 | tapline probe raw | grep -v 7 | tapline probe clean | sort | tapline probe out"


def edges(web, tapline, run="last"):
    tapline("ls")
    graph = web.get(f"runs/{run}/graph")
    names = [component["name"] for component in graph["components"]]
    return sorted(f"{p['label']}>{names[p['to']]}" for p in graph["paths"] if p["to"] is not None)


def warnings(tapline):
    notes = tapline.json("report", "last")[0]["notes"]
    return [note["message"] for note in notes if note["level"] == "warning"]


def run_script(tapline, text, shell="bash"):
    (tapline.folder / "job.sh").write_text(text)
    tapline("exec", "--name", "job", shell, "job.sh")


def test_independent_probes_are_not_joined_or_blamed(tapline, web):
    def night(orders):
        tapline("tap", "add", "--next", "job", "*")
        run_script(
            tapline,
            f"(echo id; seq {orders}) | tapline probe orders --header --input csv | wc -l\n"
            "(echo id; seq 101 120) | tapline probe customers --header --input csv > /dev/null\n"
            "(echo id; seq 201 203) | tapline probe fx --header --input csv\n",
        )

    night(20)
    night(40)
    assert edges(web, tapline) == []
    steps = tapline.json("trace", "last", "id=7")[0]["steps"]
    assert [step["verdict"] for step in steps] == ["seen", "absent", "absent"]
    findings = tapline.json("diff", "1", "2", status=1)[0]["findings"]
    assert {each["path"] or each["kind"] for each in findings} == {"orders", "code"}


@pytest.mark.parametrize("shell", ["bash", "sh"])
def test_every_pipeline_of_a_script_is_found(tapline, web, shell):
    line = "seq 10 | tapline probe a$n | cat | head -3 | tapline probe b$n"
    run_script(tapline, f"for n in $(seq 20); do {line}; done", shell)
    assert edges(web, tapline) == sorted(f"a{n}>b{n}" for n in range(1, 21))


@pytest.mark.parametrize(
    "line, expected",
    [
        (PIPELINE, "clean>out raw>clean"),
        (": | tapline probe a | cat | tapline probe b", "a>b"),
        ("seq 3 | tapline probe a | while read n; do echo $n; done | tapline probe b", "a>b"),
        ("f() { seq 3 | timeout 60 tapline probe a; }; f | cat | tapline probe b", "a>b"),
        (
            "seq 3 | tapline probe a | sh -c 'cat | tapline probe b | cat' | tapline probe c",
            "a>b b>c",
        ),
        (
            "{ seq 3 | tapline probe a; seq 3 | tapline probe b; } | sort | tapline probe c",
            "a>c b>c",
        ),
        ("x=$(seq 3 | tapline probe a); echo $x | tapline probe b", ""),
        ("seq 3 | tapline probe a | wc & seq 3 | cat | tapline probe b; wait", ""),
    ],
)
def test_the_shapes_of_a_pipeline(tapline, web, line, expected):
    tapline("exec", "-c", line)
    assert edges(web, tapline) == expected.split()


def test_from_adds_inputs_and_a_wrong_name_or_a_circle_does_no_harm(tapline, web):
    run_script(
        tapline,
        "seq 3 | tapline probe early --from joined\n"
        "seq 3 | tapline probe fx\n"
        "seq 3 | tapline probe orders | tapline probe joined --from FX,orders,custmers\n"
        "seq 3 | tapline probe one --from other,fx\n"
        "seq 3 | tapline probe other --from one\n",
    )
    assert edges(web, tapline) == "fx>joined fx>one joined>early orders>joined other>one".split()
    assert warnings(tapline) == [
        "joined names 'custmers' as an input, but no other path has that name"
    ]


def test_the_manuals_join_has_two_inputs(tapline, web):
    for name, line in dict(orders="seq 3", customers="seq 2", join='cat "$@"', load="wc").items():
        (tapline.folder / name).write_text(f"#!/bin/sh\n{line}\n")
        (tapline.folder / name).chmod(0o755)
    run_script(tapline, examples("probe.md", "sh")[1])
    assert edges(web, tapline) == ["customers>joined", "orders>joined"]


def test_python_names_inputs_in_its_own_task_first(tapline, web):
    source = """
        rows = [{"id": 1}, {"id": 2}]
        with tapline.run("job"):
            tapline.tap("fx", rows)
            for task in "ab":
                with tapline.task(task):
                    tapline.tap("raw", rows)
                    tapline.tap("clean " + task, rows[:1], inputs=["raw", "fx"])
            tapline.tap("total", rows[:1], inputs="clean b")
    """
    Python(tapline)(source, tap=True)
    assert edges(web, tapline) == [
        "clean b>total", "fx>clean a", "fx>clean b", "raw in a>clean a", "raw in b>clean b"
    ]
    steps = tapline.json("trace", "last", "id=2")[0]["steps"]
    dropped = [step["path"] for step in steps if step["verdict"] == "dropped"]
    assert dropped == ["clean a", "clean b"]
    assert warnings(tapline) == []


def test_edges_travel_in_a_bundle(tapline, web):
    run_script(tapline, f"{PIPELINE}; echo 1 | tapline probe total --from out")
    tapline("bundle", "1", "-o", "run.zip")
    tapline("prune", "1")
    tapline("import", "run.zip")
    assert edges(web, tapline) == ["clean>out", "out>total", "raw>clean"]


def test_a_run_with_no_pipes_on_record_is_joined_by_its_stages(tapline, web):
    """That is how 0.1.0 stored it."""
    tapline("exec", "-c", f"{PIPELINE}; seq 3 | tapline probe fx")
    tapline("ls")
    with closing(sqlite3.connect(tapline.home / "store.db", timeout=30)) as store, store:
        assert store.execute("DELETE FROM path_pipes").rowcount
    assert edges(web, tapline) == ["clean>out", "raw>clean"]
