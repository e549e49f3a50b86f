"""weft-ilu on public matrices, against the iteration counts and failures of dune-istl in sparse/expected.csv."""

import csv
import functools
import json
import os
import re
from pathlib import Path

import tap

DEVICES = tap.devices()
FOLDER = Path(os.environ.get("WEFT_TEST_DATA", ""), "sparse").resolve()
TABLE = FOLDER / "expected.csv"
CAUSES = {
    "missing_diagonal": "the diagonal is missing in row",
    "abort_nan": "singular",
    "breakdown": "breakdown|no convergence",
}


def need_data():
    if not TABLE.exists():
        raise tap.Skip("WEFT_TEST_DATA names no folder with sparse/expected.csv")


def rhs_of(name):
    return FOLDER / ("rhs3.txt" if name == "matr33.txt" else name.replace(".mtx", "_rhs.mtx"))


def allowed(row, method):
    """The table's spread, and one iteration or a tenth more. Long runs of DILU are more sensitive to rounding."""
    low, high = (float(row[f"ilu0_iters_{end}" if method == "ilu0" else "dilu_iters"]) for end in ("min", "max"))
    if method == "dilu" and high > 30:
        return 0.7 * low, 1.5 * high
    return low - max(1, low / 10), high + max(1, high / 10)


@functools.cache
def solve_alike(block, rhs, method, device):
    """Solves all of the table's systems that one command can take. Gives each one's report, and if it has an output."""
    names = [row["matrix"] for row in ROWS if (row["block"], row["rhs"]) == (block, rhs)]
    words = [word for name in names for word in (FOLDER / name, "-o", f"{method}-{name}")]
    words += [word for name in names if rhs == "given" for word in ("--rhs", rhs_of(name))]
    fails = any(status(row, method) != "converged" for row in ROWS if (row["block"], row["rhs"]) == (block, rhs))
    done = tap.run(
        "weft-ilu", *words, "--block", block, "--precond", method, "--device", device, "--json", status=fails
    )
    systems = json.loads(done.stdout)["systems"]
    assert all(f"{it['matrix']}: {it['error']}" in done.stderr for it in systems if "error" in it)
    return {name: (it, Path(f"{method}-{name}").exists()) for name, it in zip(names, systems, strict=True)}


def status(row, method):
    return row[f"{method}_status"] or row["ilu0_status"]


def check(row, method, device):
    expected = status(row, method)
    system, has_output = solve_alike(row["block"], row["rhs"], method, device)[row["matrix"]]
    assert (system["rows"], system["blocks"]) == (int(row["n"]), int(row["nnz_blocks"]))
    assert system["converged"] == has_output == (expected == "converged")
    if expected == "converged":
        low, high = allowed(row, method)
        assert low <= system["iterations"] <= high, f"{method}: {system['iterations']} is not in {low} to {high}"
        assert system["residual"] <= 1e-8
        assert row["unpaired_blocks"] != "0" or system["row_levels"] == int(row["lower_levels"])
    else:
        assert re.search(CAUSES[expected], system["error"]), system["error"]


def row_test(row, device):
    return lambda: [check(row, method, device) for method in ("ilu0", "dilu")]


def test_files_that_cannot_be_solved_are_refused_by_cause():
    need_data()
    tap.run("weft-ilu", "--device", "cpu", FOLDER / "problem.mtx", status=1, says="not square: it is 12 x 46")
    tap.run("weft-ilu", "--device", "cpu", FOLDER / "c.mtx", status=1, says="line 1: the numbers are complex")


def test_two_newton_iterations_share_their_analysis():
    need_data()
    names = ["spe1.mtx.gz", "spe1_newton3.mtx.gz"]
    words = [word for name in names for word in (FOLDER / name, "--rhs", rhs_of(name))]
    systems = json.loads(tap.run("weft-ilu", *words, "--device", "cpu", "--json").stdout)["systems"]
    assert [(it["block"], it["new_pattern"], it["iterations"]) for it in systems] == [(3, True, 4), (3, False, 7)]


ROWS = list(csv.DictReader(TABLE.read_text().splitlines())) if TABLE.exists() else []
tap.main(
    globals()
    | {f"test_{it}: {row['matrix']} in blocks of {row['block']}": row_test(row, it) for it in DEVICES for row in ROWS}
)
