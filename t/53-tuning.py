"""The tool's help in tuning: weft compile's reports, and sweeps in weft compare."""

import json
import os
import shutil
from pathlib import Path

import tap
from kernel_files import variants

PHASES = """KERNEL(widened, IN(float, x), OUT(float, y)) {
  EACH_INDEX(i) y[i] = 0.1 * x[i];
}
KERNEL(hard, GROUP(64), IN(float, x), OUT(float, y)) {
  EACH_INDEX(i) y[i] = sin(x[i]) * 0.5F;
  EACH_INDEX(i) y[i] += tgamma(x[i]);
}
KERNEL(meant, IN(float, x), OUT(double, y)) { EACH_INDEX(i) y[i] = 0.1 * x[i]; }
KERNEL(greedy, GROUP(256), OUT(int, y), SHARED(int, s, 10000)) {
  EACH_ITEM s[local_id(0) * 7] = 1;
  EACH_ITEM y[local_id(0)] = s[y[local_id(0)]];
}
"""


def report(*words, **options):
    Path("k.weft").write_text(PHASES)
    return tap.run("weft", "compile", "k.weft", *words, **options).stdout


def check_phases(compiler):
    if not shutil.which(compiler):
        raise tap.Skip(f"{compiler} is not installed")
    phases = {phase["line"]: phase for phase in json.loads(report("--json", env={"WEFT_CC": compiler}))["phases"]}
    assert phases[2]["simd"] and phases[5]["simd"] and phases[5]["reason"] is None
    assert not phases[6]["simd"] and ("tgamma" in phases[6]["reason"] or "call" in phases[6]["reason"]), phases


def test_gcc_says_which_phases_are_simd_and_why_not():
    check_phases("gcc")


def test_clang_says_so_too():
    check_phases("clang")


def test_f64_is_pointed_out_only_among_f32_parameters():
    lines = [kernel["f64_line"] for kernel in json.loads(report("--json", env={"WEFT_CC": "gcc"}))["kernels"]]
    assert lines == [2, None, None, None]


def test_f64_is_found_wherever_it_hides():
    Path("helpers.weft").write_text("FUNCTION float twice(float x) {\n  return x * 2.1;\n}\n")
    values = ["twice(x[i])", "pow(x[i], 3)", "sin(M_PI * i)", "(double)x[i] * x[i] + 1", "x[i] > 0.5 ? 1.0 : 0.0"]
    kernels = [
        f"KERNEL(k{i}, IN(float, x), OUT(float, y)) {{ EACH_INDEX(i) y[i] = {it}; }}" for i, it in enumerate(values)
    ]
    name = 'a:1 "é?".weft'
    Path(name).write_text("\n".join(['#include "helpers.weft"', *kernels, ""]))
    got = json.loads(tap.run("weft", "compile", name, "--json", env={"WEFT_CC": "gcc"}).stdout)
    places = [(it["f64_file"], it["f64_line"]) for it in got["kernels"]]
    assert places == [("helpers.weft", 2), (name, 3), (name, 4), (name, 5), (None, None)], places
    assert [(it["file"], it["line"]) for it in got["phases"]] == [(name, line) for line in range(2, 7)], got


def check_occupancy(target, greedy):
    tap.need_compiler(target)
    first, again = (report("--json", "--target", target, env={"WEFT_CC": "gcc"}) for _ in range(2))
    assert again == first, "a vendor's cache must not lose the figures"
    kernels = json.loads(first)["kernels"]
    assert [kernels[0]["occupancy_percent"], kernels[3]["occupancy_percent"]] == [100, greedy]
    assert kernels[0]["f64_line"] == 2


def test_occupancy_on_nvidia():
    check_occupancy("sm_90", 62)  # five groups of 8 waves fit 228 KiB, of 64 waves


def test_occupancy_on_amd():
    check_occupancy("gfx90a", 12)  # one group of 4 waves fits 64 KiB, of 32 waves


def check_spills(target):
    tap.need_compiler(target)
    own = [words for words in variants() if words[0].startswith(("kernels/core/", "kernels/bench/"))]
    assert len(own) >= 5
    for words in own:
        done = tap.run("weft", "compile", *words, "--target", target, "--json", cwd=tap.SOURCE)
        assert all(it["spill_bytes"] == it["stack_bytes"] == 0 for it in json.loads(done.stdout)["kernels"]), done


def test_the_algorithms_do_not_spill_on_gfx90a():
    check_spills("gfx90a")


def test_the_algorithms_do_not_spill_on_gfx942():
    check_spills("gfx942")


def assembly(target, disassembler):
    tap.need_compiler(target)
    if not shutil.which(disassembler):
        raise tap.Skip(f"{disassembler} is not installed")
    return report("--assembly", "--target", target)


def test_assembly_for_the_cpu():
    assert "<run_weft_entry_widened>:" in assembly("cpu", "objdump")


def test_assembly_for_nvidia():
    assert "DMUL" in assembly("sm_90", "nvdisasm")


def test_assembly_for_amd():
    assert "v_mul_f64" in assembly("gfx90a", "llvm-objdump")


def test_a_sweep_is_checked_and_ranked_on_each_device():
    Path("k.weft").write_text("""static_assert(TURNS >= 0, "negative");
        KERNEL(k, OUT(uint, x)) { EACH_INDEX(i) {
          uint s = i | 1;
          for (int k = 0; k < TURNS; k++) s = s * s + 2;
          x[i] = s % 2 + WRONG; } }""")
    words = ["compare", "k.weft", "k", "--range", 1, "x=zeros:1", "--json", "--repeat", 3]
    if os.environ.get("WEFT_DEVICE"):
        words += ["--device", *tap.devices()]
    done = tap.run("weft", *words, "--sweep", "TURNS=-1,20000000,1", "--sweep", "WRONG=0,1", status=1, says="negative")
    rows = json.loads(done.stdout)["devices"]
    for spec in {row["spec"] for row in rows}:
        own = [row for row in rows if row["spec"] == spec]
        assert [row["defines"] for row in own[:2]] == ["-DTURNS=1 -DWRONG=0", "-DTURNS=20000000 -DWRONG=0"]
        assert [row["status"] for row in own[2:]] == ["differs", "differs", "failed", "failed"]
    tap.run("weft", *words, "--sweep", "TURNS", status=2, says="TILE=8,16,32")


def test_clang_reports_on_a_file_beside_the_working_folder():
    if not shutil.which("clang"):
        raise tap.Skip("clang is not installed")
    Path("elsewhere").mkdir()
    source = Path(shutil.copy(tap.SOURCE / "examples/saxpy.weft", ".")).resolve()
    assert f"{source}:3: SIMD" in tap.run("weft", "compile", source, cwd="elsewhere", env={"WEFT_CC": "clang"}).stdout


tap.main(globals())
