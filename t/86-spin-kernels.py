"""weft-spin's benchmark cases are right, and the kernels that a GPU gets do not spill on AMD's."""

import json
import sys
from pathlib import Path

import spin
import tap

sys.path.append(str(tap.SOURCE / "bench/spin"))
import cases  # noqa: E402 - found through the line above


def test_the_benchmark_checks_its_cases():
    for device in tap.devices(quick=True):
        for precision in ("f64", "f32"):
            words = ["--bench", "tiny", "--device", device, "--precision", precision, "--scale", 100]
            assert tap.run("weft-spin", *words).stdout.count(" right ") == 4


def check_spills(target):
    tap.need_compiler(target)
    for case, exchange in ("particle", "stencil"), ("tensor", "stencil"), ("shells", "stencil"), ("tensor", "ell"):
        cases.write_case(Path(), case, 1)
        with open("input", "a") as file:
            file.write(spin.lines("", {"dimensions:system-size": 30, "sim:preconditioning-steps": 1}))
        shape = "tile=32,tiles=8,staged=0,run=0,wrap=1,join=1,list=0,keep=0,reverse=1"
        words = ["--device", "cpu", "--exchange", exchange, "--tune", shape, "--keep-header", "model.h"]
        tap.run("weft-spin", *words, status=1, env={"WEFT_CC": "false", "WEFT_CACHE": "empty"})  # the header is enough
        words = [tap.SOURCE / "kernels/spin/spin.weft", "-I", ".", "--target", target, "--json"]
        kernels = json.loads(tap.run("weft", "compile", *words).stdout)["kernels"]
        assert {"predict", "correct", "try_colour"} <= {kernel["name"] for kernel in kernels}
        assert not [kernel for kernel in kernels if kernel["spill_bytes"] or kernel["stack_bytes"]], (case, kernels)


def test_no_spills_on_gfx90a():
    check_spills("gfx90a")


def test_no_spills_on_gfx942():
    check_spills("gfx942")


tap.main(globals())
