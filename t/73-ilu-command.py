"""The weft-ilu command: the forms of Matrix Market, bad input, and what it writes. NumPy is the reference."""

import csv
import gzip
import json
import random
import re
import resource
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import tap
from ilu import ARRAY, BANNER, column, entries, market, read_vector, write

ilu = partial(tap.run, "weft-ilu", "--device", "cpu")
A = np.array([[4, 1, 0, 2], [1, 150, -3, 0], [0, -3, 5, 1], [2, 0, 1, 6]], float)
B = np.array([1.0, 2, 0, 4])


def solution(content, *words, rhs=None):
    ilu(write("A.mtx", content), "--rhs", write("b.mtx", rhs or column(B)), "--tol", 1e-13, "-o", "x.mtx", *words)
    return read_vector("x.mtx")


def report(*words, **checks):
    return json.loads(ilu(*words, "--json", **checks).stdout)


def refused(content, says, *words, **options):
    write("x.mtx", "older")
    ilu(write("A.mtx", content), "-o", "x.mtx", *words, status=1, says=says, **options)
    assert Path("x.mtx").read_text() == "older"


def test_every_way_to_save_a_matrix_gives_the_same_solution():
    clean = market(A)
    wanted = solution(clean)
    np.testing.assert_allclose(wanted, np.linalg.solve(A, B), rtol=1e-12)
    half = len(clean) // 2
    forms = [
        gzip.compress(clean.encode()),
        gzip.compress(clean[:half].encode()) + gzip.compress(clean[half:].encode()),
        gzip.compress(("\ufeff" + clean).replace("\n", "\r\n").encode()),
        clean.replace("\n", "\r"),
        clean.encode("utf-16"),
        clean.rstrip(),
        clean.upper().replace(" ", " \t "),
        "\n" + clean.replace("\n", " \n\n% a note\n  "),
        market(A, ""),
        market(A, lines=random.Random(1).sample(entries(A), 12)),
        market(A, BANNER.replace("real", "integer")),
        market(np.tril(A), BANNER.replace("general", "symmetric")),
        market(np.triu(A), BANNER.replace("general", "symmetric")),
        clean.replace("2 2 150", "2.0e+00 2.0e+00 1.5D+02"),
        clean.replace("150", "+.15e3 % a note"),
        "2024 model, first step\n\n" + clean,
        "# from Octave\n" + market(A, "rows columns entries\n"),
        clean.replace(" ", ";").replace("\n", ";;\n"),
        market(A, "").replace(" ", ", "),
    ]
    for form in forms:
        assert (solution(form) == wanted).all(), form


def test_lines_are_whole_and_counted_across_the_pieces_of_a_long_file():
    piece, wanted = 1 << 20, solution(market(A))
    for end in ("\n", "\r\n", "\r"):
        for shift in (1, 2, 3, 20):  # where in the sizes, or in their line's end, the second piece starts
            head = ("%" * 999 + "\n") * 1040
            text = market(A, head).replace("\n", end)
            text = " " * (piece + shift - 3 - text.index("1 1 4")) + text
            assert (solution(text) == wanted).all()
            refused(text.replace("150", "x"), "line 1046: 'x' is not")
    assert (solution(market(A, head).encode("utf-16")) == wanted).all()
    refused("%" * piece + "\n" + market(A), "a line of 1048576 bytes or more")


def test_arrays_patterns_and_skew_matrices():
    uneven = A + np.triu(A, 1)
    skew = np.tril(A, -1) - np.triu(A, 1)
    band = np.tril(np.ones((4, 4))) - np.tril(np.ones((4, 4)), -2)
    forms = [
        (uneven, f"{ARRAY}4 4\n" + "\n".join(map(str, uneven.T.flat))),
        (A, ARRAY.replace("general", "symmetric") + "4 4\n" + "\n".join(map(str, A[np.triu_indices(4)]))),
        (band, market(band, BANNER.replace("real", "pattern"), [line[:3] + "\n" for line in entries(band)])),
        (skew, market(np.tril(A, -1), BANNER.replace("general", "skew-symmetric"))),
    ]
    for matrix, form in forms:
        np.testing.assert_allclose(solution(form, "--block", 2), np.linalg.solve(matrix, B), rtol=1e-12, atol=1e-14)


def test_every_way_to_save_a_right_hand_side():
    wanted = solution(market(A))
    for rhs in ["4 1\n1\n2\n0\n4\n", f"{BANNER}4 1 3\n4 1 4\n1 1 1\n2 1 2\n", column(B).replace("4 1", "1 4")]:
        assert (solution(market(A), rhs=rhs) == wanted).all(), rhs


def test_b_defaults_to_a_times_ones_and_files_may_be_pipes():
    done = ilu("-", "-o", "-", input=market(A), says="converged in")
    np.testing.assert_allclose(read_vector(write("x.mtx", done.stdout)), 1, rtol=1e-7)


def test_the_block_size_comes_from_the_comment_or_the_option():
    write("A.mtx", market(A, BANNER + "% ISTL_STRUCT blocked 2 2\n"))
    sizes = [report("A.mtx", *words)["systems"][0] for words in ([], ["--block", 1])]
    assert [(it["block"], it["blocks"]) for it in sizes] == [(2, 4), (1, 12)]


def test_bad_files_name_their_line_and_cause():
    clean = market(A)
    symmetric = BANNER.replace("general", "symmetric")
    cases = [
        ("", "line 1: the file ends before"),
        ("Some prose\n" * 11 + clean, "line 11: 'Some' is not a number of rows"),
        (clean[: clean.rindex("4 4 6")], "line 13: the file is cut short: it has 11 of the 12 entries that line 2"),
        (clean[:-3], "line 14: the file is cut short"),
        (gzip.compress(clean.encode())[:-12], "the compressed data is cut short"),
        (gzip.compress(clean.encode())[:-8] + bytes(8), "the compressed data is damaged"),
        (clean + "1 3 1\n", "line 15: there are more entries than the 12"),
        (clean.replace("4 4 12", "4 5 12"), "line 2: the matrix is not square"),
        (clean.replace("4 4 12", "0 0 0"), "line 2: the size is 0 x 0"),
        (clean.replace("4 4 12", "-4 4 12"), "line 2: '-4' is not a number of rows"),
        (clean.replace("real", "complex"), "line 1: the numbers are complex"),
        (clean.replace("general", "generic"), "line 1: 'generic' is not a symmetry"),
        (clean.replace("2 2 150", "2 2 150 1"), "line 7: '1' follows a complete entry"),
        (clean.replace("150", "\x1b[0m"), "line 7: '?[0m' is not a finite number"),
        (clean.replace("2 2 150", "2 2"), "line 7: a finite number is missing"),
        (clean.replace("2 1 1", "2 0 1"), "line 6: a column index is 0: the file is zero-based"),
        (clean.replace("2 1 1", "5 1 1"), "line 6: a row index is 5, beyond the size of 4"),
        (clean.replace("2 1 1", "4294967298 1 1"), "line 6: a row index is 4294967298"),
        (clean.replace("2 1 1", "2.5 1 1"), "line 6: '2.5' is not a row index"),
        (clean.replace("4 3 1", "1 2 1"), "line 13: the entry (1, 2) is repeated from line 4"),
        (market(A, symmetric), "line 6: the entry (1, 2) is repeated from line 4; a symmetric file holds one"),
        (market(np.tril(A), symmetric.replace("sym", "skew-sym")), "line 3: a skew-symmetric matrix has only zeros"),
        (market(A, BANNER + "% ISTL_STRUCT blocked 3 3\n"), "line 3: the 4 rows are not divisible by the block size"),
        (market(A, BANNER + "% ISTL_STRUCT blocked 2 1\n"), "line 2: blocks are square"),
    ]
    words = ["nan", "inf", "1e999", "1,5", "1.5.2", "1e", "0x10", "1.5+102", "-"]
    for content, says in cases + [(clean.replace("150", word), f"line 7: '{word}' is not a finite") for word in words]:
        refused(content, ["A.mtx", says])
    refused(clean, "not divisible by the block size, 3", "--block", 3)
    refused(clean, "b.mtx, line 2: the right-hand side has the wrong length: 3", "--rhs", write("b.mtx", column(B[:3])))
    refused(clean, "line 2: a right-hand side is one column", "--rhs", "A.mtx")
    refused(clean, "line 3: the entry (2, 1) is repeated", "--rhs", write("b.mtx", "4 1 2\n2 1 1\n2 1 1\n"))
    refused(clean.replace("150", "1e60"), "1e+60 is beyond the range of f32", "--precision", "f32")
    refused(clean, "4e-60 is beyond the range", "--precision", "f32", "--rhs", write("b.mtx", column(B * 1e-60)))
    ilu("absent.mtx", status=1, says="cannot read absent.mtx")


def test_sizes_are_refused_before_they_take_memory():
    def peak_megabytes():
        return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024

    before = peak_megabytes()
    refused(f"{BANNER}9 9 4000000000000000\n1 1 1\n", "it has 1 of the 4000000000000000 entries")
    refused(f"{ARRAY}500000000 500000000\n1\n", "it has 1 of the 250000000000000000 entries")
    refused(f"{ARRAY}2000000000 2000000000\n1\n", "too large: one rank can hold 536870912 block rows")
    refused(gzip.compress(bytes(1 << 20)) * 2000, "NUL bytes")
    ilu("--grid", "9999x9999x9999", status=1, says="9999 is too large")
    ilu("--grid", "800x800x400", "--solver", "gmres", "--restart", 1000, status=1, says="GB on cpu, which has")
    refused(f"{BANNER}500000000 500000000 2\n1 1 1\n3 3 1\n", "the diagonal is missing in row 2:")
    refused(market(A), "wrong length: 2000000000", "--rhs", write("b.mtx", f"{BANNER}2000000000 1 0\n"))
    assert peak_megabytes() < max(before, 300) + 1


def test_a_missing_or_singular_diagonal_names_its_row():
    refused(market(A).replace("3 3 5", "3 1 5"), "the diagonal is missing in row 3")
    singular = np.array([[1, 0, 1, 0], [0, 1, 0, 0], [1, 0, 1, 0], [0, 0, 0, 1]])
    refused(market(singular), "breaks down in row 3: its diagonal is singular")
    refused(market(singular), "in block row 2 (rows 3 to 4)", "--block", 2)


def test_a_failed_solve_writes_no_solution_but_its_history():
    words = ["--grid", "9x9x9", "--block", 2, "--max-iterations", 2, "-o", "x.mtx", "--history", "steps.csv"]
    outcome = report(*words, status=1, says="no convergence in 2 iterations")
    assert not outcome["converged"] and outcome["iterations"] == 2 and outcome["residual"] > 1e-8
    assert not Path("x.mtx").exists()
    assert [row["iteration"] for row in csv.DictReader(Path("steps.csv").open())] == ["0", "0.5", "1", "1.5", "2"]


def test_an_inconsistent_system_is_never_converged():
    ring = 2 * np.eye(4) - np.roll(np.eye(4), 1, 0) - np.roll(np.eye(4), -1, 0)
    for solver in ("bicgstab", "gmres"):
        refused(market(ring), "iterations", "--rhs", write("b.mtx", column(B)), "--solver", solver)


def test_matrices_in_a_row():
    matrices = [A, A + np.eye(4), A * (1 - np.eye(4)), np.tril(A)]
    names = [write(f"={k}.mtx", market(matrix)) for k, matrix in enumerate(matrices)]
    outputs = [word for k in range(4) for word in ("-o", f"x{k}.mtx")]
    words = [*names, *outputs, "--rhs", write("b.mtx", column(B)), "--history", "steps.csv"]
    outcome = report(*words, status=1, says=["=2.mtx: the diagonal is missing", "=2.mtx has another pattern"])
    assert [it["converged"] for it in outcome["systems"]] == [True, True, False, True] and not outcome["converged"]
    assert [it.get("new_pattern") for it in outcome["systems"]] == [True, False, None, True]
    assert not Path("x2.mtx").exists()
    for k in (0, 1, 3):
        np.testing.assert_allclose(read_vector(f"x{k}.mtx"), np.linalg.solve(matrices[k], B), rtol=1e-6)
    assert {row["matrix"] for row in csv.DictReader(Path("steps.csv").open())} == {"'=0.mtx", "'=1.mtx", "'=3.mtx"}


def test_grids_of_any_shape():
    for grid, blocks in [("1", 1), ("7", 19), ("1x1x7", 19), ("5x4", 82), ("5x4x3", 326)]:
        system = report("--grid", grid, "--block", 2, "-o", "x.mtx")["systems"][0]
        assert system["blocks"] == blocks
        np.testing.assert_allclose(read_vector("x.mtx"), 1, rtol=1e-6)


def test_each_option_has_its_effect():
    def system(words=""):
        return report("--grid", "12x12x12", "--block", 2, *words.split())["systems"][0]

    plain, coloured, narrow = system(), system("--ordering multicolour"), system("--precision f32 --tol 1e-4 -o x.mtx")
    assert (plain["row_levels"], coloured["row_levels"], coloured["colours"]) == (34, 2, 2)
    assert system("--tol 1e-3")["iterations"] < plain["iterations"] < coloured["iterations"]
    assert system("--solver gmres")["iterations"] < system("--solver gmres --restart 3")["iterations"]
    assert system("--storage mixed")["preconditioner_bytes"] < plain["preconditioner_bytes"]
    assert system("--schedule graph")["schedule"] == "graph"
    assert system("--tile-rows 1")["tiles"] == 12**3
    assert narrow["matrix_bytes"] < plain["matrix_bytes"]
    np.testing.assert_allclose(read_vector("x.mtx"), 1, rtol=1e-3)


def test_times_has_a_row_for_each_schedule():
    words = ["--grid", "6x6x6", "--block", 2, "--times"]
    outcome = report(*words)
    times = outcome["systems"][0]["times"]
    assert [row["schedule"] for row in times] == ["levels", "graph", "single"]
    assert all(row["iterations"] == outcome["iterations"] and row["apply"] > 0 for row in times)
    assert ilu(*words, "--schedule", "graph").stdout.splitlines()[-1].split()[0] == "graph"


def test_the_plot_names_its_matrix():
    if not shutil.which("gnuplot"):
        raise tap.Skip("gnuplot is not installed")
    ilu(write("a_b.mtx", market(A)), "--plot", "steps.svg")
    assert "a_b.mtx" in Path("steps.svg").read_text()
    ilu("a_b.mtx", "--rhs", write("b.mtx", column(0 * B)), "--plot", "zero.png")
    assert Path("zero.png").read_bytes().startswith(b"\x89PNG")


def test_wrong_usage_loses_nothing():
    write("A.mtx", market(A))
    cases = [
        ("", "either matrix files or --grid"),
        ("A.mtx --grid 3x3", "either matrix files or --grid"),
        ("--grid 3x0", "3x0"),
        ("A.mtx --block 7", "7"),
        ("A.mtx --tol 0", "tol"),
        ("A.mtx --restart 5", "needs --solver gmres"),
        ("A.mtx --precision f32 --storage mixed", "needs --precision f64"),
        ("A.mtx A.mtx -o x.mtx", "once for each matrix"),
        ("A.mtx --rhs a --rhs b", "2 right-hand sides for 1"),
        ("A.mtx -o ./A.mtx", "would be overwritten"),
        ("A.mtx -o x --history x", "two outputs"),
        ("A.mtx -o - --json", "standard output"),
    ]
    for words, says in cases:
        ilu(*words.split(), status=2, says=says)
    ilu("A.mtx", "-o", "nowhere/x.mtx", status=1, says="nowhere")
    assert Path("A.mtx").read_text() == market(A)


def test_scipy_writes_the_system_and_reads_the_solution():
    io, sparse = tap.need("scipy.io"), tap.need("scipy.sparse")
    io.mmwrite("é a.mtx", sparse.coo_matrix(A))
    io.mmwrite("é b.mtx", B[:, None])
    ilu("é a.mtx", "--rhs", "é b.mtx", "--tol", 1e-13, "-o", "é x.mtx")
    np.testing.assert_allclose(io.mmread("é x.mtx")[:, 0], np.linalg.solve(A, B), rtol=1e-12)


def test_the_benchmarks_cases_are_right():
    for precision in ("f64", "f32"):
        results = report("--bench", "tiny", "--precision", precision)["results"]
        assert [it["name"] for it in results if it["status"] == "right"] == ["bicgstab", "gmres", "apply", "factorise"]


def test_the_manuals_commands_run():
    Path("examples").symlink_to(tap.SOURCE / "examples")
    commands = re.findall(r"(?m)^weft-ilu (.*)", (tap.SOURCE / "docs/ilu.md").read_text())
    for command in commands:
        if shutil.which("gnuplot") or "--plot" not in command:
            assert "converged" in ilu(*command.split()).stdout
    np.testing.assert_allclose(read_vector("x.mtx"), [5, 4, 3, 2, 1])


def test_the_example_steps_through_time():
    lines = tap.run("examples/ilu/heat").stdout.splitlines()
    assert len(lines) == 5 and all(abs(float(line.split()[-1]) - 1) < 1e-6 for line in lines), lines


tap.main(globals())
