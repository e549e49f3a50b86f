"""Every kernel file of the repository, with options under which it compiles.

A file that needs options has lines in t/variants/*.txt: its path from the top folder, then the options.
"""

import json
import re
import shlex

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


def compiled_kernels(target, path, *options):
    """The report on each kernel of a file, whose path may start at the top folder."""
    tap.need_compiler(target)
    return json.loads(tap.run("weft", "compile", tap.SOURCE / path, *options, "--target", target, "--json").stdout)[
        "kernels"
    ]
