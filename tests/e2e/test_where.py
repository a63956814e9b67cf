"""`--where` reads a text column as docs/values.md says, in a job and on stored rows alike."""

import pytest

COMMAS = """\
id,price,cost,amount,total,code,phone,day,at,flag,open,version
1,9,10,10,"12,426",1E3,+4712345678,14/03/2026,2026-03-04 10:30:00+01,t,03/04/2026,3.1
2,10,9,n/a,768,1000,4712345678,02/04/2026,2026-03-04T09:45:00Z,f,04/03/2026,3.10
3,7,7,9,"1,000",10E2,4700000000,01/01/2026,"Wed, 4 Mar 2026 04:30:00 EST",t,05/01/2026,3.9
"""
SEMICOLONS = "id;amount;weight\n1;12,50;1,250\n2;9,99;12,426\n3;100,75;2\n"
CASES = {
    COMMAS: {
        "price > cost": "2",
        "price > '9'": "2",
        "price + cost = 19": "12",
        "price / 2 = 4.5": "1",
        "price / 2 > price - 5": "13",
        "price > 8 AND LEN(price) = 2": "2",
        "NOT amount > 9": "3",
        "amount <> 10": "3",
        "amount IS NULL": "2",
        "amount = 'n/a'": "2",
        "amount * 2 > 18": "1",
        "total > 800": "13",
        "LEN(total) = 6": "1",
        "code = 1000": "2",
        "phone = 4712345678": "2",
        "day > '2026-03-01'": "12",
        "day = '02/04/2026'": "2",
        "MONTH(day) = 4": "2",
        "at = '2026-03-04 09:30:00'": "13",
        "flag = TRUE": "13",
        "flag = 'f'": "2",
        "open = '03/04/2026'": "1",
    },
    SEMICOLONS: {"amount > 10": "13", "amount = '9,99'": "2", "weight < 3": "13"},
}


def record(tapline, text, *conditions):
    taps = [
        tapline("tap", "add", "--next", "job", "rows", *options).stdout.strip()
        for options in [[]] + [["--where", condition] for condition in conditions]
    ]
    tapline("exec", "--name", "job", "-c", "tapline probe rows > /dev/null", input=text.encode())
    return taps


def ids(tapline, *options):
    return "".join(row[0] for row in tapline.csv("export", "last", "rows", *options)[1:])


@pytest.mark.parametrize("text", CASES, ids=["commas", "semicolons"])
def test_a_tap_and_an_export_find_the_same_rows(tapline, text):
    cases = list(CASES[text].items())
    for some in (cases[i:i + 7] for i in range(0, len(cases), 7)):
        whole, *taps = record(tapline, text, *dict(some))
        for tap, (where, expected) in zip(taps, some):
            assert ids(tapline, "--tap", whole, "--where", where) == expected, where
            assert ids(tapline, "--tap", tap) == expected, where


def test_doubts_are_told_and_as_settles_them(tapline):
    whole, tap = record(tapline, COMMAS, "open > '2026-04-01'")
    export = ("export", "last", "rows", "--tap", whole)
    refused = tapline(*export, "--where", "open > '2026-04-01'", status=2).stderr
    assert "--as open=day-first or --as open=month-first" in refused
    for order, expected in ("day-first", "1"), ("month-first", "23"):
        where = ("--where", "open > '2026-04-01'", "--as", f"open={order}")
        assert ids(tapline, *export[3:], *where) == expected
    assert "holds numbers" in tapline(*export, "--where", "id > '2026-04-01'", status=2).stderr
    assert "two ways" in tapline("export", "last", "rows", "--tap", tap).stderr

    assert "--as version=text" in tapline(*export, "--where", "version = '3.1'").stderr
    assert ids(tapline, *export[3:], "--where", "version = '3.1'", "--as", "version=text") == "1"
    assert "1 value that is not a number" in tapline(*export, "--where", "amount > 9").stderr
    assert tapline(*export, "--as", "total=integer").stdout == COMMAS
    assert "'version'" in tapline(*export, "--as", "verison=text", status=2).stderr


def test_a_late_value_decides_for_all_stored_blocks(tapline):
    rows = [f"{i};1.{i % 900 + 100};{i}\n" for i in range(100_000)] + ["-1;2,5;0.5\n"]
    whole, tap = record(tapline, "id;amount;n\n" + "".join(rows), "n > 0 AND n < 1")
    assert ids(tapline, "--tap", whole, "--where", "amount = 1100 AND id < 1000") == "0900"
    assert ids(tapline, "--tap", whole, "--where", "amount < 1000") == "-1"
    assert ids(tapline, "--tap", tap) == "-1"


def test_a_failure_quotes_the_cell_as_it_was_recorded(tapline):
    record(tapline, "id,amount,parts\n1,2.25,1\n2,1.5,0\n")
    failed = tapline("export", "last", "rows", "--where", "amount / parts > 1", status=2).stderr
    assert "row 2" in failed and "1.5" in failed and "1.50" not in failed
