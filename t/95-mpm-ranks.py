"""weft-mpm on several ranks gives one rank's results and files, and fails with one message."""

import contextlib
import json
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import tap
from mpm import box, collision, conserves, frames_of, lattice, listed, near, on_each_device, read, run, scene, slumping


def agree(found, wanted, tolerance=1e-9):
    assert found.summary["steps"] == wanted.summary["steps"]
    assert np.array_equal(found.table["id"], wanted.table["id"]) and np.array_equal(found.x0, wanted.x0)
    assert np.array_equal(found.table["material"], wanted.table["material"])
    for name in ("x", "v", "stress", "energy"):
        near(getattr(found, name), getattr(wanted, name), tolerance * np.abs(getattr(wanted, name)).max(), name)


def shares(result):
    return np.array([rank["particles"] for rank in result.summary["ranks"]])


def messages(text):
    return [line for line in text.splitlines() if line.startswith("weft-mpm")]


def check_a_collision_is_that_of_one_rank(device):
    """Three ranks lie around a corner, and share its nodes."""
    for ranks, dimensions, method in [(2, 2, {"update": "usl"}), (3, 3, {})]:
        path = collision(dimensions, **method)
        result = run(path, device, ranks=ranks)
        agree(result, run(path, device))
        conserves(result, 1e-12)
        assert len(shares(result)) == ranks and result.summary["migrations"] > 0 and result.summary["halo_bytes"] > 0


def test_atomics_and_averaging_in_f32():
    path, words = collision(3, locking="average"), ["--precision", "f32", "--scatter", "atomic"]
    result = run(path, "cpu", *words, ranks=2)
    conserves(result, 1e-5)
    near(result.x, run(path, "cpu", *words).x, 1e-3)


def test_the_cuts_follow_the_material():
    """The block slides more than its own length, so fixed cuts would leave it all to one rank."""
    walls, gravity = {"y_min": "friction 0.2"}, {"acceleration": [0, -10]}
    path = scene([80, 6], 2, boundary=walls, gravity=gravity, body=box("elastic", [1, 0], [31, 3], velocity=[20, 0]))
    result = run(path, "cpu", ranks=3)
    agree(result, run(path, "cpu"))
    assert result.x[:, 0].min() > 31 and result.summary["cuts"] > 10
    assert shares(result).sum() == len(result.x) and np.ptp(shares(result)) <= 0.1 * len(result.x), shares(result)


def test_a_scene_that_is_long_along_y_is_cut_along_y():
    """Its particles are made in the order of x, so two thirds of them start on the wrong rank."""
    body = box("sand", [0, 0, 0], [6, 240, 12])
    path = scene([8, 240, 14], 0.02, gravity={"acceleration": [0, 0, -10]}, body=body)
    for name, ranks in [("one", None), ("three", 3)]:
        words = ["--device", "cpu", "--json", "--output", f"{name}.vtkhdf"]
        summary = json.loads(tap.run("weft-mpm", path, *words, ranks=ranks).stdout)
    near(frames_of("three.vtkhdf")[1], frames_of("one.vtkhdf")[1], 1e-12)
    near([rank["particles"] for rank in summary["ranks"]], summary["particles"] / 3, 600)
    assert summary["particles"] > 2 * 65536, "a frame must have several pieces"
    assert summary["halo_bytes"] < (summary["steps"] + 3) * 2 * 4 * 10 * 16 * 80


def test_ranks_without_particles_and_ranks_one_plane_thick():
    for x in [np.array([[2.0, 2]]), np.array([[3.0, 2], [4, 2], [5, 2.2]])]:
        path = scene([12, 4], 1, body=listed("elastic", x, np.array([[3, 0.1], [2, 0], [1, 0]])[: len(x)]))
        agree(run(path, "cpu", ranks=3), run(path, "cpu"), 1e-6)


def test_a_rank_takes_its_share_of_each_file():
    files = {f"body_{k}": listed("sand", lattice([k, 0], [k + 1, 1 + k]), name=f"{k}.csv") for k in range(4)}
    path = scene([8, 6], 0.2, gravity={"acceleration": [0, -10]}, **files, body_last=box("elastic", [5, 0], [6, 2]))
    agree(run(path, "cpu", ranks=3), run(path, "cpu"))


def peak_bytes(ranks, *words):
    """The most memory that any rank had."""
    measure = (
        "import os, sys; _, status, used = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0);"
        "os.write(2, b'%d ' % used.ru_maxrss); sys.exit(status != 0)"
    )
    env = {"ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=0"}
    command = [sys.executable, "-c", measure, tap.BUILD / "weft-mpm", "scene.ini", "--device", "cpu", *words]
    return 1024 * max(map(int, tap.run(*command, ranks=ranks, env=env).stderr.split()))


def test_a_ranks_memory_follows_its_share_of_a_file():
    def write(length):
        x = lattice([0, 0, 0], [length, 25, 25])
        velocity = np.broadcast_to([0.1, 0, -0.1], x.shape)
        scene([85, 25, 25], 0.01, body=listed("sand", x, velocity))

    def outputs(name):
        files = {"output": "vtkhdf", "final": "csv", "picture": "png", "history": "txt", "checkpoint": "h5"}
        return [f"--{option}={name}.{ending}" for option, ending in files.items()]

    write(1)
    peak_bytes(3)  # the compiler's memory would count
    one_idle, three_idle = peak_bytes(1), peak_bytes(3)
    write(80)
    one = peak_bytes(1, *outputs("one")) - one_idle
    three = peak_bytes(3, *outputs("three")) - three_idle
    resumed = peak_bytes(3, "--resume", "one.h5", "--end", 0.02) - three_idle
    assert three < 0.5 * one and resumed < 0.5 * one, (one, three, resumed)
    near(frames_of("three.vtkhdf")[1], frames_of("one.vtkhdf")[1], 1e-12)


def test_the_files_are_those_of_one_rank():
    path, h5py, image = slumping(), tap.need("h5py"), tap.need("PIL.Image")
    one = run(path, "cpu", "--output", "1.vtkhdf", "--picture", "1.png")
    agree(run(path, "cpu", "--output", "3.vtkhdf", "--picture", "3.png", ranks=3), one)
    with h5py.File("1.vtkhdf") as wanted, h5py.File("3.vtkhdf") as found:
        names = []
        wanted.visititems(lambda name, item: names.append(name) if isinstance(item, h5py.Dataset) else None)
        assert "VTKHDF/PointData/displacement" in names
        for name in names:
            near(found[name][:], wanted[name][:], 1e-6 * np.abs(wanted[name]).max(), name)
    assert np.mean(np.asarray(image.open("1.png")) != np.asarray(image.open("3.png"))) < 1e-3


def test_a_checkpoint_resumes_on_another_number_of_ranks():
    path, words = slumping(), ["--output", "parts.vtkhdf", "--checkpoint", "state.h5"]
    whole = run(path, "cpu", "--output", "whole.vtkhdf")
    run(path, "cpu", *words, "--end", 0.1)
    run(path, "cpu", *words, "--resume", "state.h5", "--end", 0.2, ranks=3)
    run(path, "cpu", *words, "--resume", "state.h5", "--end", 0.3, ranks=2)
    agree(run(path, "cpu", *words, "--resume", "state.h5"), whole)
    near(frames_of("parts.vtkhdf")[1], frames_of("whole.vtkhdf")[1], 1e-9)


def test_a_fault_on_the_last_rank_is_told_once_and_leaves_the_frames():
    body = listed("elastic", np.array([[1.0, 4], [4.5, 4]]), np.array([[0, 0], [1, 0]]))
    path = scene([8, 8], 9, output={"interval": 1}, boundary={"x_max": "open"}, body=body)
    files = ["--device", "cpu", "--output", "run.vtkhdf", "--history", "history.csv"]
    alone = tap.run("weft-mpm", path, *files, status=1, says="particle 1 left the grid")
    Path("history.csv").unlink()
    assert messages(tap.run("weft-mpm", path, *files, status=1, ranks=2).stderr) == messages(alone.stderr)
    assert list(frames_of("run.vtkhdf")[0]) == list(read("history.csv")["time"]) == [0, 1, 2, 3]


def test_bad_input_is_told_once():
    path = scene([8, 8], 1, body=listed("sand", np.array([[1.0, 1], [2, 2], [3, 9]])))
    assert len(messages(tap.run("weft-mpm", path, "--device", "cpu", status=1, says="line 4", ranks=3).stderr)) == 1


@contextlib.contextmanager
def running(*words):
    """An endless job of two ranks that has saved a checkpoint, and their process ids."""
    command = [tap.BUILD / "weft-mpm", slumping(1e6), "--device", "cpu", "--checkpoint", "state.h5", *words]
    note_process = 'echo $$ >"pid${OMPI_COMM_WORLD_RANK-$PMI_RANK}"; exec "$@"'
    with subprocess.Popen(
        [*tap.launcher(2), "sh", "-c", note_process, "sh", *command], stderr=subprocess.PIPE, text=True
    ) as job:
        try:
            deadline = time.monotonic() + 120
            while not Path("state.h5").exists():
                assert job.poll() is None and time.monotonic() < deadline
                time.sleep(0.01)
            yield job, [int(Path(f"pid{rank}").read_text()) for rank in range(2)]
        finally:
            job.terminate()


def ends_and_resumes(job):
    """Gives the job's messages."""
    said = job.communicate(timeout=60)[1]
    with tap.need("h5py").File("state.h5") as file:
        end = file["run"][0] + 0.01
    assert job.returncode != 0 and run("scene.ini", "cpu", "--resume", "state.h5", "--end", end).summary["time"] == end
    return messages(said)


def test_a_full_disk_leaves_the_last_checkpoint():
    with running("--checkpoint-every", "0") as (job, processes):
        resource.prlimit(processes[0], resource.RLIMIT_FSIZE, (100_000, 100_000))
        (message,) = ends_and_resumes(job)
    assert "cannot write state.h5" in message


def test_a_signal_to_one_rank_stops_all():
    with running("--checkpoint-every", "0.05") as (job, processes):
        os.kill(processes[1], signal.SIGTERM)
        (message,) = ends_and_resumes(job)
    assert "--resume goes on" in message


def test_a_killed_rank_leaves_the_last_checkpoint():
    with running("--checkpoint-every", "0") as (job, processes):
        os.kill(processes[1], signal.SIGKILL)
        ends_and_resumes(job)


tap.main(on_each_device(globals()))
