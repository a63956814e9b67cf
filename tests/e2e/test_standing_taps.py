"""Standing taps, which are on every run of a package, and checks."""

import pytest

from harness import Actor, act, actor_rows, wait_until
from manual import examples, replay
from sites import Site

CLEAN, WRONG = "id,amount\n1,5\n2,7\n", "id,amount\n1,5\n2,-7\n3,-1\n"


def night(tapline, rows=CLEAN, then="true", status=0):
    line = f"tapline probe p >/dev/null; {then}"
    tapline("exec", "--name", "job", "-c", line, input=rows.encode(), status=status)


def stand(tapline, *options, path="p"):
    return tapline("tap", "add", "--always", "job", path, *options).stdout.strip()


def runs_with_rows(tapline):
    ids = sorted(run["execution_id"] for run in tapline.json("ls"))
    return [id for id in ids if tapline("export", id, "p", status=None).stdout]


def findings(tapline):
    return [(each["kind"], each["message"]) for each in tapline.json("ls")[0]["unusual"]]


def test_it_keeps_the_newest_runs_and_those_in_trouble_or_pinned(tapline):
    stand(tapline, "--keep", 2)
    night(tapline)
    night(tapline, then="false", status=1)
    assert runs_with_rows(tapline) == [1, 2]
    night(tapline)
    tapline("pin", 3)
    night(tapline)
    tapline("mark", 4, "bad")
    for _ in range(3):
        night(tapline)
    assert runs_with_rows(tapline) == [2, 3, 4, 6, 7]
    assert [tap["status"] for tap in tapline.json("tap", "list", 5)] == ["pruned"]
    ids = tapline.json("sql", 'SELECT DISTINCT _run FROM "job/p" ORDER BY 1')
    assert [row["_run"] for row in ids] == [2, 3, 4, 6, 7]

    tapline("unpin", 3)
    night(tapline)
    assert runs_with_rows(tapline) == [2, 4, 7, 8]


def test_runs_at_once_and_with_no_collector_each_get_all_of_its_options(tapline):
    tap = stand(tapline, "--where", "id > 1", "--max-rows", 2, "--mask", "name", "--file", "p.csv")
    tapline("serve", "--stop")
    actors = [Actor(tapline, *"run=job path=p rows=2 wait rows=3 end".split()) for _ in range(2)]
    for actor in actors:
        actor.finish()
    for run in 1, 2:
        assert tapline.csv("export", run, "p")[1:] == [["2", "***"], ["3", "***"]]
    wait_until(lambda: len(list(tapline.home.glob("dumps/p*.csv"))) == 2, "the dumps")

    (listed,) = tapline.json("tap", "list")
    assert (listed["data_tap_id"], listed["execution_id"], listed["keep"]) == (int(tap), None, 7)
    assert " always " in tapline("tap", "list").stdout
    tapline("tap", "remove", tap)
    act(tapline, "run=job path=p rows=2 end")
    assert tapline.json("tap", "list") == [] and runs_with_rows(tapline) == [1, 2]


def test_it_stands_on_another_host_and_a_run_that_it_missed_is_not_clean(tapline, tmp_path):
    with Site(tapline, tmp_path) as site:
        host = site.host("etl")
        site.ship(host)
        act(host, "run=job path=p rows=1 end")
        site.await_run("job", status="succeeded")
        tap = stand(tapline, "--where", "id > 2", "--alert")
        for count, rows in enumerate((2, 3), 2):
            act(host, f"run=job path=p rows={rows} end")
            wait_until(lambda: len(tapline.json("ls", "--status", "succeeded")) == count, "the run")
        wait_until(lambda: findings(tapline), "the verdict")
        assert [run["trouble"] for run in tapline.json("ls")] == ["unusual", None, None]
        assert tapline.csv("export", 3, "p") == actor_rows([3])

        night(tapline)
        ((kind, message),) = findings(tapline)
        assert kind == "unchecked" and "did not reach the host" in message
        tapline("tap", "remove", tap)
        assert list((host.home / "next").iterdir()) == []


def test_a_check_needs_no_earlier_runs_and_why_shows_its_rows(tapline):
    stand(tapline)
    stand(tapline, "--where", "amount < 0", "--alert", "--keep", 1)
    night(tapline, WRONG)
    assert findings(tapline) == [("check", "the check `amount < 0` caught 2 rows")]
    for rows in CLEAN, "id,amount\n", CLEAN:
        night(tapline, rows)
        assert findings(tapline) == []
    (answer,) = tapline.json("why", 1)
    assert [row["row"] for row in answer["examples"]["rows"]] == [2, 3]
    export = answer["commands"][-1]["command"]
    assert tapline.execute("sh", "-c", export).stdout == "id,amount\n2,-7\n3,-1\n"
    assert tapline("export", 1, "p").stdout == WRONG


def test_a_check_counts_past_its_cap_and_why_shows_the_first_rows(tapline):
    tapline("tap", "add", "--next", "job", "p", "--where", "n > 10", "--alert", "--max-rows", 50)
    night(tapline, "n,m\n" + "".join(f"{n},1\n" for n in range(1, 100011)))
    assert findings(tapline) == [("check", "the check `n > 10` caught 100,000 rows")]
    (answer,) = tapline.json("why", "last")
    assert [row["row"] for row in answer["examples"]["rows"]] == list(range(11, 31))


def test_a_check_on_a_live_run(tapline):
    actor = Actor(tapline, *"run=job path=p rows=2 wait rows=1 end".split())
    tapline("tap", "add", "job", "p", "--alert")
    actor.finish()
    assert findings(tapline) == [("check", "the check `any row` caught 1 row")]


def test_a_path_with_no_rows_passes_its_check(tapline):
    stand(tapline, "--where", "id < 0", "--alert")
    act(tapline, "run=job path=p end")
    assert findings(tapline) == []


@pytest.mark.parametrize("path, reason", [("p", "price"), ("q", "it met no path q")])
def test_a_check_that_could_not_be_made_does_not_pass(tapline, path, reason):
    stand(tapline, "--where", "price < 0", "--alert", path=path)
    night(tapline)
    ((kind, message),) = findings(tapline)
    assert kind == "unchecked" and reason in message.partition("could not be made")[2]
    assert "could not be made" in tapline("why", "last").stdout


def test_a_check_that_may_have_missed_rows_does_not_pass(tapline):
    stand(tapline, "--where", "amount < 0", "--alert")
    night(tapline, then="ulimit -f 0; seq 5 | tapline probe p >/dev/null")
    assert findings(tapline) == [
        ("unchecked", "the check `amount < 0` could not be made: the run lost records")
    ]


def test_why_suggests_the_standing_tap_until_there_is_one(tapline):
    def suggested():
        (answer,) = tapline.json("why", "last")
        return answer["commands"][-1]["command"]

    for day in range(6):
        night(tapline, "id,amount\n" + "".join(f"{day}{n},{n}\n" for n in range(50)))
    night(tapline, "id,amount\n")
    assert suggested() == "tapline tap add --always job 'Paths[p.Output]'"
    tapline.execute("sh", "-c", suggested())
    assert "--always" not in suggested()


@pytest.mark.parametrize(
    "options, said",
    [
        ("--next --keep 2", "add --always"),
        ("--next --always", "choose one"),
        ("--always --keep 0", "--keep"),
        ("--always --alert --max-rows 0", "--max-rows"),
    ],
)
def test_options_that_contradict_each_other(tapline, options, said):
    assert said in tapline("tap", "add", "job", "p", *options.split(), status=2).stderr


def test_the_manuals_examples(tapline):
    night(tapline)
    (tapline.folder / "orders.csv").write_text(WRONG)
    for transcript in examples("taps.md", "console"):
        replay(tapline, transcript)


def test_a_column_that_the_newest_run_lacks_is_pointed_out_at_once(tapline):
    tapline("probe", "p", input="id,amount\n1,2\n")
    said = tapline("tap", "add", "--next", "p", "p", "--where", "amout < 0").stderr
    assert "would have failed in the newest run" in said and "amount" in said
    assert tapline("tap", "add", "--always", "p", "p", "--where", "amount < 0").stderr == ""
