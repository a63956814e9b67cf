"""Running Python jobs against the package that was built."""

import functools
import re
import subprocess
import sys
import textwrap
from pathlib import Path

from harness import BUILD, assert_nowhere


@functools.cache
def sanitizer_settings(interpreter=sys.executable):
    """An interpreter built without the sanitizer has to load it first, and leaks by design."""
    extension = BUILD / "python" / "tapline" / "_native.abi3.so"
    needed = subprocess.run(["ldd", extension], capture_output=True, text=True).stdout
    runtimes = re.findall(r"=> (\S+/lib[at]san\S+)", needed)
    if not runtimes:
        return {}
    # ASan must find the C++ runtime when it starts, and conda's packages need their own.
    own = Path(interpreter).parents[1] / "lib" / "libstdc++.so.6"
    runtimes.append(str(own) if own.exists() else own.name)
    return {"LD_PRELOAD": " ".join(runtimes), "ASAN_OPTIONS": "detect_leaks=0"}


class Python:
    def __init__(self, tapline, interpreter=sys.executable):
        self.tapline = tapline
        self.interpreter = interpreter
        self.env = {"PYTHONPATH": str(BUILD / "python"), **sanitizer_settings(interpreter)}

    def write(self, source):
        script = self.tapline.folder / "job.py"
        script.write_text("import tapline\n" + textwrap.dedent(source))
        return script

    def __call__(self, source, tap=False, env=None, **options):
        """With `tap`, every path of the package `job` is tapped."""
        if tap:
            self.tapline("tap", "add", "--next", "job", "*")
        env = {**self.env, **(env or {})}
        return self.tapline.execute(self.interpreter, self.write(source), env=env, **options)

    def report(self, run="last"):
        return self.tapline.json("report", run, "--all")[0]

    def tasks(self, run="last"):
        return [(task["execution_path"], task["status"]) for task in self.report(run)["tasks"]]

    def said(self, run="last"):
        """Each message, with the task that it came from."""
        events = self.tapline.json("log", run, "--level", "info")
        own = [event for event in events if event["event_name"] != "OnTaskFailed"]
        return [(event["message_source_name"], event["message"]) for event in own]

    def counts(self):
        return {path["source_component_name"]: path["rows_sent"] for path in self.report()["paths"]}

    def rows(self, path, *options):
        return self.tapline.json("export", "last", path, *options)

    def columns(self, path, *options):
        rows = self.rows(path, *options)
        return {name: [row[name] for row in rows] for name in rows[0]}

    def assert_nowhere(self, *secrets):
        assert_nowhere(self.tapline, *secrets)
