"""On any number of ranks weft-spin follows one rank's trajectory, and writes its files."""

import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import spin
import tap

QUICK = spin.QUICK_TO_COMPILE
HOT = {"sim:temperature": 200, "sim:applied-field-strength": 1, "create:periodic-boundaries": True}
SHELLS = {"exchange:function": "shell", "exchange:interaction-range": 1.5}
IRON = {"exchange-matrix[1]": 5e-21, "initial-spin-direction": "random"}
LAYERS = [
    {**IRON, "exchange-matrix[2]": -2e-21, "maximum-height": 0.4},
    {
        "exchange-matrix[1]": -2e-21,
        "exchange-matrix[2]": (1e-21, 2e-21, 3e-21),
        "minimum-height": 0.4,
        "uniaxial-anisotropy-constant": 3e-22,
        "uniaxial-anisotropy-direction": "random",
    },
]
COLUMNS = "time-steps material-magnetisation-length total-energy material-mean-exchange-energy"


def box(*cells):
    return {"dimensions:system-size": tuple(3 * count for count in cells)}


def results(name):
    """The output, with its columns scaled to 1, and every array of the checkpoint and the snapshots."""
    h5py = tap.need("h5py")
    table = np.loadtxt("output", ndmin=2)
    found = {"output": np.where(np.abs(table) < 1e-17, 1e19 * table, table)}
    with h5py.File(f"{name}.h5") as state, h5py.File(f"{name}.vtkhdf") as frames:
        found |= {key: state[key][:] for key in state if key.startswith(("spins", "fingerprints", "position"))}
        found |= {key: frames["VTKHDF"][key][:] for key in ("Points", "PointData/spin", "PointData/material")}
    return found


def run(name, ranks, *options, device="cpu"):
    files = ["--checkpoint", f"{name}.h5", "--snapshots", f"{name}.vtkhdf"]
    return spin.run(*files, *options, device=device, ranks=ranks)


def check_same(got, expected, what, tolerance=1e-11):
    assert got.keys() == expected.keys()
    for key, values in expected.items():
        assert got[key].shape == values.shape, f"{what}: {key}"
        if values.dtype.kind == "f":
            spin.close(got[key], values, tolerance, f"{what}: {key}")
        else:
            assert np.array_equal(got[key], values), f"{what}: {key}"


def compare(*runs, alone=QUICK, tolerance=1e-11, device="cpu"):
    """Each run is a number of ranks and options. Gives their summaries."""
    tap.launcher(2)
    whole, expected = run("alone", None, *alone, device=device), results("alone")
    summaries = []
    for ranks, *options in runs:
        summaries.append(summary := run("split", ranks, *options, device=device))
        check_same(results("split"), expected, f"{ranks} ranks {options}", tolerance)
        assert len(summary["atoms_per_rank"]) == ranks and sum(summary["atoms_per_rank"]) == whole["atoms"]
        assert all(summary[key] == whole[key] for key in ("atoms", "atoms_per_material", "bonds", "colours"))
    return summaries


def test_both_methods_and_replicas_on_each_device():
    """One run has it all, as ranks that share a GPU are slow."""
    curve = {"sim:program": "curie-temperature", "sim:temperature-increment": 150, "sim:loop-time-steps": 4}
    curve |= {"sim:time-steps-increment": 4, "sim:preconditioning-steps": 2, "sim:equilibration-temperature": 100}
    spin.write({**HOT, **box(4, 3, 6), "create:crystal-structure": "bcc", **curve}, LAYERS, COLUMNS)
    for device in tap.devices(quick=True):
        runs = [(2, "--side-by-side"), (2, "--side-by-side", "--exchange", "csr")]
        assert compare(*runs[: 1 if device == "cpu" else 2], alone=runs[0][1:], device=device)[0]["replicas"] == 3


def test_slabs_that_do_not_divide():
    spin.write({**HOT, **box(4, 3, 7), "create:crystal-structure": "bcc"}, LAYERS, COLUMNS)
    _, two, three = compare((1, *QUICK), (2, *QUICK), (3, *spin.GPU_SHAPE))
    assert sorted(two["atoms_per_rank"]) == [72, 96] and sorted(three["atoms_per_rank"]) == [48, 48, 72]
    assert three["split"] == [1, 1, 3] and [rank["atoms"] for rank in three["ranks"]] == three["atoms_per_rank"]
    assert three["halo_bytes"] == 2 * 12 * 24  # one basis site of each face


def test_a_film_is_cut_across_in_each_format():
    spin.write({**HOT, **box(5, 8, 2), "create:periodic-boundaries": "x,y"}, LAYERS, COLUMNS)
    for summary in compare((2, *QUICK, "--exchange", "ell"), (3, *QUICK, "--exchange", "csr")):
        assert summary["split"][2] == 1


def write_corners(**more):
    settings = {**HOT, **SHELLS, **box(3, 13, 13), "sim:integrator": "monte-carlo", **more}
    spin.write(settings, [{**IRON, "exchange-matrix-2nd-nn[1]": 1e-21}], COLUMNS)


def test_monte_carlo_across_corners():
    """Odd sizes need more colours at the periodic seams, and the adaptive move counts all ranks' rejections."""
    write_corners()
    four, _ = compare((4, *QUICK), (2, *QUICK, "--exchange", "ell"))
    assert four["split"] == [1, 2, 2]


def test_bonds_that_reach_past_the_next_rank():
    settings = {**HOT, **box(2, 1, 4), "exchange:interaction-range": 2, "sim:preconditioning-steps": 5}
    spin.write(settings, [{**IRON, "exchange-matrix[1]": 1e-21}], COLUMNS)
    assert sorted(compare((3, *QUICK))[0]["atoms_per_rank"]) == [2, 2, 4]


def test_a_rank_with_no_atoms():
    spin.write({**HOT, **box(5, 1, 9)}, [{**IRON, "maximum-height": 0.2}], COLUMNS)
    assert sorted(compare((3, *QUICK))[0]["atoms_per_rank"]) == [0, 5, 5]
    spin.write({**HOT, **box(5, 1, 9)}, [{**IRON, "maximum-height": 0.1}], COLUMNS)
    assert sorted(compare((2, *QUICK))[0]["atoms_per_rank"]) == [0, 5]


def test_a_particle_is_shared_by_its_atoms():
    shape = {"create:sphere": True, "dimensions:particle-size": 100, **box(40, 40, 40), "sim:temperature": 200}
    spin.write({**shape, "sim:total-time-steps": 10}, [IRON], COLUMNS)
    whole = spin.run(*QUICK)
    (three,) = compare((3, *QUICK))
    assert max(three["atoms_per_rank"]) < 1.1 * whole["atoms"] / 3
    assert three["device_bytes"] < 0.55 * whole["device_bytes"]


def test_temperatures_side_by_side_in_single_precision():
    curve = {"sim:program": "curie-temperature", "sim:temperature-increment": 150, "sim:loop-time-steps": 10}
    spin.write({**HOT, **box(3, 3, 4), **curve}, [IRON], COLUMNS)
    options = (*QUICK, "--side-by-side", "--precision", "f32")
    assert compare((2, *options), alone=options, tolerance=2e-5)[0]["replicas"] == 3


def test_a_checkpoint_resumes_on_another_number_of_ranks():
    write_corners()
    run("alone", None, *QUICK)
    expected = results("alone")
    assert not run("parts", 4, *QUICK, "--stop-after", 4)["finished"]
    assert not run("parts", None, *QUICK, "--resume", "parts.h5", "--stop-after", 9)["finished"]
    assert run("parts", 4, *QUICK, "--resume", "parts.h5")["steps"] == 7
    check_same(results("parts"), expected, "resumed")


def test_a_failure_gives_one_message_and_keeps_the_files():
    write_corners()
    run("state", None, *QUICK, "--stop-after", 4)
    kept = [Path(name).read_bytes() for name in ("output", "state.h5")]
    start = ["--device", "cpu", *QUICK]
    for second_adds, words, says in (
        ("", ["--snapshots", "nowhere/spins.vtkhdf"], "nowhere"),
        ("", ["--resume", "state.h5", "--input-file", "missing"], "missing"),
        ("", ["--input-file", "-"], "standard input"),
        ("--device cpu:7", [], "cpu"),
    ):
        said = tap.run(
            "weft-spin", *start, *words, ranks=2, second_adds=second_adds, status=2 if "-" in words else 1, says=says
        ).stderr
        assert said.count("weft-spin:") == 1, said
    assert [Path(name).read_bytes() for name in ("output", "state.h5")] == kept


def test_a_signal_to_one_rank_stops_all_with_a_checkpoint():
    write_corners(**{"sim:total-time-steps": 1e9})
    start = ["sh", "-c", 'echo $$ >>pids; exec "$@"', "sh", tap.BUILD / "weft-spin", "--device", "cpu", *QUICK]
    command = [*tap.launcher(2), *start, "--exchange", "ell", "--checkpoint", "state.h5"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as job:
        while job.poll() is None and not (Path("output").exists() and len(spin.rows()) > 1):
            time.sleep(0.02)
        os.kill(max(map(int, Path("pids").read_text().split())), signal.SIGTERM)
        assert "--resume state.h5" in job.communicate(timeout=100)[1] and job.returncode
    write_corners(**{"sim:total-time-steps": 10 * len(spin.rows()) + 10})
    spin.run(*QUICK, "--resume", "state.h5")
    resumed = np.loadtxt("output")
    spin.close(resumed, spin.table(*QUICK), 1e-9 * np.abs(resumed))


tap.main(globals())
