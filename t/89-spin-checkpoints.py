"""weft-spin's checkpoints and snapshots, also after a kill or a full disk."""

import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import spin
import tap
from spin_programs import CURIE, LOOP, MATERIAL, MEANS, SERIES, WARM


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


def room_for(size):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


def test_a_full_disk_leaves_whole_rows():
    spin.write({**WARM, "sim:total-time-steps": 1000}, [MATERIAL], MEANS)
    spin.run()
    whole = Path("output").read_text()
    said = tap.run("weft-spin", "--device", "cpu", status=1, **room_for(len(whole) - 9)).stderr
    assert said == "weft-spin: output: File too large\n"
    assert 1 < len(spin.rows()) and spin.rows() == whole.splitlines()[8 : 8 + len(spin.rows())]


def test_a_full_disk_loses_nothing():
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


def test_spins_keep_their_length_to_the_last_bit():
    """The longer step turns them so far that a spin is several times too long before it is scaled."""
    for step in (1e-16, 1e-14):
        spin.write({**WARM, "sim:time-step": step, "dimensions:system-size": 30}, [MATERIAL])
        spin.run("--snapshots", "spins.vtkhdf")
        spin.close(np.linalg.norm(frames_of("spins.vtkhdf"), axis=1), 1, 2 * np.finfo(float).eps)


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


tap.main(globals())
