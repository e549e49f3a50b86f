"""Every kernel in the repository compiles for AMD's two wave sizes and for NVIDIA, with the vendors' own compilers."""

import json
import os
from pathlib import Path

import tap
from kernel_files import compiled_kernels, variants


def check(target):
    tap.need_compiler(target)
    for words in variants():
        report = json.loads(tap.run("weft", "compile", *words, "--target", target, "--json", cwd=tap.SOURCE).stdout)
        assert report["kernels"], words
        assert all(kernel["registers"] >= 0 and kernel["spill_bytes"] >= 0 for kernel in report["kernels"]), words


def test_for_waves_of_64():
    check("gfx90a")


def test_for_waves_of_32():
    check("gfx1030")


def test_for_nvidia():
    check("sm_90")


def test_only_a_loop_that_nvidias_assembler_would_get_wrong_stays_rolled():
    tap.need_compiler("sm_90")
    Path("nvdisasm").write_text('#!/bin/sh\nexec cat "$@"\n')  # the binary names its functions as it is
    Path("nvdisasm").chmod(0o755)
    words = ["compile", tap.SOURCE / "t/kernels/bounds.weft", "--target", "sm_90", "--assembly"]
    for real, bound, rolled in (
        ("int", "abs", True),
        ("long", "-", True),
        ("float", "fabs", True),
        ("int", "+", False),
    ):
        done = tap.run("weft", *words, f"-DT={real}", f"-DBOUND={bound}", env={"PATH": f"{Path.cwd()}:{os.defpath}"})
        assert "weft_entry_mark" in done.stdout and ("weft_rolled_loops" in done.stdout) == rolled, (real, bound)


def test_the_collectives_fit_beside_all_of_the_shared_memory():
    Path("full.weft").write_text("""KERNEL(k, GROUP(1024), INOUT(long, x), SHARED(char, s, WEFT_MAX_SHARED_BYTES)) {
        PRIVATE(long, mine);
        EACH_ITEM s[x[local_id(0)]] = MY(mine) = local_id(0);
        const long both = group_sum(mine) + group_any(mine);
        EACH_ITEM x[local_id(0)] = s[local_id(0)] + both;
    }""")
    for target in ("gfx90a", "sm_75", "sm_90"):
        assert compiled_kernels(target, Path("full.weft").resolve())[0]["occupancy_percent"] > 0, target


def test_an_unknown_architecture_is_an_error():
    for target in ("gfx9999", "sm_1", "m68k"):
        tap.run("weft", "compile", tap.SOURCE / "examples/saxpy.weft", "--target", target, status=1, says=target)


tap.main(globals())
