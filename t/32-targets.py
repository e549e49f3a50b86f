"""Every kernel in the repository compiles for AMD's two wave sizes and for NVIDIA, with the vendors' own compilers.

A file that needs options has lines in t/variants/*.txt: its path from the top folder, then the options.
"""

import json
import re
import shlex
import subprocess

import tap


def variants():
    lists = sorted((tap.SOURCE / "t/variants").glob("*.txt"))
    listed = [shlex.split(line) for path in lists for line in path.read_text().splitlines() if line.strip()]
    texts = {
        str(path.relative_to(tap.SOURCE)): path.read_text()
        for folder in ("bench", "examples", "kernels", "t/kernels")
        for path in sorted((tap.SOURCE / folder).rglob("*.weft"))
    }
    included = {name.split("/")[-1] for text in texts.values() for name in re.findall(r'#include ["<](.*)[">]', text)}
    named = {words[0] for words in listed}
    return listed + [
        [path]
        for path, text in texts.items()
        if "KERNEL(" in text and path not in named and path.split("/")[-1] not in included
    ]


def check(target):
    probe = [tap.BUILD / "weft", "compile", tap.SOURCE / "examples/saxpy.weft", "--target", target]
    problem = subprocess.run(probe, capture_output=True, text=True, check=False).stderr
    if "there is no compiler" in problem:
        raise tap.Skip(problem.strip())
    for words in variants():
        report = json.loads(tap.run("weft", "compile", *words, "--target", target, "--json", cwd=tap.SOURCE).stdout)
        assert report["kernels"], words
        assert all(kernel["registers"] >= 0 and kernel["spill_bytes"] >= 0 for kernel in report["kernels"]), words


def test_for_waves_of_64():
    check("gfx90a")


def test_for_waves_of_32():
    check("gfx1030")


def test_for_nvidia():
    check("sm_90")


def test_an_unknown_architecture_is_an_error():
    for target in ("gfx9999", "sm_1", "m68k"):
        tap.run("weft", "compile", tap.SOURCE / "examples/saxpy.weft", "--target", target, status=1, says=target)


tap.main(globals())
