"""Programs that load the SQLite extension."""

import json
import re
import subprocess
import sys
from functools import cache

from harness import BUILD

EXTENSION = BUILD / "tapline_sqlite"

ASKING = """
import json, sqlite3, sys
db = sqlite3.connect(":memory:")
db.enable_load_extension(True)
db.execute("SELECT load_extension(?)", sys.argv[1:])
json.dump([db.execute(query).fetchall() for query in json.load(sys.stdin)], sys.stdout)
"""


@cache
def _sanitizer():
    needs = subprocess.run(["ldd", f"{EXTENSION}.so"], capture_output=True, text=True).stdout
    return " ".join(re.findall(r"=> (\S*libasan\S*)", needs))


def host(tapline, *command, **options):
    """Runs a program that loads the extension, after the sanitizer if that was built with one."""
    env = {"LD_PRELOAD": _sanitizer(), "ASAN_OPTIONS": "detect_leaks=0"}
    return tapline.execute(*command, env=env, **options).stdout


def ask_extension(tapline, *queries):
    """The rows of each query. The caller has let the collector catch up."""
    said = host(tapline, sys.executable, "-c", ASKING, EXTENSION, input=json.dumps(queries))
    return [[tuple(row) for row in rows] for rows in json.loads(said)]
