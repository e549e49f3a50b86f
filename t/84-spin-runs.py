"""The programs of weft-spin, and what it writes: the output file and plots."""

import os
import shutil
from pathlib import Path

import numpy as np
import spin
import tap
from spin_programs import CURIE, LOOP, MATERIAL, MEANS, SERIES, WARM


def test_benchmark_rounds_up_and_counts_each_sample_once():
    spin.write({**WARM, "sim:total-time-steps": 25}, [MATERIAL], MEANS)
    got = spin.table()
    assert list(got[:, 0]) == [0, 10, 20, 30]
    spin.close(got[:, 4], np.cumsum(got[:, 3]) / [1, 2, 3, 4], 1e-15)


def test_time_series_resets_after_equilibration():
    spin.write(SERIES, [MATERIAL], MEANS)
    got = spin.table()
    assert got[:, :2].tolist() == [[0, 100], [10, 100], [20, 100], [30, 200], [40, 200]]
    spin.close(got[3:, 4], [got[3, 3], got[3:, 3].mean()], 1e-15)


def test_curie_reaches_its_last_temperature():
    spin.write(CURIE, [MATERIAL], MEANS)
    for options in ([], ["--side-by-side"]):
        assert spin.run(*options, says="no Curie temperature is fitted")["curie_temperature"] is None
        assert np.loadtxt("output")[:, :2].tolist() == [[45, 0], [90, 0.1], [135, 0.2], [180, 0.3]]


def test_more_temperatures_than_fit_side_by_side_run_in_rounds():
    spin.write({**CURIE, "sim:maximum-temperature": 410, "dimensions:system-size": 1}, [MATERIAL], MEANS)
    assert 1 < spin.run("--side-by-side")["replicas"] < 4101
    got = np.loadtxt("output")
    spin.close(got[:, :2], np.arange(4101)[:, None] * [45, 0.1] + [45, 0], 1e-9)


def test_hysteresis_goes_down_and_up():
    spin.write(LOOP, [MATERIAL], MEANS)
    assert spin.table()[:, [0, 2]].tolist() == [[45, 1], [75, 0], [105, -1], [135, -1], [165, 0], [195, 1]]


def test_preconditioning_warms_the_first_state():
    spin.write({**WARM, "sim:preconditioning-steps": 200}, [MATERIAL], MEANS)
    first = spin.table()[0]
    assert first[0] == 0 and 0.8 < first[3] < 0.97


def test_the_format_of_the_output():
    columns = "time-steps real-time magnetisation-length material-total-energy mean-specific-heat"
    spin.write({"output:precision": None, "output:output-rate": 20, "output:column-headers": True}, [{}], columns)
    Path("a\nb").mkdir()
    shutil.copy("input", "a\nb")
    spin.run("--input-file", "a\nb/input", "--output-file", "table")
    assert [line[0] for line in Path("table").read_text().splitlines()[:9]] == [*"########T"]
    assert spin.rows("table") == [
        "Time_steps \tReal_time  \ts0M_norm_l \tm0_E0_Energy\ts0_spec_heat\t",
        "0          \t0          \t1          \t0          \t0\t",
        "20         \t2e-15      \t1          \t0          \t0\t",
    ]
    spin.write({"output:precision": 8, "output:fixed-width": True, "screen:time-steps": True}, [{}], columns)
    shown = tap.run("weft-spin", "--device", "cpu").stdout
    assert shown.split()[:4] == ["0", "10", "20", "64"]
    assert spin.rows()[1] == "10            \t1e-15          \t1.00000000     \t0.00000000e+00 \t0.00000000\t"
    assert len(tap.run("weft-spin", "--device", "cpu", "--output-file", "-").stdout.splitlines()) == 11


def test_earlier_files_survive_a_failed_start():
    spin.write({}, [MATERIAL])
    Path("output").write_text("earlier")
    for words, says, status in (
        (["--device", "cpu:7"], "cpu", 1),
        (["--resume", "missing.h5"], "missing.h5", 1),
        (["--snapshots", "nowhere/spins.vtkhdf"], "nowhere", 1),
        (["--checkpoint", "system.mat"], "would be overwritten", 2),
        (["--checkpoint", "output"], "two outputs", 2),
        (["--json", "--output-file", "-"], "standard output", 2),
        (["--side-by-side"], "curie-temperature", 1),
        (["--tune", "tiles=0"], "tiles needs a value", 1),
        (["--exchange", "dia"], "stencil", 2),
    ):
        spin.refused(says, *words, status=status)
    tap.run("weft-spin", "--device", "cpu", status=1, env={"WEFT_CC": "false", "WEFT_CACHE": "empty"})
    assert Path("output").read_text() == "earlier"
    if Path("/dev/full").exists():
        spin.refused("/dev/full", "--output-file", "/dev/full")


def test_the_fastest_format_is_chosen():
    spin.write({}, [MATERIAL])
    assert spin.run()["exchange"] == "stencil"
    hollow = {"create:sphere": True, "dimensions:system-size": 240, "dimensions:particle-size": 230}
    spin.write(hollow, [MATERIAL, {"core-shell-size": 0.97, "non-magnetic": True}])
    assert spin.run()["exchange"] == "ell"


def example(name, settings, *options):
    if not shutil.which("gnuplot"):
        raise tap.Skip("gnuplot is not installed")
    shutil.copytree(tap.SOURCE / "examples/spin" / name, ".", dirs_exist_ok=True, copy_function=shutil.copyfile)
    os.chmod(".", 0o700)
    Path("input").write_text(Path("input").read_text() + spin.lines("", settings))
    summary = spin.run("--plot", "curve.svg", *options)
    return summary, np.loadtxt("output"), Path("curve.svg").read_text()


def test_the_curie_example_finds_the_transition():
    summary, _, plot = example("curie", {}, "--side-by-side")
    fit = summary["curie_temperature"]
    spin.close(fit["kelvin"] * spin.KB / 7.05e-21, 2.054, 0.04)
    assert 0 < fit["error"] < 30 and 0.3 < fit["exponent"] < 0.45 and 0 < fit["exponent_error"] < 0.05
    assert f"Tc = {fit['kelvin']:.1f}" in plot


def test_the_hysteresis_example_switches_as_stoner_and_wohlfarth_say():
    """At 45 degrees to the easy axis the magnetisation jumps at half the anisotropy field."""
    _, got, plot = example(
        "hysteresis", {"dimensions:particle-size": 6, "sim:temperature": 0, "sim:loop-time-steps": 50000}
    )
    falling = got[: len(got) // 2]
    jump = np.argmin(np.diff(falling[:, 1]))
    spin.close(-falling[jump + 1, 0] / (2 * 1e-22 / (1.72 * spin.MUB)), 0.5, 0.05)
    spin.close(falling[len(falling) // 2, :2], [0, 0.5**0.5], 0.03)
    assert "rising field" in plot


tap.main(globals())
