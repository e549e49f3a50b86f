"""weft-mpm's stress updates against their formulas, on every device."""

import functools

import numpy as np
import tap
from mpm import BULK, LAMBDA, MATERIALS, SHEAR, box, lattice, listed, near, on_each_device, run, scene

EYE, NONE, TRIAXIAL = np.eye(3), np.zeros((3, 3)), np.diag([-1e3, -1e3, -1e4])
STRETCH = np.array([[0.06, 0.05, -0.02], [-0.03, -0.04, 0.04], [0.01, 0.03, 0.02]]) / 3
SLIP = np.array([[0, 1, 0], [0, 0, 0], [0, 0, 0]])
# By the number of steps: each case's material, its strain, its first stress, and changes to the material.
CASES = {
    1: {
        "zero": ("sand", NONE, NONE, {}),
        "hydrostatic": ("sand", NONE, -1e3 * EYE, {}),
        "triaxial": ("sand", NONE, TRIAXIAL, {}),
        "apex": ("sand", NONE, 1e3 * EYE, {}),
        "beyond": ("sand", NONE, -TRIAXIAL, {}),
        "cap": ("clay", NONE, 2e3 * EYE, {}),
        "corner": ("clay", NONE, np.diag([9e3, 0, 0]), {}),
        "dilating": ("sand", NONE, TRIAXIAL, {"dilation_angle": 10}),
        "stretched": ("rubber", STRETCH, NONE, {}),
        "squeezed": ("water", -0.01 * EYE, NONE, {"viscosity": 0}),
        "parted": ("water", 0.01 * EYE, NONE, {"viscosity": 0}),
        "sheared": ("water", 1e-9 * SLIP, NONE, {}),
    },
    150: {
        "brittle": ("clay", 0.02 * SLIP, -1e3 * EYE, {"softening_strain": 0.001}),
        "ductile": ("clay", 0.02 * SLIP, -1e3 * EYE, {"softening_strain": 0.05}),
        "stretched": ("rubber", STRETCH, NONE, {}),
        "drawn": ("putty", np.diag([0.01, -0.005, -0.005]), NONE, {}),
    },
}


@functools.cache
def blocks(device, steps):
    """Blocks side by side in uniform flow, over a time too short for their stress to change that."""
    time, x, sections = 1e-9, lattice([2] * 3, [12] * 3), {}
    for k, (name, (material, strain, start, keys)) in enumerate(CASES[steps].items()):
        sections[f"material_{name}"] = {**MATERIALS[material], **keys}
        sections[f"body_{name}"] = listed(name, x + [14 * k, 0, 0], (x - 7) @ strain.T / time, start, f"{name}.csv")
    result = run(scene([14 * len(CASES[steps]), 14, 14], time, time={"step": time / steps}, **sections), device)
    middles = np.argmin(np.linalg.norm(x - 7, axis=1)) + len(x) * np.arange(len(CASES[steps]))
    return dict(zip(CASES[steps], zip(result.stress[middles], result.table[middles])))


def strained(device, case, steps=1):
    """The stress in the middle of a case's block, and that particle's row."""
    return blocks(device, steps)[case]


def invariants(stress):
    mean = np.trace(stress) / 3
    return mean, np.sqrt(np.sum((stress - mean * EYE) ** 2) / 2)


def cone(degrees, cohesion=0):
    angle = np.radians(degrees)
    return 6 * np.array([np.sin(angle), cohesion * np.cos(angle)]) / (np.sqrt(3) * (3 + np.sin(angle)))


def check_plasticity_at_zero_hydrostatic_triaxial_and_apex_stress(device):
    slope, _ = cone(30)
    mean, size = invariants(TRIAXIAL)
    returned = mean * EYE - slope * mean / size * (TRIAXIAL - mean * EYE)
    for case, wanted in {"zero": 0, "hydrostatic": -1e3 * EYE, "triaxial": returned, "apex": 0, "beyond": 0}.items():
        near(strained(device, case)[0], wanted, 1e-6, case)


def check_the_tensile_limit_and_its_corner(device):
    slope, strength = cone(20, 1000)
    near(strained(device, "cap")[0], 500 * EYE, 1e-6)
    near(invariants(strained(device, "corner")[0]), [500, strength - 500 * slope], 1e-6)


def check_dilation_raises_the_pressure(device):
    (slope, _), (dilatancy, _) = cone(30), cone(10)
    mean, size = invariants(TRIAXIAL)
    flow = (size + slope * mean) / (SHEAR + BULK * slope * dilatancy)
    stress, row = strained(device, "dilating")
    near(invariants(stress), [mean - BULK * dilatancy * flow, size - SHEAR * flow], 1e-6)
    near(row["plastic_strain"], flow / np.sqrt(3), 1e-12)


def check_softening_reaches_the_residual_strength(device):
    peak, residual = cone(20, 1000), cone(10, 100)
    for case, strain, tolerance in [("brittle", 0.001, 1e-6), ("ductile", 0.05, 3)]:
        stress, row = strained(device, case, 150)
        slope, strength = peak + min(row["plastic_strain"] / strain, 1) * (residual - peak)
        mean, size = invariants(stress)
        near(size, strength - slope * mean, tolerance)
        assert row["plastic_strain"] > 0.005


def check_the_neo_hookean_stress_is_that_of_the_whole_deformation(device):
    """Particles fly straight, so the deformation gradient ends as I + strain."""
    gradient = EYE + STRETCH
    volume = np.linalg.det(gradient)
    wanted = (SHEAR * (gradient @ gradient.T - EYE) + LAMBDA * np.log(volume) * EYE) / volume
    for steps, tolerance in [(1, 1e-6), (150, 300)]:
        stress, row = strained(device, "stretched", steps)
        near(stress, wanted, tolerance)
        near(row["volume"] * 8, volume, tolerance / BULK)


def check_the_fluid_has_taits_pressure_a_viscosity_and_no_tension(device):
    near(strained(device, "squeezed")[0], -1e6 / 7 * (0.99**-21 - 1) * EYE, 1e-6)
    near(strained(device, "parted")[0], 0, 0)
    near(strained(device, "sheared")[0], 10 * (SLIP + SLIP.T), 1e-6)


def check_a_users_update_keeps_its_history(device):
    stress, row = strained(device, "drawn", 150)
    plastic = (3 * SHEAR * 0.01 - 1e3) / (3 * SHEAR + 1e5)
    near(row["plastic_strain"], plastic, 5e-5)
    near(np.sqrt(3) * invariants(stress)[1], 1e3 + 1e5 * row["plastic_strain"], 1e-6)


def check_a_geostatic_start_stays_at_rest(device):
    bodies = {
        "body_soil": box("sand", [0, 0], [2, 6]),
        "body_lake": box("water", [0, 6], [2, 10]),
        "material_sand": {"density": 2000, "k0": 0.5},
    }
    still, dropped = (
        run(scene([2, 12], 0.3, gravity={"acceleration": [0, -10], "geostatic": start}, **bodies), on)
        for start, on in [("yes", device), ("no", "cpu")]
    )
    assert np.abs(still.x - still.x0).max() < np.abs(dropped.x - dropped.x0).max() / 50
    height = still.x0[:, 1]
    vertical = -1e4 * (10 - height) - 1e4 * np.maximum(6 - height, 0)
    near(still.stress[:, 1, 1], vertical, 3e3)
    near(still.stress[:, 0, 0], vertical * np.where(height < 6, 0.5, 1), 3e3)


tap.main(on_each_device(globals()))
