"""Drivers that are broken or limited, and a machine with no compiler."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import tap

SAXPY = [tap.SOURCE / "examples/saxpy.weft", "saxpy", "--range", 4, "a=2", "x=random:4", "y=zeros:4"]


def libraries_here():
    return {"LD_LIBRARY_PATH": f"{os.getcwd()}:{os.environ.get('LD_LIBRARY_PATH', '')}"}


def devices(env):
    return {entry["backend"]: entry for entry in json.loads(tap.run("weft", "devices", "--json", env=env).stdout)}


def library(name, source, *flags):
    subprocess.run(["cc", "-shared", "-fPIC", "-D_GNU_SOURCE", "-x", "c", source, "-o", name, *flags], check=True)
    return libraries_here()


def test_a_driver_that_is_no_library():
    Path("libcuda.so.1").write_text("cut short")
    env = libraries_here()
    found = devices(env)
    assert found["cpu"]["available"] and not found["cuda"]["available"]
    tap.run("weft", "run", *SAXPY, "--device", "cuda", env=env, status=1, says="libcuda.so.1 does not load")
    tap.run("weft", "run", *SAXPY, env={**env, "WEFT_DEVICE": ""})


def test_a_driver_that_lacks_functions():
    Path("old.c").write_text("int cuInit(unsigned flags) { return 0; }")
    env = library("libcuda.so.1", "old.c")
    tap.run("weft", "run", *SAXPY, "--device", "cuda", env=env, status=1, says="lacks cuDriverGetVersion")


def test_an_old_hip_gets_no_graphs():
    """This driver has one device and does nothing, but the real hiprtc is loaded for it, and then OpenCL's drivers."""
    names = set(re.findall(r"\bhip[A-Z]\w+", (tap.SOURCE / "backends/gpu/driver.h").read_text()))
    answers = {"hipGetDeviceCount": 1, "hipDeviceGetAttribute": 65536, "hipRuntimeGetVersion": "VERSION"}
    Path("idle.c").write_text(
        "".join(f"int {name}(int *to) {{ *to = {value}; return 0; }}\n" for name, value in answers.items())
        + "".join(f"int {name}(void) {{ return 0; }}\n" for name in names - set(answers))
    )
    for version, has_graphs in ((50221153, False), (50631061, True), (70253211, True)):
        env = {**library("libamdhip64.so.7", "idle.c", f"-DVERSION={version}"), "ROCM_PATH": ""}
        assert devices({**env, "WEFT_DEVICE": ""})["hip"]["native_graphs"] == has_graphs, version
    assert devices({**env, "WEFT_DEVICE": "cpu"})["cpu"]["available"], "this loads OpenCL before hiprtc"


def test_nvrtc_gets_the_builtins_of_its_own_toolkit():
    tap.need_compiler("sm_90")
    words = ["compile", SAXPY[0], "--target", "sm_90"]

    def loaded(env):
        return re.findall(
            r"calling init: (.*libnvrtc.*)", tap.run("weft", *words, env={**env, "LD_DEBUG": "libs"}).stderr
        )

    Path("lib64").mkdir()
    for path in map(Path, loaded({})):
        Path("lib64", path.name).symlink_to(path)
    assert [Path(path).parent for path in loaded({"CUDA_HOME": os.getcwd()})] == 2 * [Path("lib64").resolve()]


def test_a_fault_loses_the_gpu_and_not_the_process():
    if not devices({})["cuda"]["available"]:
        raise tap.Skip("there is no CUDA device")
    Path("wild.weft").write_text("KERNEL(k, OUT(int, x)) { EACH_INDEX(i) x[1L << 44] = 1; }")
    tap.run("weft", "run", "wild.weft", "k", "--range", 1, "x=zeros:1", "--device", "cuda", status=1, says="faulted")


def test_no_compiler():
    env = {"WEFT_CACHE": "cache", "WEFT_DEVICE": "cpu", "WEFT_CC": ""}
    tap.run("weft", "run", *SAXPY, env={**env, "PATH": "/none"}, status=1, says=["no C compiler", "WEFT_CC"])
    tap.run("weft", "run", *SAXPY, env={**env, "WEFT_CC": "c99z"}, status=1, says="c99z")
    tap.run("weft", "run", *SAXPY, env=env)
    tap.run("weft", "run", *SAXPY, env={**env, "PATH": "/none"})


def test_a_compiler_is_known_by_what_it_says():
    if not shutil.which("clang"):
        raise tap.Skip("clang is not installed")
    Path("script").write_text('#!/bin/sh\nexec clang "$@"\n')
    Path("script").chmod(0o700)
    tap.run("weft", "run", *SAXPY, env={"WEFT_CACHE": "cache", "WEFT_DEVICE": "cpu", "WEFT_CC": "./script"})


def test_only_an_old_gcc_is_watched_for_wrong_masks():
    for version, is_watched in (("13.3.0", True), ("14.1.0", False)):
        answer = f'[ "$1" != -v ] || exec printf "Target: any\\ngcc version {version}\\n"'
        Path(version).write_text(f'#!/bin/sh\n{answer}\necho "$@" >words\nexec gcc "$@"\n')
        Path(version).chmod(0o700)
        tap.run("weft", "run", *SAXPY, env={"WEFT_CACHE": "cache", "WEFT_DEVICE": "cpu", "WEFT_CC": f"./{version}"})
        assert ("-fdump-tree-vect" in Path("words").read_text()) == is_watched


def test_a_device_without_f64_or_64_bit_atomics():
    if not devices({})["opencl"]["available"]:
        raise tap.Skip("there is no OpenCL device")
    env = library("libOpenCL.so.1", tap.SOURCE / "t/stand-ins/opencl.c", "-ldl")
    env.update(REAL_OPENCL=tap.opencl_loader(), WEFT_DEVICE="opencl")

    def run(element, statement, **expected):
        Path("k.weft").write_text(f"KERNEL(k, INOUT({element}, x)) {{\n  EACH_INDEX(i) {statement};\n}}")
        return tap.run("weft", "run", "k.weft", "k", "--range", 4, "x=zeros:4", env=env, **expected)

    assert "max 1.5," in run("float", "atomic_add(x, 0.375 * sqrt(1))").stdout
    assert "max 3," in run("long", "x[i] = min(i, 9L)").stdout
    run("double", "x[i] = 1", status=1, says=["k.weft:1", "lacks 64-bit reals"])
    run("long", "atomic_add(x, 1L)", status=1, says=["k.weft:2", "lacks 64-bit atomics"])


tap.main(globals())
