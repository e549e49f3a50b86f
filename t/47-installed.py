"""Installs everything in a temporary folder, and uses it from another. INSTALLED names a prefix to test instead."""

import functools
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import tap

STAGE = tempfile.TemporaryDirectory()


@functools.cache
def prefix():
    if "INSTALLED" in os.environ:
        return Path(os.environ["INSTALLED"])
    make = ["make", "-C", tap.BUILD, "install", f"DESTDIR={STAGE.name}"]
    subprocess.run(make, check=True, capture_output=True, env={**os.environ, "MAKEFLAGS": ""})
    return next(Path(STAGE.name).rglob("bin/weft")).parent.parent


def run(name, *words):
    if not (prefix() / "bin" / name).exists():
        raise tap.Skip(f"{name} was not built")
    return tap.run(prefix() / "bin" / name, *words).stdout


def example(path):
    return prefix() / "share/doc/weft/examples" / path


def test_each_command_has_help_with_an_example_and_a_man_page():
    for program in (prefix() / "bin").iterdir():
        page = (prefix() / f"share/man/man1/{program.name}.1").read_text().replace("\\-", "-")
        helps = [run(program.name, "--help")]
        listed = re.search(r"Commands:\n((?:  .*\n)+)", helps[0])
        helps += [run(program.name, line.split()[0], "--help") for line in (listed[1] if listed else "").splitlines()]
        for text in helps:
            assert program.name in text.partition("\nExample:\n")[2], text
            for option in re.findall(r"--[a-z-]+", text):
                assert option in page, f"{program.name}: {option}"


def test_the_tool():
    assert "mean 3\n" in run("weft", "run", example("saxpy.weft"), "saxpy", "--range=9", "a=2", "x=ones:9", "y=ones:9")


def test_geodesic():
    assert ",escape," in run("weft-geodesic", "rays", example("geodesic/fan.csv"), "--disc", "none")


def test_ensemble():
    assert '"mean"' in run("weft-ensemble", "pendulum", "--samples", 100, "--t-end", 1, "--json")


def test_ilu():
    Path("a.mtx").write_text("%%MatrixMarket matrix coordinate real general\n2 2 3\n1 1 2\n2 1 1\n2 2 4\n")
    assert '"converged": true' in run("weft-ilu", "a.mtx", "--json")


def test_spin():
    shutil.copytree(example("spin/curie"), ".", dirs_exist_ok=True)
    Path("input").write_text(re.sub(r"(time-steps *=) *\S+", r"\1 2", Path("input").read_text()))
    run("weft-spin")
    assert Path("output").stat().st_size


def test_mpm():
    run("weft-mpm", example("mpm/bar.ini"), "--final", "end.csv")
    assert len(Path("end.csv").read_text().splitlines()) == 101


tap.main(globals())
