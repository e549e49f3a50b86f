"""Rays and ensembles when an allocation or a driver's call fails, and when they are stopped while writing."""

import os
import signal
import subprocess
import time
from pathlib import Path

import faults
import tap
from geodesics import EXAMPLES, INPUTS, geodesic, without_checksums

TIMES = r'"seconds": .*'
RAYS = f"{INPUTS},g\n0.5,60,1,7,a\n0,10,0,1,b\n"


def same_fits(found, whole, status):
    return without_checksums(found) == without_checksums(whole)


def fail_each(kind, program, line):
    words = line.split()
    outputs = [word for word in words if word.startswith("out.")]
    faults.fail_each(kind, program, *words, outputs=outputs, varying=TIMES, judges={"out.fits": same_fits})


def test_each_allocation_of_rays_can_fail():
    Path("in.csv").write_text(RAYS)
    for line in (
        "rays in.csv --paths out.csv --path-points 3",
        "image --size 3 --medium eht1 -o out.png -o out.fits",
        "line --rays 300 --bins 4 -o out.csv --json",
        "table --rays 300 --bins 4 --spins 0 --inclinations 30 -o out.fits",
    ):
        fail_each("allocation", "weft-geodesic", line)


def test_each_allocation_of_an_ensemble_can_fail():
    Path("in.csv").write_text("g\n9\n10\n")
    line = "pendulum g=csv:in.csv --times 0.5,1 -o out.csv --inputs out.npy --statistics out.txt --json"
    fail_each("allocation", "weft-ensemble", line)


def test_each_call_of_the_driver_can_fail():
    fail_each("driver", "weft-geodesic", "line --rays 300 --bins 4 --precision f32 -o out.csv")
    fail_each("driver", "weft-ensemble", "pendulum --samples 3 --t-end 1 --quantiles none -o out.csv")


def test_a_stop_while_writing_leaves_the_older_file():
    words = ["rays", EXAMPLES / "fan.csv", "--device", "cpu", "--paths", "kept.csv"]
    geodesic(*words)
    older = Path("kept.csv").read_bytes()
    for stop in signal.SIGINT, signal.SIGKILL:
        # A suite that runs in the background of a script hands down an ignored SIGINT, which the program respects.
        child = subprocess.Popen(
            [tap.BUILD / "weft-geodesic", *words, "--path-points", "1e6"],
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        deadline = time.monotonic() + 60
        while sum(entry.stat().st_size for entry in os.scandir()) <= len(older) and time.monotonic() < deadline:
            time.sleep(0.01)
        child.send_signal(stop)
        assert child.wait(60) == -stop and Path("kept.csv").read_bytes() == older
        assert stop == signal.SIGKILL or os.listdir() == ["kept.csv"]
    geodesic(*words)
    assert os.listdir() == ["kept.csv"]


tap.main(globals())
