"""weft-spin against exact results."""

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
    spin.close(-spin.table()[-1, 0] / (1000 * 2 * MUB * 10), np.tanh(FREE_X), 0.002)


def test_temperature_rescaling():
    rescaled = {**FREE, "temperature-rescaling-exponent": 2, "temperature-rescaling-curie-temperature": 40}
    for method, steps in (("llg-heun", 30000), ("monte-carlo", 1000)):
        spin.write(series(20, method, 2000, steps, 10, **FREE_SPINS), [rescaled], "mean-applied-field-energy")
        spin.close(-spin.table()[-1, 0] / (1000 * 2 * MUB * 10), 0.401776, 0.005, method)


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


tap.main(globals())
