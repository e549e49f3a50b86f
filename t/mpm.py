"""What weft-mpm's tests share. Most scenes list every model, so that few sets of kernels need compiling."""

import functools
import json
from pathlib import Path

import numpy as np
import tap

EXAMPLES = tap.SOURCE / "examples/mpm"
SOLID = {"density": 1000, "youngs_modulus": 1e6, "poissons_ratio": 0.25}
SHEAR, BULK = 4e5, 2e6 / 3
LAMBDA = BULK - 2 * SHEAR / 3
MATERIALS = {
    "elastic": {"model": "elastic", **SOLID},
    "rubber": {"model": "neo-hookean", **SOLID},
    "sand": {"model": "drucker-prager", **SOLID, "friction_angle": 30},
    "clay": {
        "model": "drucker-prager",
        **SOLID,
        "friction_angle": 20,
        "cohesion": 1000,
        "tensile_strength": 500,
        "residual_cohesion": 100,
        "residual_friction_angle": 10,
        "softening_strain": 0.1,
    },
    "water": {"model": "fluid", "density": 1000, "bulk_modulus": 1e6, "viscosity": 10},
    "putty": {"model": "user", **SOLID, "file": EXAMPLES / "hardening.weft", "parameters": (1e3, 1e5), "history": 1},
}
STRESS_NAMES = {(0, 0): "xx", (1, 1): "yy", (2, 2): "zz", (0, 1): "xy", (1, 2): "yz", (0, 2): "xz"}


def on_each_device(names):
    """Turns each check_* function of a device into a test for each device."""
    devices = tap.devices()
    for name, check in list(names.items()):
        for device in devices if name.startswith("check_") else []:
            names[f"test_{name[6:]}_on_{device}"] = functools.partial(check, device)
    return names


def some(device, cases, stride):
    """All cases on the CPU. Another device costs up to a second to start, so it gets every so many."""
    return list(cases)[:: 1 if device == "cpu" else stride]


def scene(size, end, spacing=1, **sections):
    """Writes scene.ini. A section's name has "_" for its space, and its keys go over the defaults."""
    merged = {
        "grid": {"spacing": spacing, "min": [0] * len(size), "max": size},
        "time": {"end": end},
        "gravity": {"acceleration": [0] * len(size)},
        "output": {"interval": end or 1},
        **{f"material_{name}": keys for name, keys in MATERIALS.items()},
    }
    for name, keys in sections.items():
        merged[name] = {**merged.get(name, {}), **keys}
    lines = []
    for name, keys in merged.items():
        lines.append(f"[{name.replace('_', ' ', 1)}]")
        lines += [f"{key} = {' '.join(map(str, np.atleast_1d(value)))}" for key, value in keys.items()]
    Path("scene.ini").write_text("\n".join(lines) + "\n")
    return "scene.ini"


def box(material, low, high, **keys):
    return {"material": material, "shape": "box", "min": low, "max": high, **keys}


def lattice(low, high, pitch=0.5):
    axes = [np.arange(a + pitch / 2, b, pitch) for a, b in zip(low, high)]
    return np.stack(np.meshgrid(*axes, indexing="ij"), -1).reshape(-1, len(axes))


def listed(material, x, v=None, stress=None, name="body.csv"):
    """A body of these particles. A stress is one 3 x 3 matrix for all."""
    columns = dict(zip("xyz", x.T))
    if v is not None:
        columns.update(zip(["vx", "vy", "vz"], np.broadcast_to(v, x.shape).T))
    for pair, label in STRESS_NAMES.items() if stress is not None else []:
        columns["stress_" + label] = np.full(len(x), stress[pair[0]][pair[1]])
    np.savetxt(name, np.column_stack(list(columns.values())), delimiter=",", header=",".join(columns), comments="")
    return {"material": material, "shape": "particles", "file": name}


def raster(name, heights, spacing=1.0, corner=(0, 0)):
    """The first row of `heights` is the southern one, and `corner` is its first cell's centre."""
    rows, columns = heights.shape
    header = f"ncols {columns}\nnrows {rows}\nxllcenter {corner[0]}\nyllcenter {corner[1]}\ncellsize {spacing}"
    np.savetxt(name, np.nan_to_num(heights[::-1], nan=-9999), header=header + "\nNODATA_value -9999", comments="")
    return name


def read(path):
    return np.genfromtxt(path, delimiter=",", names=True, ndmin=1)


class Result:
    """The final particles as arrays, the history, and the summary."""

    def __init__(self, summary):
        self.summary, self.table, self.history = summary, read("final.csv"), read("history.csv")
        axes = "xyz"[: len(summary["centroid"])]
        self.x, self.v, self.x0 = (
            np.column_stack([self.table[form.format(a)] for a in axes]) for form in ("{}", "v{}", "{}0")
        )
        self.stress = np.zeros((len(self.x), 3, 3))
        for (i, j), label in STRESS_NAMES.items():
            if "stress_" + label in self.table.dtype.names:
                self.stress[:, i, j] = self.stress[:, j, i] = self.table["stress_" + label]
        self.energy = sum(self.history[kind + "_energy"] for kind in ("kinetic", "potential", "elastic"))


def run(path, device, *words, **options):
    files = ["--final", "final.csv", "--history", "history.csv"]
    return Result(json.loads(tap.run("weft-mpm", path, "--device", device, "--json", *files, *words, **options).stdout))


def near(found, wanted, tolerance, what=""):
    error = np.max(np.abs(np.asarray(found) - wanted))
    assert error <= tolerance, f"{what}: off by {error:.3g}, more than {tolerance:.3g}"


def collision(dimensions, **method):
    """A ball of each material, thrown at the others."""
    bodies = {}
    for k, name in enumerate(MATERIALS):
        direction = np.array([np.cos(k + 0.2), np.sin(k + 0.2), 0.3 * (-1) ** k])[:dimensions]
        bodies[f"body_{name}"] = {
            "material": name,
            "shape": "sphere",
            "centre": 12 + 4.3 * direction,
            "radius": 2,
            "velocity": 0.7 - 3 * direction,
        }
    return scene([24] * dimensions, 0.7, method=method, output={"interval": 0.1}, **bodies)


def conserves(result, tolerance):
    history, mass = result.history, result.history["mass"][0]
    near(history["mass"], mass, 1e-12 * mass, "mass")
    for axis in "xyz"[: result.x.shape[1]]:
        momentum, centroid = history["momentum_" + axis], history["centroid_" + axis]
        near(momentum, momentum[0], tolerance * mass, "momentum")
        # This holds only if the nodes' masses are the particles'.
        near(centroid, centroid[0] + history["time"] * momentum[0] / mass, tolerance, "centroid")
    assert history["kinetic_energy"].min() < 0.9 * history["kinetic_energy"][0], "the bodies must have met"
    assert result.energy.max() < 1.02 * result.energy[0], result.energy


def slumping(end=0.4, **sections):
    bodies = {
        "body_a": box("sand", [0, 0, 0], [6, 9, 6]),
        "body_b": box("putty", [7, 2, 2], [10, 6, 5], velocity=[-3, 1, 0]),
    }
    return scene(
        [16, 9, 8],
        end,
        gravity={"acceleration": [0, 0, -10], "ramp": 0.3},
        **{"output": {"interval": 0.1}, **bodies, **sections},
    )


def frames_of(path):
    """The times, and each frame's points, found as VTK's reader finds them."""
    with tap.need("h5py").File(path, "r") as file:
        root = file["VTKHDF"]
        assert list(root.attrs["Version"]) == [2, 0] and root.attrs["Type"] == b"UnstructuredGrid"
        steps, count = root["Steps"], root["NumberOfPoints"][0]
        if not (whole := steps.attrs["NSteps"]):
            return [], []
        for name, values in root.get("PointData", {}).items():
            for first in steps["PointDataOffsets"][name][:whole]:
                assert np.isfinite(values[first : first + count]).all() and len(values) >= first + count
        return steps["Values"][:whole], np.array([root["Points"][k : k + count] for k in steps["PointOffsets"][:whole]])
