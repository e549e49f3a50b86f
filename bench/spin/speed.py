"""Times a step of weft-spin on each case and in each exchange format, and VAMPIRE's beside it if that is given."""

import argparse
import re
import shlex
import subprocess
import tempfile
from pathlib import Path

from cases import CASES, run, write_case


def steps_for(case: str, steps: int) -> int:
    return {"small": 40 * steps, "huge": max(steps // 50, 1)}.get(case, steps)


def time_weft(folder: Path, case: str, exchange: str, options: argparse.Namespace) -> str:
    """Of the median run. Compiling counts as set-up, so with a cold cache that figure needs a second run."""
    words = ["--exchange", exchange, "--precision", options.precision, *options.more]
    write_case(folder, case, steps_for(case, options.steps), options.integrator, options.cells)
    runs = [run(options.program, folder, *words, launcher=options.launcher) for _ in range(options.repeat)]
    runs.sort(key=lambda each: each["run_seconds"])
    median = runs[len(runs) // 2]
    step = median["run_seconds"] / median["steps"]
    figures = (
        f"{1e6 * step:11.2f} {1e12 * step / median['bonds']:9.1f} {min(each['setup_seconds'] for each in runs):9.2f}"
    )
    sizes = f"{median['device_bytes'] / max(median['atoms_per_rank']):7.1f} {median['halo_bytes'] / 1e3:8.0f}"
    return f"{median['exchange']:8} {median['atoms']:10} {figures} {sizes}"


def time_vampire(folder: Path, case: str, options: argparse.Namespace) -> str:
    steps = steps_for(case, 10)
    write_case(folder, case, steps, options.integrator, options.cells)
    said = subprocess.run([options.vampire], cwd=folder, capture_output=True, text=True, check=True).stdout
    seconds = float(re.findall(r"Simulation run time \[s\]: ([\d.e+-]+)", said)[0])
    return f"{'VAMPIRE':19} {1e6 * seconds / steps:11.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options, such as --device, go to weft-spin.")
    parser.add_argument("program", type=lambda name: str(Path(name).resolve()), help="the path of weft-spin")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES[:4])
    parser.add_argument("--exchange", nargs="+", default=["stencil", "ell", "csr"])
    parser.add_argument("--integrator", default="llg-heun")
    parser.add_argument("--precision", default="f64")
    parser.add_argument(
        "--steps", type=int, default=500, help="for 2 million atoms; the small case takes 40 times as many"
    )
    parser.add_argument("--cells", type=int, default=0, help="along each edge, in place of the case's own")
    parser.add_argument("--launcher", type=shlex.split, default=[], help='such as "mpirun --bind-to none -n 4"')
    parser.add_argument("--repeat", type=int, default=3)
    parser.add_argument("--vampire", type=Path, help="the absolute path of VAMPIRE")
    options, more = parser.parse_known_args()
    options.more = more
    print("case     exchange      atoms  us a step ps a bond  set-up s  B/atom  halo kB")
    with tempfile.TemporaryDirectory() as folder:
        for case in options.cases:
            for exchange in options.exchange:
                print(f"{case:8}", time_weft(Path(folder), case, exchange, options), flush=True)
            if options.vampire:
                print(f"{case:8}", time_vampire(Path(folder), case, options), flush=True)


if __name__ == "__main__":
    main()
