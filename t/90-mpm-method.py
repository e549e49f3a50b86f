"""weft-mpm's transfers and conservation, on every device."""

import itertools

import numpy as np
import tap
from mpm import LAMBDA, SHEAR, box, collision, conserves, lattice, listed, near, on_each_device, run, scene, some

BASES = ["ugimp", "linear", "quadratic"]
# What a GPU runs, with the options that the other checks leave out.
OTHER_KERNELS = ["--precision", "f32", "--scatter", "atomic"]


def check_every_combination_conserves_mass_and_momentum(device):
    for k, (basis, update, flip) in some(device, enumerate(itertools.product(BASES, ["musl", "usl"], [1, 0.9, 0])), 7):
        conserves(run(collision(2 + k % 2, basis=basis, update=update, flip=flip), device), 1e-12)


def check_f32_with_atomics_and_averaging_conserves_them_too(device):
    for basis, update in some(device, itertools.product(BASES, ["musl", "usl"]), 3):
        conserves(run(collision(3, basis=basis, update=update, locking="average"), device, *OTHER_KERNELS), 1e-5)


def check_it_agrees_with_the_cpu_in_f64(device):
    path = collision(3, locking="average")
    near(run(path, device, *OTHER_KERNELS).x, run(path, "cpu").x, 1e-3)


def check_uniform_motion_gives_no_stress(device):
    on_nodes = np.array([[4, 4], [8.25, 4.75], [12.5, 4.5], [16 + 1e-13, 4], [4, 9], [4, 10], [5, 9]])
    for basis, update in some(device, itertools.product(BASES, ["musl", "usl"]), 3):
        body = listed("elastic", on_nodes, [2, -1])
        result = run(
            scene([24, 12], 1, time={"step": 1 / 64}, method={"basis": basis, "update": update}, body=body), device
        )
        near(result.stress, 0, 1e-4, basis)
        near(result.x, on_nodes + [2, -1], 1e-11, basis)


def check_a_linear_field_gives_every_component_of_its_strain(device):
    gradient, dt = np.array([[1, 2, -3], [5, -7, 11], [-13, 17, 19]]) * 1e-3, 1e-3
    for dimensions, basis in some(device, itertools.product([2, 3], BASES), 4):
        x, full = lattice([2] * dimensions, [10] * dimensions), np.zeros((3, 3))
        full[:dimensions, :dimensions] = gradient[:dimensions, :dimensions]
        body = listed("elastic", x, x @ full[:dimensions, :dimensions].T)
        result = run(scene([12] * dimensions, dt, method={"basis": basis}, body=body), device)
        inner = np.all(np.abs(x - 6) < 1, axis=1)
        near(result.stress[inner], dt * (SHEAR * (full + full.T) + LAMBDA * np.trace(full) * np.eye(3)), 1e-9, basis)


def check_a_rigid_turn_turns_the_stress(device):
    """The block is so soft and heavy that its stress does not move it."""
    stress = np.array([[3, 1, -2], [1, -5, 4], [-2, 4, 7]]) * 1e-6
    for dimensions, axis, name in some(
        device, [(3, [1, -2, 3], "elastic"), (3, [-2, 1, 1], "rubber"), (2, [0, 0, 2], "elastic")], 2
    ):
        spin, dt = np.cross(np.eye(3), axis), 1e-4
        start = stress * (1 if dimensions == 3 else np.array([[1, 1, 0], [1, 1, 0], [0, 0, 1]]))
        x = lattice([2] * dimensions, [10] * dimensions)
        body = listed(name, x, (x - 6) @ spin[:dimensions, :dimensions].T, start)
        soft = {f"material_{name}": {"youngs_modulus": 1e-5}}
        result = run(scene([12] * dimensions, dt, body=body, **soft), device)
        inner = np.all(np.abs(x - 6) < 1, axis=1)
        near((result.stress[inner] - start) / dt, spin @ start - start @ spin, 3e-8, name)


def check_f32_keeps_tiny_masses_and_slow_motion_far_out(device):
    """Each particle has 1e-19 kg, and moves a millionth of a cell in a step, 4,000 cells from the grid's corner."""
    h = 1e-7
    body = box("elastic", [4000 * h, h, h], [4002 * h, 3 * h, 3 * h], velocity=[1e-4, 0, 0])
    path = scene([4004 * h, 4 * h, 4 * h], 1e-7, spacing=h, method={"locking": "average"}, body=body)
    result = run(path, device, *OTHER_KERNELS)
    near(result.v[:, 0], 1e-4, 1e-9)
    near((result.x - result.x0)[:, 0], 1e-11, 5e-13)


def check_the_nodes_follow_material_that_spreads(device):
    x = lattice([30, 30, 30], [32, 32, 32])
    path = scene([62] * 3, 1, body=listed("sand", x, 35 * (x - 31)))
    first, last = run(path, "cpu", "--end", 1e-3), run(path, device)
    assert 5 * first.summary["nodes"] < last.summary["nodes"] < 63**3 / 4
    assert np.ptp(last.x, axis=0).min() > 30
    near(last.summary["momentum"], 0, 1e-7)


def test_a_batch_starts_again_if_it_needs_more_nodes_than_was_guessed():
    """Only atomic sums guess. The block's nodes grow by far more between two sorts than the guess allows."""
    x = lattice([30, 30, 30], [32, 32, 32])
    path = scene([62] * 3, 0.3, method={"locking": "average"}, body=listed("sand", x, 35 * (x - 31)))
    guessed, counted = run(path, "cpu", *OTHER_KERNELS), run(path, "cpu")
    near(guessed.x, counted.x, 1e-3)
    assert all(guessed.summary[key] == counted.summary[key] for key in ("nodes", "steps", "sorts"))


tap.main(on_each_device(globals()))
