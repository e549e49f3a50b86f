"""Times pendulums to t = 100 against the plain baseline, or diffrax, at equal error. Run it in the build folder.

The error is the root mean square, over the samples, of the distance from the exact solution in (theta, omega).
"""

import argparse
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from accuracy import Curve, compare, timings

END = 100.0
CHECKED = 1 << 14  # samples whose error is measured


def exact(inputs: np.ndarray) -> np.ndarray:
    """By Jacobi's elliptic functions, from the arithmetic-geometric mean."""
    _, push, gravity, length = inputs.astype(float).T
    rate = np.sqrt(gravity / length)
    modulus = push / (2 * rate)
    mean, other, ratios = np.ones_like(rate), np.sqrt(1 - modulus**2), []
    for _ in range(6):
        ratios.append((mean - other) / (mean + other))
        mean, other = (mean + other) / 2, np.sqrt(mean * other)
    amplitude = 2 ** len(ratios) * mean * rate * END
    for ratio in reversed(ratios):
        amplitude = (amplitude + np.arcsin(ratio * np.sin(amplitude))) / 2
    return np.stack([2 * np.arcsin(modulus * np.sin(amplitude)), push * np.cos(amplitude)], axis=1)


def errors(results: np.ndarray, inputs: np.ndarray) -> list[float]:
    wanted = exact(inputs[:CHECKED])
    runs = results.reshape(-1, len(inputs), 2)[:, :CHECKED]
    return [float(np.sqrt(np.mean(np.sum((run - wanted) ** 2, axis=1)))) for run in runs]


def run_diffrax(inputs: np.ndarray, tolerance: float) -> Curve:
    import diffrax
    import jax

    jax.config.update("jax_enable_x64", inputs.dtype == np.float64)
    term = diffrax.ODETerm(lambda t, y, stiffness: (y[1], -stiffness * jax.numpy.sin(y[0])))
    control = diffrax.PIDController(rtol=tolerance, atol=tolerance)

    def solve(own: Any) -> Any:
        start, stiffness = (own[0], own[1]), own[2] / own[3]
        return diffrax.diffeqsolve(
            term, diffrax.Tsit5(), 0.0, END, 0.01, start, stiffness, stepsize_controller=control
        ).ys

    given = jax.device_put(inputs)
    compiled = jax.jit(jax.vmap(solve)).lower(given).compile()
    best = np.inf
    for _ in range(2):
        start = time.perf_counter()
        results = jax.block_until_ready(compiled(given))
        best = min(best, time.perf_counter() - start)
    return Curve("diffrax", [tolerance], [[best]], errors(np.hstack(results), inputs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--precision", default="f64", choices=["f32", "f64"])
    parser.add_argument("--samples", type=int, default=1 << 20)
    parser.add_argument("--methods", nargs="+", default=["rkn8", "vern7"])
    parser.add_argument("--diffrax", action="store_true", help="compare with diffrax too")
    options = parser.parse_args()
    single = options.precision == "f32"
    theirs = [1e-5, 1e-6, 3e-7, 1e-7] if single else [1e-6, 1e-8]
    ours = [3e-4, 1e-4, 3e-5, 1e-5, 3e-6, 1e-6, 3e-7, 1e-7] if single else [3e-5, 1e-5, 3e-6, 1e-6, 1e-7, 1e-8, 1e-9]

    with tempfile.TemporaryDirectory() as name:
        folder, curves, baselines = Path(name), [], []
        for method in options.methods:
            words = ["--device", options.device, "--precision", options.precision, "--samples", options.samples]
            words += ["--method", method, "--output", folder / "results.npy", "--inputs", folder / "inputs.npy"]
            times = timings("bench/ensemble/solve", "pendulum", *ours, *words)
            inputs = np.load(folder / "inputs.npy")[: options.samples]
            curves.append(Curve(f"Weft {method}", ours, times, errors(np.load(folder / "results.npy"), inputs)))
        inputs.tofile(folder / "inputs")
        plain = f"plain-{'c' if options.device == 'cpu' else 'cuda'}-{options.precision}"
        # The flag changes neither the sine nor the division of f64, and plain C gains nothing from its like.
        for program in [plain, *([f"{plain}-fast-math"] if plain == "plain-cuda-f32" else [])]:
            words = [options.samples, folder / "inputs", folder / "results", *theirs]
            times = timings(f"bench/ensemble/{program}", *words)
            baselines.append(
                Curve(program, theirs, times, errors(np.fromfile(folder / "results", inputs.dtype), inputs))
            )
    if options.diffrax:
        baselines.append(run_diffrax(inputs, 1e-6))
    for curve in curves + baselines:
        curve.show()
    for baseline in baselines:
        for curve in curves:
            compare(baseline, curve)


if __name__ == "__main__":
    main()
