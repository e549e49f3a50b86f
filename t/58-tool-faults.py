"""Each of the tool's commands when memory or the driver fails, the disk is full, or it is killed."""

import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import faults
import tap

SAXPY = ["saxpy.weft", "saxpy", "--range", 4, "a=2", "x=arange:4", "y=ones:4"]
TIMES = r'"(seconds|gb_per_second|spread|samples|date)": [^,\n]*'


def fail_each(*words, kind="allocation", **options):
    shutil.copy(tap.SOURCE / "examples/saxpy.weft", ".")
    faults.fail_each(kind, "weft", *words, **{"varying": TIMES, **options})


def need_checkers():
    if not shutil.which("clang-query") or not shutil.which("oclgrind"):
        raise tap.Skip("clang-query or Oclgrind is not installed")


def test_devices():
    fail_each("devices", "--json", "--device", "cpu")


def test_run():
    tap.run("weft", "run", tap.SOURCE / "examples" / SAXPY[0], *SAXPY[1:], "--save", "x=x.npy", "--device", "cpu")
    words = [word.replace("arange:4", "x.npy") for word in map(str, SAXPY)]
    fail_each("run", *words, "-DA=1", "--repeat", 1, "--save", "y=y.npy", "--json", outputs=["y.npy"])


def test_run_on_a_driver():
    fail_each("run", *SAXPY, "--save", "y=y.npy", "--json", kind="driver", outputs=["y.npy"])


def test_compare():
    words = ["--device", "cpu", "--sweep", "A=1,2", "--repeat", 0, "--save", "y=y.npy", "--json"]
    ranks = r'|"(defines|status)": "(-DA=.|reference|agrees)"'
    fail_each("compare", *SAXPY, *words, outputs=["y.npy"], varying=TIMES + ranks)


def test_compile():
    Path("k.weft").write_text("KERNEL(k, INOUT(float, y)) { EACH_INDEX(i) y[i] *= 0.1; }\n")
    fail_each("compile", "k.weft", "--json")


def test_check():
    need_checkers()
    fail_each("check", "saxpy.weft", "--json")
    fail_each("check", "--program", "--", tap.BUILD / "weft", "devices")


def test_bench_on_files():
    case = {"program": "weft", "name": "copy", "precision": "f32", "size": "large", "status": "right", "seconds": 1}
    device = {"machine": "here", "spec": "cpu", "name": "A chip", "results": [{**case, "bytes": 1e9}]}
    Path("a.json").write_text(json.dumps({"format": "weft-bench", "version": 1, "devices": [device]}))
    words = ["-o", "b.json", "--html", "b.html", "--csv", "b.csv", "--against", "a.json", "--json"]
    fail_each("bench", "a.json", *words, outputs=["b.json", "b.html", "b.csv"])


def test_bench_on_a_device():
    def is_whole(found, clean, _):
        return re.sub(TIMES, "", found.decode()) == re.sub(TIMES, "", clean.decode())

    words = ["--program", "weft", "--device", "cpu", "--size", "tiny", "--precision", "f32", "-o", "b.json"]
    fail_each("bench", *words, outputs=["b.json"], judges={"b.json": is_whole})
    fail_each("--bench", "small", "--precision", "f32", "--only", "upload", "--seconds", 0, "--json")


def test_a_full_disk():
    shutil.copy(tap.SOURCE / "examples/saxpy.weft", ".")
    for command in "run", "compare":
        tap.run("weft", command, *SAXPY, "--device", "cpu", "--save", "y=/dev/full", status=1, says="No space")
    with open("/dev/full", "w") as full:
        for words in ["devices"], ["run", *SAXPY], ["compare", *SAXPY], ["compile", "saxpy.weft"]:
            done = tap.run("weft", *words, "--device", "cpu", stdout=full, status=1)
            assert done.stderr.count("cannot write standard output") == 1, done


def test_a_kill_leaves_no_process_and_no_file():
    Path("k.weft").write_text("KERNEL(k, INOUT(int, y)) { EACH_INDEX(i) while (atomic_add(y, 0) < GOAL) {} }\n")
    Path("y.npy").write_text("older")
    words = ["k.weft", "k", "--range", "1", "y=zeros:1", "--device", "cpu", "--save", "y=y.npy"]
    tap.run("weft", "run", *words[:-2], "-DGOAL=0")
    command = [tap.BUILD / "weft", "compare", *words, "--sweep", "GOAL=0,1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        time.sleep(0.5)
        process.kill()
        assert process.communicate(timeout=60)[0] == b"", "the pipe closes when its last child has ended"
    assert sorted(os.listdir()) == ["k.weft", "y.npy"] and Path("y.npy").read_text() == "older"


tap.main(globals())
