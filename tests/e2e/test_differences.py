"""Values that are shown as different can be told apart, and diff claims only what it compared."""

from flows import path, record

LONG = "a long way in, " * 20

# Each has the value before, the value after, how both are shown, and the explanation.
CASES = [
    ("abc", "abd", "'abc' → 'abd'", None),
    ("да", "до", "'да' → 'до'", None),
    ("abc", "abc ", "'abc' → 'abc '", "character 4: the end → a space"),
    ("a b", "a\u00a0b", r"'a b' → 'a\u00A0b'", "character 2: a space → U+00A0 no-break space"),
    ("ab", "a\u200bb", r"'ab' → 'a\u200Bb'", "character 2: 'b' → U+200B zero-width space"),
    (None, "", "NULL → ''", None),
    (None, "NULL", "NULL → 'NULL'", None),
    (
        "Jos\u00e9",
        "Jose\u0301",
        r"'José' → 'Jose\u0301'",
        "another Unicode form; character 4: U+00E9 'é' → 'e'",
    ),
    ("Paris", "P\u0430ris", r"'Paris' → 'P\u0430ris'", "character 2: 'a' → U+0430 Cyrillic letter"),
    ("B0X", "BOX", "'B0X' → 'BOX'", "character 2: '0' → 'O'"),
    ("a-b", "a\u2013b", "'a-b' → 'a–b'", "character 2: '-' → U+2013 '–'"),
    (LONG + "x", LONG + "y", "way in, x' → '… a long way in, y'", "character 301: 'x' → 'y'"),
]


def test_every_comparison_shows_how_two_values_differ(tapline):
    columns = "id " + " ".join(f"c{i:02}" for i in range(len(CASES)))
    rows = [[(1, *(case[side] for case in CASES))] for side in (0, 1)]
    record(tapline, path("a>b", columns, rows[0]), path("b>c", columns, rows[1]))
    for command, status in [
        (["diff", "last", "--from", "a", "--to", "b", "--key", "id"], 1),
        (["trace", "last", "id=1"], 0),
    ]:
        cells = tapline.json(*command, status=status)[0]["cells"]
        changed = [cell["difference"] for cell in cells if cell["change"] == "changed"]
        assert changed == [how for *_, how in CASES]
        text = tapline(*command, status=status).stdout
        for *_, shown, how in CASES:
            assert (f"{shown} ({how})" if how else shown) in text


def test_parameters_show_how_they_differ(tapline):
    cases = [case for case in CASES if case[3]]
    for side in 0, 1:
        parameters = [["parameter", f"p{i}", case[side]] for i, case in enumerate(cases)]
        record(tapline, parameters, [["fail", "load"]] * side, tap=None)
    diff = tapline.json("diff", "last", status=1)[0]
    assert [each["difference"] for each in diff["parameters"]] == [case[3] for case in cases]
    for command in "diff", "why":
        text = tapline(command, "last", status=None).stdout
        assert "abc → 'abc ' (character 4: the end → a space)" in text


def test_keys_that_look_alike_are_told_apart(tapline):
    for key in "ab", "a\u200bb":
        record(tapline, path("p", "id v", [(key, 1)]))
    text = tapline("diff", "last", "--path", "p", "--key", "id", status=1).stdout
    assert "- id='ab'" in text and r"+ id='a\u200Bb'" in text


def test_no_differences_is_said_only_when_everything_was_compared(tapline):
    def conclusion(*parts, tap):
        for _ in range(2):
            record(tapline, *parts, tap=tap)
        runs = [run["execution_id"] for run in tapline.json("ls")[:2]]
        answer = tapline.json("diff", *runs)[0]
        assert answer["conclusion"] in tapline("diff", *runs).stdout
        assert answer["complete"] == (answer["conclusion"] == "No differences.")
        return answer["conclusion"]

    rows = path("p", "id v", [(n, n % 3) for n in range(20)])
    assert "No data was compared" in conclusion(tap=None)
    assert conclusion(rows, tap=()) == "No differences."
    assert "row counts and columns are the same" in conclusion(rows, tap=None)
    assert "Only a sample" in conclusion(rows, tap=["--max-rows", "5"])
    assert "not masked" in conclusion(rows, tap=["--mask", "v"])


def test_a_hundredfold_variable_outranks_a_few_lost_rows(tapline):
    for revenue, day, rows in (800000, "monday", 200), (84000000, "tuesday", 197):
        record(
            tapline,
            [["variable", "revenue", revenue], ["variable", "day", day], ["variable", "k", 1]],
            path("in>step", "id", [(n,) for n in range(200)]),
            path("step>out", "id", [(n,) for n in range(rows)]),
            tap=None,
        )
    found = tapline.json("diff", "last", status=1)[0]["findings"]
    assert [(each["kind"], each["differs"]) for each in (found[0], found[1], found[-1])] == [
        ("variable", True), ("rows", True), ("variable", False)
    ]
    assert found[0]["message"] == "the variable revenue is 105 times what it was: 800000 → 84000000"
    assert found[-1]["message"] == "the variable day changed: 'monday' → 'tuesday'"
