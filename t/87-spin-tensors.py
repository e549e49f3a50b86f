"""A cell with a full tensor on each bond follows the plain model's trajectory, by both methods and in every format."""

from pathlib import Path

import numpy as np
import spin
import spin_reference as plain
import tap
from spin_trajectory import HOT, KELVIN, SEED, check_heun, compare, every_format, follow, some_materials


def tensor_system(settings, cells, periodic):
    """Three atoms a cell, with bonds that reach two cells, and so around a short periodic axis more than once."""
    basis = [(0, 0, 0), (0.5, 0.25, 0), (0.25, 0.5, 0.5)]
    pairs = [(0, 1, 0, 0, 0), (0, 1, -1, 0, 0), (1, 2, 0, -1, 0), (2, 0, 0, 0, 1), (0, 0, 1, 0, 0), (1, 1, 0, 2, 0)]
    tensors = np.random.default_rng(3).uniform(-1e-21, 2e-21, (len(pairs), 3, 3))
    bonds = list(zip(pairs, tensors))
    bonds += [((j, i, *np.negative(shift)), tensor.T) for (i, j, *shift), tensor in bonds]
    text = "3 3 3\n1 0 0\n0 1 0\n0 0 1\n3\n" + "".join(
        f"{i} {x} {y} {z} {i % 2}\n" for i, (x, y, z) in enumerate(basis)
    )
    text += f"{len(bonds)} tensorial\n"
    text += "".join(" ".join(map(str, [0, *pair, *tensor.ravel()])) + "\n" for pair, tensor in bonds)
    Path("cell.ucf").write_text(text)
    materials = some_materials(2)
    shape = {"material:unit-cell-file": "cell.ucf", "dimensions:system-size": tuple(3 * n for n in cells)}
    shape |= {f"create:periodic-boundaries-{axis}": bool(wraps) or None for axis, wraps in zip("xyz", periodic)}
    spin.write({**HOT, **shape, **settings}, materials, plain.COLUMNS)

    def coupling(_, __, site, apart):
        found = (t for (i, j, *d), t in bonds if i == site and np.allclose(np.add(d, basis[j]) - basis[i], apart))
        return sum(found)

    return plain.System(basis, cells, periodic, materials, lambda at: int(at[0] % 1 == 0.5), coupling)


def test_tensors_longer_than_the_periodic_box():
    check_heun(tensor_system({}, (5, 1, 3), (1, 1, 0)), every_format() + spin.on_cpu(["--tune", "ahead=3,y=1,z=2"]))


def test_single_precision():
    check_heun(
        tensor_system({}, (5, 1, 3), (1, 1, 0)),
        [(each, ["--precision", "f32"]) for each in tap.devices(quick=True)],
        1e-4,
    )


def test_a_trial_costs_the_change_in_the_total_energy():
    """Atoms meet themselves along x and y, and no others of their own basis site, so those sites are the colours."""
    method = {"sim:integrator": "monte-carlo", "montecarlo:algorithm": "uniform"}
    system = tensor_system(method, (1, 2, 3), (1, 1, 1))
    order = np.argsort(system.sites % 3, kind="stable")
    accepted = []
    expected = follow(system, lambda step: accepted.append(system.uniform_sweep(step, SEED, KELVIN, order)))
    assert 0.1 < np.mean(accepted) / len(order) < 0.9
    compare(expected, system, every_format())


tap.main(globals())
