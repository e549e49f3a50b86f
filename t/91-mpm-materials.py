"""weft-mpm's stress updates against their formulas, on every device."""

import numpy as np
import tap
from mpm import BULK, LAMBDA, SHEAR, box, lattice, listed, near, on_each_device, run, scene

EYE = np.eye(3)


def strained(device, material, strain, start=0 * EYE, steps=1, **keys):
    """The middle of a block in uniform flow, over a time too short for its stress to change that."""
    time, x = 1e-9, lattice([2] * 3, [12] * 3)
    body = listed(material, x, (x - 7) @ np.transpose(strain) / time, start)
    path = scene([14] * 3, time, time={"step": time / steps}, body=body, **{f"material_{material}": keys})
    result = run(path, device)
    middle = np.argmin(np.linalg.norm(x - 7, axis=1))
    return result.stress[middle], result.table[middle]


def invariants(stress):
    mean = np.trace(stress) / 3
    return mean, np.sqrt(np.sum((stress - mean * EYE) ** 2) / 2)


def cone(degrees, cohesion=0):
    angle = np.radians(degrees)
    return 6 * np.array([np.sin(angle), cohesion * np.cos(angle)]) / (np.sqrt(3) * (3 + np.sin(angle)))


def check_plasticity_at_zero_hydrostatic_triaxial_and_apex_stress(device):
    slope, _ = cone(30)
    triaxial = np.diag([-1e3, -1e3, -1e4])
    mean, size = invariants(triaxial)
    returned = mean * EYE - slope * mean / size * (triaxial - mean * EYE)
    for start, wanted in [(0 * EYE, 0), (-1e3 * EYE, -1e3 * EYE), (triaxial, returned), (1e3 * EYE, 0), (-triaxial, 0)]:
        near(strained(device, "sand", 0 * EYE, start)[0], wanted, 1e-6)


def check_the_tensile_limit_and_its_corner(device):
    slope, strength = cone(20, 1000)
    near(strained(device, "clay", 0 * EYE, 2e3 * EYE)[0], 500 * EYE, 1e-6)
    near(invariants(strained(device, "clay", 0 * EYE, np.diag([9e3, 0, 0]))[0]), [500, strength - 500 * slope], 1e-6)


def check_dilation_raises_the_pressure(device):
    (slope, _), (dilatancy, _), start = cone(30), cone(10), np.diag([-1e3, -1e3, -1e4])
    mean, size = invariants(start)
    flow = (size + slope * mean) / (SHEAR + BULK * slope * dilatancy)
    stress, row = strained(device, "sand", 0 * EYE, start, dilation_angle=10)
    near(invariants(stress), [mean - BULK * dilatancy * flow, size - SHEAR * flow], 1e-6)
    near(row["plastic_strain"], flow / np.sqrt(3), 1e-12)


def check_softening_reaches_the_residual_strength(device):
    shear = np.array([[0, 0.02, 0], [0, 0, 0], [0, 0, 0]])
    peak, residual = cone(20, 1000), cone(10, 100)
    for strain, tolerance in [(0.001, 1e-6), (0.05, 3)]:
        stress, row = strained(device, "clay", shear, -1e3 * EYE, steps=100, softening_strain=strain)
        slope, strength = peak + min(row["plastic_strain"] / strain, 1) * (residual - peak)
        mean, size = invariants(stress)
        near(size, strength - slope * mean, tolerance)
        assert row["plastic_strain"] > 0.005


def check_the_neo_hookean_stress_is_that_of_the_whole_deformation(device):
    """Particles fly straight, so the deformation gradient ends as I + strain."""
    strain = np.array([[0.06, 0.05, -0.02], [-0.03, -0.04, 0.04], [0.01, 0.03, 0.02]]) / 3
    gradient = EYE + strain
    volume = np.linalg.det(gradient)
    wanted = (SHEAR * (gradient @ gradient.T - EYE) + LAMBDA * np.log(volume) * EYE) / volume
    for steps, tolerance in [(1, 1e-6), (4, 300)]:
        stress, row = strained(device, "rubber", strain, steps=steps)
        near(stress, wanted, tolerance)
        near(row["volume"] * 8, volume, tolerance / BULK)


def check_the_fluid_has_taits_pressure_a_viscosity_and_no_tension(device):
    near(strained(device, "water", -0.01 * EYE, viscosity=0)[0], -1e6 / 7 * (0.99**-21 - 1) * EYE, 1e-6)
    near(strained(device, "water", 0.01 * EYE, viscosity=0)[0], 0, 0)
    shear = np.array([[0, 0, 1e-9], [0, 0, 0], [0, 0, 0]])
    near(strained(device, "water", shear)[0], 10 * (shear + shear.T) / 1e-9, 1e-6)


def check_a_users_update_keeps_its_history(device):
    stress, row = strained(device, "putty", np.diag([0.01, -0.005, -0.005]), steps=150)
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
        run(scene([2, 12], 0.3, gravity={"acceleration": [0, -10], "geostatic": start}, **bodies), device)
        for start in ("yes", "no")
    )
    assert np.abs(still.x - still.x0).max() < np.abs(dropped.x - dropped.x0).max() / 50
    height = still.x0[:, 1]
    vertical = -1e4 * (10 - height) - 1e4 * np.maximum(6 - height, 0)
    near(still.stress[:, 1, 1], vertical, 3e3)
    near(still.stress[:, 0, 0], vertical * np.where(height < 6, 0.5, 1), 3e3)


tap.main(on_each_device(globals()))
