"""Matrix Market files for the tests of weft-ilu."""

from pathlib import Path

import numpy as np

BANNER = "%%MatrixMarket matrix coordinate real general\n"
ARRAY = "%%MatrixMarket matrix array real general\n"


def entries(matrix):
    return [f"{i + 1} {j + 1} {matrix[i, j]:g}\n" for i, j in zip(*matrix.nonzero())]


def market(matrix, banner=BANNER, lines=None):
    lines = entries(matrix) if lines is None else lines
    return f"{banner}{len(matrix)} {len(matrix)} {len(lines)}\n" + "".join(lines)


def column(vector):
    return f"{ARRAY}{len(vector)} 1\n" + "".join(f"{value}\n" for value in vector)


def write(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def read_vector(name):
    lines = [line for line in Path(name).read_text().splitlines() if not line.startswith("%")]
    assert lines[0] == f"{len(lines) - 1} 1"
    return np.array(lines[1:], float)
