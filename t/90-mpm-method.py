"""weft-mpm's transfers, boundaries and conservation, on every device."""

import itertools
from pathlib import Path

import numpy as np
import tap
from mpm import LAMBDA, SHEAR, box, collision, conserves, lattice, listed, near, on_each_device, raster, run, scene

BASES = ["ugimp", "linear", "quadratic"]
# What a GPU runs, with the options that the other checks leave out.
OTHER_KERNELS = ["--precision", "f32", "--scatter", "atomic"]


def check_every_combination_conserves_mass_and_momentum(device):
    for k, (basis, update, flip) in enumerate(itertools.product(BASES, ["musl", "usl"], [1, 0.9, 0])):
        conserves(run(collision(2 + k % 2, basis=basis, update=update, flip=flip), device), 1e-12)


def check_f32_with_atomics_and_averaging_conserves_them_too(device):
    for basis, update in itertools.product(BASES, ["musl", "usl"]):
        conserves(run(collision(3, basis=basis, update=update, locking="average"), device, *OTHER_KERNELS), 1e-5)


def check_it_agrees_with_the_cpu_in_f64(device):
    path = collision(3, locking="average")
    near(run(path, device, *OTHER_KERNELS).x, run(path, "cpu").x, 1e-3)


def check_uniform_motion_gives_no_stress(device):
    on_nodes = np.array([[4, 4], [8.25, 4.75], [12.5, 4.5], [16 + 1e-13, 4], [4, 9], [4, 10], [5, 9]])
    for basis, update in itertools.product(BASES, ["musl", "usl"]):
        body = listed("elastic", on_nodes, [2, -1])
        result = run(
            scene([24, 12], 1, time={"step": 1 / 64}, method={"basis": basis, "update": update}, body=body), device
        )
        near(result.stress, 0, 1e-4, basis)
        near(result.x, on_nodes + [2, -1], 1e-11, basis)


def check_a_linear_field_gives_every_component_of_its_strain(device):
    gradient, dt = np.array([[1, 2, -3], [5, -7, 11], [-13, 17, 19]]) * 1e-3, 1e-3
    for dimensions, basis in itertools.product([2, 3], BASES):
        x, full = lattice([2] * dimensions, [10] * dimensions), np.zeros((3, 3))
        full[:dimensions, :dimensions] = gradient[:dimensions, :dimensions]
        body = listed("elastic", x, x @ full[:dimensions, :dimensions].T)
        result = run(scene([12] * dimensions, dt, method={"basis": basis}, body=body), device)
        inner = np.all(np.abs(x - 6) < 1, axis=1)
        near(result.stress[inner], dt * (SHEAR * (full + full.T) + LAMBDA * np.trace(full) * np.eye(3)), 1e-9, basis)


def check_a_rigid_turn_turns_the_stress(device):
    """The block is so soft and heavy that its stress does not move it."""
    stress = np.array([[3, 1, -2], [1, -5, 4], [-2, 4, 7]]) * 1e-6
    for dimensions, axis, name in [(3, [1, -2, 3], "elastic"), (3, [-2, 1, 1], "rubber"), (2, [0, 0, 2], "elastic")]:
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


def check_no_particle_passes_a_wall(device):
    x = np.array([[-1e-18, 3], [0, 0], [8, 8], [8 + 1e-15, 4], [0.01, 6], [4, 0.01]])
    for kind in ["fixed", "roller", "friction 0.3"]:
        walls = dict.fromkeys(["x_min", "x_max", "y_min", "y_max"], kind)
        result = run(scene([8, 8], 1, boundary=walls, body=listed("elastic", x, 2 * np.sign(x - 4.1))), device)
        assert np.all((result.x >= 0) & (result.x <= 8)), result.x
        assert result.energy[-1] < result.energy[0]


def check_the_nodes_follow_material_that_spreads(device):
    x = lattice([30, 30, 30], [32, 32, 32])
    path = scene([62] * 3, 1, body=listed("sand", x, 35 * (x - 31)))
    first, last = run(path, device, "--end", 1e-3), run(path, device)
    assert 5 * first.summary["nodes"] < last.summary["nodes"] < 63**3 / 4
    assert np.ptp(last.x, axis=0).min() > 30
    near(last.summary["momentum"], 0, 1e-7)


def check_a_bouncing_block_gains_no_energy(device):
    for update in ["musl", "usl"]:
        walls = {"y_min": "friction 0", "y_max": "friction 0"}
        path = scene(
            [2, 10],
            10,
            method={"update": update},
            gravity={"acceleration": [0, -10]},
            boundary=walls,
            output={"interval": 0.1},
            body=box("elastic", [0, 0], [2, 10]),
        )
        energy = run(path, device).energy
        assert energy.max() < 1.0001 * energy[0], energy


def check_a_block_slides_by_coulombs_law(device):
    for kind, acceleration in [("roller", 5), ("friction 0.2", 3), ("friction 0.7", 0), ("fixed", 0)]:
        stiff = {"youngs_modulus": 1e8}
        block = box("elastic", [2, 0], [10, 1])
        path = scene(
            [16, 4], 1, gravity={"acceleration": [5, -10]}, boundary={"y_min": kind}, body=block, material_elastic=stiff
        )
        near(run(path, device).summary["centroid"][0] - 6, acceleration / 2, 0.03, kind)


def check_a_block_slides_down_a_terrain(device):
    """The plane falls by a half towards the north-east, on a map whose coordinates are large."""
    east, north = np.meshgrid(np.arange(25.0), np.arange(25.0))
    corner, down = np.array([500000, 5000000, 0]), np.array([0.8, 0.6])
    plane = 18 - 0.5 * (east * down[0] + north * down[1])
    patch = np.where((np.abs(east - 7) <= 4) & (np.abs(north - 7) <= 4), plane + 2, np.nan)
    layer = {"material": "elastic", "shape": "layer", "top": raster("top.asc", patch, 1, corner)}
    slope = np.arctan(0.5)
    for surface, friction in [("roller", 0), ("friction 0.25", 0.25), ("friction 0.9", 0.5), ("fixed", 0.5)]:
        path = scene(
            corner + [24, 24, 20],
            1.5,
            grid={"min": corner},
            gravity={"acceleration": [0, 0, -10]},
            terrain={"file": raster("ground.asc", plane, 1, corner), "surface": surface},
            body=layer,
            material_elastic={"youngs_modulus": 1e7},
        )
        result = run(path, device)
        distance = 10 * (np.sin(slope) - friction * np.cos(slope)) * 1.5**2 / 2
        near((result.x - result.x0).mean(axis=0), distance * np.cos(slope) * np.append(down, -0.5), 0.15, surface)


def check_the_step_follows_the_speed_of_sound_and_of_the_flow(device):
    sound = np.sqrt((LAMBDA + 2 * SHEAR) / 1000)
    for cfl, speed in [(0.5, 0), (0.2, 0), (0.2, 30)]:
        result = run(
            scene([40, 4], 1, time={"cfl": cfl}, body=box("elastic", [2, 1], [4, 3], velocity=[speed, 0])), device
        )
        assert result.summary["steps"] == np.ceil((sound + speed) / cfl) and result.summary["time"] == 1


def check_a_fault_names_the_particle_and_the_time(device):
    def fails(path, *says):
        tap.run("weft-mpm", path, "--device", device, status=1, says=says)

    pair = np.array([[2.0, 2], [6, 6]])
    fails(
        scene([8, 8], 9, boundary={"x_max": "open"}, body=listed("elastic", pair, [[0, 0], [1, 0]])),
        "t = 2.0",
        "particle 1 left the grid",
    )
    fall = {"acceleration": [0, -9.81]}
    fails(
        scene([4, 400], 9, time={"step": 0.02}, gravity=fall, body=box("elastic", [1, 390], [3, 392])),
        "t = 1.54",
        "moved too far",
    )
    # The parameters make the user's update divide by zero.
    fails(
        scene(
            [8, 8],
            1,
            material_putty={"parameters": [0, 0]},
            body_a=box("elastic", [1, 1], [2, 2]),
            body_b=box("putty", [5, 5], [6, 6]),
        ),
        "step 1,",
        "particle 4 has a stress that is not finite",
    )


def test_a_step_that_shrinks_to_nothing_ends_the_run():
    Path("stiff.weft").write_text(
        "FUNCTION void update_stress(material_point *point, const strain_step step, const material_constants m) {"
        " point->wave_modulus = 1e38; }"
    )
    path = scene(
        [4, 4],
        1,
        material_putty={"file": "stiff.weft", "density": 1e-3, "youngs_modulus": 1},
        body=box("putty", [1, 1], [2, 2]),
    )
    tap.run("weft-mpm", path, "--device", "cpu", status=1, says="shrunk to nothing")


tap.main(on_each_device(globals()))
