"""Times the stepper's parts and the whole commands on one device. Run it in the build folder."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from accuracy import timings

BENCH = Path(__file__).resolve().parent.parent
SOLVE, TRACE = "bench/ensemble/solve", "bench/geodesic/trace"


def run(*command: object) -> str:
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout


def derivatives(device: str, folder: Path) -> None:
    (traits,) = json.loads(run("./weft", "devices", "--json", "--device", device))
    group, steps = traits["lanes"] * (1 if traits["is_gpu"] else 4), 1000
    items = traits["units"] * group * 64
    np.save(folder / "numbers.npy", np.linspace(0.2, 0.4, 32))
    rays = ["-DRAYS", "-DSCREEN=1", "-DMEDIUM=0", "-DPATHS=0", f"-I{BENCH}/geodesic"]
    cases = {
        "pendulum": ["-DODE_OUTPUTS=0", f"-I{BENCH}/ensemble"],
        "fast path": [*rays, "-DSEPARABLE=1"],
        "general path": [*rays, "-DSEPARABLE=0"],
    }
    for name, defines in cases.items():
        words = [BENCH / "ensemble/derivative.weft", "euler", "-Dreal=double", f"-DODE_GROUP={group}", *defines]
        words += ["--range", items, f"numbers={folder}/numbers.npy", f"steps={steps}", f"sums=zeros:{items}"]
        found = json.loads(run("./weft", "run", *words, "--device", device, "--repeat", 5, "--json"))
        assert found["outputs"]["sums"]["not_finite"] == 0
        print(f"right-hand side, {name}, f64: {1e-9 * items * steps / found['seconds']:.3g} G/s")


def lorenz(device: str, folder: Path) -> None:
    samples = 1 << (17 if device == "cpu" else 23)
    words = ["--device", device, "--precision", "f32", "--samples", samples, "--repeats", 3, "-o", folder / "ends.npy"]
    for name, own in {"fixed, tsit5": "0.001 --step 1 --method tsit5", "adaptive, vern7": "1e-5"}.items():
        ((seconds, steps),) = timings(SOLVE, "lorenz", *own.split(), *words)
        error = np.abs(np.load(folder / "ends.npy")[-1] - [-6.4495699849, -8.8925906752, 14.651992899]).max()
        print(f"{samples} Lorenz, f32, {name}: {1e3 * seconds:.3g} ms, {steps:.1f} steps, the last off by {error:.1e}")


def batches(device: str, _: Path) -> None:
    for count in 100, 10**4, 10**6, 10**7:
        side, repeats = round(count**0.5), 10 if count < 10**6 else 2
        ((rays, _steps),) = timings(TRACE, os.devnull, 1e-9, "--device", device, "--size", side, "--repeats", repeats)
        ((swings, _steps),) = timings(
            SOLVE, "pendulum", 1e-5, "--device", device, "--samples", count, "--repeats", repeats
        )
        print(f"a batch of {count}, f64: rays {1e3 * rays:.3g} ms, pendulums at 1e-5 {1e3 * swings:.3g} ms")


def commands(device: str, folder: Path) -> None:
    for line in (
        f"./weft-geodesic image --spin 0.998 --inclination 80 --size 1024 -o {folder}/a.png",
        f"./weft-geodesic line --spin 0.6 -o {folder}/a.csv",
        "./weft-ensemble pendulum --samples 1e6",
    ):
        best = np.inf
        for _ in range(3):  # the first may have to compile
            start = time.perf_counter()
            run(*line.split(), "--device", device)
            best = min(best, time.perf_counter() - start)
        print(f"{line.replace(f'{folder}/', '')}: {best:.2f} s")


def main() -> None:
    parts = {part.__name__: part for part in (derivatives, lorenz, batches, commands)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--parts", nargs="+", default=list(parts), choices=list(parts))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in options.parts:
            parts[name](options.device, Path(folder))


if __name__ == "__main__":
    main()
