"""weft-mpm's shipped cases against exact solutions and an experiment, on every device."""

import os
from pathlib import Path

import numpy as np
import tap
from mpm import EXAMPLES, box, lattice, listed, near, on_each_device, run, scene


def column_error(result):
    near(result.table["volume"].sum() / np.sum(result.table["mass"] / 80) * 50, 49.0317, 0.01, "height")
    return np.mean(np.abs(result.stress[:, 1, 1] + 80 * 9.81 * (50 - result.x0[:, 1]))) / (80 * 9.81 * 50)


def column(spacing, end=25, ramp=20, **method):
    soil = {"density": 80, "poissons_ratio": 0}
    gravity = {"acceleration": [0, -9.81], "ramp": ramp}
    return scene(
        [spacing, 50 + spacing],
        end,
        spacing,
        gravity=gravity,
        output={"interval": 0.5},
        method=method,
        material_elastic=soil,
        body=box("elastic", [0, 0], [spacing, 50]),
    )


def check_the_columns_stress_converges(device):
    errors = [column_error(run(column(spacing), device)) for spacing in (12.5, 6.25, 3.125, 1.5625)]
    assert np.all(np.diff(np.log2(errors)) < -1) and errors[-1] < 0.004, errors


def check_damping_settles_a_column_that_is_loaded_at_once(device):
    ringing, damped = (run(column(6.25, ramp=0, damping=damping), device) for damping in (0, 0.3))
    swings = [np.ptp(result.history["centroid_y"][-5:]) for result in (ringing, damped)]
    assert swings[0] > 0.1 and swings[1] < 1e-4, swings
    assert column_error(damped) < 0.03


def period_of(history):
    """From where the momentum changes sign: after a quarter of a period, and then each half."""
    time, momentum = history["time"], history["momentum_x"]
    k = np.flatnonzero(momentum[:-1] * momentum[1:] < 0)
    crossings = time[k] + (time[k + 1] - time[k]) * momentum[k] / (momentum[k] - momentum[k + 1])
    return crossings[2] - crossings[0]


def check_the_bars_period_converges(device):
    errors = []
    for spacing in (5, 2.5, 1.25):
        x = lattice([0, 0], [25, spacing], spacing / 2)
        body = listed("elastic", x, 1e-3 * np.sin(np.pi * x / 50) * [1, 0])
        path = scene(
            [30, spacing],
            14,
            spacing,
            time={"cfl": 0.1},
            output={"interval": 0.25},
            body=body,
            boundary={"x_min": "fixed", "y_min": "roller", "y_max": "roller"},
            material_elastic={"density": 1, "youngs_modulus": 100, "poissons_ratio": 0},
        )
        errors.append(abs(period_of(run(path, device).history) - 10))
    assert np.all(np.diff(np.log2(errors)) < -1.8) and errors[-1] < 0.01, errors


def check_the_collapse_matches_the_experiment(device):
    measured = Path(os.environ.get("WEFT_TEST_DATA", "")) / "mpm/bui2008_surface.csv"
    if not measured.exists():
        raise tap.Skip("WEFT_TEST_DATA has no mpm/bui2008_surface.csv")
    is_slow = device not in tap.devices(quick=True)  # by 0.7 s the flow has all but stopped
    result = run(EXAMPLES / "collapse-2d.ini", device, "--end", 0.7 if is_slow else 1)
    x, height = np.loadtxt(measured, delimiter=",").T
    surface = [result.x[np.abs(result.x[:, 0] - at) <= 0.0025, 1].max(initial=0) for at in x]
    assert len(result.x) == 12800 and np.sqrt(np.mean((surface - height) ** 2)) < 0.005
    assert np.linalg.norm(np.subtract(result.summary["centroid"], [0.1335, 0.0343])) < 0.002


def test_averaging_frees_a_nearly_incompressible_beam():
    """A cantilever in plane strain, sagging under its weight. Timoshenko's deflection has bending and shear."""
    modulus, ratio, length, depth, weight = 1e7, 0.499, 24, 6, 10
    bending = weight * length**4 * 1.5 * (1 - ratio**2) / (modulus * depth**2)
    wanted = bending + weight * length**2 * 1.2 * (1 + ratio) / modulus
    sags = {}
    for locking in ("none", "average"):
        path = scene(
            [26, 1, 10],
            30,
            method={"locking": locking, "damping": 0.6},
            gravity={"acceleration": [0, 0, -weight / 1000]},
            boundary={"x_min": "fixed"},
            material_elastic={"youngs_modulus": modulus, "poissons_ratio": ratio},
            time={"end": 8},
            body=box("elastic", [0, 0, 2], [length, 1, 2 + depth]),
        )
        result = run(path, "cpu")
        sags[locking] = (result.x0 - result.x)[result.x0[:, 0] > length - 0.5, 2].mean() / wanted
    assert sags["none"] < 0.4 and 0.8 < sags["average"] < 1.15, sags


def test_the_column_and_bar_examples():
    assert column_error(run(EXAMPLES / "column.ini", "cpu")) < 0.006
    near(period_of(run(EXAMPLES / "bar.ini", "cpu").history), 10, 0.01)


def test_the_other_examples_start():
    for name, particles in [("collapse-3d", 512000), ("slump", 392000), ("landslide", 120562), ("dam-break", 7488)]:
        done = tap.run("weft-mpm", EXAMPLES / f"{name}.ini", "--device", "cpu", "--end", 1e-4)
        near(int(done.stdout.split()[0]), particles, particles / 100, name)


tap.main(on_each_device(globals()))
