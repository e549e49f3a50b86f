"""Installs the library in a temporary folder, builds each example against it, and runs it on every device."""

import functools
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import tap

EXAMPLES = tap.SOURCE / "examples"
STAGE = tempfile.TemporaryDirectory()
CUDA = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))


@functools.cache
def installed():
    """The environment of a user of the installed library."""
    parts = ["libLTLIBRARIES", "includeHEADERS", "pkgincludeHEADERS", "pkgconfigDATA", "dist_binSCRIPTS"]
    only = ["lib_LTLIBRARIES=libweft.la", "include_HEADERS=include/weft.h", "pkgconfig_DATA=weft.pc"]
    make = ["make", "-C", tap.BUILD, f"DESTDIR={STAGE.name}", *only, *(f"install-{part}" for part in parts)]
    subprocess.run(make, check=True, capture_output=True, env={**os.environ, "MAKEFLAGS": ""})
    (description,) = Path(STAGE.name).rglob("weft.pc")
    description.write_text(re.sub(r"(?m)^(\w+)=/", rf"\1={STAGE.name}/", description.read_text()))
    library = next(Path(STAGE.name).rglob("libweft.so")).parent
    search = f"{library}:{CUDA}/lib64:{os.environ.get('LD_LIBRARY_PATH', '')}"
    return {**os.environ, "PKG_CONFIG_PATH": str(description.parent), "LD_LIBRARY_PATH": search}


def call(*words, **options):
    if not shutil.which(words[0]):
        raise tap.Skip(f"{words[0]} is not installed")
    done = subprocess.run(words, capture_output=True, text=True, check=False, **{"env": installed(), **options})
    assert done.returncode == 0, f"{words}\n{done.stdout}{done.stderr}"
    return done.stdout.strip()


def build(compiler, source, *flags, static=False):
    found = shlex.split(call("pkg-config", "--cflags", "--libs", *["--static"] * static, "weft"))
    found = ["-l:libweft.a" if static and word == "-lweft" else word for word in found]
    call(compiler, "-Wall", "-Wextra", "-Werror", EXAMPLES / source, *found, *flags, "-o", "example")
    return os.path.abspath("example")


def check(wanted, *command, folder=EXAMPLES):
    for device in tap.devices():
        assert call(*command, cwd=folder, env={**installed(), "WEFT_DEVICE": device}) == wanted, device
    env = {**installed(), "WEFT_DEVICE": "abacus"}
    failed = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=False)
    assert failed.returncode == 1 and '"abacus"' in failed.stderr, failed.stderr


def test_saxpy():
    check("1999", build("cc", "01-saxpy.c", "-std=c11", "-pedantic"))


def test_transpose_with_the_static_library():
    check("row 49 is 49, 149 ... 2949", build("cc", "02-transpose.c", static=True))


def test_centre():
    check("outside 1, whole group -63, ragged group -35", build("cc", "03-centre.c"))


def test_pi():
    check("pi is about 3.14", build("cc", "04-pi.c"))


def test_graph():
    check("the middle has 50.0 degrees", build("cc", "05-graph.c"))


def test_streams():
    check("the parts add up to 12", build("cc", "06-streams.c"))


def test_cpp():
    check("0 1 1 4 4", build("c++", "07-cpp.cpp", "-std=c++11", "-pedantic"))


def test_fortran():
    check("3000.0", build("gfortran", "08-fortran.f90", "-std=f2018"))


def test_python():
    check("4996.0", sys.executable, EXAMPLES / "09-python.py")


def test_cmake():
    call("cmake", "-S", EXAMPLES / "10-cmake", "-B", ".")
    call("cmake", "--build", ".")
    check("1000", os.path.abspath("embedded"), folder="/")


def test_cublas():
    if not (CUDA / "include/cublas_v2.h").exists():
        raise tap.Skip("cuBLAS is not installed")
    program = build("c++", "11-cublas.cpp", f"-isystem{CUDA}/include", f"-L{CUDA}/lib64", "-lcublas", "-lcudart")
    if "cuda:0" not in tap.devices():
        raise tap.Skip("it builds, but there is no CUDA device")
    assert call(program) == "1040"


def test_a_host_pointer_is_no_argument():
    Path("wrong.c").write_text("#include <weft.h>\nvoid f(float *x) { weft_launch(0, 0, weft_range(1), ARGUMENT); }")
    for language in ("c", "c++"):
        words = ["cc", "-fsyntax-only", "-x", language, "wrong.c", *shlex.split(call("pkg-config", "--cflags", "weft"))]
        call(*words, "-DARGUMENT=*x")
        assert subprocess.run([*words, "-DARGUMENT=x"], capture_output=True, check=False).returncode


def test_only_the_declared_functions_are_exported():
    installed()
    symbols = call("nm", "-D", "--defined-only", next(Path(STAGE.name).rglob("libweft.so")))
    headers = "".join(path.read_text() for path in Path(STAGE.name).rglob("*.h"))
    assert {line.split()[-1] for line in symbols.splitlines()} == set(
        re.findall(r"WEFT_API [^(]*?(weft_\w+)\(", headers)
    )


tap.main(globals())
