"""A job under `exec` behaves as it would unwrapped."""

import os
import random
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from harness import BUILD, TIMEOUT, wait_until
from tmux import Tmux

EXEC = [BUILD / "tapline", "exec", "--"]

# Real-time signals queue, so one that came twice is seen twice.
LISTENER = """
import signal
wanted = {signal.SIGRTMIN, signal.SIGRTMIN + 1, signal.SIGTERM}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
print("ready", flush=True)
while (number := signal.sigwait(wanted)) != signal.SIGTERM:
    print(number - signal.SIGRTMIN, flush=True)
"""


def state(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except OSError:
        return "Z"


def test_streams_that_are_one_keep_their_order(tapline):
    script = "for i in $(seq 500); do echo $i; echo -$i >&2; done"
    wanted = [text for i in range(1, 501) for text in (f"{i}", f"-{i}")]
    line = 'tapline exec sh -c "$0" 2>&1; tapline exec sh -c "$0" >file 2>&1; cat file'
    assert tapline.execute("sh", "-c", line, script).stdout.split() == wanted * 2
    assert tapline.messages(event_name="OnOutput") == wanted


def test_any_bytes_pass_through_a_stdout_that_does_not_block(tapline):
    data = random.Random(2).randbytes(1 << 20)
    (tapline.folder / "data").write_bytes(data)
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    tapline.start(*EXEC, "cat", "data", stdout=writer)
    os.close(writer)
    with open(reader, "rb") as file:
        assert file.read() == data


def test_stdin_that_the_job_does_not_read_is_left(tapline):
    line = "tapline exec sh -c 'read x'; cat"
    assert tapline.execute("sh", "-c", line, input="a\nb\n").stdout == "b\n"


def test_descriptors_ignored_signals_and_the_mask_are_inherited(tapline):
    def set_up():
        for number in (signal.SIGHUP, signal.SIGCHLD, signal.SIGINT):
            signal.signal(number, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR1})
        os.close(0)

    with open(os.devnull) as extra:
        options = {"preexec_fn": set_up, "pass_fds": [extra.fileno()]}
        for job in (["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"], ["ls", "/proc/self/fd"]):
            plain = tapline.start(*job, **options).stdout.read()
            assert tapline.start(*EXEC, *job, **options).stdout.read() == plain


def test_what_the_job_closes_is_closed(tapline):
    reader, writer = os.pipe()
    script = f"exec {writer}>&- >&-; read x"
    process = tapline.start(*EXEC, "bash", "-c", script, pass_fds=[writer])
    os.close(writer)
    with open(reader, "rb") as file:
        assert file.read() == process.stdout.read() == b""
    assert process.poll() is None


def test_a_signal_arrives_once_whether_sent_to_exec_or_to_its_group(tapline):
    process = tapline.start(*EXEC, sys.executable, "-c", LISTENER, start_new_session=True)
    assert process.stdout.readline() == b"ready\n"
    for send in (os.kill, os.killpg, os.kill, os.killpg):
        send(process.pid, signal.SIGRTMIN)
        os.kill(process.pid, signal.SIGRTMIN + 1)
        assert process.stdout.readline() + process.stdout.readline() == b"0\n1\n"
    process.terminate()
    assert (process.stdout.read(), process.wait()) == (b"", 0)


def test_killing_exec_kills_the_job(tapline):
    process = tapline.start(*EXEC, "sh", "-c", "echo $$; read x")
    job = int(process.stdout.readline())
    process.kill()
    process.wait()
    wait_until(lambda: state(job) == "Z", "the job to die")
    wait_until(lambda: tapline.json("ls")[0]["status"] == "crashed", "the crash to be seen")


def test_a_reader_that_leaves_gives_the_job_its_sigpipe(tapline):
    line = "tapline exec yes | head -1; echo ${PIPESTATUS[0]}"
    result = tapline.execute("bash", "-c", line)
    assert (result.stdout, result.stderr) == ("y\n141\n", "")
    assert tapline.json("ls")[0]["signal"] == signal.SIGPIPE


def test_a_stalled_reader_holds_up_neither_stderr_nor_a_signal(tapline):
    script = "head -c 100000 /dev/zero; echo still here >&2; read x"
    process = tapline.start(*EXEC, "sh", "-c", script, stderr=subprocess.PIPE)
    assert process.stderr.readline() == b"still here\n"
    process.terminate()
    assert process.wait(TIMEOUT) == -signal.SIGTERM


def test_output_that_cannot_be_written_is_no_success(tapline):
    """Streams that are to be told apart in one file are relayed, so the job misses the error."""
    line = "truncate -s 64M o; ulimit -f 65536; tapline exec --separate echo hi >>o 2>&1"
    tapline.execute("bash", "-c", line, status=2)
    assert "File too large" in tapline.messages(event_name="OnError")[0]
    assert tapline.json("ls")[0]["status"] == "failed"


def test_exec_returns_and_a_background_child_goes_on(tapline):
    script = "exec 3<&0; (read x <&3; echo late $x; echo later >&2) & echo early"
    process = tapline.start(*EXEC, "sh", "-c", script, stderr=subprocess.PIPE)
    assert process.wait(TIMEOUT) == 0
    assert tapline.json("ls")[0]["status"] == "succeeded"
    assert process.communicate(b"news\n", TIMEOUT) == (b"early\nlate news\n", b"later\n")


# ---- On a terminal ----


@pytest.fixture
def terminal(tapline):
    with Tmux(tapline, "env", "PS1=ready> ", "bash", "--norc", lines=40) as shell:
        shell.await_text("ready>")
        yield shell


def test_a_terminal_stays_a_terminal_and_its_size_follows(tapline, terminal):
    (tapline.folder / "job.py").write_text(
        "import os, signal\n"
        "assert all(map(os.isatty, (0, 1, 2)))\n"
        "signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGWINCH})\n"
        "while (size := os.get_terminal_size(1)) != (90, 30):\n"
        "    print('size', size.lines, size.columns)\n"
        "    signal.sigwait({signal.SIGWINCH})\n"
        "print('size', size.lines, size.columns)\n"
        "print('got', input())"
    )
    terminal.enter(f"tapline exec {sys.executable} job.py")
    terminal.await_text("size 40 100")
    terminal.resize(90, 30)
    terminal.await_text("size 30 90")
    terminal.enter("keys")
    terminal.await_text("got keys\nready>")
    assert tapline.messages(event_name="OnOutput")[-1] == "got keys"


def test_a_terminal_gets_the_same_bytes(tapline):
    master, slave = os.openpty()
    assert tapline.start(*EXEC, "printf", "a\\nb\\r\\n.", stdout=slave).wait() == 0
    shown = b""
    while not shown.endswith(b"."):
        shown += os.read(master, 100)
    os.close(master)
    os.close(slave)
    assert shown == b"a\r\nb\r\r\n."


def test_curses_gets_each_key_as_it_is_typed(tapline, terminal):
    (tapline.folder / "job.py").write_text(
        "import curses\n"
        "print('key', curses.wrapper(lambda screen: screen.addstr('waiting') or screen.getkey()))"
    )
    terminal.enter(f"tapline exec {sys.executable} job.py")
    terminal.await_text("waiting")
    terminal.press("q")
    terminal.await_text("key q")


def test_keys_reach_a_job_that_reads_stderr_as_pagers_do(terminal):
    terminal.enter("tapline exec -c 'echo asking $((1 + 1)); read -r word <&2; echo got $word'")
    terminal.await_text("asking 2")
    terminal.enter("keys")
    terminal.await_text("got keys")


def test_ctrl_z_suspends_and_ctrl_c_leaves_the_shells_loop(tapline, terminal):
    (tapline.folder / "job.sh").write_text("echo started; exec sed s/^/got-/")
    terminal.enter("tapline exec sh job.sh")
    terminal.await_text("started")
    terminal.press("C-z")
    terminal.await_text("Stopped ")
    terminal.enter("clear; fg")
    terminal.enter("word")
    terminal.await_text("got-word")
    terminal.press("C-c")
    terminal.await_text("ready>")

    terminal.enter("clear; bash -c 'tapline exec sh job.sh; echo went on'")
    terminal.await_text("started")
    terminal.press("C-c")
    terminal.await_text("ready>")
    terminal.enter("echo status $?")
    assert "went on" not in terminal.await_text("status 130")
    assert [(run["status"], run["signal"]) for run in tapline.json("ls")] == [("canceled", 2)] * 2
