"""What a Python job may give as a name."""

from python_jobs import Python


def test_a_frame_can_be_piped_through_tap(tapline):
    python = Python(tapline)
    source = """
        import pandas
        frame = pandas.DataFrame({"id": [1], "email": ["eve@x.no"]})
        assert frame.pipe(tapline.tap, "clean") is frame
        with tapline.run("job", mask=["email"]):
            assert frame.pipe(tapline.tap, "clean") is frame
            assert tapline.tap("word", "text") == "text"
    """
    python(source, tap=True)
    assert python.counts() == {"clean": 1, "word": 1}
    assert python.columns("clean")["id"] == [1]
    python.assert_nowhere("eve@x.no")


def test_only_a_string_becomes_a_name(tapline):
    python = Python(tapline)
    source = """
        import pandas
        frame = pandas.DataFrame({"email": ["eve@x.no"]})
        with tapline.run(frame), tapline.task(frame):
            rows = [(1, 2)]
            assert tapline.tap(frame, rows, columns=[frame, 7]) is rows
            tapline.variable(frame, 1)
            tapline.parameters({("eve@x.no",): 1})
    """
    python(source)
    assert python.counts() == {"unnamed DataFrame": 1}
    python.assert_nowhere("eve@x.no")
