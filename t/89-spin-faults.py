"""weft-spin when an allocation or a call to the driver fails."""

import io
from pathlib import Path

import faults
import numpy as np
import spin
import tap
from spin_programs import CELL, CURIE, MATERIAL, MEANS, WARM

TIMES = r'_seconds": [^,]*|in \S+ s$'


def same_rows(found, clean, status):
    """The header has the time and the folder. A run that fails keeps the whole rows that it has written."""
    if not found or not found.endswith(b"\n") or found.count(b"\n") < 8:
        return False
    rows, wanted = found.splitlines()[8:], clean.splitlines()[8:]
    return rows == wanted[: len(rows) if status else None]


def arrays(contents, *names):
    with tap.need("h5py").File(io.BytesIO(contents)) as file:
        return [file[name][:] for name in names], dict(file["VTKHDF/Steps"].attrs) if "VTKHDF" in file else None


def same_state(found, clean, _):
    names = "spins 0", "position", "tallies", "rows", "curve", "walkers"
    return all(map(np.array_equal, arrays(found, *names)[0], arrays(clean, *names)[0]))


def same_frames(found, clean, status):
    """A run that fails keeps the frames that are complete."""
    name = "VTKHDF/PointData/spin"
    (wanted, points), whole = arrays(clean, name, "VTKHDF/Points")
    count = arrays(found)[1]["NSteps"]
    if count < whole["NSteps"] and not status:
        return False
    return not count or np.array_equal(arrays(found, name)[0][0][: count * len(points)], wanted[: count * len(points)])


def fail_each(kind, *words, outputs=()):
    judges = {"output": same_rows, "state.h5": same_state, "spins.vtkhdf": same_frames}
    words = ["--json", *spin.QUICK_TO_COMPILE, *words]
    faults.fail_each(kind, "weft-spin", *words, outputs=["output", *outputs], judges=judges, varying=TIMES)


def test_allocations_of_a_curve_by_both_methods():
    Path("cell.ucf").write_text(CELL)
    settings = {**CURIE, "material:unit-cell-file": "cell.ucf", "create:periodic-boundaries": True}
    second = {"unit-cell-category": 2, "uniaxial-anisotropy-direction": "random"}
    spin.write({**settings, "sim:preconditioning-steps": 2}, [MATERIAL, second], MEANS)
    fail_each("allocation", "--side-by-side", "--exchange", "csr", "--keep-header", "model.h", outputs=["model.h"])


def test_allocations_of_a_resumed_run():
    """Its rows are long, so that the copy of them that a checkpoint needs has to grow."""
    tap.need("h5py")
    spin.write({**WARM, "create:periodic-boundaries": True}, [MATERIAL], f"{MEANS} " * 100)
    spin.run(*spin.QUICK_TO_COMPILE, "--checkpoint", "state.h5", "--snapshots", "spins.vtkhdf", "--stop-after", 15)
    fail_each("allocation", "--resume", "state.h5", "--snapshots", "spins.vtkhdf", outputs=["state.h5", "spins.vtkhdf"])


def test_calls_to_the_driver():
    tap.need("h5py")
    spin.write(WARM, [MATERIAL], MEANS)
    fail_each("driver", "--checkpoint", "state.h5", outputs=["state.h5"])


tap.main(globals())
