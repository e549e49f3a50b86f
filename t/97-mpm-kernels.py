"""weft-mpm's benchmark is right, and its kernels become SIMD on the CPU and do not spill on a GPU."""

import json
import os
import shutil
from pathlib import Path

import tap
from mpm import on_each_device

SOIL = "-Dreal=double -DDIM=3 -DTILE=4 -DWINDOW=4 -DSOFTENING=1 -DHISTORY=0 -DMIXED=0"


def check_the_benchmarks_cases_are_right(device):
    done = tap.run("weft-mpm", "--bench", "small", "--scale", 0.1, "--seconds", 0, "--device", device)
    assert done.stdout.count("particle-steps/s") == 2


def report(name, target, defines, **env):
    """What the compiler makes of a module, for a scene of one Drucker-Prager material."""
    Path("scene-models.weft").write_text("#define USER_STEPS\n#define EACH_MODEL(X) X(MODEL_DRUCKER_PRAGER)\n")
    words = [tap.SOURCE / "kernels/mpm" / name, "-I", ".", "--target", target, "--json", *f"{SOIL} {defines}".split()]
    return json.loads(tap.run("weft", "compile", *words, env=env).stdout)


def does_not_spill(target):
    tap.need_compiler(target)
    defines = "-DSTRETCH=128 -DTURNS=2 -DATOMIC=1 -DWIDE=0 -DLOCKING=1"
    kernels = [
        kernel for name in ("particles.weft", "grid.weft") for kernel in report(name, target, defines)["kernels"]
    ]
    assert {"move", "deform", "dilate", "accelerate"} <= {kernel["name"] for kernel in kernels}
    assert not [kernel for kernel in kernels if kernel["spill_bytes"] or kernel["stack_bytes"]], kernels


def test_no_spills_on_gfx90a():
    does_not_spill("gfx90a")


def test_no_spills_on_gfx942():
    does_not_spill("gfx942")


def has_simd(compiler):
    """Two phases of each pass are arithmetic on whole fields."""
    if not shutil.which(compiler) or os.uname().machine != "x86_64":
        raise tap.Skip(f"there is no {compiler} for x86-64")
    phases = report(
        "particles.weft", "cpu", "-DSTRETCH=64 -DTURNS=1 -DATOMIC=0 -DWIDE=0 -DLOCKING=0", WEFT_CC=compiler
    )["phases"]
    assert sum(phase["simd"] for phase in phases) >= 4, phases


def test_gcc_makes_simd():
    has_simd("gcc")


def test_clang_makes_simd():
    has_simd("clang")


tap.main(on_each_device(globals()))
