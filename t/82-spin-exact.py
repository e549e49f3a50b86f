"""weft-spin against exact results, and in the corners where similar programs have failed."""

import numpy as np
import spin
import tap
from spin import KB, MUB

J = 6e-21
FREE = {"atomic-spin-moment": "2 !muB"}
COUPLED = {**FREE, "exchange-matrix[1]": J}


def langevin(x):
    return 1 / np.tanh(x) - 1 / x


def series(temperature, method, settle, steps, increment, **more):
    return {
        "sim:program": "time-series",
        "sim:integrator": method,
        "sim:temperature": temperature,
        "sim:equilibration-temperature": temperature,
        "sim:equilibration-time-steps": settle,
        "sim:total-time-steps": steps,
        "sim:time-steps-increment": increment,
        **more,
    }


def test_one_spin_spirals_into_the_field():
    settings = {"dimensions:system-size": 1, "sim:applied-field-strength": 10, "sim:total-time-steps": 10000}
    material = {"damping-constant": 0.1, "initial-spin-direction": (1, 0, 0)}
    spin.write({**settings, "sim:time-steps-increment": 1000}, [material], "real-time magnetisation")
    for device in tap.devices():
        got = spin.table(device=device)
        angle = spin.GAMMA * 10 / 1.01 * got[:, 0]
        exact = [np.cos(angle) / np.cosh(0.1 * angle), np.sin(angle) / np.cosh(0.1 * angle), np.tanh(0.1 * angle)]
        spin.close(got[:, 1:4].T, exact, 1e-8, device)


FREE_SPINS = {"dimensions:system-size": 30, "sim:applied-field-strength": 10, "sim:time-step": 3e-15}
FREE_X = 2 * MUB * 10 / (KB * 10)


def check_free_spins(device):
    """The field's energy gives the mean of Sz, and the fluctuations follow from its derivative."""
    energy, *susceptibility, heat, binder = spin.table(device=device)[-1]
    spin.close(-energy / (1000 * 2 * MUB * 10), 0.401776, 0.005, device)
    variance = 1 / FREE_X**2 - 1 / np.sinh(FREE_X) ** 2
    across = langevin(FREE_X) / FREE_X
    spin.close(np.divide(susceptibility, [across, across, variance, variance]) / (FREE_X / 10), 1, 0.25, device)
    spin.close(heat * MUB / KB / (FREE_X**2 * variance), 1, 0.25, device)
    spin.close(binder, 2 / 3 - 4 / 3 * variance / 1000 / 0.401776**2, 0.001, device)


FLUCTUATIONS = "mean-applied-field-energy mean-susceptibility mean-specific-heat binder-cumulant"


def test_uncoupled_spins_by_heun():
    spin.write(series(10, "llg-heun", 2000, 30000, 20, **FREE_SPINS), [FREE], FLUCTUATIONS)
    for device in tap.devices():
        check_free_spins(device)


def test_uncoupled_spins_by_each_move():
    for move in ("adaptive", "angle", "uniform", "hinzke-nowak"):
        steps = 40000 if move == "angle" else 2000
        settings = series(10, "monte-carlo", steps // 10, steps, steps // 1000, **FREE_SPINS)
        spin.write({**settings, "montecarlo:algorithm": move}, [FREE], FLUCTUATIONS)
        for device in tap.devices(quick=True):
            check_free_spins(device)


def test_flips_alone_make_ising_spins():
    settings = series(10, "monte-carlo", 100, 2000, 1, **FREE_SPINS)
    spin.write({**settings, "montecarlo:algorithm": "spin-flip"}, [FREE], "mean-applied-field-energy")
    spin.close(-spin.table(device=spin.first_device())[-1, 0] / (1000 * 2 * MUB * 10), np.tanh(FREE_X), 0.002)


def test_temperature_rescaling():
    rescaled = {**FREE, "temperature-rescaling-exponent": 2, "temperature-rescaling-curie-temperature": 40}
    for method, steps in (("llg-heun", 30000), ("monte-carlo", 1000)):
        spin.write(series(20, method, 2000, steps, 10, **FREE_SPINS), [rescaled], "mean-applied-field-energy")
        spin.close(-spin.table(device=spin.first_device())[-1, 0] / (1000 * 2 * MUB * 10), 0.401776, 0.005, method)


def test_open_chain():
    spin.write(
        series(300, "monte-carlo", 500, 3000, 5, **{"dimensions:system-size": (3, 3, 3000)}),
        [COUPLED],
        "mean-exchange-energy",
    )
    for device in tap.devices():
        spin.close(-spin.table(device=device)[-1, 0] / (999 * J), langevin(J / (KB * 300)), 0.003, device)


def test_equipartition_at_low_temperature():
    box = {"create:crystal-structure": "bcc", "create:periodic-boundaries": True, "dimensions:system-size": 15}
    for method in ("llg-heun", "monte-carlo"):
        spin.write(series(5, method, 500, 3000, 5, **box, **{"sim:time-step": 5e-17}), [COUPLED], "mean-total-energy")
        for device in tap.devices() if method == "llg-heun" else tap.devices(quick=True):
            spin.close((spin.table(device=device)[-1, 0] / 250 + 4 * J) / (KB * 5), 1, 0.025, f"{method} on {device}")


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
        results.append(spin.table(device=spin.first_device())[0])
        spin.close(results[-1] / [1, -27000e-23], [0, 0.6], [0.02, 0.005])
    assert (results[0] == results[2]).all() and (results[0] != results[1]).all()


def test_a_grain_has_one_random_axis():
    material = {"uniaxial-anisotropy-constant": 1e-21, "uniaxial-anisotropy-direction": "random-grain"}
    spin.write(
        {"sim:total-time-steps": 12000, "sim:time-steps-increment": 12000},
        [material],
        "magnetisation anisotropy-energy",
    )
    last = spin.table(device=spin.first_device())[-1]
    spin.close(last[3:] / [1, -64e-21], 1, 1e-6)
    assert abs(last[2]) < 0.999


tap.main(globals())
