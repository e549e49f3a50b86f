"""Short runs of each of weft-spin's programs, and a unit cell of two sites."""

MATERIAL = {"exchange-matrix[1]": 6e-21, "initial-spin-direction": (1, 0, 1), "uniaxial-anisotropy-constant": 1e-22}
WARM = {"sim:temperature": 200, "sim:equilibration-temperature": 100}
SWEEP = {"sim:equilibration-time-steps": 15, "sim:loop-time-steps": 25}
SERIES = {**WARM, "sim:program": "time-series", "sim:equilibration-time-steps": 15}
CURIE = {**SWEEP, "sim:program": "curie-temperature", "sim:maximum-temperature": 0.3, "sim:temperature-increment": 0.1}
LOOP = {**WARM, **SWEEP, "sim:program": "hysteresis-loop", "sim:applied-field-strength-increment": 1}
MEANS = "time-steps temperature applied-field-strength magnetisation-length mean-magnetisation-length"
CELL = """3 3 3
1 0 0
0 1 0
0 0 1
2
0 0 0 0 0
1 0.5 0.5 0.5 1
2 isotropic
0 0 1 0 0 0 4e-21
1 1 0 0 0 0 4e-21
"""
