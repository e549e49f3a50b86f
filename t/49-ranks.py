"""What the applications share to run as several ranks: devices, host data, halos, and a failure on any of them."""

import json
import os
import subprocess
from pathlib import Path

import tap

DRIVER = "t/ranks-driver"


def messages(done):
    return [line.removeprefix("ranks-driver: ") for line in done.stderr.splitlines() if line.startswith("ranks-driver")]


def test_data_and_halos_arrive_without_a_launcher():
    for device in tap.devices():
        (only,) = json.loads(tap.run(DRIVER, "check", "--device", device).stdout)
        assert (only["device"], only["things"]) == (device, 1)


def test_data_and_halos_arrive_on_several_ranks():
    for device in tap.devices():
        for ranks in (2, 3):
            split = json.loads(tap.run(DRIVER, "check", "--device", device, ranks=ranks).stdout)
            assert [(rank["device"], rank["things"]) for rank in split] == [(device, i + 1) for i in range(ranks)]


def test_halos_can_be_sent_through_pinned_memory():
    tap.run(DRIVER, "check", "--device", "cpu", ranks=2, env={"WEFT_HALOS": "pinned"})


def test_cpu_ranks_divide_the_cores():
    def threads(ranks, setting=""):
        done = tap.run(DRIVER, "check", "--device", "cpu", ranks=ranks, env={"WEFT_THREADS": setting})
        return [rank["threads"] for rank in json.loads(done.stdout)]

    (cores,) = threads(None)
    assert sum(threads(2)) == max(cores, 2)
    assert threads(2, "3") == [3, 3]


def test_ranks_take_a_nodes_devices_in_turn():
    env = {"POCL_DEVICES": "pthread pthread"}
    listed = json.loads(tap.run("weft", "devices", "--json", env=env).stdout)
    present = [device for device in listed if device["backend"] == "opencl" and device["available"]]
    alike = [device["spec"] for device in present if device["is_gpu"] == present[0]["is_gpu"]]
    if not alike:
        raise tap.Skip("there is no OpenCL device")
    split = json.loads(tap.run(DRIVER, "check", "--device", "opencl", ranks=3, env=env).stdout)
    assert [rank["device"] for rank in split] == [alike[i % len(alike)] for i in range(3)]


def test_a_failure_on_any_rank_ends_the_job_with_one_message():
    Path("result").write_text("earlier")
    for how, culprit, prefix in [("fail", -1, ""), ("fail", 0, ""), ("fail", 2, "rank 2: "), ("go-on", 1, "rank 1: ")]:
        done = tap.run(DRIVER, how, f"--rank={culprit}", ranks=3, status=1)
        assert messages(done) == ["a remark", prefix + "it went wrong"]
        assert os.listdir() == ["result"]
        assert Path("result").read_text() == "earlier"


def test_a_rank_that_dies_ends_the_job():
    Path("result").write_text("earlier")
    command = [*tap.launcher(2), tap.BUILD / DRIVER, "crash", "--rank=1"]
    assert subprocess.run(command, capture_output=True, timeout=60, check=False).returncode != 0
    assert Path("result").read_text() == "earlier"


def test_each_rank_has_its_own_timeline():
    tap.run(DRIVER, "check", "--device", "cpu", ranks=2, env={"WEFT_TRACE": "trace.json"})
    for name in ("trace.json", "trace.json.1"):
        assert any(event["name"] == "fill" for event in json.loads(Path(name).read_text()))


def test_usage_is_told_once():
    assert tap.run(DRIVER, "--help", ranks=2).stdout.count("Usage:") == 1
    assert len(messages(tap.run(DRIVER, "check", "--rank=x", ranks=3, status=2, says="whole number"))) == 1


def test_processes_with_different_work_are_not_joined():
    tap.run(DRIVER, "check", "--device=cpu", ranks=2, second_adds="--json", status=1, says="WEFT_MPI=0")
    done = tap.run(DRIVER, "check", "--device=cpu", ranks=2, second_adds="--json", env={"WEFT_MPI": "0"})
    assert done.stdout.count('"things": 1') == 2


def test_a_launcher_that_mpi_does_not_know_is_refused():
    tap.run(DRIVER, "check", env={"SLURM_STEP_NUM_TASKS": "4"}, status=1, says="WEFT_MPI=0")


tap.main(globals())
