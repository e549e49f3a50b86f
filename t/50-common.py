"""The programs' shared behaviour: options, exit statuses, the progress bar, safe writing and Ctrl-C."""

import json
import os
import pty
import resource
import signal
import stat
import subprocess
import time
from functools import partial
from pathlib import Path

import tap

driver = partial(tap.run, "t/common-driver")
options = partial(driver, "options", "model", "--t-end", "-2.5")
WAYS = [[], ["--by-name"]]


def test_options_keep_their_defaults():
    got = json.loads(options().stdout)
    assert (got["samples"], got["spin"], got["has_spin"], got["end"]) == (1000, 0.5, False, -2.5)
    assert (got["device"], got["json"], got["f32"], got["nan"]) == (None, False, False, None)


def test_options_take_every_kind_of_value():
    words = "--samples 1e9 --spin=-1 --method VERN7 --disc 6:2e1 -Da -D b --quiet --device cpu --json --precision f32"
    got = json.loads(options(*words.split()).stdout)
    assert (got["samples"], got["spin"], got["has_spin"], got["method"]) == (10**9, -1, True, 1)
    assert (got["disc"], got["defines"], got["quiet"], got["model"]) == ([6, 20], 2, True, "model")
    assert (got["device"], got["json"], got["f32"]) == ("cpu", True, True)
    assert json.loads(options("--samples", 2**63 - 1).stdout)["samples"] == 2**63 - 1
    assert json.loads(driver("--device", "cpu", "options", "m", "--t-end", 1).stdout)["device"] == "cpu"


def test_json_survives_a_name_that_is_not_utf8():
    assert json.loads(driver("options", os.fsdecode(b'a"\xff\n'), "--t-end", 1).stdout)["model"] == 'a"?\n'


def test_numbers_are_strict():
    for text in ["", " 1", "1 ", "1,5", "0x10", "nan", "inf", "1e999", "1.5s", "1e", "--"]:
        options("--t-end", text, status=2, says=f"--t-end must be a number, not '{text}'")
    for text in ["0", "-1", "1.5", "1.0000000000000000000000000000000000001", "1e19", str(2**63), "1e-9999"]:
        options("--samples", text, status=2, says="a whole number above 0")
    options("--spin", "1.01", status=2, says="from -1 up to 1")
    for text in ["6", "6:", "6:7:8", "a:b"]:
        options("--disc", text, status=2, says="IN:OUT")


def test_wrong_usage_names_the_cause():
    options("--method", "euler", status=2, says=["tsit5|vern7", "common-driver options --help"])
    options("--colour", status=2, says="--colour")
    options("-x", status=2, says="-x")
    options("--spin", status=2, says="--spin needs a value")
    options("--quiet=1", status=2, says="--quiet takes no value")
    options("surplus", status=2, says="'surplus'")
    driver("options", "model", status=2, says="--t-end T is required")
    driver("options", "--t-end", 1, status=2, says="MODEL")
    driver("lines", "x", "--precision", "f32", status=2, says="--precision")
    driver("dance", status=2, says=["'dance'", "options|write"])
    driver(status=2, says="expected a command")


def test_help_and_version():
    text = driver("options", "--samples", 7, "--help").stdout
    for part in ["Usage: common-driver options MODEL", "(default 1000)", "(default f64)", "(required)", "Example:"]:
        assert part in text, part
    assert "parse a command line" in driver("--help").stdout
    assert driver("--version").stdout == driver("options", "--version").stdout
    assert driver("--version").stdout.startswith("common-driver 0.")


def test_a_full_standard_output_is_a_failure():
    with open("/dev/full", "w") as full:
        options(stdout=full, status=1, says="No space left")


def test_progress_shows_on_a_terminal_only():
    assert driver("progress", 40).stderr == "common-driver: done\n"
    ours, theirs = pty.openpty()
    subprocess.run([tap.BUILD / "t/common-driver", "progress", "50"], stderr=theirs, check=True)
    shown = b""
    while not shown.endswith(b"\n"):
        shown += os.read(ours, 4096)
    assert b"\rworking [###" in shown and b"%  0:00:0" in shown and b" left" in shown
    assert shown.endswith(b"  \rcommon-driver: done\r\n")


def test_a_file_is_replaced_whole_or_not_at_all():
    for way in WAYS:
        driver("write", "out", "old", *way, umask=0o027)
        assert stat.S_IMODE(os.stat("out").st_mode) == 0o640
        os.chmod("out", 0o604)
        driver("write", "out", "new", "--discard", *way)
        assert Path("out").read_text() == "old"
        small = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (100, 100))
        driver("write", "out", "x" * 10000, preexec_fn=small, status=1, says="cannot write out: File too large")
        assert Path("out").read_text() == "old"
        driver("write", "out", "new", *way)
        assert Path("out").read_text() == "new" and stat.S_IMODE(os.stat("out").st_mode) == 0o604
        assert os.listdir() == ["out"]
        os.remove("out")


def test_places_that_cannot_be_written():
    os.symlink("loop", "loop")
    for way in WAYS:
        driver("write", "missing/out", "x", *way, status=1, says="missing/out: No such file")
        driver("write", ".", "x", *way, status=1, says="Is a directory")
        driver("write", "", "x", *way, status=1, says="No such file")
        driver("write", "loop", "x", *way, status=1, says="symbolic links")
        driver("write", "/dev/full", "x", *way, status=1, says="No space left")
    assert os.listdir() == ["loop"]


def test_links_are_followed():
    os.mkdir("folder")
    os.symlink("target", "folder/link")
    for text in ["made", "replaced"]:
        driver("write", "folder/link", text)
        assert Path("folder/link").is_symlink() and Path("folder/target").read_text() == text


def test_standard_output_and_pipes_are_written_in_place():
    os.mkfifo("pipe")
    for way in WAYS:
        for name in ["-", "/dev/stdout"]:
            assert driver("write", name, "text", *way).stdout == "text"
            Path("log").write_text("before ")
            with open("log", "a") as log:
                driver("write", name, "text", *way, stdout=log)
            assert Path("log").read_text() == "before text"
        with subprocess.Popen(["cat", "pipe"], stdout=subprocess.PIPE) as reader:
            driver("write", "pipe", "text", *way)
            assert reader.communicate()[0] == b"text" and Path("pipe").is_fifo()


def interrupt(number, times, *words):
    Path("out").write_text("old")
    command = [tap.BUILD / "t/common-driver", "write", "out", "new", "--stall", *words]
    listen = partial(signal.signal, number, signal.SIG_DFL)  # a shell's background job ignores SIGINT
    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=listen) as process:
        process.stderr.readline()
        for turn in range(times):
            time.sleep(0.6 * turn)
            assert process.poll() is None
            process.send_signal(number)
        assert process.wait(timeout=60) == -number
    assert os.listdir() == ["out"]
    return Path("out").read_text()


def test_an_interrupt_leaves_nothing_half_written():
    assert interrupt(signal.SIGINT, 1) == "old"
    assert interrupt(signal.SIGTERM, 1, "--by-name") == "old"
    assert interrupt(signal.SIGINT, 1, "--defer") == "new"
    assert interrupt(signal.SIGINT, 2, "--defer", "--stubborn") == "old"


def test_the_next_run_clears_what_a_killed_one_left_but_not_a_live_ones():
    command = [tap.BUILD / "t/common-driver", "write", "out", "first", "--stall", "--by-name"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        process.stderr.readline()
        driver("write", "out", "second")
        assert [path.read_text() for path in Path().glob(".*/*")] == ["first"]
        process.kill()
    driver("write", "out", "third")
    assert os.listdir() == ["out"] and Path("out").read_text() == "third"


tap.main(globals())
