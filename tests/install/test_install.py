"""Each way to install Tapline, tried outside the checkout. `make test-install` runs these."""

import os
import re
import shlex
import shutil
import string
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from harness import BUILD, EXAMPLES, NOBODY, ROOT, Tapline, files_holding, parse_csv, wait_until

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
    def __init__(self, scratch, prefix, home=None):
        super().__init__(scratch, home)
        self.prefix, self.user = prefix, []
        self.env["PATH"] = f"{prefix}/bin:/usr/bin:/bin"

    def __call__(self, *arguments, **options):
        return self.execute(*self.user, self.prefix / "bin" / "tapline", *arguments, **options)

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

    def check_python_package(self, python, **env):
        """It records and reads back, and finds its program with no PATH."""
        env["PATH"] = ""
        self.check_orders_example(python, shutil.copy(EXAMPLES / "orders.py", self.folder), env=env)
        self("serve", "--stop")
        count = "import tapline; print(len(list(tapline.read('orders', 'priced'))))"
        result = self.execute(python, "-c", count, env=env)
        assert (result.stdout, result.stderr) == ("100\n", "")


def debs():
    names = "tapline", "libtapline0", "libtapline-dev", "python3-tapline"
    return [built(f"{name}_{VERSION}_*.deb") for name in names]


def test_the_debs_pass_lintian():
    assert "O:" not in run("lintian", "--show-overrides", "--fail-on", "error,warning", *debs())


def test_the_debs_run_the_examples_and_name_what_is_loaded_late(tmp_path):
    (program, *libraries), root = debs(), tmp_path / "root"
    depends = run("dpkg-deb", "--field", program, "Depends")
    assert all(name in depends for name in ["libzmq", "libicu", "libxml2", "libsqlite3"])
    run("dpkg-deb", "--extract", program, root)
    with Installed(tmp_path, root / "usr") as tapline:
        tapline.check_package_example()
        for deb in libraries:
            run("dpkg-deb", "--extract", deb, root)
        tapline.execute("cc", "orders.c", f"-I{root}/usr/include", f"-L{root}/usr/lib", "-ltapline")
        tapline.check_orders_example("./a.out", env={"LD_LIBRARY_PATH": f"{root}/usr/lib"})
        tapline.check_python_package(sys.executable, PYTHONDONTWRITEBYTECODE="1",
                                     PYTHONPATH=f"{root}/usr/lib/python3/dist-packages")
    assert not files_holding(root, str(ROOT))


def start_unit(tapline, name, *more, **settings):
    """As systemd would: the unit's environment, and its command with the variables put in."""
    unit = (tapline.prefix / f"share/systemd/user/tapline-{name}.service").read_text()
    env = dict(re.findall(r"^Environment=(\w+)=(.*)", unit, re.M)) | settings
    words = shlex.split(re.search(r"^ExecStart=(.*)", unit, re.M)[1])
    words = [string.Template(word).substitute(env) for word in words]
    return tapline.start(*tapline.user, *words, *more, env=env, stderr=subprocess.PIPE)


def test_the_units_are_valid_and_join_two_homes_of_an_unprivileged_user():
    with tempfile.TemporaryDirectory() as folder:
        scratch, prefix = Path(folder), Path(folder) / "prefix"
        build = os.path.relpath(BUILD, ROOT)
        run("make", "-C", ROOT, "install", f"PREFIX={prefix}", f"BUILD={build}")
        units = sorted(prefix.glob("share/systemd/user/*"))
        verify = ["systemd-analyze", "--user", "--man=no", "verify", *units]
        assert run("sh", "-c", '"$@" 2>&1', "sh", *verify, XDG_RUNTIME_DIR=folder) == ""

        collector, host = (Installed(scratch, prefix, scratch / name) for name in "ab")
        if os.geteuid() == 0:
            os.chown(scratch, 65534, 65534)
            collector.user = host.user = NOBODY
        with collector, host:
            key = collector("keygen").stdout.strip()
            collector("allow", "host", host("keygen").stdout.strip())
            serving = start_unit(collector, "collector", TAPLINE_LISTEN="tcp://127.0.0.1:0")
            said = serving.stderr.readline() + serving.stderr.readline()
            address = re.search(r"listening on (\S+),", said.decode())[1]
            host("exec", "--ship-to", address, "--collector-key", key, "--", "true")
            shipping = start_unit(host, "ship")
            assert b"shipping" in shipping.stderr.readline()
            host("exec", "--name=job", "--", "echo", "hello")
            wait_until(lambda: collector.json("ls", "--status=succeeded")[1:], "the run")
            showing = start_unit(collector, "dashboard", "--port=0", TAPLINE_URL="https://h/x/")
            assert showing.stdout.readline().startswith(b"https://h/x/?token=")
            for service in showing, shipping, serving:
                service.terminate()
                assert service.wait() == 0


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
        tapline.check_python_package(sys.executable, PYTHONUSERBASE=str(prefix))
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
        tapline.check_python_package(python)
        script = tapline.folder / "frames.py"
        script.write_text("import pandas\nnone = pandas.DataFrame().dropna()")
        tapline.execute(python, "-m", "tapline", "frames.py", env={"PATH": ""})
        assert "Paths[none.Output]" in tapline("paths", "frames.py").stdout


def test_the_wheel_runs_the_python_example(tmp_path):
    wheel = built(f"tapline-{VERSION}-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert [name for name in archive.namelist() if bytes(ROOT) in archive.read(name)] == []
    check_pip(tmp_path, wheel)


def test_pip_installs_from_a_git_url(tmp_path):
    check_pip(tmp_path, f"git+{URL}")
