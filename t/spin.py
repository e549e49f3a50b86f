"""What the tests of weft-spin share: writing a run's files, running it, and reading what it wrote."""

import functools
import json
import os
from pathlib import Path

import numpy as np
import tap

MUB, KB, GAMMA = 9.27400915e-24, 1.3806503e-23, 1.76e11
GPU_SHAPE = ["--tune", "tile=32,tiles=2,staged=0,run=0,wrap=1,join=1,list=0,keep=0,reverse=1"]
QUICK_TO_COMPILE = ["--tune", "tile=32,tiles=1,staged=0,run=0,unroll=0,keep=0"]
ALWAYS: list[str] = []

# Systems this small gain nothing from threads, which would only spin.
os.environ.setdefault("WEFT_THREADS", "1")
os.environ.setdefault("POCL_MAX_PTHREAD_COUNT", "1")


@functools.cache
def traits(spec):
    return next(each for each in json.loads(tap.run("weft", "devices", "--json").stdout) if each["spec"] == spec)


def is_slow(spec):
    """Whether it is a CPU behind a driver."""
    return spec != "cpu" and not traits(spec)["is_gpu"]


def first_device():
    """For what needs only one device: the CPU, unless $WEFT_DEVICE names another."""
    return tap.devices()[0]


def on_cpu(*runs):
    """Pairs each list of options with the CPU, unless $WEFT_DEVICE names another device."""
    return [("cpu", options) for options in runs if first_device() == "cpu"]


def data(name):
    folder = Path(os.environ.get("WEFT_TEST_DATA", "")) / "spin" / name
    if not folder.is_dir():
        raise tap.Skip(f"WEFT_TEST_DATA has no spin/{name}")
    return folder


def lines(prefix, values):
    """True is a flag, None leaves the line out, and a tuple is a vector."""
    text = ""
    for key, value in values.items():
        shown = ",".join(map(str, value)) if isinstance(value, tuple) else value
        text += "" if value is None else f"{prefix}{key}\n" if value is True else f"{prefix}{key} = {shown}\n"
    return text


DEFAULTS = {
    "material:file": "system.mat",
    "dimensions:unit-cell-size": 3,
    "dimensions:system-size": 12,
    "sim:temperature": 0,
    "sim:equilibration-temperature": 0,
    "sim:time-step": 1e-16,
    "sim:total-time-steps": 20,
    "sim:time-steps-increment": 10,
    "output:precision": 17,
}


def write(settings, materials, columns="time-steps magnetisation total-energy"):
    outputs = "".join(f"output:{column}\n" for column in columns.split())
    Path("input").write_text(lines("", {**DEFAULTS, **settings}) + outputs)
    described = "".join(lines(f"material[{i}]:", each) for i, each in enumerate(materials, 1))
    Path("system.mat").write_text(f"material:num-materials = {len(materials)}\n{described}")


def run(*words, device="cpu", **options):
    """Gives the summary."""
    return json.loads(tap.run("weft-spin", "--json", "--device", device, *ALWAYS, *words, **options).stdout)


def refused(says, *words, status=1):
    tap.run("weft-spin", "--device", "cpu", *words, status=status, says=says)


def rows(path="output"):
    return Path(path).read_text().splitlines()[8:]


def table(*words, **options):
    run(*words, **options)
    return np.loadtxt("output", ndmin=2)


def close(got, wanted, tolerance, what=""):
    error = np.abs(np.asarray(got) - wanted)
    assert np.all(error <= tolerance), f"{what}: {got} is not {wanted} within {tolerance}"
