"""weft-spin reproduces the results that VAMPIRE printed, on every device."""

import shutil
from pathlib import Path

import numpy as np
import spin
import tap


def fetch(name):
    for path in spin.data(name).iterdir():
        shutil.copyfile(path, path.name)
    return np.loadtxt("expected")


def check_trajectory(name):
    expected = fetch(name)
    size = np.abs(expected).max(axis=0)
    is_energy = (size > 0) & (size < 1e-15)
    assert is_energy.any()
    for device in tap.devices():
        got = spin.table(device=device)
        spin.close(got[:, ~is_energy], expected[:, ~is_energy], 1e-9, device)
        spin.close(got[:, is_energy], expected[:, is_energy], 2e-7 * np.abs(expected[:, is_energy]), device)


def test_bilayer_at_0_K():
    check_trajectory("bilayer-0K")


def test_tensor_cell_at_0_K():
    check_trajectory("tensor-0K")


def check_curie_curve(expected, integrator, equilibration, loop):
    """The reference is a mean over eight runs, so one run of the same length has eight times its variance."""
    text = Path("input").read_text()
    runs = spin.on_cpu([]) + [(device, ["--side-by-side"]) for device in tap.devices()]
    for device, options in runs:
        shortening = 5 if spin.is_slow(device) else 1
        steps = {"equilibration-time-steps": equilibration // min(shortening, 2), "loop-time-steps": loop // shortening}
        Path("input").write_text(text + spin.lines("sim:", {"integrator": integrator, **steps}))
        got = spin.table(*options, device=device)
        errors = 4 * np.sqrt(1 + 8 * shortening)
        spin.close(got[:, 0], expected[:, 0], 0)
        spin.close(got[:, 1], expected[:, 1], errors * expected[:, 2], f"m on {device}")
        spin.close(got[:, 2] / (512 * 6e-21), expected[:, 3], errors * expected[:, 4], f"energy on {device}")
        spin.close(np.mean(got[:, 7] * spin.MUB / spin.KB / expected[:, 5]), 1, 0.08 * np.sqrt(shortening), "heat")


def test_curie_curve_by_heun():
    check_curie_curve(fetch("curie-sc8")[:9], "llg-heun", 10000, 40000)


def test_curie_curve_by_monte_carlo():
    check_curie_curve(fetch("curie-sc8")[9:], "monte-carlo", 2000, 15000)


tap.main(globals())
