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


# Open MPI then runs as root, with more ranks than cores, without its banners, and without looking for a network.
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_orte_execute_quiet": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "^openib,ofi,tcp,uct",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "PRTE_MCA_hwloc_default_binding_policy": "none",
    "HWLOC_COMPONENTS": "-opencl,-gl",
}


def launcher(ranks):
    """The words that start a program as that many ranks. It skips the test in a build without MPI."""
    mpiexec = os.environ.get("MPIEXEC", "mpiexec")
    if not mpiexec:
        raise Skip("the programs were built without MPI")
    os.environ.update({name: value for name, value in OPEN_MPI.items() if name not in os.environ})
    return [*mpiexec.split(), "-n", str(ranks)]


def adding_for_second_rank(words):
    """What stands before a program so that rank 1 gets more words. Open MPI 5.0's launcher crashes on "a : b"."""
    script = f'[ "${{OMPI_COMM_WORLD_RANK-$PMI_RANK}}" != 1 ] || set -- "$@" {words}; exec "$@"'
    return ["sh", "-c", script, "sh"] if words else []


def run(program, *words, status=0, says=(), env=None, ranks=None, second_adds="", **options):
    """Runs a built program, and checks its exit status and that its standard error holds each text in `says`."""
    options = {"stdout": subprocess.PIPE, "errors": "replace", **options}
    command = [
        *(launcher(ranks) if ranks else []),
        *adding_for_second_rank(second_adds),
        BUILD / program,
        *map(str, words),
    ]
    done = subprocess.run(
        command, stderr=subprocess.PIPE, env={**os.environ, **(env or {})}, timeout=300, check=False, **options
    )
    assert done.returncode == status, f"{words}: status {done.returncode}, not {status}\n{done.stdout}{done.stderr}"
    for text in [says] if isinstance(says, str) else says:
        assert text in done.stderr, f"{words}: no {text!r} in {done.stderr!r}"
    return done


@functools.cache
def devices(quick=False):
    """The spec of $WEFT_DEVICE, else of each device; if `quick`, not of CPUs behind a driver, which compile slowly."""
    if chosen := os.environ.get("WEFT_DEVICE"):
        return [chosen if chosen == "cpu" or ":" in chosen else f"{chosen}:0"]
    present = [device for device in json.loads(run("weft", "devices", "--json").stdout) if device["available"]]
    return [device["spec"] for device in present if not quick or device["is_gpu"] or device["backend"] == "cpu"]


def opencl_loader():
    """The path of the system's libOpenCL, for a stand-in to forward to."""
    found = re.search(r"libOpenCL\.so\.1 .*=> (.*)", subprocess.getoutput("PATH=$PATH:/sbin ldconfig -p"))
    if not found:
        raise Skip("there is no libOpenCL")
    return found[1]


def indented_example(page):
    """The first indented block of a page in docs/."""
    return re.search(r"\n\n((?:    .*\n|\n)+)", (SOURCE / "docs" / page).read_text())[1]


def need(module):
    """Imports a module, or skips the test."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise Skip(f"Python has no {module}") from None


def need_compiler(target):
    """Skips the test unless the vendor's own compiler for a target such as gfx90a is here."""
    if target.startswith("gfx") and Path(os.environ.get("ROCM_PATH", "/")).resolve() == BUILD / "t/rocm":
        raise Skip("the stand-in for HIP compiles for no AMD target")
    probe = [BUILD / "weft", "compile", SOURCE / "examples/saxpy.weft", "--target", target]
    problem = subprocess.run(probe, capture_output=True, text=True, check=False).stderr
    if "there is no compiler" in problem:
        raise Skip(problem.strip())


def main(names):
    tests = [(name[5:].replace("_", " "), test) for name, test in names.items() if name.startswith("test_")]
    tests = [(name, test) for name, test in tests if os.environ.get("WEFT_TEST", "") in name.replace(" ", "_")]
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
