"""Weft declares the vendors' functions and constants itself. These tests hold them against the real headers."""

import os
import subprocess

import tap


def check(vendor, header, *flags):
    compiler = ["c++", "-std=c++17", "-w", "-fsyntax-only", f"-DCHECK_{vendor}", *flags, "-x", "c++"]
    if subprocess.run(
        [*compiler, "-"], input=f"#include <{header}>".encode(), capture_output=True, check=False
    ).returncode:
        raise tap.Skip(f"{header} is not installed")
    done = subprocess.run([*compiler, tap.SOURCE / "t/headers.cpp"], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


def test_hip():
    check("HIP", "hip/hiprtc.h", "-D__HIP_PLATFORM_AMD__", f"-I{os.environ.get('ROCM_PATH', '/opt/rocm')}/include")


def test_cuda():
    check("CUDA", "nvrtc.h", f"-I{os.environ.get('CUDA_HOME', '/usr/local/cuda')}/include")


def test_opencl():
    check("OPENCL", "CL/cl_ext.h")


tap.main(globals())
