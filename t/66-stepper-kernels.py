"""The benchmark cases of rays and ensembles are right, and their kernels stay in registers on AMD's GPUs."""

import tap
from kernel_files import compiled_kernels


def test_the_benchmarks_check_their_cases():
    for device in tap.devices(quick=True):
        for program, precision, cases in ("geodesic", "f64", 2), ("geodesic", "f32", 1), ("ensemble", "f32", 2):
            words = ["--bench", "tiny", "--device", device, "--precision", precision, "--scale", 20]
            assert tap.run(f"weft-{program}", *words).stdout.count(" right ") == cases
    words = ["--bench", "large", "--device", "cpu", "--precision", "f32", "--scale", 17]
    tap.run("weft-geodesic", *words, status=1, says="at most 16777216 rays")


def check_registers(target):
    def kernels(*words):
        folders = [f"-I{tap.SOURCE / name}" for name in ("t/variants/chosen", "kernels/geodesic", ".")]
        return compiled_kernels(target, *words, "-Dreal=double", "-DODE_GROUP=64", *folders)

    def rays(metric, screen, medium=0, paths=0):
        words = [f"-I{tap.SOURCE}/bench/geodesic", "-DSEPARABLE=1"] if metric == "kerr" else ["-DSEPARABLE=0"]
        return kernels(
            "kernels/geodesic/trace.weft", *words, f"-DSCREEN={screen}", f"-DMEDIUM={medium}", f"-DPATHS={paths}"
        )

    hot = [*rays("kerr", 1), *rays("kerr", 2), *rays("johannsen", 1, medium=1)]
    hot += kernels("kernels/ensemble/solve.weft", "-DODE_OUTPUTS=1")
    assert not [kernel for kernel in hot if kernel["spill_bytes"] or kernel["stack_bytes"]]
    # Listed rays park a few values in the accumulation registers. The compiler counts those, but none reach memory.
    assert not [kernel for kernel in (*rays("johannsen", 0), *rays("johannsen", 0, paths=1)) if kernel["stack_bytes"]]


def test_no_spills_on_gfx90a():
    check_registers("gfx90a")


def test_no_spills_on_gfx942():
    check_registers("gfx942")


tap.main(globals())
