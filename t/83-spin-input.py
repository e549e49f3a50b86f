"""What weft-spin makes of input, material and unit cell files: the right atoms and values, or a clear refusal."""

import re
import resource
from pathlib import Path

import numpy as np
import spin
import tap
from spin_programs import CELL

spin.ALWAYS += spin.QUICK_TO_COMPILE
J = 6e-21
MATERIAL = {"exchange-matrix[1]": J, "initial-spin-direction": (1, 0, 0), "atomic-spin-moment": "2 !muB"}
FIELD = {"sim:applied-field-strength": 2}

WITH_CELL = {"material:unit-cell-file": "cell.ucf"}


def result(**options):
    spin.run(**options)
    return spin.rows()


def append(path, text):
    Path(path).write_text(Path(path).read_text() + text + "\n")


def atoms(settings, materials, says=()):
    spin.write({**settings, "sim:total-time-steps": 0}, materials)
    return spin.run(says=says)["atoms_per_material"]


def test_files_as_people_save_them():
    spin.write({**FIELD, **WITH_CELL}, [MATERIAL, {"unit-cell-category": 2}])
    Path("cell.ucf").write_text(CELL)
    clean = result()
    texts = {name: Path(name).read_text() for name in ("input", "system.mat", "cell.ucf")}
    for change in (
        lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.rstrip().encode(),
        lambda text: text.replace("\n", "  # é: a = 1 !\n \t\n").replace(" ", "\t ").encode("latin-1"),
        lambda text: re.sub(r"= (SYSTEM.MAT|CELL.UCF)", lambda file: f'= "{file[1].lower()}"', text.upper()).encode(),
    ):
        for name, text in texts.items():
            Path(name).write_bytes(change(text))
        assert result() == clean


def test_units_and_repeats():
    spin.write(FIELD, [MATERIAL])
    clean = spin.table()
    append("input", "dimensions:unit-cell-size = 300 !pm\ndimensions:system-size = 1.2 !nm\nsim:time-step = 0.1 !fs")
    append("input", "sim:applied-field-strength = 20 !kOe\nsim:temperature = 0 !K\nsim:total-time-steps = 2e1")
    append("input", "create:periodic-boundaries-x = false\ncreate:sphere\ncreate:full\nsim=applied-field-angle-phi:0")
    append("system.mat", f"materials:exchange-matrix = {J / 1.602176487e-22!r} !meV")
    spin.close(spin.table(), clean, 1e-13 * np.abs(clean))


def test_field_angles_or_vector_whichever_is_last():
    angles = {"sim:applied-field-angle-phi": 90, "sim:applied-field-angle-theta": 90}
    vector = {"sim:applied-field-unit-vector": (3, 0, -4)}
    for settings, expected in ({**vector, **angles}, (0, 1, 0)), ({**angles, **vector}, (0.6, 0, -0.8)):
        spin.write(settings, [MATERIAL], "applied-field-unit-vector")
        spin.close(spin.table(), expected, 1e-15)


def test_ab_initio_doubles_the_exchange_wherever_it_stands():
    spin.write({"exchange:ab-initio": True}, [{**MATERIAL, "exchange-matrix[1]": J / 2}], "exchange-energy")
    spin.close(spin.table(says="exchange:ab-initio") / (144 * J), -1, 1e-13)


def test_each_shell_has_its_own_exchange():
    """The simple cubic shells hold 6, 12, 8, 6, 24, 24, 12, 30, 24 and 24 atoms, even in a box of two cells."""
    names = ["1st", "2nd", "3rd", *(f"{n}th" for n in range(4, 11))]
    values = {f"exchange-matrix-{name}-nn[1]": 1e-23 * (n + 1) ** 2 for n, name in enumerate(names)}
    settings = {"create:periodic-boundaries": "x,y,z", "dimensions:system-size": 6, "exchange:function": "shell"}
    spin.write({**settings, "exchange:interaction-range": 3.5}, [values], "exchange-energy")
    expected = -8 / 2 * np.dot([6, 12, 8, 6, 24, 24, 12, 30, 24, 24], list(values.values()))
    spin.close(spin.table() / expected, 1, 1e-13)


def test_a_hundred_layers():
    """A chain of one atom for each material, whose bond to the next has an exchange of its own."""
    layers = [{"minimum-height": i / 100, "maximum-height": (i + 1) / 100} for i in range(100)]
    for i in range(1, 100):
        layers[i - 1][f"exchange-matrix[{i + 1}]"] = layers[i][f"exchange-matrix[{i}]"] = i * 1e-23
    spin.write({"dimensions:system-size": (3, 3, 300)}, layers, "material-exchange-energy")
    spin.close(spin.table() / -1e-23, [*(np.arange(99) + 0.5), 49.5], 1e-10)


def test_the_box():
    assert atoms({"dimensions:unit-cell-size": 2.8, "dimensions:system-size": 8.4}, [{}]) == [27]
    bcc = {"create:crystal-structure": "bcc", "dimensions:unit-cell-size": 2.5, "dimensions:system-size": 11}
    assert atoms(bcc, [{}]) == [189]
    assert atoms({**bcc, "create:periodic-boundaries": True}, [{}]) == [250]


def test_particles():
    """Gauss's counts of the lattice points in a circle of radius 5, and in a sphere of radius 3."""
    assert atoms(
        {"create:cylinder": True, "dimensions:particle-size": 30, "dimensions:system-size": (60, 60, 6)}, [{}]
    ) == [2 * 81]
    sphere = {"create:sphere": True, "dimensions:particle-size": 18, "dimensions:system-size": "1 !mm"}
    assert atoms(sphere, [{}, {"core-shell-size": 1 / 3}]) == [123 - 7, 7]


def test_atoms_are_not_dropped_in_silence():
    assert atoms({}, [{"maximum-height": 0.5}], says="32 sites stay empty") == [32]
    layers = [{"maximum-height": 0.5}, {"minimum-height": 0.5, "non-magnetic": True}]
    assert atoms({}, layers, says="32 non-magnetic atoms are removed") == [32, 0]
    Path("cell.ucf").write_text(CELL)
    assert atoms(WITH_CELL, [{}, {}], says="takes the sites of category 2") == [64, 64]
    assert atoms(WITH_CELL, [{}, {"unit-cell-category": 1}], says="64 sites stay empty") == [64, 0]


def test_kept_non_magnetic_atoms_stay_out_of_the_statistics():
    kept = {"minimum-height": 0.5, "non-magnetic": "keep", "initial-spin-direction": (0, 1, 0)}
    spin.write({}, [{"maximum-height": 0.5}, kept], "magnetisation material-magnetisation-length")
    assert spin.run()["atoms"] == 64
    spin.close(np.loadtxt("output"), [0, 0, 1, 1, 1, 0], 1e-15)


def test_normalised_cells_scale_the_materials_exchange():
    """A Dzyaloshinskii-Moriya bond, Jxy = -Jyx, between spins along x and y."""
    bonds = "2 normalised-tensorial\n0 0 1 0 0 0 1 .5 0 -.5 1 0 0 0 1\n1 1 0 0 0 0 1 -.5 0 .5 1 0 0 0 1\n"
    Path("cell.ucf").write_text(CELL[: CELL.index("2 isotropic")] + bonds)
    materials = [{**MATERIAL, "exchange-matrix[2]": J}, {"exchange-matrix[1]": J, "initial-spin-direction": (0, 1, 0)}]
    spin.write(WITH_CELL, materials, "exchange-energy")
    spin.close(spin.table()[0] / (64 * J), -0.5, 1e-14)
    append(
        "system.mat", "material[1]:exchange-matrix[2] = 1e-21,2e-21,0\nmaterial[2]:exchange-matrix[1] = 1e-21,2e-21,0"
    )
    spin.refused("off-diagonal")


def check_refusals(path, cases):
    """The earlier output survives each."""
    Path("output").write_text("earlier")
    clean = Path(path).read_text()
    for line, says in cases.items():
        Path(path).write_text(f"{clean}{line}\n")
        number = len(clean.splitlines()) + 1
        spin.refused(says.replace("@", f"{path}, line {number}: "))
        assert Path("output").read_text() == "earlier", line


def test_bad_input_lines():
    spin.write({}, [MATERIAL])
    curie, loop = "sim:program = curie-temperature\n", "sim:program = hysteresis-loop\n"
    cases = {
        "dipole:solver = tensor": "@dipole:solver is not a keyword",
        "create:voronoi-film": "@create:voronoi-film is not a keyword",
        "output:mean-torque": "@output:mean-torque is not a keyword",
        "output:material-temperature": "@output:material-temperature is not a keyword",
        "sim[2]:temperature = 1": "@sim[2]:temperature is not a keyword",
        "sim:save-checkpoint = end": "--checkpoint",
        "create:crystal-structure = hcp": "@create:crystal-structure = hcp is not supported; the choices are sc, bcc",
        "sim:integrator = llg-midpoint": "llg-midpoint is not supported",
        "sim:program = field-cool": "field-cool is not supported",
        "exchange:function = RKKY": "RKKY is not supported",
        "sim:temperature = -5": "@sim:temperature is -5 K, but must be from 0",
        "sim:temperature = 300K": 'needs a number, not "300K"',
        "sim:temperature = 300,5": 'needs a number, not "300,5"',
        "sim:temperature = nan": "needs a number",
        "sim:temperature": "needs a number",
        "sim:temperature = 3 = 4 = 5": "more than a value and a unit",
        "sim:time-step = 1 !nm": 'cannot be in "nm"',
        "sim:total-time-steps = 10 ! a remark": "a comment starts with #",
        "sim:total-time-steps = 10.5": "needs a whole number",
        "sim:time-steps-increment = 0": "must be from 1",
        "sim:applied-field-unit-vector = 0,0,0": "has no direction",
        "sim:applied-field-unit-vector = 0 0 1": "three numbers with commas",
        "dimensions:system-size = 3 3 3": 'needs one number or three with commas between them, not "3 3 3"',
        "sim:applied-field-unit-vector = 1 0,0,1": "three numbers with commas",
        "create:periodic-boundaries = w": "true or false",
        "temperature 300": '@"temperature 300" is not of the form',
        "material:file = missing.mat": "missing.mat",
        "dimensions:system-size = 1 !mm": "but the limit is",
        "create:crystal-structure = fcc\ncreate:crystal-sublattice-materials": "needs 4 materials",
        curie + "sim:temperature-increment = 0": "temperature-increment",
        curie + "sim:minimum-temperature = 400": "is above sim:maximum-temperature",
        curie + "sim:loop-time-steps = 0": "nothing to average",
        loop + "sim:applied-field-strength-increment = 0": "below 1 uT",
        loop + "sim:minimum-applied-field-strength = 0": "sim:minimum-applied-field-strength is 0 T",
    }
    check_refusals("input", cases)


def test_bad_material_lines():
    spin.write({}, [MATERIAL, {}])
    cases = {
        "material[1]:density = 0.5": "@material[1]:density is not a keyword",
        "material[1]:dmi-constant[1] = 1e-22": "dmi-constant[1] is not a keyword",
        "material[1]:damping-constant[2] = 1": "is not a keyword",
        "material[0]:damping-constant = 1": "needs indices from [1] to [100]",
        "material[101]:damping-constant = 1": "needs indices from [1] to [100]",
        "material[1]:atomic-spin-moment = 2": "add !muB",
        "material[1]:uniaxial-anisotropy-constant = 1e-24 !J/atom": 'cannot be in "J/atom"',
        "material[1]:exchange-matrix[1] = 1e-21,2e-21": "one number or three",
        "material[1]:exchange-matrix[2] = 1e-21": "but material[2]:exchange-matrix[1] is 0 J",
        "material[1]:exchange-matrix-2nd-nn[1] = 1e-21": "exchange:function = shell",
        "material[1]:initial-spin-direction = random-grain": "three numbers",
        "material[1]:minimum-height = 0.6\nmaterial[1]:maximum-height = 0.5": "is above its maximum-height",
        "material[1]:non-magnetic": "the system has no atoms",
    }
    check_refusals("system.mat", cases)


def test_bad_unit_cells():
    spin.write(WITH_CELL, [{}, {}])
    last = "1 1 0 0 0 0 4e-21"
    for old, new, says in (
        ("3 3 3", "3 3", "line 1: expected the cell's three edges"),
        ("0.5 1\n", "1.5 1\n", "line 7: a fractional coordinate is 1.5"),
        ("0.5 1\n", "0.5 2\n", 'line 7: the material is "2"'),
        ("2 isotropic", "2 0", 'line 8: the type is "0"'),
        ("2 isotropic", "2 vectorial", "line 9: expected interaction 1"),
        ("2 isotropic", "3 isotropic", "ends where there should be interaction 3"),
        ("2 isotropic", "1 isotropic", "line 10: there are more interactions"),
        (last, "1 1 2 0 0 0 4e-21", 'line 10: atom j is "2"'),
        (last, "1 1 0 0 0 1 4e-21", "line 9: the reverse of this interaction, 1 0 0 0 0, is missing"),
        (last, "1 1 0 0 0 0 5e-21", "line 9: the reverse of this interaction, on line 10, is not its transpose"),
        (last, "1 1 0 0 0 0 4", "line 10: the exchange in joules is 4"),
        (last, last + "\n2 isotropic", "line 11: a second list, of biquadratic exchange"),
    ):
        Path("cell.ucf").write_text(CELL.replace(old, new))
        spin.refused(says)


def test_sizes_past_the_limits_are_refused_at_once():
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 29, 1 << 29))
        resource.setrlimit(resource.RLIMIT_CPU, (5, 5))

    def refused(says):
        sanitized = b"__asan_init" in (tap.BUILD / "weft-spin").read_bytes()  # its shadow memory is past any cap
        tap.run("weft-spin", "--device", "cpu", status=1, says=says, preexec_fn=None if sanitized else cap)

    spin.write({"dimensions:system-size": 3 * 1291}, [MATERIAL])
    refused("2.15e+09 sites, but the limit is 2147483647")
    spin.write(WITH_CELL, [{}, {}])
    for old, new in ("\n2\n", "\n100000001\n"), ("2 isotropic", "100000001 isotropic"):
        Path("cell.ucf").write_text(CELL.replace(old, new))
        refused("to 100000000")
    Path("cell.ucf").write_text(CELL.replace("2 isotropic", "100000000 isotropic"))
    refused("ends where there should be interaction 3")
    layers = [{"minimum-height": i / 100, "maximum-height": (i + 1) / 100, "exchange-matrix[1]": 0} for i in range(100)]
    layers[0]["exchange-matrix[1]"] = J
    spin.write({**WITH_CELL, "dimensions:system-size": (3, 3, 3000)}, layers)
    bonds = "".join(f"0 0 0 0 0 {sign * n} {n}\n" for n in range(1, 900) for sign in (1, -1))
    Path("cell.ucf").write_text(f"3 3 3\n1 0 0\n0 1 0\n0 0 1\n1\n0 0 0 0\n1798 normalised-isotropic\n{bonds}")
    refused("different couplings")


def test_a_cell_of_many_sites_as_a_stencil():
    """Its sites' materials would not fit a GPU's table of constants."""
    sites = "".join(f"{i} 0 0 {i / 70000} {i % 2}\n" for i in range(70000))
    Path("cell.ucf").write_text(f"3 3 3\n1 0 0\n0 1 0\n0 0 1\n70000\n{sites}0\n")
    materials = [{}, {"unit-cell-category": 2, "atomic-spin-moment": "5.16 !muB", "initial-spin-direction": (0, 0, -1)}]
    spin.write({**WITH_CELL, "dimensions:system-size": 3, "sim:total-time-steps": 0}, materials, "magnetisation")
    spin.close(spin.table("--exchange", "stencil", device=spin.first_device()), [0, 0, -1, 0.5], 1e-12)


def test_lines_that_do_nothing_are_named():
    spin.write({"gpu:device": 0, "config:output-format": "text", "sim:time-step": 1e-14}, [MATERIAL])
    append("system.mat", "material[2]:damping-constant = 1")
    spin.run(says=["gpu:device has no effect", "config:output-format", "material[2], which is not used", "radians"])


tap.main(globals())
