"""weft-spin in the corners where similar programs have failed."""

import numpy as np
import spin
import tap

J = 6e-21
SUBLATTICES = {"create:crystal-structure": "bcc", "create:crystal-sublattice-materials": True}


def antiparallel(first, second):
    return [
        {"atomic-spin-moment": f"{first} !muB", "exchange-matrix[2]": -J},
        {
            "atomic-spin-moment": f"{second} !muB",
            "exchange-matrix[1]": -J,
            "initial-spin-direction": (0, 0, -1),
            "unit-cell-category": 2,
        },
    ]


def test_magnetisation_weighs_the_moments():
    spin.write(SUBLATTICES, antiparallel(1, 3), "magnetisation applied-field-alignment")
    for device in tap.devices(quick=True):
        spin.close(spin.table(device=device), [0, 0, -1, 0.5, -0.5], 1e-14)


def test_no_magnetisation_and_no_atoms_give_zeros():
    names = "magnetisation mean-magnetisation mean-susceptibility mean-specific-heat binder-cumulant mean-total-energy"
    columns = "magnetisation binder-cumulant " + " ".join(f"material-{name}" for name in names.split())
    spin.write(SUBLATTICES, [*antiparallel(1, 1), {}], columns)
    got = spin.table(says="material[3] has no atoms")
    assert np.isfinite(got).all()
    assert not got[:, :5].any()
    assert not got[:, [13, 14, 15, 16, 25, 26, 27, 28, 37, 38, 39, 40, 43, 46, 49]].any()
    assert got[:, [8, 12, 44, 45, 47, 48]].all()


def test_random_directions_are_uniform_and_seeded():
    """Along one direction, the mean of c^2 over random axes is 1/3, as is that of Sz^4 * 5/3 over random spins."""
    box = {"dimensions:system-size": 90, "sim:total-time-steps": 0}
    axes = {"uniaxial-anisotropy-constant": 1e-23, "uniaxial-anisotropy-direction": "random"}
    spin.write(box, [axes], "anisotropy-energy")
    for device in tap.devices(quick=True):
        spin.close(-spin.table(device=device)[0, 0] / 27000e-23, 1 / 3, 0.007)
    results = []
    for seed in (1, 2, 1):
        material = {"cubic-anisotropy-constant": 2e-23, "initial-spin-direction": "random"}
        spin.write(
            {**box, "create:spin-initialisation-random-seed": seed},
            [material],
            "magnetisation-length anisotropy-energy",
        )
        results.append(spin.table()[0])
        spin.close(results[-1] / [1, -27000e-23], [0, 0.6], [0.02, 0.005])
    assert (results[0] == results[2]).all() and (results[0] != results[1]).all()


def test_a_grain_has_one_random_axis():
    material = {"uniaxial-anisotropy-constant": 1e-21, "uniaxial-anisotropy-direction": "random-grain"}
    spin.write(
        {"sim:total-time-steps": 12000, "sim:time-steps-increment": 12000},
        [material],
        "magnetisation anisotropy-energy",
    )
    last = spin.table()[-1]
    spin.close(last[3:] / [1, -64e-21], 1, 1e-6)
    assert abs(last[2]) < 0.999


tap.main(globals())
