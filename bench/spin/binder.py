"""Finds where the Binder cumulants of simple cubic lattices cross, and fails unless that is within 0.5% of 1.443."""

import argparse
import itertools
import sys
import tempfile
from pathlib import Path

import numpy as np
from cases import run

CRITICAL = 1.443  # kB Tc / J
KELVIN = 6e-21 / 1.3806503e-23  # J / kB
LOW, HIGH, TEMPERATURES = 1.41, 1.48, 64


def cumulants(folder: Path, size: int, options: argparse.Namespace) -> np.ndarray:
    """Rows of kB T / J and the cumulant."""
    (folder / "system.mat").write_text("material[1]:exchange-matrix[1] = 6e-21\n")
    (folder / "input").write_text(f"""
        create:periodic-boundaries
        dimensions:unit-cell-size = 1
        dimensions:system-size = {size}
        material:file = system.mat
        sim:program = curie-temperature
        sim:integrator = monte-carlo
        sim:integrator-random-seed = {size}
        sim:minimum-temperature = {LOW * KELVIN}
        sim:maximum-temperature = {HIGH * KELVIN}
        sim:temperature-increment = {(HIGH - LOW) * KELVIN / (TEMPERATURES - 1)}
        sim:equilibration-time-steps = {20 * size**2}
        sim:loop-time-steps = {options.sweeps}
        sim:time-steps-increment = 20
        output:temperature
        output:binder-cumulant""")
    run(options.program, folder, "--side-by-side", *options.more)
    return np.loadtxt(folder / "output") / [KELVIN, 1]


def crossing(first: np.ndarray, second: np.ndarray) -> float:
    """Of parabolas through the two sets of rows."""
    roots = np.roots(np.polyfit(first[:, 0], first[:, 1], 2) - np.polyfit(second[:, 0], second[:, 1], 2))
    return float(min(roots.real, key=lambda root: abs(root - (LOW + HIGH) / 2)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options, such as --device, go to weft-spin.")
    parser.add_argument("program", type=lambda name: str(Path(name).resolve()), help="the path of weft-spin")
    parser.add_argument("--sizes", nargs="+", type=int, default=[8, 12, 16])
    parser.add_argument("--sweeps", type=int, default=100000, help="at each of the 64 temperatures")
    options, more = parser.parse_known_args()
    options.more = more
    with tempfile.TemporaryDirectory() as folder:
        curves = {size: cumulants(Path(folder), size, options) for size in options.sizes}
    random, worst = np.random.default_rng(0), 0.0
    for small, large in itertools.combinations(curves, 2):
        found = crossing(curves[small], curves[large])
        error = np.std(
            [crossing(*(random.choice(curves[n], TEMPERATURES) for n in (small, large))) for _ in range(200)]
        )
        print(f"L = {small} and {large} cross at {found:.4f} +- {error:.4f}, {100 * (found / CRITICAL - 1):+.2f}%")
        worst = max(worst, abs(found / CRITICAL - 1))
    sys.exit(worst > 0.005)


if __name__ == "__main__":
    main()
