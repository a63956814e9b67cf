"""Each way to install Tapline, tried outside the checkout. `make test-install` runs these."""

import os
import re
import shutil
import subprocess
import sys
import zipfile

from harness import BUILD, EXAMPLES, ROOT, Tapline, files_holding, parse_csv

URL = ROOT.as_uri()
HEADER = (ROOT / "agent" / "include" / "tapline.h").read_text()
VERSION = re.findall(r'TAPLINE_VERSION "(.+)"', HEADER)[0]


def run(*command, **settings):
    """With the caller's compiler and caches, and nothing of the make that started the tests."""
    inherited = {name: value for name, value in os.environ.items()
                 if not re.match("MAKE|MFLAGS|TAPLINE_|PYTHONPATH|BUILD$", name)}
    result = subprocess.run([str(word) for word in command], env={**inherited, **settings},
                            capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def built(pattern):
    [file] = (BUILD / "dist").glob(pattern)
    return file


class Installed(Tapline):
    def __init__(self, scratch, prefix):
        super().__init__(scratch)
        self.prefix = prefix
        self.env["PATH"] = f"{prefix}/bin:/usr/bin:/bin"

    def __call__(self, *arguments, **options):
        return self.execute(self.prefix / "bin" / "tapline", *arguments, **options)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def check_package_example(self):
        shutil.copytree(self.prefix / "share/doc/tapline/examples", self.folder, dirs_exist_ok=True)
        self("run", "customers.yaml", "--tap", "Capital=capital.csv")
        tapped = parse_csv((self.folder / "capital.csv").read_text())
        assert len(tapped) == len(parse_csv((EXAMPLES / "customers.csv").read_text()))
        assert tapped == self.csv("export", "last", "Capital")

    def check_orders_example(self, *command, **options):
        self("tap", "add", "--next", "orders", "priced")
        self.execute(*command, **options)
        rows = self.csv("export", "orders", "priced")
        assert (len(rows), rows[1]) == (101, ["1", "nut", "0.25"])


def test_the_deb_passes_lintian():
    run("lintian", "--fail-on", "error,warning", built(f"tapline_{VERSION}_*.deb"))


def test_the_deb_runs_the_example_and_names_what_is_loaded_late(tmp_path):
    deb, root = built(f"tapline_{VERSION}_*.deb"), tmp_path / "root"
    run("dpkg-deb", "--raw-extract", deb, root)
    assert not files_holding(root, str(ROOT))
    depends = run("dpkg-deb", "--field", deb, "Depends")
    assert all(name in depends for name in ["libzmq", "libicu", "libxml2", "libsqlite3"])
    with Installed(tmp_path, root / "usr") as tapline:
        tapline.check_package_example()


def check_library(tapline):
    library = tapline.prefix / "lib"
    exported = run("nm", "-D", "--defined-only", "-j", library / f"libtapline.so.{VERSION}").split()
    assert "tapline_run" in exported
    assert [name for name in exported if not re.search(rf"\b{name}\(", HEADER)] == []

    def flags(*options):
        return run("pkg-config", "--cflags", "--libs", *options, "tapline",
                   PKG_CONFIG_PATH=str(library / "pkgconfig")).split()

    tapline.execute("cc", "orders.c", "-o", "shared", *flags())
    tapline.check_orders_example("./shared", env={"LD_LIBRARY_PATH": str(library)})
    static = [flag.replace("-ltapline", "-l:libtapline.a") for flag in flags("--static")]
    tapline.execute("cc", "orders.c", "-o", "static", *static)
    tapline.check_orders_example("./static")


def test_a_clone_installs_and_uninstalls(tmp_path):
    clone, prefix = tmp_path / "clone", tmp_path / "prefix"
    run("git", "clone", "--depth", "1", URL, clone)
    run("make", "-C", clone, "install", f"PREFIX={prefix}")
    aside = clone.rename(tmp_path / "aside")
    with Installed(tmp_path, prefix) as tapline:
        tapline.check_package_example()
        check_library(tapline)
        tapline.execute("sqlite3", "-bail", ":memory:",
                        f".load {prefix}/lib/tapline/tapline_sqlite")
    unit = (prefix / "share/systemd/user/tapline-ship.service").read_text()
    assert f'ExecStart="{prefix}/bin/tapline" ship' in unit

    (prefix / "bin" / "other").touch()
    run("make", "-C", aside, "uninstall", f"PREFIX={prefix}")
    assert [file.name for file in prefix.rglob("*") if not file.is_dir()] == ["other"]
    shutil.rmtree(aside)


def check_pip(scratch, requirement):
    venv = scratch / "venv"
    python = venv / "bin" / "python"
    run(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", venv)
    run(python, "-m", "pip", "install", "--no-index", "--no-build-isolation", "--no-cache-dir",
        requirement)
    with Installed(scratch, venv) as tapline:
        example = shutil.copy(EXAMPLES / "orders.py", tapline.folder)
        tapline.check_orders_example(python, example, env={"PATH": ""})


def test_the_wheel_runs_the_python_example(tmp_path):
    wheel = built(f"tapline-{VERSION}-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert [name for name in archive.namelist() if bytes(ROOT) in archive.read(name)] == []
    check_pip(tmp_path, wheel)


def test_pip_installs_from_a_git_url(tmp_path):
    check_pip(tmp_path, f"git+{URL}")
