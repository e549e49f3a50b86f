"""The programs of weft-spin, and what it writes: the output file, plots, snapshots and checkpoints."""

import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import spin
import tap

MATERIAL = {"exchange-matrix[1]": 6e-21, "initial-spin-direction": (1, 0, 1), "uniaxial-anisotropy-constant": 1e-22}
WARM = {"sim:temperature": 200, "sim:equilibration-temperature": 100}
SWEEP = {"sim:equilibration-time-steps": 15, "sim:loop-time-steps": 25}
SERIES = {**WARM, "sim:program": "time-series", "sim:equilibration-time-steps": 15}
CURIE = {**SWEEP, "sim:program": "curie-temperature", "sim:maximum-temperature": 0.3, "sim:temperature-increment": 0.1}
LOOP = {**WARM, **SWEEP, "sim:program": "hysteresis-loop", "sim:applied-field-strength-increment": 1}
MEANS = "time-steps temperature applied-field-strength magnetisation-length mean-magnetisation-length"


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


def check_resume(settings, *options, device="cpu"):
    h5py = tap.need("h5py")
    spin.write(settings, [MATERIAL], MEANS + " mean-specific-heat material-mean-susceptibility")
    spin.run(*options, "--checkpoint", "whole.h5", "--snapshots", "whole.vtkhdf", device=device)
    whole = spin.rows()
    options = (*options, "--snapshots", "parts.vtkhdf", "--stop-after")
    assert not spin.run(*options, 13, "--checkpoint", "parts.h5", device=device, says="--resume")["finished"]
    options = (*options, 13 if device == "cpu" else 130)  # each start of another device costs about a second
    while not spin.run(*options, "--resume", "parts.h5", device=device)["finished"]:
        os.remove("output")
    assert spin.rows() == whole
    for suffix, name in ("h5", "spins 0"), ("vtkhdf", "VTKHDF/PointData/spin"), ("vtkhdf", "VTKHDF/Steps/Values"):
        with h5py.File(f"whole.{suffix}") as first, h5py.File(f"parts.{suffix}") as second:
            assert np.array_equal(first[name], second[name]), name


def test_a_resumed_run_equals_an_unbroken_one():
    for device in tap.devices():
        check_resume({**SERIES, "sim:preconditioning-steps": 20}, device=device)
    for device in tap.devices(quick=True):
        check_resume({**LOOP, "sim:integrator": "monte-carlo", "create:periodic-boundaries": True}, device=device)
        check_resume({**CURIE, "sim:minimum-temperature": 0.1}, "--side-by-side", "--precision", "f32", device=device)


def test_a_finished_run_can_be_made_longer():
    spin.write({**SERIES, "sim:total-time-steps": 50}, [MATERIAL], MEANS)
    spin.run()
    whole = spin.rows()
    spin.write(SERIES, [MATERIAL], MEANS)
    spin.run("--checkpoint", "state.h5")
    spin.write({**SERIES, "sim:total-time-steps": 50}, [MATERIAL], MEANS)
    assert spin.run("--resume", "state.h5")["steps"] == 30
    assert spin.rows() == whole


def test_a_checkpoint_of_another_run_is_refused():
    spin.write(WARM, [MATERIAL])
    spin.run("--checkpoint", "state.h5")
    kept = Path("output").read_bytes(), Path("state.h5").read_bytes()
    for settings, material, says in (
        ({"sim:temperature": 201}, {}, "other sim: settings"),
        ({"sim:total-time-steps": 10}, {}, "is past sim:total-time-steps"),
        ({"create:periodic-boundaries-x": True}, {}, "other atoms"),
        ({}, {"damping-constant": 0.5}, "other materials"),
        ({"output:real-time": True}, {}, "other output: lines"),
    ):
        spin.write({**WARM, **settings}, [{**MATERIAL, **material}])
        spin.refused(says, "--resume", "state.h5")
    Path("cut.h5").write_bytes(kept[1][:2000])
    spin.refused("cut.h5", "--resume", "cut.h5")
    assert (Path("output").read_bytes(), Path("state.h5").read_bytes()) == kept


def test_a_run_that_is_stopped_or_killed_resumes():
    """Nearly all of its time goes into frames and checkpoints, so that is where the kills land."""
    for number, ending in enumerate([signal.SIGTERM, *[signal.SIGKILL] * 4]):
        settings = {**WARM, "sim:total-time-steps": 1e9}
        spin.write(settings, [MATERIAL], MEANS)
        state = Path(f"{number}.h5")
        command = [tap.BUILD / "weft-spin", "--device", "cpu", "--checkpoint", state, "--checkpoint-every", "0"]
        command += (frames := ["--snapshots", f"{number}.vtkhdf"])
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            while process.poll() is None and not state.exists():
                time.sleep(0.01)
            time.sleep(0.0037 * number)
            process.send_signal(ending)
        assert process.returncode == -ending
        spin.write({**settings, "sim:total-time-steps": 10 * (len(spin.rows()) + 2)}, [MATERIAL], MEANS)
        spin.run("--resume", state, *frames)
        resumed = spin.rows()
        spin.run("--snapshots", "whole.vtkhdf")
        assert resumed == spin.rows() and np.array_equal(frames_of(frames[1]), frames_of("whole.vtkhdf"))


def frames_of(path):
    with tap.need("h5py").File(path) as file:
        count = file["VTKHDF/Steps"].attrs["NSteps"]
        return file["VTKHDF/PointData/spin"][: count * len(file["VTKHDF/Points"])]


def test_a_full_disk_loses_nothing():
    def room_for(size):
        return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}

    spin.write({**WARM, "dimensions:system-size": 48, "sim:total-time-steps": 100}, [MATERIAL], MEANS)
    spin.run("--snapshots", "whole.vtkhdf")
    whole, frames = spin.rows(), frames_of("whole.vtkhdf")
    files = ["--device", "cpu", "--snapshots", "parts.vtkhdf", "--resume", "state.h5"]
    spin.run("--snapshots", "parts.vtkhdf", "--checkpoint", "state.h5", "--stop-after", 25)
    saved = Path("state.h5").read_bytes()
    tap.run("weft-spin", *files[:2], *files[4:], status=1, says="cannot write state.h5", **room_for(len(saved) // 2))
    size = Path("parts.vtkhdf").stat().st_size
    tap.run("weft-spin", *files, status=1, says="cannot write parts.vtkhdf", **room_for(size + 250000))
    kept = frames_of("parts.vtkhdf")
    assert 3 * 4096 < len(kept) < len(frames) and np.array_equal(kept, frames[: len(kept)])
    assert Path("state.h5").read_bytes() == saved
    assert sorted(os.listdir()) == ["input", "output", "parts.vtkhdf", "state.h5", "system.mat", "whole.vtkhdf"]
    tap.run("weft-spin", *files)
    assert spin.rows() == whole and np.array_equal(frames_of("parts.vtkhdf"), frames)


def test_snapshots_hold_the_spins_of_their_rows():
    settings = {**WARM, "config:atoms": True, "config:atoms-output-rate": 2, "sim:total-time-steps": 30}
    spin.write(settings, [MATERIAL], "magnetisation")
    got = spin.table()[[0, 2, 3]]
    with tap.need("h5py").File("spins.vtkhdf") as file:
        frames = file["VTKHDF"]
        spin.close(frames["Steps/Values"][:], [0, 0.002, 0.003], 1e-15)
        spin.close(frames["PointData/spin"][:].reshape(3, 64, 3).mean(axis=1), got[:, :3] * got[:, 3:], 1e-14)
        assert frames["Points"][[1, 4, 63]].tolist() == [[3, 0, 0], [0, 3, 0], [9, 9, 9]]
        assert (frames["PointData/material"][:] == 1).all()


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
