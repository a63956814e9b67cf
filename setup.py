"""Has the checkout's Makefile build the extensions and the program, and puts them in the wheel."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

ROOT = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("TAPLINE_BUILD", ROOT / "build"))
STRIPPED = BUILD / "stripped"
HEADER = ROOT / "agent" / "include" / "tapline.h"


class BuildWithMake(build_ext):
    def build_extension(self, extension: Extension) -> None:
        folder = os.path.relpath(BUILD, ROOT)
        command = ["make", "-C", str(ROOT), f"BUILD={folder}", f"PYTHON={sys.executable}"]
        if subprocess.run([*command, "python-stripped"]).returncode:
            sys.exit("Tapline did not build. `make setup` in a clone installs what it needs.")
        target = Path(self.get_ext_fullpath(extension.name))
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(STRIPPED / "python" / "tapline" / target.name, target)
        # The library starts the collector that lies beside it, whatever the PATH.
        shutil.copy(STRIPPED / "tapline", target.parent)


with tempfile.TemporaryDirectory() as scratch:
    setup(
        version=re.findall(r'TAPLINE_VERSION "(.+)"', HEADER.read_text())[0],
        ext_modules=[
            Extension(f"tapline.{name}", [], py_limited_api=True) for name in ("_native", "_reader")
        ],
        cmdclass={"build_ext": BuildWithMake},
        data_files=[("bin", [os.path.relpath(STRIPPED / "tapline")])],
        options={
            "bdist_wheel": {"py_limited_api": "cp311"},
            "build": {"build_base": scratch},
            "egg_info": {"egg_base": scratch},
        },
    )
