"""The systems that the benchmarks of weft-spin time, and how to run one."""

import json
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

CASES = ["small", "large", "particle", "tensor", "shells", "hollow", "huge"]

IRON = """
material[1]:damping-constant = 1.0
material[1]:atomic-spin-moment = 2.0 !muB
material[1]:exchange-matrix[1] = 7e-21
material[1]:uniaxial-anisotropy-constant = 1e-24
"""

CORE = """
material:num-materials = 2
material[1]:exchange-matrix[2] = 3e-21
material[2]:exchange-matrix[1] = 3e-21
material[2]:exchange-matrix[2] = 5e-21
material[2]:damping-constant = 0.5
material[2]:atomic-spin-moment = 1.5 !muB
material[2]:uniaxial-anisotropy-constant = 5e-23
material[2]:uniaxial-anisotropy-direction = 1,1,0
"""


def tensor_cell() -> str:
    """A bcc cell whose eight bonds each have their own full tensor, with a Dzyaloshinskii-Moriya part."""
    bonds = []
    for corner in range(8):
        shift = [-(corner >> axis & 1) for axis in range(3)]
        x, y, z = (1e-21 * (step + 0.5) for step in shift)
        tensor = [[7e-21, z, -y], [-z, 7.1e-21, x], [y, -x, 7.2e-21]]
        bonds.append([0, 1, *shift, *(tensor[i][j] for i in range(3) for j in range(3))])
        bonds.append([1, 0, *(-step for step in shift), *(tensor[j][i] for i in range(3) for j in range(3))])
    lines = [" ".join(map(str, [number, *bond])) for number, bond in enumerate(bonds)]
    return "\n".join(["3 3 3", "1 0 0", "0 1 0", "0 0 1", "2", "0 0 0 0", "1 .5 .5 .5", "16 tensorial", *lines, ""])


def write_case(folder: Path, case: str, steps: int, integrator: str = "llg-heun", cells: int = 0) -> None:
    """All are bcc at 300 K. The small one has 31,250 atoms, the huge one 100 million, and the rest about 2 million,
    unless `cells` gives the edge of the box."""
    cells = cells or {"small": 25, "particle": 126, "hollow": 300, "huge": 369}.get(case, 100)
    lines = ["create:crystal-structure = bcc", "dimensions:unit-cell-size = 3", f"dimensions:system-size = {3 * cells}"]
    materials = IRON
    if case in ("particle", "hollow"):
        lines += ["create:sphere", f"dimensions:particle-size = {3 * (cells - 2)}"]
        materials += CORE + f"material[2]:core-shell-size = {0.7 if case == 'particle' else 0.975}\n"
        materials += "material[2]:non-magnetic\n" if case == "hollow" else ""
    else:
        lines += [f"create:periodic-boundaries-{axis}" for axis in "xyz"]
    folder.mkdir(parents=True, exist_ok=True)
    if case == "tensor":
        (folder / "cell.ucf").write_text(tensor_cell())
        lines += ["material:unit-cell-file = cell.ucf"]
    if case == "shells":
        lines += ["exchange:function = shell", "exchange:interaction-range = 1.7"]
        materials += "material[1]:exchange-matrix-2nd-nn[1] = 1e-21\nmaterial[1]:exchange-matrix-3rd-nn[1] = -2e-22\n"
    lines += ["material:file = system.mat", f"sim:integrator = {integrator}", "sim:temperature = 300"]
    lines += ["sim:time-step = 1e-16", f"sim:total-time-steps = {steps}", f"sim:time-steps-increment = {steps}"]
    (folder / "input").write_text("\n".join([*lines, "output:time-steps", "output:magnetisation-length", ""]))
    (folder / "system.mat").write_text(materials)


def run(program: str, folder: Path, *options: str, launcher: Sequence[str] = ()) -> dict[str, Any]:
    command = [*launcher, program, "--json", *options]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(done.stderr.strip())
    return json.loads(done.stdout)
