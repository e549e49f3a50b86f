"""WEFT_PROFILE, WEFT_TRACE and WEFT_DEBUG, on programs that know nothing of them."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import tap

SAXPY = ["saxpy", "--range", "1000", "a=2", "x=ones:1000", "y=ones:1000"]


def test_the_summary_counts_each_kernel():
    for device in tap.devices():
        words = ["run", tap.SOURCE / "examples/saxpy.weft", *SAXPY, "--repeat", 700, "--device", device]
        summary = tap.run("weft", *words, env={"WEFT_PROFILE": "1"}, says=f"profile of {device}").stderr
        total, calls, mean, least, most = map(float, re.search(r"(?m)^(.*) kernel +saxpy$", summary)[1].split())
        assert calls == 701 and least <= mean <= most and abs(1000 * total - calls * mean) < 0.06 * calls
        assert re.search(r"(?m) 702 .* memory +write$", summary), summary
    assert not tap.run("weft", *words, env={"WEFT_PROFILE": "0"}).stderr


def test_the_trace_holds_graphs_and_their_commands_in_order():
    for device in tap.devices():
        env = {"WEFT_TRACE": "trace.json", "WEFT_DEVICE": device, "WEFT_TEST": "live_values"}
        assert "ok 1" in tap.run("t/21-graphs", env={**env, "WEFT_SOURCE": str(tap.SOURCE)}).stdout
        spans = [event for event in json.loads(Path("trace.json").read_text()) if event["ph"] == "X"]
        assert not {span["tid"] for span in spans} & {0, spans[0]["pid"]}, "Perfetto would merge that track"
        graphs = [span for span in spans if span["cat"] == "graph"]
        kernels = [span for span in spans if span["cat"] == "kernel"]
        assert [span["name"] for span in kernels] == ["slow", "add", "map", "fill"] * 50
        assert len(graphs) == 50 and all(graph["args"] == {"commands": 4} for graph in graphs)
        assert any(span["cat"] in ("compile", "load") and span["name"].endswith("simple.weft") for span in spans)
        for index, span in enumerate(kernels):
            graph = graphs[index // 4]
            assert graph["ts"] - 2 <= span["ts"] <= span["ts"] + span["dur"] <= graph["ts"] + graph["dur"] + 2


def test_names_stay_text_and_a_bad_path_is_an_error():
    name = 'a "b"\\ é.weft'
    shutil.copy(tap.SOURCE / "examples/saxpy.weft", name)
    tap.run("weft", "run", name, *SAXPY, "--device", "cpu", env={"WEFT_TRACE": "trace-%p.json"})
    (trace,) = Path().glob("trace-[0-9]*.json")
    assert name in [event["name"] for event in json.loads(trace.read_text())]
    tap.run("weft", "run", name, *SAXPY, env={"WEFT_TRACE": "no/trace.json"}, status=1, says=["WEFT_TRACE", "no/trace"])


def test_gdb_stops_in_a_kernel_and_sees_its_variables():
    if not shutil.which("gdb"):
        raise tap.Skip("gdb is not installed")
    Path("k.weft").write_text("KERNEL(k, VALUE(int, n), OUT(int, x)) {\n  EACH_INDEX(i) {\n    x[i] = n * i;\n  }\n}\n")
    script = ["set breakpoint pending on", "set environment WEFT_DEBUG 1", "break k.weft:3 if i == 6", "run", "p n * i"]
    words = ["--args", tap.BUILD / "weft", "run", "k.weft", "k", "--range", "9", "n=7", "x=zeros:9", "--device", "cpu"]
    commands = [word for line in script for word in ("-ex", line)]
    done = subprocess.run(["gdb", "-batch", "-nx", *commands, *words], capture_output=True, text=True, check=False)
    assert "$1 = 42" in done.stdout and "x[i] = n * i;" in done.stdout, done.stdout + done.stderr


tap.main(globals())
