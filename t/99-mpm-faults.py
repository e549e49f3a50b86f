"""weft-mpm fails cleanly wherever an allocation or a call of the driver does, or if it is killed in a compile."""

import io
import signal
from pathlib import Path

import faults
import numpy as np
import tap
from mpm import box, frames_of, listed, near, raster, read, run, scene

TIMES = r"[\d.]+ s on .*|\"(seconds|particle_steps_per_second)\": [^,]*"


def every_body():
    heights = np.ones((1, 33))
    return scene(
        [32, 6],
        0.02,
        output={"interval": 0.01},
        gravity={"acceleration": [0, -10]},
        terrain={"file": raster("ground.asc", heights)},
        body_layer={"material": "sand", "shape": "layer", "top": raster("top.asc", 2 * heights)},
        body_wedge={"material": "putty", "shape": "polygon", "vertices": "1 2 3 2,\nvertices = 1 4"},
        body_listed=listed("water", np.array([[5.0, 3], [6, 3]])),
    )


def has_its_frames(found, whole, status):
    times, points = frames_of(io.BytesIO(found))
    all_times, all_points = frames_of(io.BytesIO(whole))
    return (status or len(times) == len(all_times)) and all(map(np.array_equal, points, all_points))


def has_its_rows(found, whole, status):
    return status and found.endswith(b"\n") and whole.startswith(found)


def is_the_same_state(found, whole, status):
    h5py = tap.need("h5py")
    with h5py.File(io.BytesIO(found)) as one, h5py.File(io.BytesIO(whole)) as other:
        return all(np.array_equal(one[name], other[name]) for name in other)


JUDGES = {"run.vtkhdf": has_its_frames, "history.csv": has_its_rows, "state.h5": is_the_same_state}


def test_each_allocation_of_a_run_can_fail():
    files = {"output": "run.vtkhdf", "final": "final.csv", "history": "history.csv", "checkpoint": "state.h5"}
    words = [every_body(), *(f"--{option}={name}" for option, name in files.items())]
    faults.fail_each("allocation", "weft-mpm", *words, outputs=files.values(), judges=JUDGES, varying=TIMES)


def test_each_allocation_of_a_resumed_run_can_fail():
    words = [scene([8, 6], 0.02, output={"interval": 0.01}, body=box("sand", [0, 0], [1, 1])), "--output=run.vtkhdf"]
    run(words[0], "cpu", words[1], "--checkpoint=state.h5", "--end=0.01")
    words += ["--resume=state.h5", "--picture=run.png", "--json"]
    faults.fail_each("allocation", "weft-mpm", *words, outputs=["run.vtkhdf", "run.png"], judges=JUDGES, varying=TIMES)


def test_each_call_of_the_driver_can_fail():
    def is_near(found, whole, status):
        near(*(read(io.BytesIO(text)).tolist() for text in (found, whole)), 1e-6)
        return True

    words = [every_body(), "--final=final.csv", "--history=history.csv"]
    judges = {"final.csv": is_near, "history.csv": has_its_rows}
    faults.fail_each("driver", "weft-mpm", *words, outputs=list(judges), judges=judges, varying=TIMES)


def test_a_kill_during_a_compile_leaves_the_older_series():
    Path("cc").write_text('#!/bin/sh\ncase "$*" in *-shared*) kill -KILL $PPID ;; *) exec cc "$@" ;; esac\n')
    Path("cc").chmod(0o755)
    Path("run.vtkhdf").write_text("older")
    words = [every_body(), "--device", "cpu", "--output", "run.vtkhdf"]
    tap.run(
        "weft-mpm", *words, status=-signal.SIGKILL, env={"WEFT_CC": "./cc", "WEFT_CACHE": str(Path("cache").resolve())}
    )
    assert Path("run.vtkhdf").read_text() == "older"


tap.main(globals())
