"""What the two comparisons share: running a solver over tolerances, and comparing times at equal achieved error."""

import subprocess
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass
class Curve:
    """A solver's time and error at each tolerance."""

    name: str
    tolerances: Sequence[float]
    timings: list[list[float]]  # seconds, and the mean number of steps if the solver tells it
    errors: list[float]

    def show(self) -> None:
        print(self.name)
        for tolerance, (seconds, *steps), error in zip(self.tolerances, self.timings, self.errors):
            told = "".join(f" {count:8.1f} steps" for count in steps)
            print(f"  at {tolerance:<6g}  error {error:8.2e}  {1e3 * seconds:10.3f} ms{told}", flush=True)

    def seconds_at(self, error: float) -> float:
        """Interpolated between tolerances; the loosest one's time above them all, and NaN below."""
        order = np.argsort(self.errors)
        seconds = np.array([timing[0] for timing in self.timings])[order]
        return float(np.exp(np.interp(np.log(error), np.log(self.errors)[order], np.log(seconds), left=np.nan)))


def timings(*command: object) -> list[list[float]]:
    """Runs a program that prints a line of numbers for each tolerance."""
    text = subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout
    return [list(map(float, line.split())) for line in text.splitlines()]


def compare(baseline: Curve, own: Curve) -> None:
    for (seconds, *_), error in zip(baseline.timings, baseline.errors):
        mine = own.seconds_at(error)
        print(f"{own.name} at error {error:.2e}: {1e3 * mine:.3f} ms, {seconds / mine:.1f} times {baseline.name}")
