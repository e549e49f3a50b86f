"""Oclgrind finds no bad index and no race in the kernels that Weft's own programs launch."""

import shutil
from pathlib import Path

import tap


def watch(program, *words, status=0, how=()):
    if not shutil.which("oclgrind") or not (tap.BUILD / program).exists():
        raise tap.Skip(f"Oclgrind or {program} is not installed")
    return tap.run("weft", "check", "--program", *how, "--", tap.BUILD / program, *words, status=status)


def is_clean(program, *words, how=("--optimise",)):
    """Optimised code is several times faster, where Oclgrind can run it."""
    done = watch(program, "--bench", "tiny", *words, how=how)
    assert done.stdout == "nothing found\n" and " right " in done.stderr, done


def test_a_programs_race_is_found():
    Path("k.weft").write_text("KERNEL(k, INOUT(float, y)) {\n  EACH_INDEX(i) y[i / 2] = i;\n}\n")
    assert "k.weft:2: a race" in watch("weft", "run", "k.weft", "k", "--range", 8, "y=ones:4", status=1).stdout


def test_a_program_that_fails_is_not_called_clean():
    assert watch("weft", "run", "absent.weft", "k", "--range", 8, status=1).stdout == ""


def test_the_algorithms_and_the_benchmarks():
    is_clean("weft", "--precision", "f32")


def test_weft_ensemble():
    is_clean("weft-ensemble")


def test_weft_geodesic():
    is_clean("weft-geodesic", "--scale", 0.1, how=())


def test_weft_ilu():
    is_clean("weft-ilu", "--scale", 0.2, "--only", "bicgstab", how=())


def test_weft_mpm():
    is_clean("weft-mpm", "--only", "averaged")  # it launches every kernel of the other cases too


def test_weft_spin():
    is_clean("weft-spin", how=())


tap.main(globals())
