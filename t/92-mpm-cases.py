"""weft-mpm's shipped cases against exact solutions, on every device."""

import numpy as np
import tap
from mpm import EXAMPLES, box, lattice, listed, near, on_each_device, run, scene


def column_error(result):
    near(result.table["volume"].sum() / np.sum(result.table["mass"] / 80) * 50, 49.0317, 0.01, "height")
    return np.mean(np.abs(result.stress[:, 1, 1] + 80 * 9.81 * (50 - result.x0[:, 1]))) / (80 * 9.81 * 50)


def column(spacing, end=25, ramp=20, interval=25, **method):
    soil = {"density": 80, "poissons_ratio": 0}
    gravity = {"acceleration": [0, -9.81], "ramp": ramp}
    return scene(
        [spacing, 50 + spacing],
        end,
        spacing,
        gravity=gravity,
        output={"interval": interval},
        method=method,
        material_elastic=soil,
        body=box("elastic", [0, 0], [spacing, 50]),
    )


def check_the_columns_stress_converges(device):
    errors = [column_error(run(column(spacing), device)) for spacing in (12.5, 6.25, 3.125, 1.5625)]
    assert np.all(np.diff(np.log2(errors)) < -1) and errors[-1] < 0.004, errors


def check_damping_settles_a_column_that_is_loaded_at_once(device):
    ringing, damped = (
        run(column(6.25, ramp=0, interval=0.5, damping=damping), on) for damping, on in [(0, "cpu"), (0.3, device)]
    )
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
