"""Real shell habits give the same files, streams and status under `exec` as without it.

To add a case, add a row to HABITS, to SCRIPTS or to DESTINATIONS.
"""

import os
import shutil
import socket
import subprocess
import tty
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import NOBODY, TIMEOUT

# Each runs "$@", which is the job with or without `tapline exec --` before it.
DESTINATIONS = {
    "file": '"$@" >o',
    "two files": '"$@" >o 2>e',
    "one file": '"$@" >o 2>&1',
    "log": 'echo old >o; "$@" >>o 2>&1',
    "log opened twice": 'echo old >o; "$@" >>o 2>>o',
    "old file": 'seq 100 >o; "$@" 1<>o',
    "file shared with the caller": '{ echo before; "$@"; echo after $?; } >o',
    "file that fills up": 'ulimit -S -f 65536; truncate -s 64M o; "$@" >>o; s=$?; rm o; exit $s',
    "/dev/full": '"$@" >/dev/full',
    "/dev/null": '"$@" >/dev/null 2>&1',
    "closed": '"$@" >&-',
    "pipes": '"$@"',
    "one pipe": '"$@" 2>&1',
    "socket": '"$@" 2>&1',
    "terminal": '"$@" 2>&1',
}
RELAYED = {"/dev/null", "pipes", "one pipe", "socket", "terminal"}
EVERYWHERE = set(DESTINATIONS)
DIRECT = EVERYWHERE - RELAYED
# A socket cannot be opened by name, and the pipe that stands in for it can.
OPENABLE = EVERYWHERE - {"socket"}

# A line for `bash -c`, and the destinations where it means something.
HABITS = {
    "both streams in turn": ("for i in 1 2 3; do echo $i; echo -$i >&2; done; exit 3", EVERYWHERE),
    "remove after a copy": ("set -e; cat in; rm in", EVERYWHERE),
    "killed under set -e": ("set -e; cat in; sh -c 'kill -TERM $$'", {"pipes"}),
    "stopped by set -e": ("set -e; printenv BASH_ENV || echo $_; false; echo on", {"pipes"}),
    "no last line break": ("printf 'a\\r\\nb\\0c'", EVERYWHERE),
    "append by name": ("echo id,v; echo 1,a >>o; echo 2,b", DIRECT),
    "copy of the output": ("cat in; cp o copy", DIRECT - {"file that fills up"}),
    "sync": ("dd if=in conv=fsync status=none", EVERYWHERE),
    "seek": ("echo abcdef; dd if=in bs=1 count=2 seek=1 conv=notrunc status=none", DIRECT),
    "reopen": ("echo one; echo two >/dev/stderr; echo three >>/dev/stdout", OPENABLE),
    "reopen as another user": (f"{' '.join(NOBODY)} sh -c 'echo hi >/dev/stderr'", OPENABLE),
    "truncate": ("echo one; : >o; echo two", DIRECT),
    "kind of stream": ("for t in f p S c; do test -$t /dev/stdout && echo $t >kind; done", DIRECT),
    "terminal or not": ("test -t 1", EVERYWHERE),
    "killed writer": ("{ sh -c 'cat in; kill -9 $$'; } 2>/dev/null; wc -c <o >size", DIRECT),
    "code that rewrites code": ("echo 1 >a.sql; cat ./*.sql; mv a.sql b.sql", {"file", "pipes"}),
    "dbt's results": ("mkdir target; echo dbt >target/run_results.json; rm -r target", {"pipes"}),
    "watched while it waits": (
        "mkfifo p; exec 9>l; flock 9; flock l cat p | wc -c & sleep 0.7; flock -u 9; cat in >p; "
        "wait; rm p",
        {"one file"},
    ),
    "inner exec": ("tapline exec -- cat in; echo $? >&2", EVERYWHERE),
}


# Scripts that `set -e` ends. Tapline has bash say where, and none of them may be able to tell.
SCRIPTS = {
    "surroundings": 'echo "$_ ${BASH_ENV-unset}"; ls /proc/self/fd; printenv BASH_ENV; false',
    "options": "f() { echo $- $SHELLOPTS; set +o; false; }; f",
    "list of traps": "trap -p; trap; false",
    "own EXIT trap": "trap 'echo $? $_ ${PIPESTATUS[*]} $BASH_COMMAND' EXIT; f() { ls no; }; f",
    "EXIT trap that forgives": "trap 'exit 0' EXIT; false",
    "own ERR trap": "trap 'echo caught $LINENO' ERR; f() { false; :; }; set +e; f; set -e; false",
    "library's ERR trap": "echo \"trap 'echo no' ERR\" >lib; . ./lib; set +e; (false; :); exit 3",
    "library that adds to a trap": (
        "cat >lib <<'END'\ntr''ap \"$(tr''ap -p EXIT | cut -sd\\' -f2)\n\"'echo $?' EXIT\nEND\n"
        ". ./lib; (exit 5)"
    ),
    "failures that are allowed": "set +e; true | false; echo $? $_ ${PIPESTATUS[*]}; set -e; ! :",
    "trace": "set -x; f() { false; }; f",
    "verbose": "set -v\nfalse",
    "exported variables": "set -a; trap 'env | grep -c _tapline' EXIT; false",
    "signal": "kill -TERM $$",
}


def read_to_end(fd):
    data = b""
    try:
        while chunk := os.read(fd, 1 << 16):
            data += chunk
    except OSError:  # which is how a terminal ends
        pass
    os.close(fd)
    return data


def open_stdout(destination):
    if destination == "socket":
        return [end.detach() for end in socket.socketpair()]
    if destination != "terminal":
        return os.pipe()
    master, slave = os.openpty()
    tty.setraw(slave)
    return master, slave


def outcome(tapline, destination, *job):
    shutil.rmtree(tapline.folder)
    tapline.folder.mkdir()
    (tapline.folder / "in").write_text("".join(f"{n:099}\n" for n in range(1000)))
    reader, writer = open_stdout(destination)
    line = DESTINATIONS[destination]
    process = tapline.start("bash", "-c", line, "-", *job, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    with ThreadPoolExecutor() as pool:
        stdout = pool.submit(read_to_end, reader)
        stderr = process.communicate(timeout=TIMEOUT)[1]
    files = {file.name: file.read_bytes() for file in tapline.folder.iterdir()}
    return {"status": process.returncode, "stdout": stdout.result(), "stderr": stderr, **files}


@pytest.mark.parametrize("habit", HABITS)
def test_a_habit_does_the_same_wrapped(tapline, habit):
    line, destinations = HABITS[habit]
    if "setpriv" in line and os.geteuid() != 0:
        pytest.skip("only root can become another user")
    # A limit on the size of files is to give a write error, as a full disk does.
    job = ["bash", "-c", f"trap '' XFSZ; {line}"]
    for destination in sorted(destinations):
        plain = outcome(tapline, destination, *job)
        assert outcome(tapline, destination, "tapline", "exec", "--", *job) == plain, destination


# Lines for a job whose files are all named by --reads and --writes. Its caller has made a FIFO, and
# has a writer waiting at it and a lock on descriptor 9.
FILE_HABITS = {
    "descriptors": "ls /proc/self/fd",
    "stdin": "cat",
    "FIFO": "cat fifo",
    "rewrite in place": "truncate -s 100 in; echo new 1<>in; cat in",
    "locks": "flock -n in echo got; exec 9>&-; flock -w 10 lock echo freed",
    "children": "sleep 0 & wait; echo done; exit 3",
    "signal": "echo a,b >out; kill -TERM $$",
}


@pytest.mark.parametrize("habit", FILE_HABITS)
def test_a_habit_does_the_same_with_its_files_recorded(tapline, habit):
    caller = (
        "mkfifo fifo; echo a,b >fifo & exec 9>lock <in; flock 9;"
        ' "$@" <&0 & job=$!; exec 9>&-;'
        " wait $job 2>/dev/null; status=$?; exec 8<>fifo; wait; rm fifo; exit $status"
    )
    job = ["bash", "-c", FILE_HABITS[habit]]
    options = ["--reads", "a=*", "--reads", "b=/dev/stdin", "--writes", "c=*"]
    plain = outcome(tapline, "pipes", "bash", "-c", caller, "-", *job)
    wrapped = ["tapline", "exec", *options, "--", *job]
    assert outcome(tapline, "pipes", "bash", "-c", caller, "-", *wrapped) == plain


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script_under_set_e_does_the_same_wrapped(tapline, tmp_path, name):
    def run(*job):
        return outcome(tapline, "two files", "env", "_=caller", *job)

    script = tmp_path / "job.sh"
    script.write_text(f"#!/bin/bash\necho $_\nset -euo pipefail\n{SCRIPTS[name]}\n")
    script.chmod(0o755)
    (tmp_path / "profile").write_text("echo profile\n")
    jobs = [[script]]
    if name == "surroundings":
        jobs += [["bash", "-x", script], ["bash", "-p", script]]
    for job in jobs:
        assert run("tapline", "exec", "--", *job) == run(*job), job
    if name == "surroundings":
        tapline.env["BASH_ENV"] = str(tmp_path / "profile")
        assert run("tapline", "exec", script) == run(script)
        script.write_text("#!/bin/bash -e\nprintenv BASH_ENV; false\n")
        assert run("tapline", "exec", script) == run(script)
        assert "at line 2 of job.sh" in tapline("why", "last").stdout


@pytest.mark.parametrize("destination", [">>o", "| cat >o"])
def test_jobs_that_share_a_destination_tear_no_write(tapline, destination):
    """Each write is two lines, so a relay that knew only of lines would part them."""
    (tapline.folder / "job.pl").write_text(
        'my $line = $ARGV[0] x 49 . "\\n"; syswrite STDOUT, $line . uc $line for 1 .. 10000'
    )
    jobs = "for x in a b c d; do tapline exec --max-lines 1 perl job.pl $x & done; wait"
    tapline.execute("bash", "-c", f"({jobs}) {destination}")
    data = (tapline.folder / "o").read_text()
    writes = [data[at:at + 100] for at in range(0, len(data), 100)]
    assert len(writes) == 40000
    assert set(writes) == {f"{x * 49}\n{x.upper() * 49}\n" for x in "abcd"}


def test_a_job_in_a_repository_gets_no_child_or_descriptor_from_git(tapline):
    tapline.execute("git", "init", "-q", tapline.folder.parent)
    job = ["perl", "-e", 'print wait, <"/proc/self/fd/*">; system "git status -s ."']
    plain = outcome(tapline, "pipes", *job)
    assert outcome(tapline, "pipes", "tapline", "exec", "--", *job) == plain
