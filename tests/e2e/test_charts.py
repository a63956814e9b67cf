"""The charts' numbers, against the same sums done plainly."""

import random
from bisect import bisect_right
from collections import Counter


def tap_columns(tapline, **columns):
    rows = [",".join(map(str, row)) for row in zip(*columns.values())]
    text = "\n".join([",".join(columns), *rows, ""])
    tapline("probe", "p", "--tap", "--input", "csv", "--keep-empty-rows", input=text)


def chart(tapline, kind, x, y=None):
    options = ["--chart", kind, "--x", x, *(["--y", y] if y else [])]
    return tapline.json("view", "last", "p", *options)[0]


def kinds(axis):
    return [axis[key] for key in ("finite", "nulls", "nans", "infinities", "others")]


def bins_of(axis, values):
    return [bisect_right(axis["edges"], value) - 1 for value in values]


def test_typed_values_that_are_not_finite_are_counted_apart(tapline, python):
    source = """
        import datetime, decimal
        values = [1.5, float("nan"), float("inf"), float("-inf"), None]
        others = dict(
            day=datetime.date(2024, 2, 29),
            at=datetime.datetime(2024, 2, 29, 12, 30, 5),
            price=decimal.Decimal("0.30"),
        )
        with tapline.run("job"):
            tapline.tap("p", [{"v": value, **others} for value in values])
    """
    python(source, tap=True)
    for kind, y in [("histogram", None), ("scatter", "v"), ("column", None), ("column", "v")]:
        drawn = chart(tapline, kind, "v", y)
        assert (drawn["rows"], drawn["drawn"], kinds(drawn["x"])) == (5, 1, [1, 1, 1, 2, 0])
    firsts = [chart(tapline, "histogram", x)["x"]["labels"][0] for x in ("day", "at", "price")]
    assert firsts == ["2024-02-29", "2024-02-29T12:30:05", "0.3"]
    text = tapline("view", "last", "p", "--chart", "histogram", "--x", "v").stdout
    assert "1 of 5 rows drawn; not drawn: 1 NULL, 1 NaN, 2 infinite" in text


def test_text_is_drawn_by_its_reading(tapline):
    tap_columns(
        tapline,
        amount=["1.5", " 20 ", "NaN", "-Infinity", "", "n/a", "2.5"],
        day=["2024-01-01", "2024-01-03", "2024-01-03", "n/a", "", "soon", "2024-01-02"],
    )
    assert kinds(chart(tapline, "histogram", "amount")["x"]) == [3, 1, 0, 0, 3]
    days = chart(tapline, "histogram", "day")
    assert (days["x"]["unit"], kinds(days["x"])) == ("date", [4, 1, 0, 0, 2])
    assert days["counts"] == [1, 1, 2]
    bars = {bar["label"]: bar["rows"] for bar in chart(tapline, "column", "day")["bars"]}
    assert bars == {"2024-01-01": 1, "2024-01-02": 1, "2024-01-03": 2, "n/a": 1, "soon": 1}


def test_every_value_lies_in_its_bin_at_any_scale(tapline):
    dice = random.Random(5)
    makers = [
        lambda: dice.randrange(-3, 17) / 10,
        lambda: dice.randrange(10**15, 10**15 + 9),
        lambda: dice.uniform(-1, 1) * 1.7e308,
        lambda: dice.uniform(1, 9) * 1e-307,
        lambda: dice.lognormvariate(0, 9),
        lambda: -0.25,
    ]
    columns = {f"c{n}": [make() for _ in range(500)] for n, make in enumerate(makers)}
    tap_columns(tapline, **columns)
    for name, values in columns.items():
        drawn = chart(tapline, "histogram", name)
        assert Counter(bins_of(drawn["x"], values)) == +Counter(dict(enumerate(drawn["counts"])))
        assert drawn["counts"][0] and drawn["counts"][-1] and len(drawn["counts"]) <= 20
        drawn = chart(tapline, "scatter", name, "c0")
        cells = Counter(zip(bins_of(drawn["x"], values), bins_of(drawn["y"], columns["c0"])))
        assert {(x, y): rows for x, y, rows in drawn["cells"]} == cells


def test_bars_are_exact_among_more_values_than_can_be_counted(tapline):
    names = [f"once-{n}" for n in range(60_000)]
    names += [f"late-{n}" for n in range(1, 6) for _ in range(n * 100)] + ["é" * 200] * 900
    tap_columns(tapline, name=names, amount=[-2] * len(names))
    drawn = chart(tapline, "column", "name", "amount")
    tallest = [(bar["label"], bar["rows"], bar["sum"]) for bar in drawn["bars"][:3]]
    assert tallest == [("é" * 47 + "…", 900, -1800), ("late-5", 500, -1000), ("late-4", 400, -800)]
    assert drawn["crowded"]
    assert sum(bar["rows"] for bar in [*drawn["bars"], drawn["rest"]]) == len(names)
