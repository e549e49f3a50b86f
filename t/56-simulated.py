"""weft check --program: it catches wrong programs, and finds nothing in Weft's own kernels."""

import re
import shutil
import sys
from pathlib import Path

import tap

WRONG = """KERNEL(race, INOUT(float, y)) {
  EACH_INDEX(i) y[i / 2] = i;
}
KERNEL(unwritten, GROUP(8), INOUT(float, y), SHARED(float, s, 9)) {
  EACH_ITEM s[local_id(0)] = y[local_id(0)];
  EACH_INDEX(i) y[i] = s[i + 1];
}
"""

WAITING = {"march"}  # kernels whose groups wait for each other, which the simulated device does not allow

SCENE = """[grid]
spacing = 1
min = 0 0
max = 16 4
[time]
end = 0.002
step = 0.001
[output]
interval = 0.001
[method]
locking = average
[material]
model = elastic
density = 1000
youngs_modulus = 1e6
poissons_ratio = 0.25
[body]
shape = box
min = 3 0
max = 13 1
"""

MAGNET = """create:crystal-structure = sc
create:periodic-boundaries
dimensions:unit-cell-size = 2 !A
dimensions:system-size = 12 !A
material:file = iron.mat
sim:program = time-series
sim:temperature = 300
sim:time-steps-increment = 1
sim:total-time-steps = 1
output:magnetisation
"""


def watch(program, *words, status=0, says=(), how=(), ranks=None, env=None):
    if not shutil.which("oclgrind") or not (tap.BUILD / program).exists():
        raise tap.Skip(f"Oclgrind or {program} is not installed")
    command = [*(tap.launcher(ranks) if ranks else []), tap.BUILD / program, *words]
    return tap.run("weft", "check", "--program", *how, "--", *command, status=status, says=says, env=env)


def run_clean(program, *words, ranks=None, test="", **limits):
    """The names of the kernels that ran. `limits` are the simulated device's."""
    env = {f"OCLGRIND_{name.upper()}": str(value) for name, value in limits.items()}
    env.update(WEFT_PROFILE="1", WEFT_TEST=test)
    done = watch(program, *words, how=["--optimise"], ranks=ranks, env=env)
    assert done.stdout == "nothing found\n", done
    return set(re.findall(r" kernel +(\w+)$", done.stderr, re.MULTILINE))


def cover(folder, launched):
    text = "".join(path.read_text() for path in (tap.SOURCE / "kernels" / folder).glob("*.weft"))
    missed = set(re.findall(r"^KERNEL\((\w+)", text, re.MULTILINE)) - launched - WAITING
    assert not missed, f"no command of this test launches {sorted(missed)}"


def wrong_run(kernel):
    Path("k.weft").write_text(WRONG)
    return ["run", "k.weft", kernel, "--range", "8", "y=ones:8"]


def test_wrong_programs_are_caught():
    for how in [], ["--optimise"]:
        assert watch("weft", *wrong_run("race"), status=1, how=how).stdout.startswith("k.weft:2: a race")
        found = watch("weft", *wrong_run("unwritten"), status=1, how=how).stdout
        assert re.fullmatch("k.weft:6: a value that nothing wrote.*\n", found), found


def test_a_script_that_starts_several_programs():
    commands = [[str(tap.BUILD / "weft"), *wrong_run(kernel)] for kernel in ("unwritten", "race")]
    script = f"import subprocess\nfor command in {commands}: subprocess.run(command, close_fds=True)"
    found = watch(sys.executable, "-c", script, status=1).stdout
    assert [line.split()[0] for line in found.splitlines()] == ["k.weft:6:", "k.weft:2:"], found


def test_a_program_that_was_not_watched_is_not_called_clean():
    assert watch("weft", "run", "absent.weft", "k", "--range", 8, status=1, says="weft failed").stdout == ""
    assert watch("weft", *wrong_run("race"), "--device", "cpu", status=1, says="nothing was checked").stdout == ""


def test_the_algorithms_and_the_benchmarks():
    launched = run_clean("weft", "--bench", "tiny", "--precision", "f32", "--scale", 0.6, local_mem_size=22000)
    cover("core", launched | run_clean("t/42-sort", test="one_pass", local_mem_size=17000))


def test_weft_ensemble():
    sources = ["x=normal:1:1", "y=uniform:0:1", "rho=sweep:20:28"]
    words = ["lorenz", *sources, "--samples", 37, "--t-end", 0.1, "--times", 0.05, "--quantiles", "none"]
    cover("ensemble", run_clean("weft-ensemble", "--bench", "tiny") | run_clean("weft-ensemble", *words))


def test_weft_geodesic():
    launched = run_clean("weft-geodesic", "--bench", "tiny", "--scale", 0.1)
    loose = ["--tolerance", 1e-3, "--distance", 100]
    launched |= run_clean("weft-geodesic", "line", "--rays", 16, "--bins", 5, *loose)
    launched |= run_clean("weft-geodesic", "image", "--size", 1, "--medium", "eht1", "-o", "a.png", *loose)
    cover("geodesic", launched)


def test_weft_ilu():
    small = ["--grid", "4x3x3", "--block", 2, "--tol", 0.9]
    launched = run_clean("weft-ilu", *small, "--tile-rows", 16, max_wgsize=64)
    launched |= run_clean(
        "weft-ilu", *small, "--shape", "serial", "--precond", "dilu", "--solver", "gmres", ranks=2, max_wgsize=64
    )
    cover("ilu", launched)


def test_weft_mpm():
    """With small groups the sort is the CPU's. The GPU's is slow to simulate, and the algorithms' test has it."""
    limits = {"max_wgsize": 128, "local_mem_size": 1 << 17}
    Path("scene.ini").write_text(SCENE)
    launched = run_clean("weft-mpm", "--bench", "tiny", "--only", "averaged", **limits)
    launched |= run_clean("weft-mpm", "scene.ini", "--scatter", "tiled", ranks=2, **limits)
    cover("mpm", launched)


def test_weft_spin():
    Path("input").write_text(MAGNET)
    shutil.copy(tap.SOURCE / "examples/spin/curie/iron.mat", ".")
    cover("spin", run_clean("weft-spin", "--bench", "tiny") | run_clean("weft-spin", "--exchange", "csr", ranks=2))


tap.main(globals())
