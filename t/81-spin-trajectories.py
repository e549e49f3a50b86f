"""Every term, exchange format and shape of kernel follows the same thermal trajectory as a plain model in NumPy."""

from pathlib import Path

import numpy as np
import spin
import spin_reference as plain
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


tap.main(globals())
