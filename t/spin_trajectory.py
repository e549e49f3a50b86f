"""Compares weft-spin's thermal trajectory with that of the plain model, in each exchange format."""

import numpy as np
import spin
import tap

FIELD, SEED, KELVIN = (1.0, -2.0, 2.0), 77, 150
HOT = {
    "sim:temperature": KELVIN,
    "sim:integrator-random-seed": SEED,
    "sim:applied-field-strength": 3,
    "sim:applied-field-unit-vector": FIELD,
}
FORMATS = [[], spin.GPU_SHAPE, ["--tune", "unroll=0"], ["--exchange", "ell"], ["--exchange", "csr"]]
GPU_FORMATS = [[], ["--tune", "unroll=0"], ["--exchange", "ell"], ["--exchange", "csr"]]


def some_materials(count):
    random = np.random.default_rng(count)
    return [
        {
            "atomic-spin-moment": random.uniform(1.5, 3) * spin.MUB,
            "damping-constant": random.uniform(0.1, 1),
            "relative-gamma": random.uniform(0.8, 1.2),
            "uniaxial-anisotropy-constant": random.uniform(1e-22, 4e-22),
            "fourth-order-uniaxial-anisotropy-constant": random.uniform(1e-22, 4e-22),
            "cubic-anisotropy-constant": random.uniform(-4e-22, 4e-22),
            "uniaxial-anisotropy-direction": tuple(random.normal(size=3)),
            "initial-spin-direction": tuple(random.normal(size=3)),
        }
        for _ in range(count)
    ]


def follow(system, advance):
    system.field = np.array(FIELD)
    expected = [system.columns()]
    for step in range(20):
        advance(step)
        expected += [system.columns()] if step % 10 == 9 else []
    return np.array(expected)


def compare(expected, system, runs, tolerance=1e-6):
    """The noise is drawn in f32, which sets the tolerance."""
    first_energy = 4 * (1 + system.material_count)
    for device, options in runs:
        assert spin.run(*options, device=device)["atoms_per_rank"] == [len(system.sites)]
        got = np.loadtxt("output")
        got[:, first_energy:] *= 1e21
        spin.close(got, expected, tolerance * np.maximum(1, np.abs(expected).max(axis=0)), f"{device} {options}")


def check_heun(system, runs, tolerance=1e-6):
    compare(follow(system, lambda step: system.heun(step, SEED, KELVIN, 1e-16)), system, runs, tolerance)


def every_format():
    return [
        (each, options) for each in tap.devices(quick=True) for options in (FORMATS if each == "cpu" else GPU_FORMATS)
    ]
