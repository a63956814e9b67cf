"""A job under `exec` ends, finds its programs and runs its traps as it does unwrapped."""

import pytest

from harness import BUILD

CRON = {"PATH": "/usr/bin:/bin"}


@pytest.mark.parametrize("home", [{}, {"TAPLINE_HOME": "/dev/null/home"}])
def test_a_line_finds_tapline_under_crons_path(tapline, home):
    line = "echo row | tapline probe p | cat"
    assert tapline("exec", "-c", line, env={**CRON, **home}).stdout == "row\n"


def test_the_job_gets_this_tapline_and_no_other_program_from_its_folder(tapline):
    other = tapline.folder / "tapline"
    other.write_text("#!/bin/sh\necho another\n")
    other.chmod(0o755)
    env = {"PATH": f"{tapline.folder}:{CRON['PATH']}"}
    script = 'realpath "$(command -v tapline)"; ls "${PATH%%:*}"; echo "${PATH#*:}"'
    found = tapline("exec", "--", "sh", "-c", script, env=env).stdout.split()
    assert found == [str((BUILD / "tapline").resolve()), "tapline", env["PATH"]]


def test_a_path_that_leads_to_tapline_is_left_alone(tapline):
    assert tapline("exec", "--", "printenv", "PATH").stdout == tapline.env["PATH"] + "\n"
