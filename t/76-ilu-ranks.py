"""weft-ilu on several ranks, against block Jacobi in NumPy."""

import csv
import gzip
import json
import random
from pathlib import Path

import numpy as np
import tap
from ilu import BANNER, column, entries, market, read_vector, write

BLOCK = 2
DEVICES = tap.devices(quick=True)


def ilu(ranks, *words, device="cpu", **checks):
    return tap.run("weft-ilu", "--device", device, "--block", BLOCK, *words, ranks=ranks, **checks)


def report(ranks, *words, **checks):
    return json.loads(ilu(ranks, *words, "--json", **checks).stdout)


def make_matrix(blocks):
    """Not symmetric, even in its pattern: the first third of the rows needs nothing of the last."""
    generator = np.random.default_rng(1)
    pattern = generator.random((blocks, blocks)) < 5 / blocks
    pattern[: blocks // 3 + 1, -blocks // 3 :] = False
    np.fill_diagonal(pattern, True)
    size = (BLOCK * blocks,) * 2
    return np.kron(pattern, np.ones((BLOCK, BLOCK))) * generator.integers(1, 9, size) + 24 * np.eye(*size)


def block_jacobi(a, ranks, diagonal_only):
    """The dense M: block ILU(0) or DILU of each rank's own rows and columns."""
    n = len(a) // BLOCK
    owner = np.repeat(range(ranks), [n // ranks + (rank < n % ranks) for rank in range(ranks)])
    own = a.reshape(n, BLOCK, n, BLOCK).swapaxes(1, 2) * (owner[:, None] == owner)[..., None, None]
    pattern = own.any(axis=(2, 3))
    for i, k in zip(*np.tril(pattern, -1).nonzero()):
        own[i, k] = own[i, k] @ np.linalg.inv(own[k, k])
        for j in range(k + 1, n):
            if pattern[i, j] and (j == i or not diagonal_only):
                own[i, j] -= own[i, k] @ own[k, j]
    factors, lower = own.swapaxes(1, 2).reshape(a.shape), np.kron(np.tri(n, k=-1), np.ones((BLOCK, BLOCK)))
    return (np.eye(len(a)) + factors * lower) @ (factors * (1 - lower))


def gmres_residuals(operator, b, count):
    basis = b[:, None]
    for _ in range(count):
        image = operator @ basis
        yield np.linalg.norm(b - image @ np.linalg.lstsq(image, b, rcond=None)[0])
        basis = np.linalg.qr(np.column_stack([basis, image[:, -1]]))[0]


def bicgstab_residuals(operator, b, count):
    r = p = b
    for _ in range(count // 2):
        v, rho = operator @ p, b @ r
        alpha = rho / (b @ v)
        s = r - alpha * v
        t = operator @ s
        omega = (t @ s) / (t @ t)
        r = s - omega * t
        p = r + (b @ r) / rho * alpha / omega * (p - omega * v)
        yield from (np.linalg.norm(s), np.linalg.norm(r))


def check_steps(ranks, solver, method, *words, digits=9, **options):
    a, b = make_matrix(61), np.cos(np.arange(61 * BLOCK))
    files = [write("A.mtx", market(a)), "--rhs", write("b.mtx", column(b)), "-o", "x.mtx", "--history", "steps.csv"]
    outcome = report(ranks, *files, "--solver", solver, "--precond", method, *words, **options)
    operator = a @ np.linalg.inv(block_jacobi(a, ranks, method == "dilu"))
    wanted = [*(gmres_residuals if solver == "gmres" else bicgstab_residuals)(operator, b, 6)] / np.linalg.norm(b)
    steps = [float(row["residual"]) for row in csv.DictReader(Path("steps.csv").open())]
    np.testing.assert_allclose(steps[1:7], wanted, rtol=10.0**-digits)
    residual = np.linalg.norm(b - a @ read_vector("x.mtx")) / np.linalg.norm(b)
    assert outcome["converged"] and abs(residual - outcome["residual"]) < 10.0 ** (-4 - digits)
    assert [rank["rows"] for rank in outcome["ranks"]] == {1: [122], 2: [62, 60], 3: [42, 40, 40]}[ranks]
    assert outcome["systems"][0]["blocks"] == np.count_nonzero(a) // BLOCK**2


def test_each_step_is_that_of_block_jacobi():
    check_steps(1, "gmres", "ilu0")
    for device in DEVICES:
        check_steps(2, "bicgstab", "ilu0", device=device)
        check_steps(3, "gmres", "dilu", "--restart", 7, device=device)


def test_in_graphs_and_in_f32():
    check_steps(2, "gmres", "ilu0", "--schedule", "graph", "--precision", "f32", digits=2, device=DEVICES[-1])
    check_steps(3, "bicgstab", "dilu", "--schedule", "graph", "--precision", "f32", digits=2)


def test_a_grid_is_the_same_matrix_on_any_ranks():
    """On 5x4x2 a rank has less than a layer, and on 2 one has nothing."""
    for grid, cells, ranks in [("7x5x8", 280, 2), ("5x4x2", 40, 3), ("2", 2, 3)]:
        words = ["--grid", grid, "--rhs", write("b.mtx", column(np.cos(np.arange(cells * BLOCK)))), "--tol", 1e-12]
        alone, shared = report(None, *words, "-o", "1.mtx"), report(ranks, *words, "-o", "2.mtx")
        np.testing.assert_allclose(read_vector("2.mtx"), read_vector("1.mtx"), atol=1e-8)
        assert alone["systems"][0]["blocks"] == shared["systems"][0]["blocks"]
        assert alone["iterations"] < shared["iterations"]
        assert grid != "7x5x8" or shared["systems"][0]["halo_bytes"] == 7 * 5 * BLOCK * 8


def test_times_and_colours():
    done = ilu(2, "--grid", "6x6x6", "--ordering", "multicolour", "--schedule", "levels", "--times", "-o", "x.mtx")
    assert done.stdout.count("converged") == 1 and "on 2 ranks" in done.stdout and "levels  " in done.stdout
    np.testing.assert_allclose(read_vector("x.mtx"), 1, rtol=1e-6)


def test_a_file_of_many_pieces_in_any_order():
    rows = 120000
    lines = [f"{i} {i} 4.000000\n" for i in range(1, rows + 1)] + [f"{i + 7} {i} -1\n" for i in range(1, rows - 6)]
    random.Random(1).shuffle(lines)
    text = f"{BANNER.replace('general', 'symmetric')}{rows} {rows} {len(lines)}\n" + "".join(lines)
    b = 2 + (np.arange(rows) < 7) + (np.arange(rows) >= rows - 7)
    words = ["--rhs", write("b.mtx", column(b).replace(f"{rows} 1", f"1 {rows}")), "-o", "x.mtx"]
    ilu(3, write("A.mtx.gz", gzip.compress(text.encode(), 1)), *words)
    np.testing.assert_allclose(read_vector("x.mtx"), 1, rtol=1e-5)


def test_a_bad_row_of_any_rank_is_named_and_the_next_matrix_solved():
    good = make_matrix(9)
    singular, missing = good.copy(), good.copy()
    singular[16:], missing[8:10, 8:10] = (good[16:] != 0) * 1.0, 0
    names = [write(f"{k}.mtx", market(a)) for k, a in enumerate([singular, good, missing, good])]
    says = [
        "0.mtx: the factorisation breaks down in block row 9 (rows 17",
        "2.mtx: the diagonal is missing in block row 5",
    ]
    done = ilu(3, *names, *(f"--output=x{name}" for name in names), "--json", status=1, says=says)
    assert done.stderr.count("breaks down") == done.stderr.count("is missing") == 1
    systems = json.loads(done.stdout)["systems"]
    assert [it.get("new_pattern") for it in systems] == [True, False, None, True]
    assert sorted(path.name for path in Path().glob("x*")) == ["x1.mtx", "x3.mtx"]
    np.testing.assert_allclose(read_vector("x3.mtx"), 1, rtol=1e-6)


def test_a_failure_ends_the_job_with_one_message():
    a = 4 * np.eye(12) + np.eye(12, k=-9)
    cases = [
        (market(a, lines=[*entries(a), "12 3 1\n"]), [], "line 18: the entry (12, 3) is repeated from line 16"),
        (market(a).replace("7 7 4", "7 7 x"), [], "line 9: 'x' is not a finite number"),
        (f"{BANNER}12 12 3\n1 1 1\n3 3 1\n5 5 1\n", [], "the diagonal is missing in block row 4"),
        (market(make_matrix(30)), ["--max-iterations", 1], "no convergence in 1 iterations"),
    ]
    for content, words, says in cases:
        done = ilu(3, write("A.mtx", content), *words, "-o", write("x.mtx", "older"), status=1, says=says)
        assert done.stderr.count("weft-ilu: ") == 1 and Path("x.mtx").read_text() == "older"


def test_a_program_with_its_own_mpi_gets_the_same_heat():
    def steps(program, ranks, device):
        lines = (
            tap.run(f"examples/ilu/{program}", ranks=ranks, env={"WEFT_DEVICE": device})
            .stdout.replace(",", "")
            .splitlines()
        )
        return np.array([line.split()[5::2] for line in lines], float)

    shared = steps("heat-mpi", 3, "cpu")
    assert shared.shape == (5, 2)
    np.testing.assert_allclose(shared, steps("heat", None, DEVICES[-1]), atol=2e-6)


tap.main(globals())
