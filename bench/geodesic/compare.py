"""Times an image of a disc at a spin of 0.9 against the plain baseline, at equal error. Run it in the build folder.

A ray's error is the greater of the relative errors of r and g, and infinite if it wrongly hits or misses the disc. The
figure is the 99th percentile over the rays that hit, against the fast path at a tolerance of 1e-13.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np

SOURCE = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(SOURCE / "bench/ensemble"))
from accuracy import Curve, compare, timings  # noqa: E402

FIELD = 30
OURS = [1e-6, 1e-7, 1e-8, 1e-9, 1e-10]
STEPS = [0.5, 0.25, 0.125]
THEIRS = [1e-8, 1e-9]
PATHS: dict[str, list[object]] = {
    "fast": [],
    "file": ["--metric", SOURCE / "kernels/geodesic/metrics/kerr.weft"],
    "fixed": ["--step", 1],
    "tsit5": ["--method", "tsit5"],
}


def errors(path: Path, wanted: np.ndarray) -> list[float]:
    found = []
    for run in np.fromfile(path).reshape(-1, *wanted.shape):
        hits = ~(np.isnan(run[:, 1]) & np.isnan(wanted[:, 1]))
        relative = np.nan_to_num(np.abs(run[hits] / wanted[hits] - 1), nan=1e9)
        found.append(float(np.quantile(np.maximum(*relative.T), 0.99)))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--size", type=int, default=1024, help="pixels on a side")
    parser.add_argument("--paths", nargs="+", default=["fast", "file"], choices=list(PATHS))
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        results, inputs = Path(name) / "results", Path(name) / "inputs"
        trace = ["bench/geodesic/trace", "--device", options.device, "--size", options.size, results]
        timings(*trace, 1e-13, "--repeats", 1)
        wanted = np.fromfile(results).reshape(-1, 2)

        places = (np.arange(options.size) + 0.5) * FIELD / options.size - FIELD / 2
        np.stack(np.meshgrid(places, places), axis=-1).tofile(inputs)
        plain = f"plain-{'c' if options.device == 'cpu' else 'cuda'}"
        times = timings(f"bench/geodesic/{plain}", len(wanted), inputs, results, *THEIRS)
        baseline = Curve(plain, THEIRS, times, errors(results, wanted))
        baseline.show()
        for path in options.paths:
            ours = STEPS if path == "fixed" else OURS
            times = timings(*trace, *ours, *PATHS[path])
            curve = Curve(f"Weft {path}", ours, times, errors(results, wanted))
            curve.show()
            compare(baseline, curve)


if __name__ == "__main__":
    main()
