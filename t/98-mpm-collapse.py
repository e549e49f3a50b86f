"""weft-mpm against the collapse that Bui et al. measured, on every device."""

import os
from pathlib import Path

import numpy as np
import tap
from mpm import EXAMPLES, on_each_device, run


def check_the_collapse_matches_the_experiment(device):
    measured = Path(os.environ.get("WEFT_TEST_DATA", "")) / "mpm/bui2008_surface.csv"
    if not measured.exists():
        raise tap.Skip("WEFT_TEST_DATA has no mpm/bui2008_surface.csv")
    is_slow = device not in tap.devices(quick=True)  # by 0.7 s the flow has all but stopped
    result = run(EXAMPLES / "collapse-2d.ini", device, "--end", 0.7 if is_slow else 1)
    x, height = np.loadtxt(measured, delimiter=",").T
    surface = [result.x[np.abs(result.x[:, 0] - at) <= 0.0025, 1].max(initial=0) for at in x]
    assert len(result.x) == 12800 and np.sqrt(np.mean((surface - height) ** 2)) < 0.005
    assert np.linalg.norm(np.subtract(result.summary["centroid"], [0.1335, 0.0343])) < 0.002


tap.main(on_each_device(globals()))
