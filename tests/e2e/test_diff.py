"""diff, and the profiles in a report."""

import random
from collections import Counter, defaultdict

import pytest

from flows import path, record


def nightly(tapline, count, broken, **options):
    orders = [(n, n % 50, f"{n % 97 + 3}.50") for n in range(count)]
    joined = [row for row in orders if not (broken and row[1] < 6)]
    named = [(*row, None if broken else "NESW"[row[1] % 4]) for row in joined]
    columns = "id:int customer:int amount"
    record(
        tapline,
        [["parameter", "day", count]],
        path("Region>Total", f"{columns} region", named),
        path("Orders>Join", columns, orders),
        path("Customers>Join", "customer:int", [(n,) for n in range(50)]),
        path("Join>Region", columns, joined),
        path("Total>Write", f"{columns} region", named),
        **options,
    )


def diff(tapline, *options, status=1):
    return tapline.json("diff", "last", *options, status=status)[0]


def findings(answer):
    return [(each["kind"], each["path"], each["column"]) for each in answer["findings"]]


def notes(answer):
    return "\n".join(note["message"] for note in answer["notes"])


@pytest.mark.parametrize("count, first", [(2000, "Join"), (2400, "Orders")])
def test_a_lossy_join_and_a_null_column_are_the_top_two(tapline, count, first):
    nightly(tapline, 2000, broken=False)
    nightly(tapline, count, broken=True)
    answer = diff(tapline)
    assert set(findings(answer)[:2]) == {("rows", "Join", None), ("nulls", "Region", "region")}
    assert answer["first_path"] == first
    followers = {(f["kind"], f["follows"]) for f in answer["findings"] if f["path"] == "Total"}
    assert {("rows", "Join"), ("nulls", "Region")} <= followers
    text = tapline("diff", "last", status=1).stdout
    assert f"The runs first differ at {first}." in text and "region turned NULL" in text
    assert "12% fewer rows" in text


def test_a_run_with_a_failed_stage_is_no_baseline(tapline):
    record(tapline, tap=None)
    assert "no earlier run" in tapline("diff", "last", status=2).stderr
    record(tapline, [["fail", "grep"]], tap=None)
    assert findings(diff(tapline)) == [("outcome", None, None)]
    record(tapline, [["parameter", "day", "2"]], tap=None)
    answer = diff(tapline, status=0)
    assert answer["baseline_execution_id"] == 1
    assert [(p["name"], p["change"]) for p in answer["parameters"]] == [("day", "added")]


def test_equal_profiles_do_not_hide_other_rows_and_order_is_no_difference(tapline):
    for rows in [(1, "a"), (2, "b")], [(2, "b"), (1, "a")]:
        record(tapline, path("p", "id name", rows))
    assert findings(diff(tapline, status=0)) == [("order", "p", None)]
    record(tapline, path("p", "id name", [(1, "b"), (2, "a")]))
    assert findings(diff(tapline)) == [("content", "p", None)]


def test_schemas_are_compared_with_no_tap(tapline):
    record(tapline, path("p", "a b:int", [(1, 2)]), path("q", "a", []), tap=None)
    record(tapline, path("p", "b c", [(1, 2)]), tap=None)
    answer = diff(tapline)
    assert {kind for kind, _, _ in findings(answer)} == {
        "path", "column_removed", "column_type", "column_added", "mean"
    }
    assert [each["compared_by"] for each in answer["paths"]] == ["profiles", "counts"]
    assert "were not compared" in notes(answer)


@pytest.mark.parametrize(
    "tap, by, said",
    [
        (["--sample", "20%"], "profiles", "sampled (20% at random)"),
        (["--sample", "20%:customer"], "samples", "sampled (20% by customer)"),
        (["--where", "customer > 9"], "samples", "filtered (customer > 9)"),
        (["--max-rows", "30"], "samples", "capped"),
        (["--mask", "customer"], "rows", "customer is masked"),
    ],
)
def test_it_says_when_it_compares_less_than_everything(tapline, tap, by, said):
    for _ in range(2):
        nightly(tapline, 500, broken=False, tap=tap)
    answer = diff(tapline, status=0)
    assert said in notes(answer)
    assert answer["paths"][0]["compared_by"] == by


def test_text_is_compared_with_other_types_by_what_it_stands_for(tapline):
    texts = [("007", "1.50"), ("8", "2e2"), ("9", "-0.10"), ("10", None)]
    typed = [(7, 1.5), (8, 200), (9, 0.1), (10, None)]
    record(tapline, path("raw", "id price", texts), path("cast", "id:int price:double", typed))
    options = ["--from", "raw", "--to", "cast", "--key", "ID", "--as", "price=number"]
    assert diff(tapline, *options)["rows_removed"] == 1  # The code 007 is not the number 7.
    answer = diff(tapline, *options, "--as", "id=integer")
    assert answer["rows_same"] == 3
    assert [(c["key"], c["baseline_value"], c["value"]) for c in answer["cells"]] == [
        ("id=9", "-0.10", "0.1")
    ]


def match(before, after):
    """The stated rule, as (row before, row after) for each row that differs."""
    left = [dict(enumerate(rows, 1)) for rows in (before, after)]
    for width in 3, 1:
        waiting, pairs = defaultdict(list), []
        for number, row in left[0].items():
            waiting[row[:width]].append(number)
        for number, row in list(left[1].items()):
            if waiting[row[:width]]:
                pairs.append((waiting[row[:width]].pop(0), number))
                del left[0][pairs[-1][0]], left[1][number]
    later = pairs + [(None, number) for number in left[1]]
    return [(number, None) for number in left[0]] + sorted(later, key=lambda pair: pair[1])


@pytest.mark.parametrize("count, keys", [(0, 1), (60, 12), (36000, 30000)])
def test_keys_that_repeat_or_are_null_follow_the_stated_rule(tapline, count, keys):
    chance = random.Random(count)

    def row():
        return chance.randrange(keys) or None, chance.choice(["", None, "x"]), chance.randrange(2)

    before = [row() for _ in range(count)]
    after = [row() if chance.random() < 0.2 else each for each in before] + [row()]
    chance.shuffle(after)
    for rows in before, after:
        record(tapline, path("p", "id:int a b:int", rows))
    wanted = match(before, after)
    options = ["--path", "p", "--key", "id"]
    cells = tapline.json("diff", "last", *options, "--rows", status=1)
    assert list(dict.fromkeys((cell["baseline_row"], cell["row"]) for cell in cells)) == wanted
    for cell in cells:
        column = ["id", "a", "b"].index(cell["column"])
        value = after[cell["row"] - 1][column] if cell["row"] else None
        assert cell["value"] == (None if value is None else str(value))

    answer = diff(tapline, *options)
    changed = [(before[a - 1], after[b - 1]) for a, b in wanted if a and b]
    assert answer["rows_changed"] == len(changed)
    assert answer["rows_added"] == sum(a is None for a, _ in wanted)
    assert answer["rows_removed"] == sum(b is None for _, b in wanted)
    assert {each["column"]: each["rows_changed"] for each in answer["changed_columns"]} == Counter(
        name for a, b in changed for name, x, y in zip("-ab", a, b) if x != y
    )
    assert ("the key repeats" in notes(answer)) == (count > 0)


def test_a_key_that_cannot_be_used_is_refused(tapline):
    record(tapline, path("p", "id name", [(1, "a")]), tap=None)
    for _ in range(2):
        record(tapline, path("p", "id name", [(1, "a")]), tap=["--mask", "name"])
    for words, said in [
        ("--path p --key idd", "the nearest is 'id'"),
        ("--path p --key name", "name is masked"),
        ("1 --path p --key id", "run 1 has no tap"),
        ("--key id", "--key needs --path"),
        ("--from p", "go together"),
        ("3", "both are run 3"),
    ]:
        assert said in tapline("diff", "last", *words.split(), status=2).stderr


def test_a_report_profiles_columns_and_says_when_from_a_sample(tapline):
    rows = [("9", "b"), ("10", "b"), ("", None), ("-2.5", "a")]
    record(tapline, path("p", "n s", rows), path("q", "n:int", [(n,) for n in range(25000)]))
    n, s, big = tapline.json("report", "last")[0]["profiles"]
    assert (n["min"], n["max"], n["sum"], n["empty"], n["distinct"]) == ("-2.5", "10", 16.5, 1, 3)
    assert (s["nulls"], s["commonest"], s["commonest_counts"], s["sum"]) == (1, ["b"], ["2"], None)
    assert big["rows_profiled"] <= 10000 < big["rows_kept"] and int(big["max"]) > 24000
    assert "of the 25,000 rows tapped" in tapline("report", "last").stdout


def test_a_report_points_out_a_path_that_is_unusually_empty(tapline):
    for rows in [(1,)], []:
        record(tapline, path("p", "n", rows), path("errors", "n", []), tap=None)
    said = notes(tapline.json("report", "last")[0])
    assert "Paths[p.Output] carried no rows, but usually does" in said and "errors" not in said


def test_rows_that_were_pruned_are_not_taken_for_missing(tapline):
    for _ in range(2):
        record(tapline, path("read", "id:int", [(1,), (2,)]))
    tapline("prune", "--tap", 1)
    assert "rows of run 1 were pruned" in tapline("diff", "last").stdout
    assert "were pruned" in tapline("diff", "last", "--path=read", "--key=id", status=2).stderr
    (step,) = tapline.json("trace", 1, "id=1")[0]["steps"]
    assert (step["verdict"], step["message"]) == ("not_captured", "the tap's rows were pruned")
    assert "of run 1, were pruned" in tapline("sql", 'SELECT id FROM "flow/read"').stderr
