"""Runs, tasks and messages from Python."""

import re
import signal
import sqlite3
import sys
from contextlib import closing

import pytest

from harness import BUILD, EXAMPLES, ROOT
from manual import examples
from python_jobs import sanitizer_settings


def test_a_script_that_logs_and_raises_fails_every_time(python, tapline):
    """Scenario 19. Each child goes through the interpreter's whole exit, but not its start."""
    python("""
        import logging, os
        logging.basicConfig(level="INFO", format="%(message)s", handlers=[tapline.LogHandler()])
        def job():
            for line in range(4):
                logging.info("line %d", line)
            raise ValueError("no such order")
        for number in range(100):
            if os.fork() == 0:
                if number % 2:
                    tapline.run("job")(job)()
                tapline.start("job")
                job()
            assert os.wait()[1] == 256
    """)
    runs = tapline.json("ls")
    assert [run["status"] for run in runs] == ["failed"] * 100
    with closing(sqlite3.connect(f"file:{tapline.home}/store.db?mode=ro", uri=True)) as store:
        query = "SELECT message FROM events WHERE run = ? AND type IN (70, 120) ORDER BY id"
        logs = [store.execute(query, [run["execution_id"]]).fetchall() for run in runs]
    for log in logs:
        *lines, trace = [text for text, in log]
        assert lines == [f"line {number}" for number in range(4)]
        assert re.fullmatch(r"Traceback .*, in job\n.*ValueError: no such order", trace, re.S)


@pytest.mark.parametrize("opening", ["with tapline.run():", "if tapline.start():"])
@pytest.mark.parametrize("ending, exit_status, status", [
    ("pass", 0, "succeeded"),
    ("raise SystemExit", 0, "succeeded"),
    ("raise SystemExit(3)", 3, "failed"),
    ("raise SystemExit('bad input')", 1, "failed"),
    ("raise KeyboardInterrupt", -signal.SIGINT, "canceled"),
])
def test_a_run_ends_as_its_program_does(python, opening, ending, exit_status, status):
    python(f"{opening} {ending}", status=exit_status)
    report = python.report()
    assert (report["package_name"], report["status"]) == ("job.py", status)
    assert (report["exit_code"] or 0) == max(exit_status, 0)


def test_decorators_cover_every_kind_of_function(python):
    python("""
        import asyncio
        @tapline.task
        def numbers():
            tapline.info("got %s", (yield 1))
            try:
                yield 2
            except KeyError:
                return "caught"
        @tapline.task
        async def stream():
            yield 1
            tapline.info("streamed")
        async def worker(name):
            async with tapline.task(name):
                await asyncio.sleep(0)
                tapline.info(name)
        @tapline.task("gathering")
        async def gather():
            await asyncio.gather(worker("a"), worker("b"))
            async for _ in stream():
                tapline.info("between")
        @tapline.task
        def broken():
            raise KeyError("k")
        with tapline.run("job"):
            source = numbers()
            assert next(source) == 1
            tapline.info("outside")
            assert source.send("this") == 2
            try:
                source.throw(KeyError())
            except StopIteration as stop:
                tapline.info(stop.value)
            asyncio.run(gather())
            try:
                with tapline.task("outer"):
                    broken()
            except KeyError:
                pass
    """)
    *said, (source, trace) = python.said()
    assert said == [("job", "outside"), ("numbers", "got this"), ("job", "caught"), ("a", "a"),
                    ("b", "b"), ("gathering", "between"), ("stream", "streamed")]
    assert source == "broken" and trace.endswith("KeyError: 'k'")
    assert dict(python.tasks()) == {
        "\\job": "succeeded", "\\job\\outer": "failed", "\\job\\outer\\broken": "failed",
        **{f"\\job\\{name}": "succeeded" for name in
           ["numbers", "gathering", "gathering\\a", "gathering\\b", "gathering\\stream"]},
    }


def test_children_forked_beside_a_busy_thread_are_heard_once(python):
    """Scenario 7."""
    result = python("""
        import os, sys, threading
        done, turn, sent = threading.Event(), threading.Semaphore(), 0
        def publish():
            global sent
            while turn.acquire() and not done.is_set():
                for _ in range(100):
                    tapline.info("busy")
                    sent += 1
        with tapline.run("job"):
            thread = threading.Thread(target=publish)
            thread.start()
            for number in range(100):
                turn.release()
                if os.fork() == 0:
                    tapline.info("child %d", number)
                    (os._exit if number % 10 else sys.exit)(0)
                assert os.wait()[1] == 0
            done.set()
            turn.release()
            thread.join()
            tapline.info("last")
        print(sent)
    """)
    said = [text for _, text in python.said()]
    assert said.count("busy") == int(result.stdout)
    children = [f"child {number}" for number in range(100)]
    assert [text for text in said if text != "busy"] == [*children, "last"]
    assert python.tasks() == [("\\job", "succeeded")]


def test_other_processes_and_threads_find_the_run(python, tapline):
    python("""
        import concurrent.futures, multiprocessing, os, subprocess, sys
        def work(name):
            with tapline.task(name):
                tapline.tap(name, [(1,), (2,)])
        if __name__ == "__main__":
            before = dict(os.environ)
            with tapline.run("job"):
                for method in "fork", "spawn":
                    with multiprocessing.get_context(method).Pool(1) as pool:
                        pool.map(work, [method])
                with concurrent.futures.ThreadPoolExecutor() as pool:
                    pool.submit(work, "thread").result()
                    pool.submit(tapline.run("beside")(int)).result()
                child = [sys.executable, "-c", "import tapline; tapline.start('child')"]
                subprocess.run(child, check=True)
                with tapline.task("step"):
                    subprocess.run(child, check=True, env=tapline.environment())
            assert os.environ == before
    """)
    names = ["", "\\fork", "\\spawn", "\\thread", "\\child", "\\step", "\\step\\child"]
    assert python.tasks("job") == [("\\job" + name, "succeeded") for name in names]
    assert [path["rows_sent"] for path in python.report("job")["paths"]] == [2, 2, 2]
    assert python.tasks("beside") == [("\\beside", "succeeded")]


def test_nothing_is_used_after_it_has_ended(python, tapline):
    result = python("""
        import itertools, threading
        assert tapline.info("before") is False and tapline.tap("p", [1]) == [1]
        with tapline.task("outside a run"):
            pass
        def hammer(rows):
            with tapline.task("busy"):
                for row in rows:
                    tapline.info("x")
                    started.set()
        for _ in range(5):
            run, started = tapline.start("job"), threading.Event()
            rows = tapline.tap("p", itertools.repeat((1, "a"), 2000))
            threads = [threading.Thread(target=hammer, args=[rows]) for _ in range(3)]
            for thread in threads:
                thread.start()
            started.wait()
            run.end()
            run.end(ValueError())
            for thread in threads:
                thread.join()
    """)
    assert result.stderr == ""
    assert [run["status"] for run in tapline.json("ls")] == ["succeeded"] * 5


def test_logging_keeps_levels_sources_and_any_text(python, tapline):
    python(r"""
        import logging
        log = logging.getLogger("load")
        log.addHandler(tapline.LogHandler())
        log.setLevel("DEBUG")
        with tapline.run("job", logging="verbose"):
            log.debug("a")
            log.warning("%d%%", 5)
            log.critical("b", exc_info=OSError("gone"))
            tapline.info("caf\udce9 \0 100%", code=-7)
            tapline.error("%d rows", "many")
            tapline.progress(float("inf"), "done")
    """)
    events = tapline.json("log", "last")[1:-1]
    assert [(e["message_type"], e["subcomponent_name"], e["message"]) for e in events] == [
        (90, "load", "a"), (110, "load", "5%"), (120, "load", "b\nOSError: gone"),
        (70, None, "caf\\xE9 \0 100%"), (120, None, "%d rows many"), (60, None, "done"),
    ]
    assert (events[3]["message_code"], events[5]["percent_complete"]) == (-7, 100)


def test_an_error_of_10_mb_is_cut_between_characters(python):
    """Scenario 17."""
    python("""
        with tapline.run("job"):
            tapline.info("before")
            tapline.error("€" * 3_500_000)
            tapline.info("after")
    """)
    assert [text for _, text in python.said()] == [
        "before", "€" * (2**20 // 3) + " [cut from 10500000 bytes]", "after"
    ]


def test_secrets_stay_out(python):
    """Scenario 21."""
    python("""
        import subprocess, sys
        tapline.secret("tiny")
        plain, quoted = "p@ss/w0rd", "p%40ss%2Fw0rd"
        with tapline.run("job"):
            tapline.parameters({"url": f"db://me:{quoted}@host", "db": {"password": plain}}, n=1)
            tapline.info("%s and %s, tiny", plain, quoted)
            tapline.tap("p", {"a": plain, "b": [quoted], "c": {"token": "other"}, "api_key": "k"})
            code = "import sys, tapline; tapline.info(sys.argv[1])"
            subprocess.run([sys.executable, "-c", code, "child " + plain], check=True)
            raise ValueError(quoted)
    """, tap=True, status=1)
    assert {p["name"]: p["value"] for p in python.report()["parameters"] if not p["sensitive"]} == {
        "url": "db://me:***@host", "db": '{"password":"***"}', "n": "1"}
    assert [text for _, text in python.said()][:2] == ["*** and ***, ***", "child ***"]
    row = {"a": "***", "b": '["***"]', "c": '{"token":"***"}', "api_key": "***"}
    assert python.rows("p") == python.rows("p", "--at-failure") == [row]
    python.assert_nowhere("p@ss/w0rd", "p%40ss%2Fw0rd")


def test_with_no_usable_home_the_job_runs_with_one_warning(python):
    result = python("""
        for _ in range(2):
            with tapline.run("job"), tapline.task("step"):
                print(list(tapline.tap("p", iter([1, 2]))))
    """, env={"TAPLINE_HOME": "/dev/null/home"})
    assert result.stdout == "[1, 2]\n" * 2
    assert re.fullmatch("tapline: recording is off.*\n", result.stderr)


def test_a_run_that_is_never_entered_says_so(python):
    assert "tapline.start" in python("tapline.run('job')").stderr


def test_the_examples_of_the_python_guide_run(python, tapline):
    sources = [text for text in examples("python.md", "python") if "tapline.read(" not in text]
    for source in sources:
        assert python(source).stderr == ""
    assert [run["status"] for run in tapline.json("ls")] == ["succeeded"] * len(sources) != []


def test_the_examples_of_the_c_guide_run(tapline):
    sources = examples("c.md", "c")
    for source in sources:
        (tapline.folder / "job.c").write_text(source)
        tapline.execute("gcc", "-Wall", "-Werror", "job.c", "-o", "job", f"-I{ROOT}/agent/include",
                        f"-L{BUILD}", "-ltapline", f"-Wl,-rpath,{BUILD}")
        tapline.execute("./job", env=sanitizer_settings())
    assert [run["status"] for run in tapline.json("ls")] == ["succeeded"] * len(sources) != []


@pytest.mark.parametrize("command", [[BUILD / "examples" / "orders"],
                                     [sys.executable, EXAMPLES / "orders.py"]])
def test_the_orders_examples_can_be_tapped(python, tapline, command):
    tapline("tap", "add", "--next", "orders", "priced")
    tapline.execute(*command, env=python.env)
    rows = tapline.csv("export", "orders", "priced")
    assert (rows[:2], len(rows)) == ([["id", "item", "price"], ["1", "nut", "0.25"]], 101)
    assert tapline.messages() == ["priced 100 orders"]


@pytest.mark.ordinary_build(only="pip is given the ordinary build")
def test_pip_installs_a_package_that_starts_its_own_collector(python, tapline):
    venv = tapline.folder / "venv"
    tapline.execute(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", venv)
    tapline.execute(venv / "bin" / "python", "-m", "pip", "install", "--no-index",
                    "--no-build-isolation", ROOT,
                    env={"TAPLINE_BUILD": str(BUILD)})
    assert list(venv.glob("lib/*/site-packages/tapline/py.typed"))
    tapline.execute(venv / "bin" / "python", python.write("tapline.start()"), env={"PATH": ""})
    assert tapline.collector()
    assert "succeeded" in tapline.execute(venv / "bin" / "tapline", "ls").stdout


def test_inside_exec_a_run_is_a_task(python, tapline):
    script = python.write("tapline.start('inner'); tapline.info('said')")
    tapline("exec", "--", sys.executable, script, env=python.env)
    assert python.tasks() == [("\\job.py", "succeeded"), ("\\job.py\\inner", "succeeded")]
    assert python.said() == [("inner", "said")]
