"""Every term, exchange format and shape of kernel follows the same thermal trajectory as a plain model in NumPy."""

from pathlib import Path

import numpy as np
import spin
import spin_reference as plain
import tap
from spin_trajectory import HOT, check_heun, every_format, some_materials


def add_exchange(materials, shells):
    """`shells[shell][i][j]` is a diagonal."""
    for name, table in zip(("1st", "2nd", "3rd"), shells):
        for own, row in zip(materials, table):
            own.update({f"exchange-matrix-{name}-nn[{j}]": tuple(values) for j, values in enumerate(row, 1)})


def lattice_coupling(shells, distances):
    def coupling(own, other, _, apart):
        matches = np.nonzero(np.isclose(distances, np.linalg.norm(apart)))[0]
        return np.diag(shells[matches[0]][own][other]) if len(matches) else 0

    return coupling


def symmetric(shape):
    values = np.random.default_rng(1).uniform(-1e-21, 2e-21, shape)
    return values + values.swapaxes(1, 2)


def test_core_and_shell_with_vectorial_exchange():
    materials, shells = some_materials(3), symmetric((2, 3, 3, 3))
    add_exchange(materials, shells)
    materials[2]["core-shell-size"] = 0.6
    materials[1]["core-shell-size"] = 0.6
    materials[1]["minimum-height"] = 0.99
    shape = {"create:crystal-structure": "bcc", "create:sphere": True, "dimensions:particle-size": 11.5}
    shape |= {"exchange:function": "shell", "exchange:interaction-range": 1.2}
    spin.write({**HOT, **shape}, materials, plain.COLUMNS)

    def kind_at(position):
        radius = 3 * np.linalg.norm(position - 2) / 5.75
        return 2 if radius <= 0.6 else 0 if radius <= 1 else None

    system = plain.System(
        plain.BASES["bcc"], (4, 4, 4), (0, 0, 0), materials, kind_at, lattice_coupling(shells, [0.75**0.5, 1]), 1
    )
    check_heun(system, every_format() + [(each, []) for each in tap.devices() if each not in tap.devices(quick=True)])


def test_six_periodic_layers_of_fcc():
    materials, shells = some_materials(6), symmetric((1, 6, 6, 1)).repeat(3, axis=3)
    add_exchange(materials, shells)
    for i, each in enumerate(materials):
        each.update({"minimum-height": i / 6, "maximum-height": (i + 1) / 6})
    shape = {"create:crystal-structure": "fcc", "create:periodic-boundaries": True, "dimensions:system-size": (9, 6, 9)}
    spin.write({**HOT, **shape}, materials, plain.COLUMNS)
    coupling = lattice_coupling(shells, [0.5**0.5])
    system = plain.System(plain.BASES["fcc"], (3, 2, 3), (1, 1, 1), materials, lambda at: int(2 * at[2]), coupling, 1)
    check_heun(system, [(each, []) for each in tap.devices(quick=True)] + spin.on_cpu(spin.GPU_SHAPE))


def test_threads_change_no_bit():
    materials = [{"exchange-matrix[1]": 5e-21, "initial-spin-direction": "random"}]
    for method in ("llg-heun", "monte-carlo"):
        box = {"create:periodic-boundaries": True, "dimensions:system-size": (141, 141, 147), "sim:integrator": method}
        spin.write({**HOT, **box}, materials)
        results = []
        for threads in ("1", "3"):
            assert spin.run(env={"WEFT_THREADS": threads})["atoms"] == 108241
            results.append(spin.rows())
        assert results[0] == results[1]
        assert np.loadtxt("output")[-1, -1] < -0.1 * 108241 * 5e-21


def test_many_steps_in_one_launch():
    """A periodic wire, so that rows wait for only a few others, and around the ends of their list."""
    wire = {
        "create:crystal-structure": "bcc",
        "create:periodic-boundaries": True,
        "dimensions:system-size": (21, 18, 180),
    }
    curve = {"sim:program": "curie-temperature", "sim:minimum-temperature": 280, "sim:preconditioning-steps": 3}
    curve |= {"sim:equilibration-time-steps": 115, "sim:loop-time-steps": 14, "sim:time-steps-increment": 7}
    spin.write({**wire, **curve}, [{"exchange-matrix[1]": 5e-21, "initial-spin-direction": "random"}])
    for device in tap.devices(quick=True):
        expected = spin.table("--side-by-side", "--tune", "march=0", device=device)
        for exchange in ("stencil", "ell"):
            words = ["--side-by-side", "--tune", "march=1", "--exchange", exchange, "--keep-header", "model.h"]
            got = spin.table(*words, device=device, env={"WEFT_THREADS": "3"})
            assert f"MARCHES {spin.traits(device)['groups_can_wait']:d}" in Path("model.h").read_text()
            spin.close(got, expected, 1e-9 * np.abs(expected), f"{device} {exchange}")


tap.main(globals())
