"""diff, trace, sorting and charts give text the meaning that every other command does."""

import pytest

from flows import path, record


def probe(tapline, *values, separator=","):
    rows = [f'{n}{separator}"{value}"\n' for n, value in enumerate(values, 1)]
    tapline("probe", "p", "--tap", "--input=csv", input=f"id{separator}v\n" + "".join(rows))


def keyed(tapline, *options, key="id"):
    return tapline.json("diff", "last", "--path", "p", "--key", key, *options, status=None)[0]


def changes(answer):
    return [(cell["baseline_value"], cell["value"]) for cell in answer["cells"]]


def notes(answer):
    return "\n".join(note["message"] for note in answer["notes"])


def chart(tapline, kind, x, *options):
    return tapline.json("view", "last", "p", "--chart", kind, "--x", x, *options)[0]


@pytest.mark.parametrize(
    "before, after",
    [
        (["+4712345678", "+4787654321"], ["4712345678", "4787654321"]),
        (["1E3", "1000", "10E2"], ["1000", "10E2", "1E3"]),
        (["007", "008"], ["7", "8"]),
        (["$5", "$6"], ["€5", "€6"]),
    ],
)
def test_codes_and_units_that_changed_are_changes(tapline, before, after):
    probe(tapline, *before)
    probe(tapline, *after)
    assert changes(keyed(tapline)) == list(zip(before, after))
    assert tapline.json("diff", "last", status=1)[0]["differs"]


def test_two_readings_that_cannot_be_compared_are_named(tapline):
    probe(tapline, "007", "8")
    probe(tapline, "7", "8")
    assert "v is read as text before and as integer after" in notes(keyed(tapline))
    assert keyed(tapline, "--as", "v=integer")["rows_same"] == 2
    assert "no column 'w'" in tapline("diff", "last", "--as", "w=text", status=2).stderr


@pytest.mark.parametrize(
    "before, after, separator",
    [
        (["12.50", "9.99"], ["12,5", "9,99"], ";"),
        (["1200", "12426"], ["1,200", "12,426"], ","),
        (["2026-03-01 12:00:00+02"], ["2026-03-01T10:00:00Z"], ","),
        (["3.1", "3.9"], ["3.10", "3.9"], ","),
    ],
)
def test_the_same_values_written_another_way_are_reported(tapline, before, after, separator):
    probe(tapline, *before)
    probe(tapline, *after, separator=separator)
    for answer in keyed(tapline), keyed(tapline, key="v"), tapline.json("diff", "last")[0]:
        found = [(each["kind"], each["column"]) for each in answer["findings"]]
        assert found == [("spelling", "v")]
        assert "--as 'v=text'" in answer["findings"][0]["message"]
        assert not answer["differs"] and answer["conclusion"] != "No differences."
    assert changes(keyed(tapline, "--as", "v=text"))[0] == (before[0], after[0])


def test_strays_are_compared_by_their_text(tapline):
    probe(tapline, 1, 2, "n/a", "n/a", "n/a")
    probe(tapline, 1, 2, "n/a", "unknown", 0)
    assert changes(keyed(tapline)) == [("n/a", "unknown"), ("n/a", "0")]


def test_one_text_with_two_meanings_says_how_it_was_read(tapline):
    probe(tapline, "03/04/2026", "25/04/2026")
    probe(tapline, "03/04/2026", "04/25/2026")
    (cell,) = keyed(tapline)["cells"]
    assert cell["difference"] == "read as day-first → read as month-first"


def test_versions_are_merged_only_with_a_word_on_how_to_part_them(tapline, web):
    probe(tapline, "3.1", "3.10", "3.9")
    trace = tapline.json("trace", "last", "v=3.1")[0]
    assert trace["steps"][0]["rows"] == 2 and "v=text" in notes(trace)
    assert tapline.json("trace", "last", "v=3.1", "--as", "v=text")[0]["steps"][0]["rows"] == 1
    as_text = {"as": "v=text"}
    assert web.get("runs/1/trace", column="v", value="3.1", **as_text)["steps"][0]["rows"] == 1
    drawn = web.get("runs/1/chart", path="p", chart="column", x="v")
    assert len(drawn["bars"]) == 2 and "v=text" in drawn["notes"][0]
    assert len(web.get("runs/1/chart", path="p", chart="column", x="v", **as_text)["bars"]) == 3
    assert len(chart(tapline, "column", "v", "--as", "v=text")["bars"]) == 3
    assert "v=text" in tapline("view", "last", "p", "--chart", "column", "--x", "v").stdout


def test_trace_finds_a_value_as_it_is_written_or_plainly(tapline):
    probe(tapline, "12,50", "9,99", "n/a", "100,75", separator=";")
    for value, rows in ("12,50", 1), ("12.5", 1), ("n/a", 1), ("1250", 0):
        assert tapline.json("trace", "last", f"v={value}")[0]["steps"][0]["rows"] == rows


def test_trace_and_side_by_side_tell_a_new_spelling_from_a_new_value(tapline, web):
    record(
        tapline,
        path("a>b", "id price phone", [(1, "1.50", "+4712345678")]),
        path("b>c", "id price phone", [(1, "1.5", "4712345678")]),
    )
    cells = tapline.json("trace", "last", "id=1")[0]["cells"]
    assert [cell["change"] for cell in cells[3:]] == ["same", "respelled", "changed"]
    assert "price 1.50 → 1.5 (the same value)" in tapline("trace", "last", "id=1").stdout
    for extra, changed in ({}, ["phone"]), ({"as": "price=text"}, ["price", "phone"]):
        sides = web.get("runs/1/side-by-side", to="b", **{"from": "a"}, **extra)
        assert sides["pairs"][0]["changed"] == changed


@pytest.mark.parametrize(
    "ordered",
    [
        ["n/a", "-3", "9", "100", "12,426"],
        ["1000", "10E2", "1E3", "9"],
        ["2026-03-01T12:00:00+05:00", "2026-03-01 08:00:00Z", "2026-03-01T04:00:00-05:00"],
        ["9007199254740992", "9007199254740993", "9007199254740994"],
        ["0.5", "10000000000000000.01", "10000000000000000.02"],
    ],
)
def test_a_sort_goes_by_the_reading(tapline, web, ordered):
    def sort(**extra):
        page = web.get("runs/1/rows", path="p", column="v", sort="v", **extra)
        return [row["cells"][0] for row in page["rows"]]

    probe(tapline, *reversed(ordered))
    assert sort() == ordered
    assert sort(**{"as": "v=text"}) == sorted(ordered)


def test_a_charts_sum_is_exact_and_codes_have_a_bar_each(tapline):
    text = "k,code,v\na,1E3,100.10\na,1000,200.20\na,10E2,-300.30\n"
    tapline("probe", "p", "--tap", "--input=csv", input=text)
    assert [bar["sum"] for bar in chart(tapline, "column", "k", "--y", "v")["bars"]] == [0]
    assert len(chart(tapline, "column", "code")["bars"]) == 3
    assert chart(tapline, "histogram", "code")["drawn"] == 0
    assert chart(tapline, "histogram", "code", "--as", "code=number")["drawn"] == 3
