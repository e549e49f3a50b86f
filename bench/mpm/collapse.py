"""Checks the 3-D collapse against the 2-D one and the experiment.

Usage: collapse.py WEFT-MPM EXAMPLES SURFACE.csv [OPTION...], where SURFACE.csv has the measured x and height.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

SPACING = 0.0025


def main(program: str, examples: str, measurements: str, *options: str) -> int:
    x, height = np.loadtxt(measurements, delimiter=",").T
    centroids, errors = [], []
    with tempfile.TemporaryDirectory() as folder:
        for dimensions in (2, 3):
            final = Path(folder) / "final.csv"
            subprocess.run([program, f"{examples}/collapse-{dimensions}d.ini", "--final", final, *options], check=True)
            points = np.loadtxt(final, delimiter=",", skiprows=1, usecols=(0, dimensions - 1))
            surface = [points[np.abs(points[:, 0] - at) <= SPACING, 1].max(initial=0) for at in x]
            centroids.append(points.mean(axis=0))
            errors.append(np.sqrt(np.mean((surface - height) ** 2)))
            print(f"{dimensions}-D: {1e3 * errors[-1]:.1f} mm RMS from the measured surface", flush=True)
    apart = np.linalg.norm(centroids[0] - centroids[1])
    print(f"The centroids are {1e3 * apart:.2f} mm apart")
    return int(apart > 0.002 or max(errors) > 0.005)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 3 else __doc__)
