"""weft-ilu's kernels do not spill on AMD's GPUs, with the defines of a reservoir that has wells."""

import tap
from kernel_files import compiled_kernels

LAYOUT = (
    "-DFACTOR=double -DINVERSE=double -DITEMS=64 -DSLICE=32 -DWIDTH=3 -DHAS_REST=1 -DREGULAR=0 -DWAITS=0 -DREORDERED=0"
)
MODULES = [
    ("preconditioner", f"{LAYOUT} -DBLOCK=3 -DHELD=6 -DKEPT=3"),
    ("preconditioner", f"{LAYOUT} -DBLOCK=5 -DHELD=3 -DKEPT=0"),
    ("preconditioner", f"{LAYOUT} -DBLOCK=6 -DHELD=3 -DKEPT=0"),
    ("product", "-DBLOCK=3 -DITEMS=256 -DSHARE=1 -DIS_PART=1"),
    ("krylov", "-DITEMS=256"),
]


def check(target):
    for name, defines in MODULES:
        kernels = compiled_kernels(target, f"kernels/ilu/{name}.weft", "-DREAL_BITS=64", *defines.split())
        spills = {kernel["name"]: kernel["spill_bytes"] for kernel in kernels}
        assert len(spills) >= 3 and not any(spills.values()), (defines, spills)


def test_gfx90a():
    check("gfx90a")


def test_gfx942():
    check("gfx942")


tap.main(globals())
