"""TAP for tests written in Python: `tap.main(globals())` runs each test_* function in a new temporary folder."""

import functools
import importlib
import json
import os
import re
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

BUILD = Path.cwd()  # make runs the tests in the build folder
SOURCE = Path(__file__).resolve().parent.parent


class Skip(Exception):
    """Raise it with the reason why a test cannot run here."""


def run(program, *words, status=0, says=(), env=None, **options):
    """Runs a built program, and checks its exit status and that its standard error holds each text in `says`."""
    options = {"stdout": subprocess.PIPE, "errors": "replace", **options}
    command = [BUILD / program, *map(str, words)]
    done = subprocess.run(
        command, stderr=subprocess.PIPE, env={**os.environ, **(env or {})}, timeout=300, check=False, **options
    )
    assert done.returncode == status, f"{words}: status {done.returncode}, not {status}\n{done.stdout}{done.stderr}"
    for text in [says] if isinstance(says, str) else says:
        assert text in done.stderr, f"{words}: no {text!r} in {done.stderr!r}"
    return done


@functools.cache
def devices(quick=False):
    """The spec of each device that is present; if `quick`, without CPUs behind a driver, which are slow to compile."""
    present = [device for device in json.loads(run("weft", "devices", "--json").stdout) if device["available"]]
    return [device["spec"] for device in present if not quick or device["is_gpu"] or device["backend"] == "cpu"]


def indented_example(page):
    """The first indented block of a page in docs/."""
    return re.search(r"\n\n((?:    .*\n|\n)+)", (SOURCE / "docs" / page).read_text())[1]


def need(module):
    """Imports a module, or skips the test."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise Skip(f"Python has no {module}") from None


def main(names):
    tests = [(name[5:].replace("_", " "), test) for name, test in names.items() if name.startswith("test_")]
    print(f"1..{len(tests)}")
    failed = False
    for number, (name, test) in enumerate(tests, 1):
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            try:
                test()
                print(f"ok {number} - {name}", flush=True)
            except Skip as reason:
                print(f"ok {number} - {name} # SKIP {reason}", flush=True)
            except Exception:  # noqa: BLE001 - whatever a test raises is its failure
                failed = True
                print(f"not ok {number} - {name}")
                print("# " + traceback.format_exc().strip().replace("\n", "\n# "), flush=True)
            os.chdir(BUILD)
    sys.exit(failed)
