"""weft bench: its timer, its own cases, programs that go wrong, and the files that it writes, merges and compares."""

import csv
import json
import os
import shutil
import signal
import subprocess
import time
from html.parser import HTMLParser
from pathlib import Path

import tap

TRICKY = "=1+1</td><script>alert('\"%s\"')</script>&amp; é"


def result(name, seconds=1e-3, **more):
    return {
        "program": "weft",
        "name": name,
        "precision": "f32",
        "size": "large",
        "status": "right",
        "seconds": seconds,
        **more,
    }


def save(path, results, **device):
    entry = {"machine": "here", "spec": "cpu", "name": "A chip", "units": 2, "results": results, **device}
    Path(path).write_text(json.dumps({"format": "weft-bench", "version": 1, "devices": [entry]}))
    return path


def rows_of(*words, status=0):
    return list(csv.DictReader(tap.run("weft", "bench", *words, "--csv", "-", status=status).stdout.splitlines()))


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(Path(path).read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def install(**scripts):
    """A copy of the tool in this folder, beside shell scripts that stand for the applications."""
    shutil.copy(tap.BUILD / "weft", "weft")
    for name, script in scripts.items():
        Path(f"weft-{name}").write_text(f"#!/bin/sh\n{script}\n")
        Path(f"weft-{name}").chmod(0o755)
    return Path("weft").resolve()


def test_the_timer_takes_a_median_and_leaves_out_resets():
    done = tap.run(
        "t/bench-driver", "--bench", "small", "--device", "cpu", "--seconds", 0.5, "--json", status=1, says="not 42"
    )
    wrong, nap, absent = json.loads(done.stdout)["results"]
    assert (wrong["status"], wrong["seconds"]) == ("wrong", None)
    assert nap["status"] == "right" and nap["samples"] >= 3 and 0.002 <= nap["seconds"] < 0.02, nap
    assert (absent["status"], absent["reason"]) == ("skipped", "it is not here")
    tap.run("t/bench-driver", "--bench", "small", "--device", "cpu", "--only", "nothing", status=1, says="no case")


def test_the_tools_cases_are_right_at_a_ragged_size():
    for device in tap.devices(quick=True):
        for precision in "f32", "f64":
            words = ["--device", device, "--precision", precision, "--scale", 1.37, "--seconds", 0, "--json"]
            results = json.loads(tap.run("weft", "--bench", "small", *words).stdout)["results"]
            assert len(results) == 16 and all(it["status"] == "right" and it["seconds"] > 0 for it in results), results


def test_every_program_is_right_at_the_least_scale():
    words = ["--device", "cpu", "--size", "small", "--precision", "f64", "--scale", 0.001, "--seconds", 0]
    assert "wrong" not in tap.run("weft", "bench", *words).stdout


def test_kernels_that_were_compiled_wrongly_get_no_time():
    faults = {
        "triad": r"s/b\[i\] + s/b[i] - s/",
        "copy": r"s/to\[i\] = from\[i\];/if (i != 77777) &/",
        "sort": r"s/held_values\[d . LINE + k\]/1 + &/",
    }
    script = "; ".join(faults.values())
    Path("cc").write_text(
        f"""#!/bin/sh\nfor f; do case $f in *.c) sed -i '{script}' "$f";; esac; done\nexec cc "$@"\n"""
    )
    Path("cc").chmod(0o755)
    words = ["--bench", "small", "--device", "cpu", "--precision", "f32", "--seconds", 0, "--json", "--only=matmul"]
    env = {"WEFT_CC": os.path.abspath("cc"), "WEFT_CACHE": os.path.abspath("cache")}
    done = tap.run("weft", *words, *(f"--only={it}" for it in faults), env=env, status=1, says="element 77777")
    assert {it["name"] for it in json.loads(done.stdout)["results"] if it["seconds"] is None} == set(faults), done


def test_a_run_is_saved_and_shown_again():
    words = ["--program", "weft", "--device", "cpu", "--size", "small", "--precision", "f32", "--seconds", 0]
    shown = tap.run("weft", "bench", *words, "--scale", 0.5, "--machine", TRICKY, "-o", "run.json").stdout
    assert "roofline: " in shown and "GB/s" in shown and "multiply-add" in shown
    assert tap.run("weft", "bench", "run.json").stdout == shown
    (device,) = json.loads(Path("run.json").read_text())["devices"]
    assert device["machine"] == TRICKY and device["units"] >= 1
    copies = [it["problem"] for it in device["results"] if it["name"] == "copy"]
    assert copies == [f"{2**16} elements", f"{2**26} elements"], "the roofline keeps its size"
    assert {it["name"] for it in device["results"] if it["size"] == "large"} == {"copy", "triad", "multiply-add"}


def test_programs_that_go_wrong_do_not_stop_the_others():
    tool = install(
        ensemble="echo last words >&2; kill -SEGV $$",
        geodesic="exec sleep 600",
        ilu="echo no memory >&2; exit 1",
        mpm="echo this is no JSON",
        spin=f'exec "{tap.BUILD}/t/bench-driver" "$@"',
    )
    programs = [f"--program=weft-{name}" for name in ("ensemble", "geodesic", "ilu", "mpm", "spin")]
    words = [
        "--device",
        "cpu,cpu",
        "--size",
        "tiny",
        "--timeout",
        2,
        "--jobs",
        10,
        "-o",
        "run.json",
        "--html",
        "run.html",
    ]
    shown = tap.run(tool, "bench", *programs, *words, status=1).stdout
    first, second = json.loads(Path("run.json").read_text())["devices"]
    assert first["results"] == second["results"]
    results = sorted(first["results"], key=lambda it: it["program"])
    found = [(it["program"][5:], it["status"]) for it in results if it["precision"] == "f32"]
    expected = [("ensemble", "crashed"), ("geodesic", "hung"), ("ilu", "failed"), ("mpm", "failed")]
    assert found == [*expected, ("spin", "wrong"), ("spin", "right"), ("spin", "skipped")], found
    for text in shown, Page("run.html").text:
        assert all(words in text for words in ("last words; Segmentation fault", "no memory", "--timeout", "not 42")), (
            text
        )


def test_programs_set_up_together_and_are_timed_alone():
    script = """echo start >>log
until [ $(grep -c start log) = 4 ]; do sleep 0.02; done
turn() { printf . >&0; head -c 1 >/dev/null; }
for case in 1 2; do
  turn; echo timing >>log; sleep 0.05; echo timed >>log; turn
  sleep 0.0$(($$ % 8)); echo other >>log
done
echo '{"version": 1, "results": []}'"""
    tool = install(spin=script, mpm=script)
    words = ["--program=weft-spin", "--program=weft-mpm", "--device", "cpu", "--size", "tiny", "--timeout", 20]
    tap.run(tool, "bench", *words, "--jobs", 4)
    assert Path("log").read_text().split() == ["start"] * 4 + (["timing", "timed"] * 4 + ["other"] * 4) * 2
    driver = ["t/bench-driver", "--bench", "small", "--device", "cpu", "--only", "nap", "--turns"]
    tap.run(*driver, stdin=subprocess.DEVNULL, status=1, says="needs 'weft bench'")


def test_a_device_that_admits_one_process_is_measured():
    nap = f'"{tap.BUILD}/t/bench-driver" --only nap "$@"'
    refuse, linger = "{ : >refused; exit 1; }", "until [ -e refused ]; do sleep 0.02; done"
    tool = install(spin=f"mkdir taken || {refuse}; {nap}; {linger}; rmdir taken")
    words = ["--program", "weft-spin", "--device", "cpu", "--size", "tiny", "--jobs", 2, "--json"]
    (device,) = json.loads(tap.run(tool, "bench", *words).stdout)["devices"]
    assert sorted((it["precision"], it["status"]) for it in device["results"]) == [("f32", "right"), ("f64", "right")]


def test_an_interrupt_ends_the_child_and_keeps_older_results():
    tool = install(spin="echo $$ >child.tmp; mv child.tmp child; exec sleep 600")
    Path("run.json").write_text("older")
    words = ["bench", "--program", "weft-spin", "--device", "cpu", "--size", "tiny", "--jobs=1", "-o", "run.json"]
    with subprocess.Popen([tool, *words], stderr=subprocess.DEVNULL) as process:
        while not Path("child").exists() and process.poll() is None:
            time.sleep(0.02)
        process.terminate()
        assert process.wait(60) == -signal.SIGTERM
    assert not os.path.exists(f"/proc/{int(Path('child').read_text())}") and Path("run.json").read_text() == "older"


def test_the_share_of_the_roofline():
    peaks = [result("copy", bytes=1e8), result("triad", bytes=5e7), result("multiply-add", operations=1e9)]
    cases = [
        result("by memory", 4e-3, bytes=1e8, operations=1e8),
        result("by arithmetic", 4e-3, bytes=1e8, operations=2e9),
        result("with no peak", operations=1e9, precision="f64"),
        result("wrong", bytes=1e8, status="wrong"),
    ]
    shares = [it["roofline_share"] for it in rows_of(save("run.json", peaks + cases), status=1)]
    assert shares == ["1", "0.5", "1", "0.25", "0.5", "", ""], shares


def test_machines_merge_into_one_page():
    first = save("a.json", [result("copy", bytes=1e8, problem="n"), result("multiply-add", operations=1e9, bytes=1e6)])
    second = save(
        "b.json", [result("sort"), result("copy", 4e-3, problem="n"), result("copy", problem="m")], machine="far"
    )
    shown = tap.run("weft", "bench", first, second, "--html", "both.html", "-o", "both.json").stdout
    lines = [line.split() for line in shown.splitlines() if line.startswith("  copy")]
    assert [[word for word in line if word in ("1.00", "4.00", "-")] for line in lines] == [
        ["1.00", "4.00"],
        ["-", "1.00"],
    ]
    assert tap.run("weft", "bench", "both.json").stdout == shown
    tags = Page("both.html").tags
    widths = [it["style"].split(";")[0] for tag, it in tags if tag == "div" and "style" in it]
    assert widths[:2] == ["width:100.0%", "width:25.0%"] and [tag for tag, _ in tags].count("circle") == 1
    assert not any("src" in it or "href" in it for _, it in tags)


def test_names_stay_text():
    odd = result(TRICKY, program=TRICKY, problem=TRICKY, variant=TRICKY, unit=TRICKY, items=1, bytes=1, operations=1)
    failed = result("a\x1b[2J\x9b\nb", status="failed", reason=TRICKY)
    peaks = [result("copy", bytes=1e8), result("multiply-add", operations=1e9)]
    save("run.json", [odd, failed, *peaks], machine=TRICKY, name=TRICKY, spec=TRICKY, date=TRICKY)
    shown = tap.run("weft", "bench", "run.json", "--html", "run.html", "-o", "copy.json", status=1).stdout
    assert "\x1b" not in shown and "\x9b" not in shown
    page = Page("run.html")
    assert "script" not in dict(page.tags) and page.text.count(TRICKY) >= 12
    assert json.loads(Path("copy.json").read_text())["devices"][0]["results"][0] == odd
    row = rows_of("run.json", status=1)[0]
    assert row["case"] == row["device"] == row["machine"] == "'" + TRICKY


def test_regressions():
    names = ["same", "slower", "faster", "noisy", "broken"]
    save("old.json", [result(name) for name in names])
    good = [result("same", 1.09e-3), result("faster", 5e-4), result("noisy", 1.3e-3, spread=0.25), result("new")]
    save("good.json", good, machine="renamed")
    save("bad.json", [*good, result("slower", 1.2e-3), result("broken", status="crashed")])
    assert "3 compared, 0 worse, 1 with" in tap.run("weft", "bench", "good.json", "--against", "old.json").stdout
    tap.run("weft", "bench", "good.json", "--against", "old.json", "--threshold", 6, status=1)
    done = tap.run("weft", "bench", "bad.json", "--against", "old.json", "--json", status=1, says="(+20%)")
    changes = {it["name"]: it["change"] for it in json.loads(done.stdout)["changes"]}
    assert changes == {"faster": "faster", "slower": "slower", "broken": "crashed"}
    for other in {"name": "Another chip"}, {"units": 16}, {"portable": True}:
        tap.run(
            "weft",
            "bench",
            save("other.json", good, **other),
            "--against",
            "old.json",
            status=1,
            says="no case in common",
        )


def test_files_as_people_save_them():
    shown = tap.run("weft", "bench", save("run.json", [result("copy", bytes=1e8)])).stdout
    text = json.dumps(json.loads(Path("run.json").read_text()), indent=2).replace("\n", "\r\n")
    for encoding in "utf-8-sig", "utf-16":
        Path("mon résultat.json").write_bytes(text.encode(encoding))
        assert tap.run("weft", "bench", "mon résultat.json").stdout == shown


def test_wrong_files_and_options_are_refused():
    good = Path(save("run.json", [result("copy")])).read_text()
    for text, says in (
        (good[:-9], "line 1"),
        ("[]", "does not hold results"),
        (good.replace('"version": 1', '"version": 2'), "version 2"),
        (good.replace("0.001", "-1"), "result 1 of cpu has a figure"),
        (good.replace("right", "fine"), "no known status"),
    ):
        Path("bad.json").write_text(text)
        tap.run("weft", "bench", "bad.json", status=1, says=["bad.json", says])
    tap.run("weft", "bench", save("bad.json", [result("copy")] * 2), status=1, says="two results")
    tap.run("weft", "bench", save("bad.json", [result(str(i)) for i in range(2001)]), status=1, says="than 2000 cases")
    tap.run("weft", "bench", *["run.json"] * 65, status=1, says="than 64 devices")
    tap.run("weft", "bench", "run.json", "--html", "run.json", status=2, says="would be overwritten")
    tap.run("weft", "bench", "--against", "run.json", "-o", "run.json", status=2, says="would be overwritten")
    tap.run("weft", "bench", "run.json", "--full", status=2, says="do not apply")
    tap.run("weft", "bench", "--program", "spin", status=2, says="weft-spin")
    tap.run("weft", "bench", "--device", "cpu,gpu", status=1, says="no device 'gpu'")
    tap.run("weft", "bench", "--html", "absent/run.html", status=1, says="absent")
    tap.run("weft", "bench", "run.json", "--csv", "/dev/full", status=1, says="No space")
    tap.run(install(), "bench", "--program", "weft-mpm", status=1, says="weft-mpm is not installed")


tap.main(globals())
