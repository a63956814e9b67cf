"""What recorded text means in SQL. Each question goes to `tapline sql` and to the extension."""

import random
from collections import Counter
from datetime import date, timedelta

import pytest

from extension import ask_extension


def probe(tapline, name, *cells, column="v", separator=","):
    lines = [f"id{separator}{column}"]
    for number, cell in enumerate(cells, 1):
        text = f'"{cell}"' if separator in str(cell) else cell
        lines.append(f"{number}{separator}{text}")
    tapline("probe", name, "--tap", input="\n".join(lines) + "\n")


def ask(tapline, query):
    found = [tuple(row.values()) for row in tapline.json("sql", query)]
    assert ask_extension(tapline, query) == [found], query
    return found


def shown(tapline, query, *options):
    return [row[0] for row in tapline.csv("sql", query, "--format=csv", *options)[1:]]


def test_two_columns_are_compared_as_numbers(tapline):
    tapline("probe", "p", "--tap", input="price,cost\n9,10\n10,9\n")
    assert ask(tapline, "SELECT *, typeof(price) FROM tap_1 WHERE price > cost") == [
        (10, 9, "integer")
    ]


def test_another_table_does_not_change_a_column(tapline):
    probe(tapline, "a", 9, 10, 100)
    probe(tapline, "b", "red", "green", "blue")
    query = 'SELECT max(coalesce(v, 0)) FROM "a/a" WHERE id IN (SELECT id FROM "b/b")'
    assert ask(tapline, query) == [(100,)]


def test_another_run_does_not_change_a_column(tapline):
    probe(tapline, "p", 1, "2.125")
    probe(tapline, "p", 9, 10, 100)
    probe(tapline, "p", *[f"word{n}" for n in range(200)], "007", "7")
    assert ask(tapline, 'SELECT max(v) FROM "p/p" WHERE _run = 2') == [(100,)]
    assert shown(tapline, 'SELECT v FROM "p/p" WHERE _run = 2 AND v > 9') == ["10", "100"]
    for test, found in {"= '100'": 100, "= '007'": "007", "= 7": "7", "IN (7, 8)": "7"}.items():
        assert ask(tapline, f'SELECT v FROM "p/p" WHERE v {test}') == [(found,)]
    said = tapline("sql", 'SELECT max(v) FROM "p/p"').stderr
    assert "v is text in run 3 and numbers in run 2" in said and "--as v=" in said


@pytest.mark.parametrize("separator, cells, total, over_ten", [
    (",", ["12,426", "494,000", "488"], 506914, 3),
    (";", ["12,50", "9,99", "100,75"], 123.24, 2),
    (",", ["100.10", "200.20", "-300.30"], 0, 2),
    (",", ["$1,200.10", "$0.20"], 1200.3, 1),
])
def test_numbers_are_read_as_they_are_written(tapline, separator, cells, total, over_ten):
    probe(tapline, "p", *cells, separator=separator)
    assert ask(tapline, "SELECT sum(v), sum(v > 10) FROM tap_1") == [(total, over_ten)]
    assert ask(tapline, "SELECT count(*) FROM tap_1 WHERE v > 10") == [(over_ten,)]
    assert shown(tapline, "SELECT v FROM tap_1", "--as", "v=text") == cells


def test_strays_are_null_and_kept_beside_their_row(tapline):
    probe(tapline, "p", 9, 100, 25, *["n/a"] * 997)
    assert ask(tapline, "SELECT min(v), max(v), count(v), count(_strays) FROM tap_1") == [
        (9, 100, 3, 997)
    ]
    assert ask(tapline, "SELECT v FROM tap_1 WHERE NOT v > 9") == [(9,)]
    assert ask(tapline, "SELECT * FROM tap_1 WHERE id IN (3, 4)") == [
        (3, 25, None), (4, None, '{"v":"n/a"}')
    ]
    said = tapline("sql", "SELECT max(v) FROM tap_1").stderr
    assert "_strays" in said and "--as v=text" in said
    assert tapline("sql", "SELECT max(id) FROM tap_1").stderr == ""
    probe(tapline, "p", 9)
    assert ask(tapline, "SELECT *, _strays IS NULL FROM tap_2") == [(1, 9, 1)]


def test_a_row_of_totals_is_pointed_out(tapline):
    for last in ["Total,7", "Totnes,7"]:
        tapline("probe", "p", "--tap", input=f"town,v\nBath,3\nEly,4\n{last}\n")
    assert "looks like a total" in tapline("sql", "SELECT sum(v) FROM tap_1").stderr
    assert tapline("sql", "SELECT sum(v) FROM tap_2").stderr == ""


def test_codes_stay_apart(tapline):
    probe(tapline, "p", "1E3", "1000", "10E2")
    assert ask(tapline, "SELECT count(DISTINCT v), sum(v = '1000') FROM tap_1") == [(3, 1)]


def test_a_code_does_not_equal_the_number_that_a_step_made_of_it(tapline):
    probe(tapline, "before", "+4712345678", "4787654321", "0047")
    probe(tapline, "after", "4712345678", "4787654321", "47")
    for tables in ["tap_1 a CROSS JOIN tap_2 b", "tap_2 b CROSS JOIN tap_1 a"]:
        assert ask(tapline, f"SELECT a.id FROM {tables} ON a.v = b.v") == [(2,)]
        query = f"SELECT a.v, b.v FROM {tables} USING (id) WHERE a.v IS NOT b.v AND id <> 2"
        assert ask(tapline, query) == [("+4712345678", 4712345678), ("0047", 47)]
    assert ask(tapline, "SELECT id FROM tap_1 WHERE v IN (SELECT v FROM tap_2)") == [(2,)]


def test_a_number_in_quotes_finds_the_number(tapline):
    probe(tapline, "p", "1.50", "10.00", "9.25")
    for test, found in {
        "id = '2'": [2], "id <> '2'": [1, 3], "id IN ('1', '3')": [1, 3], "v > '9.5'": [2],
        "v = '1.5'": [1], "id = '02'": [], "id = '1' OR id = '2'": [1, 2],
    }.items():
        assert ask(tapline, f"SELECT id FROM tap_1 WHERE {test}") == [(n,) for n in found], test
    assert shown(tapline, "SELECT id FROM tap_1 WHERE id NOT IN ('1', '2')") == ["3"]
    assert shown(tapline, "SELECT sum(CASE t.\"id\" WHEN '3' THEN v END) FROM tap_1 t") == ["9.25"]


def test_numbers_that_may_be_versions_name_the_override(tapline):
    probe(tapline, "p", "3.1", "3.10", "3.9")
    query = "SELECT v FROM tap_1 GROUP BY v"
    assert "--as v=text" in tapline("sql", query).stderr
    assert shown(tapline, query, "--as", "v=text") == ["3.1", "3.10", "3.9"]
    assert ask_extension(
        tapline, "CREATE VIRTUAL TABLE temp.t USING tapline(tap_1, 'v=text')", "SELECT v FROM t"
    )[1] == [("3.1",), ("3.10",), ("3.9",)]
    assert "the nearest is 'v'" in tapline("sql", query, "--as", "vv=text", status=2).stderr


def test_dates_that_fit_two_orders_name_the_override(tapline):
    probe(tapline, "p", "03/04/2026", "04/03/2026")
    query = "SELECT v FROM tap_1 ORDER BY v"
    said = tapline("sql", query).stderr
    assert "day-first" in said and "month-first" in said and "--as v=" in said
    assert shown(tapline, query, "--as", "v=day-first") == ["2026-03-04", "2026-04-03"]


def test_many_dates_that_repeat_each_keep_their_value(tapline):
    dice = random.Random(2)
    days = [date(2024, 1, 1) + timedelta(dice.randrange(900)) for _ in range(5000)]
    probe(tapline, "p", *[f"{day:%d/%m/%Y}" for day in days], "99/99/9999", "99/99/9999")
    found = ask(tapline, "SELECT v, count(*) FROM tap_1 GROUP BY v")
    assert dict(found) == {None: 2, **Counter(map(str, days))}
    assert ask(tapline, "SELECT count(_strays) FROM tap_1") == [(2,)]


def test_timestamps_are_compared_as_times_in_any_spelling(tapline):
    cells = ["2026-01-01 09:00:00+05:00", "2026-01-01T05:00:00Z", "2026-01-01 01:00:00-03"]
    probe(tapline, "p", *cells)
    assert ask(tapline, "SELECT id FROM tap_1 WHERE v = '2026-01-01 04:00:00Z'") == [(1,), (3,)]
    assert ask(tapline, "SELECT count(DISTINCT v), max(v) FROM tap_1") == [(2, cells[1])]
    assert ask(tapline, "SELECT strftime('%H', v) FROM tap_1") == [("04",), ("05",), ("04",)]


def test_booleans_are_numbers_and_answer_to_their_words(tapline):
    probe(tapline, "p", "true", "false", "true")
    assert ask(tapline, "SELECT sum(v), count(*) FROM tap_1 WHERE v") == [(2, 2)]
    assert ask(tapline, "SELECT id FROM tap_1 WHERE v = 'false'") == [(2,)]


def test_a_decimal_is_shown_with_its_own_places(tapline):
    probe(tapline, "p", "10.00", "1.10", "-0.05")
    query = "SELECT x FROM (SELECT v AS x FROM tap_1) ORDER BY x"
    assert shown(tapline, query) == ["-0.05", "1.10", "10.00"]
    assert tapline("sql", query, "--format=json").stdout.split()[1] == '{"x":1.10}'
    assert ask(tapline, "SELECT v / 4 FROM tap_1 LIMIT 1") == [(2.5,)]


def test_the_taps_of_one_run_share_their_readings(tapline):
    for options in [["--where", "id < 3"], ["--where", "id > 2"], ["--columns", "id"]]:
        tapline("tap", "add", "--next", "p", "p", *options)
    tapline("probe", "p", input="id,v\n1,10\n2,9\n3,007\n")
    assert ask(tapline, 'SELECT v FROM "p/p" ORDER BY id') == [("10",), ("9",), ("007",)]


def test_the_console_has_the_recorded_text(tapline, web):
    probe(tapline, "p", "3.1", "3.10", "n/a")
    answer = web.post("sql", body="SELECT v FROM tap_1")
    assert answer["rows"] == [["3.10"], ["3.10"], [None]] and "v=text" in str(answer["notes"])
    answer = web.post("sql", body="SELECT v FROM tap_1", **{"as": "v=text"})
    assert answer["rows"] == [["3.1"], ["3.10"], ["n/a"]]
    download = web.download("sql.csv", q="SELECT v FROM tap_1", **{"as": "v=text"})
    assert download.read().split() == [b"v", b"3.1", b"3.10", b"n/a"]
