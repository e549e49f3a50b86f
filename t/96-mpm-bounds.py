"""weft-mpm's boundaries, its time step, and the faults that stop a run, on every device."""

from pathlib import Path

import numpy as np
import tap
from mpm import LAMBDA, SHEAR, box, listed, near, on_each_device, raster, run, scene, some


def check_no_particle_passes_a_wall(device):
    x = np.array([[-1e-18, 3], [0, 0], [8, 8], [8 + 1e-15, 4], [0.01, 6], [4, 0.01]])
    for kind in some(device, ["fixed", "roller", "friction 0.3"], 2):
        walls = dict.fromkeys(["x_min", "x_max", "y_min", "y_max"], kind)
        result = run(scene([8, 8], 1, boundary=walls, body=listed("elastic", x, 2 * np.sign(x - 4.1))), device)
        assert np.all((result.x >= 0) & (result.x <= 8)), result.x
        assert result.energy[-1] < result.energy[0]


def check_a_bouncing_block_gains_no_energy(device):
    for update in some(device, ["musl", "usl"], 2):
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
    for kind, acceleration in some(device, [("friction 0.2", 3), ("roller", 5), ("friction 0.7", 0), ("fixed", 0)], 2):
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
    for surface, friction in some(
        device, [("friction 0.25", 0.25), ("roller", 0), ("friction 0.9", 0.5), ("fixed", 0.5)], 3
    ):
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
    for cfl, speed in some(device, [(0.5, 0), (0.2, 0), (0.2, 30)], 2):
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
