"""weft-ilu when an allocation or a call to the driver fails, when the disk is full, and when it is killed."""

import gzip
import os
import resource
import shutil
import signal
import subprocess
from functools import partial
from pathlib import Path

import faults
import numpy as np
import tap
from ilu import column, entries, market, read_vector, write

ilu = partial(tap.run, "weft-ilu", "--device", "cpu", "--block", 2)
A = 4 * np.eye(6) + np.eye(6, k=2) - np.eye(6, k=-4)
TIMES = r'"(read_seconds|analysis|factorisation|apply|solve)": [^,]*'


def fail_each(kind, *words, outputs=()):
    faults.fail_each(kind, "weft-ilu", "--block", 2, *words, outputs=outputs, varying=TIMES)


def test_allocations_with_files():
    write("A.mtx.gz", gzip.compress(market(A, lines=entries(A)[::-1]).replace(" -1\n", " -1D-30\n").encode()))
    write("B.mtx", market(A.T).encode("utf-16"))
    words = ["A.mtx.gz", "B.mtx", "--rhs", write("b.mtx", column(range(6))), "-o", "x", "-o", "y", "--history", "steps"]
    drawn = ["steps.svg"] if shutil.which("gnuplot") else []
    fail_each("allocation", *words, *(f"--plot={name}" for name in drawn), outputs=["x", "y", "steps", *drawn])


def test_allocations_with_a_grid_and_times():
    words = ["--ordering", "multicolour", "--solver", "gmres", "--schedule", "graph"]
    fail_each("allocation", "--grid", "3x3x3", *words, "--times", "--json")


def test_calls_to_the_driver():
    fail_each("driver", write("A.mtx", market(A)), "-o", "x.mtx", outputs=["x.mtx"])


def test_a_full_disk_leaves_the_older_solution():
    words = ["--grid", "9x9x9", "-o", "x.mtx"]
    ilu(*words)
    older = Path("x.mtx").read_text()
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (len(older) // 2,) * 2)
    ilu(*words, "--tol", 1e-3, status=1, says="cannot write x.mtx", preexec_fn=limit)
    assert [path.read_text() for path in Path().iterdir()] == [older]
    ilu(*words[:-2], "--history", "/dev/full", status=1, says="No space left")


def test_a_kill_during_an_output_leaves_the_older_solution():
    """The signal comes when the new solution is written, and not yet on the disk."""
    source = '#include <signal.h>\n#include <stdlib.h>\nint fsync(int file) { return raise(atoi(getenv("ENDING"))); }'
    subprocess.run(["cc", "-shared", "-fPIC", write("kill.c", source), "-o", "kill.so"], check=True)
    words = ["--grid", "9x9x9", "-o", "x.mtx"]
    ilu(*words, "--tol", 1e-3)
    older = Path("x.mtx").read_text()
    for ending in (signal.SIGTERM, signal.SIGKILL):
        ilu(*words, env={"LD_PRELOAD": os.path.abspath("kill.so"), "ENDING": str(ending.value)}, status=-ending)
        assert Path("x.mtx").read_text() == older and any(Path().glob(".*/*")) == (ending == signal.SIGKILL)
    ilu(*words)
    assert not any(Path().glob(".*"))
    np.testing.assert_allclose(read_vector("x.mtx"), 1, rtol=1e-6)


def test_a_kill_during_a_compile_loses_nothing():
    write("cc", '#!/bin/sh\ncase "$*" in *-shared*) kill -9 $PPID; exit ;; esac\nexec cc "$@"\n')
    Path("cc").chmod(0o755)
    env = {"WEFT_CC": str(Path("cc").resolve()), "WEFT_CACHE": "cache", "TMPDIR": os.getcwd()}
    ilu(write("A.mtx", market(A)), "-o", write("x.mtx", "older"), env=env, status=-signal.SIGKILL)
    assert Path("x.mtx").read_text() == "older" and not list(Path().glob(".*")) + list(Path().glob("cache/*.weftbin"))


tap.main(globals())
