"""Real databases for packages to use, each of which the tests can also reach without ODBC."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import tempfile
import uuid
from contextlib import closing, contextmanager
from pathlib import Path

from harness import wait_until


class Sqlite:
    name = "sqlite"

    def __init__(self, path):
        self.path = path
        self.string = f"Driver=SQLite3;Database={path}"

    def execute(self, sql):
        with closing(sqlite3.connect(self.path)) as connection:
            connection.executescript(sql)

    def rows(self, sql):
        with closing(sqlite3.connect(self.path)) as connection:
            return [list(row) for row in connection.execute(sql)]


class Postgres:
    name = "postgres"

    def __init__(self, programs, socket_folder, database="postgres"):
        self.programs, self.socket_folder = programs, socket_folder
        self.psql = [programs / "psql", "-XqAt", "-v", "ON_ERROR_STOP=1", "-h", socket_folder]
        self.psql += ["-p", "5432", "-U", "tester", database]
        self.string = (
            f"Driver=PostgreSQL Unicode;Server={socket_folder};Port=5432;"
            f"Database={database};Uid=tester"
        )

    def execute(self, sql):
        env = {"PGCLIENTENCODING": "UTF8"}
        done = subprocess.run(self.psql, input=sql.encode(), capture_output=True, env=env)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode()

    def rows(self, sql):
        lines = self.execute(f"SELECT row_to_json(q) FROM ({sql}) q").split("\n")[:-1]
        return [[value for _, value in json.loads(line, object_pairs_hook=list)] for line in lines]

    def new_database(self):
        name = f"d{uuid.uuid4().hex}"
        self.execute(f"CREATE DATABASE {name}")
        return Postgres(self.programs, self.socket_folder, name)


@contextmanager
def postgres_server():
    """Listens only on a socket in a folder of its own. It refuses to run as root."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="tapline-pg-") as folder:
        if user:
            shutil.chown(folder, user)
        options = {"user": user, "cwd": folder, "env": {}, "stdout": subprocess.DEVNULL}
        create = "--no-sync --auth=trust --username=tester --encoding=UTF8 --no-locale data"
        subprocess.run([programs / "initdb", *create.split()], check=True, **options)
        serve = [programs / "postgres", "-D", "data", "-F", "-k", folder, "-h", "", "-p", "5432"]
        with subprocess.Popen(serve, stderr=subprocess.DEVNULL, **options) as server:
            try:
                probe = [programs / "pg_isready", "-q", "-h", folder, "-p", "5432", "-U", "tester"]
                wait_until(lambda: subprocess.run(probe, env={}).returncode == 0, "PostgreSQL")
                yield Postgres(programs, folder)
            finally:
                server.send_signal(signal.SIGQUIT)  # nothing in it is worth saving
