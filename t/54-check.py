"""weft check: a gallery of wrong kernels, one for each kind of finding, and Weft's own, in which it finds nothing."""

import json
import shutil
from pathlib import Path

import tap
from kernel_files import variants

HEAD = (
    "FUNCTION void bump(float *p) { p[0] += 1; } FUNCTION void put(GLOBAL float *p) { *p = 1; } "
    "FUNCTION float peek(float *p) { return *p; } "
    "KERNEL(k, GROUP(8), IN(float, x), OUT(float, y), SHARED(float, s, 9)) {\n"
)


def need_tools():
    if not shutil.which("clang-query") or not shutil.which("oclgrind"):
        raise tap.Skip("clang-query or Oclgrind is not installed")


def check(first, second, finding, *more):
    """The finding is on the second of the two lines."""
    need_tools()
    Path("k.weft").write_text(f"{HEAD}{first}\n{second}\n}}\n")
    words = ["check", "k.weft", "k", "--range", 16, "x=ones:16", "y=zeros:16", "--json", *more]
    found = json.loads(tap.run("weft", *words, status=1 if finding else 0).stdout)
    assert any(it["place"] == "k.weft:3" and finding in it["finding"] for it in found) if finding else not found, found


def test_a_read_out_of_bounds():
    check("", "EACH_INDEX(i) y[i] = x[i + 1];", "a read out of the bounds of a buffer")


def test_a_write_out_of_shared_memory():
    check("", "EACH_ITEM s[local_id(0) + (int)x[0] * 2] = 1; EACH_INDEX(i) y[i] = s[i % 4 + 2];", "a write out of the")


def test_a_race_within_a_phase():
    check("EACH_ITEM s[local_id(0)] = 0;", "EACH_INDEX(i) y[i] = s[7 - i % 8] + (s[i % 8] = x[i]);", "within a phase")


def test_a_race_between_groups():
    check("", "EACH_FIRST(1) y[0] += x[group_id(0)];", "a race on a buffer between groups")


def test_shared_memory_that_nothing_wrote():
    for more in [], ["--optimise"]:
        check("EACH_ITEM s[local_id(0)] = 1;", "EACH_INDEX(i) y[i] = s[local_id(0) + 1];", "nothing wrote", *more)


def test_what_goes_wrong_in_a_built_in_has_the_callers_line():
    check("", "EACH_INDEX(i) atomic_add(&y[i + 1], 1);", "out of the bounds of a buffer")
    check("EACH_ITEM s[local_id(0)] = 1;", "EACH_INDEX(i) y[i] = fmax(sqrt(s[local_id(0) + 1]), 1);", "nothing wrote")
    check("", "EACH_ITEM local_atomic_add(&s[local_id(0) / 2], 1);", "nothing wrote")


def test_volatile_does_not_excuse_a_race():
    first = "volatile LOCAL float *v = s; EACH_ITEM s[local_id(0)] = 1;"
    check(first, "EACH_FIRST(4) v[local_id(0)] += v[local_id(0) + 1];", "within a phase")


def test_a_kernel_with_as_much_shared_memory_as_a_gpu_has():
    need_tools()
    Path("k.weft").write_text("KERNEL(k, GROUP(8), SHARED(float, s, 12000)) {\n  EACH_ITEM s[local_id(0)] = 1;\n}\n")
    assert tap.run("weft", "check", "k.weft", "k", "--range", 8).stdout == "nothing found\n"


def test_a_check_that_was_cut_short_is_not_called_clean():
    """The simulator takes each atomic load for a race, and reports only so many."""
    need_tools()
    body = "EACH_ITEM atomic_add(y, 1);"
    Path("k.weft").write_text(f"KERNEL(k, GROUP(64), INOUT(float, y)) {{\n{body}\n}}\n")
    words = ["check", "k.weft", "k", "--range", 64, "y=zeros:1"]
    assert tap.run("weft", *words).stdout == "nothing found\n"
    assert tap.run("weft", *words, env={"OCLGRIND_MAX_ERRORS": "5"}, status=1, says="stopped looking").stdout == ""


def test_a_division_with_its_remainder_hides_nothing():
    divide = (
        "const int n = (int)x[0] + 2; EACH_ITEM s[local_id(0)] = (int)x[local_id(0)] / n * 5 + (int)x[local_id(0)] % n;"
    )
    check(divide, "EACH_INDEX(i) y[i] = s[local_id(0)];", "")
    check(divide, "EACH_INDEX(i) y[i] = s[local_id(0) + 1];", "nothing wrote")
    check(divide, "EACH_INDEX(i) y[i / 2] = s[local_id(0)];", "a race")


def test_a_kernel_without_its_range_is_wrong_usage():
    tap.run("weft", "check", "k.weft", "k", status=2, says="needs its --range")


def test_a_store_outside_a_phase():
    check("", "y[group_id(0)] = 1;", "a store outside a phase")
    check("", "(y + 1)[group_id(0)] = 1;", "a store outside a phase")
    check("", "put(&y[group_id(0)]);", "a store outside a phase")


def test_a_phase_that_changes_the_groups_variables():
    check("float sum = 0;", "EACH_INDEX(i) sum += x[i];", "a variable of the group's")
    check("int counts[2] = {0, 0};", "EACH_INDEX(i) counts[i % 2]++;", "a variable of the group's")
    check("struct { int n; } tally = {0};", "EACH_ITEM tally.n = 1;", "a variable of the group's")
    check("struct { int n[2][2]; } tally = {0};", "EACH_ITEM tally.n[1][0] = 1;", "a variable of the group's")
    check("int mine[8];", "EACH_ITEM mine[local_id(0)] = 1;", "a variable of the group's")
    check("float sum = 0;", "EACH_ITEM bump(&sum);", "a variable of the group's")
    check("float sum = 0; bump(&sum); PRIVATE(float, v);", "EACH_ITEM { MY(v) = peek(&sum); bump(&MY(v)); }", "")


def test_waiting_inside_a_phase():
    check("", "EACH_INDEX(i) while (atomic_load(y) == 0) {}", "waits inside a phase")


def test_a_right_kernel_with_collectives_and_atomics():
    check(
        "PRIVATE(float, v); EACH_INDEX(i) MY(v) = sin(x[i]);", "float t = group_sum(v); EACH_ITEM atomic_add(y, t);", ""
    )


def test_wefts_own_sources_are_portable():
    need_tools()
    for words in {words[0]: words for words in variants()}.values():
        assert tap.run("weft", "check", *words, cwd=tap.SOURCE).stdout == "nothing found\n"


def test_right_kernels_run_clean():
    need_tools()
    results = ["out=zeros:2000", "ballots=zeros:128"]
    for words in (
        ["saxpy.weft", "saxpy", "--range", 300, "a=2", "x=ones:300", "y=ones:300"],
        ["transpose.weft", "transpose", "--range", "20x30", "a=random:600", "b=zeros:600"],
        ["darts.weft", "darts", "--range", 50, "seed=1", "inside=zeros:50"],
        ["../t/kernels/dialect.weft", "helpers", "--range", 96, "x=arange:96"],
        ["../t/kernels/atomics.weft", "in_shared", "--range", 200, "cells=zeros:20"],
        ["../t/kernels/collectives.weft", "collectives", "--range", "32x4", "in=random:128", "turns=2", *results],
        ["centre.weft", "centre", "--range", 100, "x=random:100"],
    ):
        assert tap.run("weft", "check", *words, cwd=tap.SOURCE / "examples").stdout == "nothing found\n"


tap.main(globals())
