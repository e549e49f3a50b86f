"""weft-ilu's kernels do not spill on AMD's GPUs, with the defines of a reservoir that has wells."""

import tap
from kernel_files import compiled_kernels

COMMON = "-DBLOCK=3 -DREAL_BITS=64"
MODULES = {
    "preconditioner": "-DFACTOR=double -DINVERSE=double -DITEMS=64 -DSLICE=32 -DWIDTH=3 -DHELD=6 -DHAS_REST=1 "
    "-DREGULAR=0 -DKEPT=3 -DWAITS=0 -DREORDERED=0",
    "product": "-DITEMS=256 -DSHARE=1 -DIS_PART=1",
    "krylov": "-DITEMS=256",
}


def check(target):
    spills = {
        kernel["name"]: kernel["spill_bytes"]
        for name, defines in MODULES.items()
        for kernel in compiled_kernels(target, f"kernels/ilu/{name}.weft", *f"{COMMON} {defines}".split())
    }
    assert {"factorise", "forward", "backward", "multiply", "descend"} <= set(spills) and not any(spills.values()), (
        spills
    )


def test_gfx90a():
    check("gfx90a")


def test_gfx942():
    check("gfx942")


tap.main(globals())
