"""Compiles every snippet of C in the runtime's manual. One with a KERNEL or a FUNCTION is in the dialect."""

import re
import subprocess
from pathlib import Path

import tap

PAGES = [
    "README.md",
    *(f"docs/{name}.md" for name in ("tutorial", "dialect", "kernel-library", "stepper", "host", "porting", "tuning")),
]
SURROUNDINGS = """#include <stdio.h>
#include <weft.h>
void snippet(weft_device *device, weft_stream *stream, weft_module *module, weft_kernel *kernel, weft_buffer *x,
             weft_buffer *y, long n) {{
{}
}}
"""


def snippets(in_dialect):
    found = [text for page in PAGES for text in re.findall(r"(?s)```c\n(.*?)```", (tap.SOURCE / page).read_text())]
    chosen = [text for text in found if bool(re.search(r"KERNEL\(|FUNCTION ", text)) == in_dialect]
    assert chosen
    return chosen


def test_kernels_compile():
    for text in snippets(in_dialect=True):
        Path("snippet.weft").write_text(text)
        tap.run("weft", "compile", "snippet.weft")


def test_host_code_compiles():
    for text in snippets(in_dialect=False):
        whole = text if "int main" in text else SURROUNDINGS.format(text)
        words = ["cc", "-fsyntax-only", "-Wall", "-Wno-unused", "-Werror", f"-I{tap.SOURCE}/include", "-x", "c", "-"]
        done = subprocess.run(words, input=whole, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr


def test_the_tutorials_sum_is_right():
    Path("sum.weft").write_text("".join(text for text in snippets(in_dialect=True) if "KERNEL(sum_" in text))
    for name, groups in (("sum_tree", 4), ("sum_tiles", 1)):
        words = ["sum.weft", name, "--range", groups * 256, "n=1000", "x=ones:1000", f"sums=zeros:{groups}"]
        tap.run("weft", "compare", *words)
        assert f"mean {1000 // groups}\n" in tap.run("weft", "run", *words).stdout


def test_links_lead_somewhere():
    for page in [tap.SOURCE / "README.md", tap.SOURCE / "examples/README.md", *(tap.SOURCE / "docs").glob("*.md")]:
        for link in re.findall(r"\]\(([^):# ]+)[^):]*\)", page.read_text()):
            assert (page.parent / link).exists(), f"{page}: {link}"


tap.main(globals())
