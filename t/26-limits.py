"""Past each of the runtime's limits comes a refusal, within a cap on memory and on processor time."""

import resource
from pathlib import Path

import tap

KERNEL = "KERNEL(k, OUT(int, x)) { EACH_INDEX(i) x[i] = 1; }\n"


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def refused(text, says, file="k.weft", size="1", buffer="zeros:1", env=None):
    Path("k.weft").write_text(text)
    words = ["run", file, "k", "--device=cpu", "--range", size, f"x={buffer}"]
    tap.run("weft", *words, status=1, says=says, preexec_fn=cap, env={"WEFT_THREADS": "2", **(env or {})})


def test_an_endless_file():
    refused("", "larger than 64 MiB", file="/dev/zero")


def test_includes_that_double_at_each_level():
    for level in range(40):
        Path(f"{level}.h").write_text(f'#include "{level + 1}.h"\n' * 2)
    Path("40.h").touch()
    refused('#include "0.h"\n' + KERNEL, "more than 64 MiB")


def test_includes_too_deep():
    for level in range(100):
        Path(f"{level}.h").write_text(f'#include "{level + 1}.h"\n')
    refused('#include "0.h"\n' + KERNEL, "more than 64 files deep")


def test_too_many_parameters():
    values = "".join(f"VALUE(int, v{i}), " for i in range(70))
    refused(KERNEL.replace("OUT", values + "OUT"), "63")


def test_arguments_too_large():
    refused("typedef struct { int v[1000]; } big;\n" + KERNEL.replace("OUT", "VALUE(big, b), OUT"), "3968")


def test_a_group_or_its_memory_too_large():
    refused(KERNEL.replace("OUT", "GROUP(128, 64), OUT"), "4096")
    refused(KERNEL.replace("OUT", "GROUP(1), SHARED(int, s, 5000000), OUT"), "16777216")


def test_a_range_or_a_buffer_too_large():
    refused(KERNEL, "2^62", size="4e9x4e9x4e9")
    refused(KERNEL, "memory", buffer="zeros:1e15")


def test_too_many_threads():
    refused(KERNEL, "4096", env={"WEFT_THREADS": "5000"})


tap.main(globals())
