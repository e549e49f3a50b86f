"""Runs a program once for each place in its own code that allocates or calls the driver, with that call failing.

    faults.fail_each("allocation", "weft-ilu", "--grid", "3x3x3", "--output", "x.mtx", outputs=["x.mtx"])

The run must give the clean run's results, or fail with a message and leave each output as it was or whole. It must
free its memory, and leave no other file behind. t/24-failures.c tries the many calls within one of libweft's.
"""

import functools
import os
import re
import shutil
import signal
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import tap

EARLIER = b"an earlier run's output"
# libhdf5 may end the process when it lacks memory, and then only the files count. Its callers are many, so each is
# known by its two innermost places.
IN_LIBHDF5 = re.compile(r"^(apps/common/(?:hdf|series|checkpoint)\.c:\d+ < \S+).*")


@functools.cache
def preload(kind):
    """The environment that fails calls of a kind: "allocation" on the CPU, or "driver" on an OpenCL device."""
    folder = tempfile.TemporaryDirectory()
    env = {"LD_PRELOAD": f"{folder.name}/faults.so", "WEFT_DEVICE": "cpu", "WEFT_THREADS": "2", "MALLOC_PERTURB_": "85"}
    flags = []
    if kind == "driver":
        drivers = [device for device in tap.devices() if device.startswith("opencl")]
        if not drivers:
            raise tap.Skip("there is no OpenCL device")
        env.update(WEFT_DEVICE=drivers[0], REAL_OPENCL=tap.opencl_loader())
        flags = ["-DDRIVER", "-Wl,-soname,libOpenCL.so.1"]
    source = tap.SOURCE / "t/stand-ins/faults.c"
    subprocess.run(
        ["cc", "-O1", "-shared", "-fPIC", "-D_GNU_SOURCE", *flags, source, "-o", env["LD_PRELOAD"]], check=True
    )
    return env, folder


def places(program, sites):
    """Each site as its lines outside libweft, the innermost first."""
    addresses = sorted({address for site in sites for address in site.split()})
    found = subprocess.check_output(["addr2line", "-e", tap.BUILD / program], input="\n".join(addresses), text=True)
    if not re.search(r":[1-9]", found):
        raise tap.Skip(f"{program} was built without -g")
    lines = {
        address: address if line.startswith("?") else re.sub(r".*?/((apps|core|backends|t)/\S*).*", r"\1", line)
        for address, line in zip(addresses, found.splitlines(), strict=True)
    }
    return {
        site: " < ".join(lines[at] for at in site.split() if not lines[at].startswith(("core/", "backends/")))
        for site in sites
    }


class Trial:
    """One run, in a copy of the current folder."""

    def __init__(self, command, env, outputs, site):
        with tempfile.TemporaryDirectory() as scratch:
            folder, log = Path(shutil.copytree(".", f"{scratch}/run")), Path(scratch, "log")
            for name in outputs:
                if not (folder / name).exists():
                    (folder / name).write_bytes(EARLIER)
            self.before = {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}
            env = {**os.environ, **env, "FAULT_LOG": str(log), "FAULT_SITE": site}
            done = subprocess.run(
                ["timeout", "-s", "KILL", "120", "env", "LD_PRELOAD=" + env.pop("LD_PRELOAD"), *command],
                cwd=folder,
                env=env,
                capture_output=True,
                errors="replace",
                check=False,
            )
            self.status, self.stdout, self.stderr = done.returncode, done.stdout, done.stderr
            self.files = {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}
            lines = [line.split(" ", 1) for line in log.read_text().splitlines()]
        self.calls, self.leaks = ([site for word, site in lines if word == kind] for kind in ("call", "leak"))


def fault_in_files(trial, clean, judges):
    for name, whole in clean.files.items():
        found = trial.files.get(name)
        is_untouched = trial.status != 0 and found == trial.before.get(name)
        if found != whole and not is_untouched and not (name in judges and judges[name](found, whole, trial.status)):
            return f"{name} is wrong"
    return None


def fault_in_ending(trial, clean, program, varying):
    if trial.status not in (0, 1):
        return f"status {trial.status}"
    if trial.status == 1 and not re.search(rf"^{re.escape(Path(program).name)}: \S", trial.stderr, re.MULTILINE):
        return "no message"
    found, wanted = (re.sub(varying, "", run.stdout).splitlines() for run in (trial, clean))
    if trial.status == 0 and found != wanted:
        return f"standard output differs in {sorted(set(found) ^ set(wanted))[:4]}"
    if strays := trial.files.keys() - clean.files.keys():
        return f"left {strays}"
    if leaks := set(trial.leaks) - set(clean.leaks):
        return f"leaked from {min(places(program, leaks).values())}"
    return None


def fail_each(kind, program, *words, outputs=(), judges=None, varying="^$"):
    """`judges` maps an output that may differ from the clean run's to a function (found, clean, status) that says
    whether those bytes are right. `varying` is a pattern for what differs on standard output, such as times."""
    env, _ = preload(kind)
    run = functools.partial(Trial, [tap.BUILD / program, *map(str, words)], env, outputs)
    run("")  # fills the cache of kernels
    clean = run("")
    assert clean.status == 0 and all(clean.files[name] != EARLIER for name in outputs), clean.stderr
    sites = {IN_LIBHDF5.sub(r"\1", place): site for site, place in reversed(places(program, clean.calls).items())}

    def judge(place):
        trial = run(sites[place])
        fault = fault_in_files(trial, clean, judges or {})
        if not fault and not (IN_LIBHDF5.match(place) and trial.status in (255, -signal.SIGSEGV, -signal.SIGABRT)):
            fault = fault_in_ending(trial, clean, program, varying)
        return trial.status, fault and f"{place}: {fault}; it said {trial.stderr[-300:]!r}"

    with ThreadPoolExecutor(2) as pool:
        statuses, faults = zip(*pool.map(judge, sites), strict=True)
    assert not any(faults), "\n".join(filter(None, faults))
    assert 1 in statuses
    print(f"# {program}: {statuses.count(1)} of {len(sites)} failed calls ended the run")
