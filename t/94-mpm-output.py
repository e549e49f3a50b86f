"""weft-mpm's series, tables, pictures and checkpoints, also when a run is cut short."""

import functools
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import tap
from mpm import box, frames_of, near, read, run, scene, slumping


def test_the_series_has_each_frame_in_the_order_of_the_ids():
    result = run(slumping(), "cpu", "--output", "run.vtkhdf")
    times, points = frames_of("run.vtkhdf")
    near(times, [0, 0.1, 0.2, 0.3, 0.4], 1e-15)
    assert np.array_equal(times, result.history["time"]) and np.array_equal(points[-1], result.x)
    near(points[0], result.x0, 1e-14)


def test_vtk_reads_the_series():
    reader = tap.need("vtkmodules.vtkIOHDF").vtkHDFReader()
    if not hasattr(reader, "GetNumberOfSteps"):
        raise tap.Skip("VTK reads time series from 9.3 on")
    as_array = tap.need("vtkmodules.util.numpy_support").vtk_to_numpy
    result = run(slumping(), "cpu", "--output", "run.vtkhdf")
    reader.SetFileName("run.vtkhdf")
    reader.UpdateInformation()
    assert reader.GetNumberOfSteps() == 5
    for step, wanted in [(0, result.x0), (4, result.x)]:
        reader.SetStep(step)
        reader.Update()
        near(as_array(reader.GetOutput().GetPoints().GetData()), wanted, 1e-14)
    assert reader.GetTimeValue() == 0.4 and reader.GetOutput().GetNumberOfCells() == len(result.x)
    fields = {
        "velocity": result.v,
        "displacement": result.x - result.x0,
        "stress": result.stress[:, [0, 1, 2, 0, 1, 0], [0, 1, 2, 1, 2, 2]],
        "pressure": -np.trace(result.stress, axis1=1, axis2=2) / 3,
        **{name: result.table[name] for name in ("plastic_strain", "volume", "material")},
    }
    for name, wanted in fields.items():
        near(as_array(reader.GetOutput().GetPointData().GetArray(name)), wanted, 1e-6 * np.abs(wanted).max(), name)


def test_neither_threads_nor_outputs_change_a_bit():
    path = slumping()
    for threads, words in [
        (1, []),
        (3, ["--output", "run.vtkhdf", "--checkpoint", "state.h5", "--checkpoint-every", 0]),
    ]:
        tap.run(
            "weft-mpm", path, "--device", "cpu", "--final", f"{threads}.csv", *words, env={"WEFT_THREADS": str(threads)}
        )
    assert Path("1.csv").read_bytes() == Path("3.csv").read_bytes()


def test_a_resumed_run_equals_an_unbroken_one():
    for method, words in [({}, []), ({"locking": "average"}, ["--precision", "f32"])]:
        path = slumping(method=method)
        whole = run(path, "cpu", "--output", "whole.vtkhdf", *words)
        run(path, "cpu", "--output", "parts.vtkhdf", "--checkpoint", "state.h5", "--end", 0.2, *words)
        for _ in range(2):  # the second time, the series has frames that are later than the checkpoint
            parts = run(path, "cpu", "--output", "parts.vtkhdf", "--resume", "state.h5", *words)
            assert np.array_equal(parts.table, whole.table) and np.array_equal(parts.history, whole.history)
            assert all(map(np.array_equal, frames_of("parts.vtkhdf"), frames_of("whole.vtkhdf")))


def test_a_resumed_run_steps_as_its_stiffer_material_needs():
    def block(modulus, **time):
        return scene(
            [8, 8], 0.1, time=time, material_elastic={"youngs_modulus": modulus}, body=box("elastic", [2, 2], [4, 4])
        )

    first = run(block(1e6), "cpu", "--checkpoint", "state.h5").summary["steps"]
    sound = np.sqrt(1.2e10 / 1000)
    assert run(block(1e10), "cpu", "--resume", "state.h5", "--end", 0.11).summary["steps"] - first == np.ceil(
        0.02 * sound
    )
    tap.run(
        "weft-mpm", block(1e10, step=0.01), "--device", "cpu", "--resume", "state.h5", status=1, says="above the stable"
    )


def test_wrong_and_damaged_checkpoints():
    def refused(says, *words, path="scene.ini"):
        tap.run("weft-mpm", path, "--device", "cpu", "--resume", "state.h5", *words, status=1, says=says)

    run(slumping(0.1), "cpu", "--checkpoint", "state.h5")
    good = Path("state.h5").read_bytes()
    refused("--precision f64", "--precision", "f32")
    refused("past the end", "--end", 0.05)
    Path("notes.txt").write_text("mine")
    refused("not a writable series", "--output", "notes.txt")
    assert Path("notes.txt").read_text() == "mine"
    refused("another [grid]", path=slumping(grid={"spacing": 0.5}))
    slumping()
    middle = len(good) // 2
    for data in [good[:middle], good[:middle] + bytes([good[middle] ^ 1]) + good[middle + 1 :], b"text"]:
        Path("state.h5").write_bytes(data)
        refused("damaged")
    Path("state.h5").write_bytes(good)
    with tap.need("h5py").File("state.h5", "r+") as file:
        file.attrs["version"] = 99
    refused("version 99")
    for name, value in [("cells 0", 0), ("ids 0", -1), ("materials 0", 6), ("offsets 1", np.nan), ("run", np.nan)]:
        Path("state.h5").write_bytes(good)
        with tap.need("h5py").File("state.h5", "r+") as file:
            file[name][3] = value
        refused("impossible")


def stop_with(number, size, *words):
    """Signals an endless run once its series is so large."""
    path, series = slumping(1e6, output={"interval": 0.01}), Path("run.vtkhdf")
    series.unlink(missing_ok=True)
    with subprocess.Popen(
        [tap.BUILD / "weft-mpm", path, "--device", "cpu", "--output", series, *words], stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            deadline = time.monotonic() + 120
            while not (series.exists() and series.stat().st_size > size):
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.002)
            process.send_signal(number)
            assert process.wait(60) == -number
            return process.stderr.read()
        finally:
            process.kill()


def test_a_killed_run_leaves_its_frames():
    for size in range(1_000_000, 5_000_000, 500_000):
        stop_with(signal.SIGKILL, size)
        times, points = frames_of("run.vtkhdf")
        assert len(times) >= size // 300_000 - 1 and np.all(np.diff(times) > 0) and points[-1].max() > 5
    # A kill seldom meets the moment at which a tree of chunks splits, so look for the index that never does.
    assert b"EAHD" in Path("run.vtkhdf").read_bytes()


def test_an_interrupt_saves_a_checkpoint():
    assert "--resume" in stop_with(signal.SIGTERM, 1_000_000, "--checkpoint", "state.h5", "--history", "so-far.csv")
    end = read("so-far.csv")["time"][-1] + 0.02
    assert np.array_equal(
        run("scene.ini", "cpu", "--resume", "state.h5", "--end", end).table, run("scene.ini", "cpu", "--end", end).table
    )


def test_a_full_disk_leaves_the_frames():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))

    run(slumping(), "cpu")  # so that nothing is compiled under the limit
    tap.run(
        "weft-mpm",
        "scene.ini",
        "--device",
        "cpu",
        "--output",
        "run.vtkhdf",
        status=1,
        says="cannot write run.vtkhdf",
        preexec_fn=limit,
    )
    assert len(frames_of("run.vtkhdf")[0]) >= 2


def test_a_kill_or_a_full_disk_leaves_the_other_files_whole():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    stop_with(signal.SIGKILL, 1_000_000, "--checkpoint", "state.h5", "--checkpoint-every", "0")
    assert run(slumping(0.3), "cpu", "--resume", "state.h5", "--picture", "run.png").summary["time"] == 0.3
    for option, name in [("--checkpoint", "state.h5"), ("--final", "final.csv"), ("--picture", "run.png")]:
        before, words = Path(name).read_bytes(), ["scene.ini", "--device", "cpu", "--end", 0, option, name]
        tap.run("weft-mpm", *words, status=1, says=f"cannot write {name}", preexec_fn=limit)
        assert Path(name).read_bytes() == before


def test_the_disk_may_fill_anywhere_in_a_checkpoint_or_a_frame():
    words = [slumping(0), "--device", "cpu"]
    for option, name in [("--checkpoint", "state.h5"), ("--output", "run.vtkhdf")]:
        tap.run("weft-mpm", *words, option, name)
        size = Path(name).stat().st_size
        for room in (100, 2000, size // 3, size - 3000, size - 1):
            limit = functools.partial(resource.setrlimit, resource.RLIMIT_FSIZE, (room, room))
            tap.run("weft-mpm", *words, option, name, status=1, says=f"cannot write {name}", preexec_fn=limit)


def test_a_fault_leaves_the_frames_and_the_history():
    path = scene(
        [8, 8],
        9,
        output={"interval": 1},
        boundary={"x_max": "open"},
        body=box("elastic", [4, 4], [5, 5], velocity=[1, 0]),
    )
    files = ["--output", "run.vtkhdf", "--history", "history.csv", "--final", "final.csv"]
    tap.run("weft-mpm", path, "--device", "cpu", *files, status=1, says="left the grid")
    assert list(frames_of("run.vtkhdf")[0]) == list(read("history.csv")["time"]) == [0, 1, 2, 3]
    assert not Path("final.csv").exists()


def test_the_final_table_can_be_a_body():
    sand = box("sand", [0, 0], [4, 4])
    first = run(scene([8, 8], 0.5, gravity={"acceleration": [0, -10]}, body=sand), "cpu")
    Path("final.csv").rename("first.csv")
    again = run(scene([8, 8], 0, body={"material": "sand", "shape": "particles", "file": "first.csv"}), "cpu")
    for name in first.table.dtype.names:
        near(again.table[name], first.table[name], 1e-14 * np.abs(first.table[name]).max(), name)


def test_the_picture_shows_the_particles_where_they_are():
    image = tap.need("PIL.Image")
    path = scene([16, 8], 0, body_a=box("elastic", [0, 0], [4, 4]), body_b=box("putty", [12, 4], [16, 8]))
    assert (
        "material from 0"
        in tap.run("weft-mpm", path, "--device", "cpu", "--picture", "a.png", "--colour", "material").stdout
    )
    grey = np.asarray(image.open("a.png").convert("L"))
    assert grey[500, 100] < 60 and 180 < grey[100, 1100] < 250 and grey[100, 100] == grey[500, 1100] == 255
    tap.run("weft-mpm", slumping(), "--device", "cpu", "--picture", "b.png")
    assert 0.1 < np.mean(np.asarray(image.open("b.png").convert("L")) < 180) < 0.6


tap.main(globals())
