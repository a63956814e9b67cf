"""Packages take the same memory for ten times the rows."""

import pytest

pytestmark = pytest.mark.ordinary_build(only="ASan holds on to freed memory")

PACKAGE = """
tasks:
  - name: Load
    type: data flow
    components:
      - {name: Read, type: flat file source, file: in.csv}
      - {name: Step, %s}
      - {name: Write, type: flat file destination, file: out.csv}
  - name: Measure
    type: execute process
    command: sh
    arguments: [-c, "grep VmHWM /proc/$PPID/status > peak"]
"""
SORT = "type: sort, by: key, memory_mib: 1"


def peak_mib(tapline, step, rows, size):
    lines = [f"{row * 7919 % 13:02},{row:0{size}}\n" for row in range(rows)]
    (tapline.folder / "in.csv").write_text("key,text\n" + "".join(lines))
    (tapline.folder / "job.yaml").write_text(PACKAGE % step)
    tapline("run", "job.yaml", "--last-rows", "0", env={"TMPDIR": str(tapline.folder)})
    written = (tapline.folder / "out.csv").read_text().splitlines(keepends=True)[1:]
    assert written == (sorted(lines) if step == SORT else lines)
    return int((tapline.folder / "peak").read_text().split()[1]) / 1024


@pytest.mark.parametrize(
    "step, rows, size",
    [
        (SORT, 40_000, 100),  # enough to fill the rings that threads hand rows over in
        (SORT, 14, 300_000),  # more runs than there is room for a row of each
        ("type: derived column, columns: {key: UPPER(key)}", 40_000, 100),
    ],
)
def test_ten_times_the_rows_need_no_more_memory(tapline, step, rows, size):
    assert peak_mib(tapline, step, 10 * rows, size) < peak_mib(tapline, step, rows, size) + 6
