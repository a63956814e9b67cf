"""Which rows the library keeps: taps, masks and last rows."""

import pytest

from harness import Actor, act, actor_rows, files_holding, job, wait_until


def add_tap(tapline, *options):
    return tapline("tap", "add", "--next", "job", "p", *options).stdout.strip()


def test_several_taps_on_one_path_each_get_their_own_rows(tapline):
    whole = add_tap(tapline)
    capped = add_tap(tapline, "--max-rows", "1500", "--columns", "name")
    filtered = add_tap(tapline, "--where", "id % 1000 = 7")
    act(tapline, "run=job path=p rows=10 batches=40 end")

    def export(tap):
        return tapline.csv("export", "job", "p", "--tap", tap)

    assert export(whole) == actor_rows(range(1, 40011))
    assert export(capped) == [row[1:] for row in actor_rows(range(1, 1501))]
    assert export(filtered) == actor_rows(range(7, 40011, 1000))
    assert tapline.query("SELECT seen, matched, kept, dropped FROM captures ORDER BY tap") == [
        (40010, 40010, 40010, 0),
        (40010, 40010, 1500, 0),
        (40010, 41, 41, 0),
    ]


def test_a_tap_belongs_to_one_run(tapline):
    add_tap(tapline)
    act(tapline, "run=job path=p rows=3 end")
    act(tapline, "run=job path=p rows=5 end")
    assert tapline.csv("export", "1", "p") == actor_rows([1, 2, 3])
    tapline("export", "2", "p", status=2)


def test_a_tap_on_a_live_job_has_exactly_the_rows_between_add_and_remove(tapline):
    actor = Actor(tapline, *"run=job path=p rows=5 wait rows=5 wait rows=5 end".split())
    tap = tapline("tap", "add", "job", "p").stdout.strip()
    actor.advance()
    tapline("tap", "remove", tap)
    actor.finish()
    assert tapline.csv("export", "job", "p") == actor_rows(range(6, 11))


def test_a_removed_tap_is_not_claimed(tapline):
    tapline("tap", "remove", add_tap(tapline))
    act(tapline, "run=job path=p rows=3 end")
    assert tapline.json("tap", "list", "job") == []


def test_the_collector_writes_a_dump_for_a_run_that_crashed(tapline):
    for expected in ("out.csv", "out[1].csv"):
        add_tap(tapline, "--file", "out.csv")
        act(tapline, "run=job path=p rows=2 kill", status=None)
        wait_until((tapline.home / "dumps" / expected).exists, expected)
        assert (tapline.home / "dumps" / expected).read_text() == "id,name\n1,name-1\n2,name-2\n"


@pytest.mark.parametrize(
    "steps, last",
    [
        ("run=job path=p rows=73412 kill", range(73393, 73413)),
        ("run=job path=p batches=3 rows=2 end=failed", range(2983, 3003)),
        ("run=job path=p rows=3 task=t end=failed end", [1, 2, 3]),
        ("last_rows=2 run=job path=p rows=9 end=failed", [8, 9]),
        ("last_rows=5000 run=job path=p rows=9000 kill", range(4001, 9001)),
        ("run=job task=t path=p rows=3 end task=t path=p rows=2 end end=failed", [4, 5]),
    ],
)
def test_the_last_rows_are_there_after_a_failure(tapline, steps, last):
    act(tapline, steps, status=None)
    assert tapline.csv("export", "job", "p", "--at-failure") == actor_rows(last)
    assert list((tapline.home / "runs").iterdir()) == []


def test_last_rows_may_be_large(tapline):
    act(tapline, "run=job path=p rows=30 wide=1000000 rows=1 kill", status=None)
    lines = tapline("export", "job", "p", "--at-failure").stdout.splitlines()
    assert (len(lines), lines[1], lines[-1]) == (21, "13,name-13", "32,name-32")
    assert lines[-2] == "31,name-31" + "x" * 1000000


@pytest.mark.parametrize(
    "steps", ["run=job path=p rows=5 end", "last_rows=-1 run=job path=p rows=5 end=failed"]
)
def test_last_rows_are_not_stored_after_a_success_or_when_turned_off(tapline, steps):
    act(tapline, steps)
    assert tapline.json("paths", "job")[0]["rows_sent"] == 5
    assert tapline.query("SELECT count(*) FROM blocks") == [(0,)]
    assert files_holding(tapline.home, "name-5") == []


def test_a_mask_wipes_the_last_rows_already_kept(tapline):
    actor = Actor(tapline, *"run=job path=p rows=5 wait rows=2 wait kill".split())
    assert files_holding(tapline.home, "name-5") != []
    tapline("tap", "add", "job", "p", "--mask", "name")
    assert files_holding(tapline.home, "name-") == []
    actor.advance()
    assert files_holding(tapline.home, "name-") == []
    actor.finish()
    masked = [["id", "name"], ["6", "***"], ["7", "***"]]
    assert tapline.csv("export", "job", "p") == masked
    assert tapline.csv("export", "job", "p", "--at-failure") == masked


def test_a_misspelt_mask_fails_the_tap_and_not_the_job(tapline):
    add_tap(tapline, "--mask", "nmae")
    act(tapline, "run=job path=p rows=3 end")
    assert "the nearest is 'name'" in tapline("report", "job").stdout
    assert tapline.query("SELECT kept, dropped FROM captures") == [(0, 3)]


def test_a_secret_is_hidden_in_cells_and_in_child_processes(tapline):
    add_tap(tapline)
    child = f"spawn={job('actor')} run=child say=is_name-2! end"
    steps = ["run=job", "secret=name-2", "path=p", "rows=3", child, "end=failed"]
    tapline.execute(job("actor"), *steps)
    assert tapline.messages() == ["is_***!"]
    for options in ([], ["--at-failure"]):
        assert tapline.csv("export", "job", "p", *options)[2] == ["2", "***"]


PACKAGE_THAT_DIVIDES = """
name: job
tasks:
  - name: Flow
    type: data flow
    components:
      - {name: Read, type: flat file source, file: in.csv}
      - {name: Divide, type: derived column, columns: {share: 100 / n}}
"""


def test_the_last_rows_of_a_failed_step_end_with_the_bad_row(tapline):
    (tapline.folder / "in.csv").write_text("n\n" + "".join(f"{n}\n" for n in range(-50, 50)))
    (tapline.folder / "job.yaml").write_text(PACKAGE_THAT_DIVIDES)
    tapline("run", "job.yaml", status=1)
    assert tapline.csv("export", "job", "Read", "--at-failure")[1:] == [
        [str(n)] for n in range(-19, 1)
    ]
    assert tapline.query("SELECT bad_position, last_batch FROM paths ORDER BY id")[0] == (50, 100)
