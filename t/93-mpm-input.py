"""weft-mpm reads scenes, rasters and particles as people write them, and refuses what it cannot run."""

import os
import resource
import threading
from pathlib import Path

import numpy as np
import tap
from mpm import EXAMPLES, box, listed, near, raster, run, scene

COLLAPSE = (EXAMPLES / "collapse-2d.ini").read_text()


def refused(text, *says, line=None):
    """`line` is some text of the line that the message must name. An older series must survive."""
    Path("bad.ini").write_text(text)
    Path("old.vtkhdf").write_text("older")
    if line:
        number = max(k for k, each in enumerate(text.splitlines(), 1) if line in each)
        says = (*says, f"bad.ini, line {number}:")
    tap.run("weft-mpm", "bad.ini", "--device", "cpu", "--output", "old.vtkhdf", status=1, says=says)
    assert Path("old.vtkhdf").read_text() == "older"


def changed(old, new, *says, line=None):
    assert old in COLLAPSE
    refused(COLLAPSE.replace(old, new), *says, line=line or new.splitlines()[-1])


def start(path):
    return run(path, "cpu", "--end", 0)


def test_unknown_names_come_with_the_nearest():
    changed("friction_angle", "fricton_angle", 'the nearest is "friction_angle"')
    changed("[gravity]", "[gravty]", "the nearest is [gravity]")
    changed("end = 1", "end = 1\ndamping = 0.1", "belongs in [method]")
    changed("drucker-prager", "mohr-coulomb", "expected one of")
    changed("shape = box", "shape = box\nmaterial = sand", "no [material sand]")


def test_malformed_lines():
    changed("density = 2650", "density 2650", "key = value")
    changed("density = 2650", "density =", "no value")
    changed("density = 2650", "= 2650", "no key")
    changed("density = 2650", "density = 2650 kg/m3", "not a number")
    changed("density = 2650", "density = nan", "not a number")
    changed("19.8", "19,8", "a point for decimals")
    changed("density = 2650", "density = 2650\ndensity = 1", "already on line")
    changed("[output]", "[time]", "already on line")
    changed("[output]", "[output", "header")
    changed("density = 2650", "density = " + "0" * 300 + "1", "characters long")
    changed("max = 0.2 0.1", "max = 0.2 0.1 0.1", "expected 2 numbers")
    refused("spacing = 1\n" + COLLAPSE, "before any [section]", line="spacing = 1")
    refused(COLLAPSE.replace("[output]\ninterval = 0.02", "[body empty]"), "needs the key shape", line="[body empty]")
    refused("", "needs the key spacing")


def test_impossible_materials():
    changed("density = 2650", "density = -1", "must be at least")
    changed("poissons_ratio = 0.3", "poissons_ratio = 0.5", "must be below 0.5")
    changed("19.8", "90", "must be below 90")
    changed("19.8", "19.8\ndilation_angle = 25", "cannot be above friction_angle")
    changed("19.8", "19.8\ntensile_strength = 10", "apex")
    changed("19.8", "19.8\nresidual_friction_angle = 10", "needs the key softening_strain", line="[material")
    changed("density =", "youngs_modulus = 1e6\ndensity =", "not both", line="bulk_modulus")
    changed("drucker-prager", "user\nfile = absent.weft", "cannot read")


def test_a_key_that_would_change_nothing():
    changed("drucker-prager", "elastic", "no effect", line="friction_angle")
    changed("y_min = fixed", "z_min = fixed", "no effect")
    changed("end = 1", "end = 1\ncfl = 0.3", "no effect")
    changed("y_min = fixed", "y_min = friction", "needs its coefficient")


def test_what_the_grid_or_the_device_cannot_hold():
    changed("max = 0.2 0.1", "max = 0.9 0.1", "outside the grid", line="[body")
    changed("max = 0.2 0.1", "max = 0.2 0.0001", "no particles", line="[body")
    changed("max = 0.8 0.125", "max = 0.801 0.125", "whole number")
    changed("7.02e-5", "2e-4", "above the stable one, 0.000121 s")
    changed("spacing = 0.0025", "spacing = 1e-9", "too large")
    huge = scene([1000] * 3, 1, grid={"particles_per_cell": 4}, body=box("sand", [0] * 3, [1000] * 3))
    refused(Path(huge).read_text(), "too large", "memory for", line="spacing")


def test_each_limit_is_refused_quickly_in_little_memory():
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    small, vast = box("sand", [0] * 3, [1] * 3), {"terrain": {"file": "vast.asc"}}
    Path("vast.asc").write_text("ncols 900000000 nrows 900000000 xllcenter 0 yllcenter 0 cellsize 1 0 0")
    for size, sections, says in [
        ([2**20 + 1, 1, 1], {}, "may be 1048576"),
        ([9000, 8000, 1], {}, "over 2^26 columns"),
        ([4000, 4000, 300], {}, "over 2^32 nodes"),
        ([1] * 3, {f"body_{k}": small for k in range(10001)}, "10000 sections"),
        ([1] * 3, {f"body_{k}": small for k in range(20000)}, "over 1048576 bytes"),
        ([1] * 3, {"output": {"interval": 1e-10}}, "a billion frames"),
        ([1] * 3, vast, "has 2 heights"),
        ([20000, 20000, 100], {"grid": {"spacing": 100}, **vast}, "may have 2^28"),
        ([1000] * 3, {"body": box("sand", [0] * 3, [1000] * 3)}, "memory for"),
    ]:
        path = scene(size, 1, **{"body": small, **sections})
        tap.run("weft-mpm", path, "--device", "cpu", status=1, says=says, preexec_fn=cap)


def test_an_output_does_not_replace_an_input():
    terrain = {"file": raster("map.asc", np.zeros((1, 9)))}
    path = scene([8, 8], 0, terrain=terrain, body=listed("sand", np.ones((1, 2))))
    for option, name in [("--final", "body.csv"), ("--picture", "./map.asc")]:
        before = Path(name).read_bytes()
        tap.run("weft-mpm", path, "--device", "cpu", option, name, status=1, says="would replace this input")
        assert Path(name).read_bytes() == before


def test_a_users_mistake_is_named_by_file_and_line():
    Path("mine.weft").write_text((EXAMPLES / "hardening.weft").read_text().replace("sqrt(square)", "sqrt(sqare)"))
    refused(
        COLLAPSE.replace("drucker-prager", "user\nfile = mine.weft").replace("friction_angle = 19.8", ""),
        "mine.weft:11",
    )


def test_a_scene_as_people_save_it():
    Path("clean.ini").write_text(COLLAPSE)
    wanted = run("clean.ini", "cpu", "--end", 1e-3).table
    untidy = (
        COLLAPSE.replace(" = ", "\u00a0=")
        .replace("\n", "  # note\n\t")
        .replace("0.2 0.1", "0.2, 0.1")
        .replace("friction_", "friction ")
    )
    for data in [
        COLLAPSE.replace("\n", "\r\n").encode("utf-8-sig"),
        COLLAPSE.encode("utf-16"),
        COLLAPSE.upper().encode(),
        untidy.encode(),
    ]:
        Path("saved.ini").write_bytes(data)
        assert np.array_equal(run("saved.ini", "cpu", "--end", 1e-3).table, wanted)


def test_shapes_have_their_volume():
    ball = {"material": "sand", "shape": "sphere", "radius": 8}
    notched = {"material": "sand", "shape": "polygon", "vertices": "0 0, 20 0, 20 4, 4 4, 4 8, 20 16, 0 16"}
    for size, body, volume in [
        ([20, 20], {**ball, "centre": [10, 10]}, np.pi * 64),
        ([20] * 3, {**ball, "centre": [10] * 3}, np.pi * 512 * 4 / 3),
        ([20, 20], notched, 192),
        ([20] * 3, {**notched, "extrude": [1, 4]}, 576),
    ]:
        near(start(scene(size, 0, body=body)).table["volume"].sum(), volume, volume / 100)


def test_a_long_list_goes_on_over_lines():
    text = COLLAPSE.replace(
        "shape = box\nmin = 0 0\nmax = 0.2 0.1", "shape = polygon\nvertices = 0 0, 0.2 0,\nvertices = 0.2 0.1, 0 0.1"
    )
    Path("long.ini").write_text(text)
    assert start("long.ini").summary["particles"] == 12800


def test_a_later_body_replaces_an_earlier_and_the_terrain_cuts_both():
    terrain = {"file": raster("flat.asc", np.ones((1, 9)))}
    result = start(
        scene([8, 8], 0, terrain=terrain, body_a=box("sand", [0, 0], [8, 4]), body_b=box("elastic", [2, 0], [4, 6]))
    )
    assert np.bincount(result.table["material"].astype(int)).tolist() == [4 * 10, 0, 4 * 18]


def test_rasters_have_north_first_and_either_origin():
    layer = {"material": "sand", "shape": "layer", "top": "top.asc", "bottom": raster("bottom.asc", np.ones((3, 3)), 4)}
    path = scene([8, 8, 12], 0, body=layer)
    for origin, rows in [
        ("xllcorner 0\nyllcorner 0", "7 9\n3 5"),
        ("XLLCENTER 2\r\nYLLCENTER\t2", "7,0 9,0 3,0 5,0\r\n"),
    ]:
        Path("top.asc").write_text(f"ncols 2\nnrows 2\n{origin}\ncellsize 4\n{rows}")
        x = start(path).x
        clearance = x[:, 0] / 2 + x[:, 1] - x[:, 2]
        assert x[:, 2].min() == 1.25 and 0 < clearance.min() < 0.5
        near(len(x) / 8, 64 * 5, 6)


def test_only_the_part_of_a_raster_under_the_grid_is_kept():
    heights = np.random.default_rng(1).uniform(1, 3, (40, 50))
    raster("whole.asc", heights, 0.7, (-14.3, -7.3))
    raster("part.asc", heights[9:24, 19:34], 0.7, (-14.3 + 19 * 0.7, -7.3 + 9 * 0.7))
    for size, grid in [([8, 8, 4], {}), ([8, 4], {"section_y": 5})]:
        whole, part = (
            start(scene(size, 0, grid=grid, body={"material": "sand", "shape": "layer", "top": name})).x
            for name in ("whole.asc", "part.asc")
        )
        assert np.array_equal(whole, part) and len(np.unique(whole[:, -1])) > 3


def test_bad_rasters():
    text = Path(scene([2, 8], 0, terrain={"file": "map.asc"}, body=box("sand", [0, 0], [2, 4]))).read_text()
    head = "ncols 3\nnrows 1\nxllcenter 0\nyllcenter 0\ncellsize 1\n"
    for content, says in [
        (head + "1 1", "has 2 heights"),
        (head + "1 1 1\n1", "line 7: more than"),
        (head + "1 x 1", 'line 6: "x" is not'),
        (head + "1 -9999 1", "no height at x = 1"),
        (head.replace("xllcenter 0", "xllcenter 5") + "1 1 1", "must cover the grid"),
        (head.replace("cellsize 1\n", "") + "1 1 1", "cellsize"),
        ("x,y,z\n", "no key of an ESRI"),
    ]:
        Path("map.asc").write_text(content)
        refused(text, says, line="map.asc")
    Path("map.asc").write_text(head + "1 1 1")
    raster("high.asc", np.full((1, 3), 9.0))
    refused(
        text + "[body high]\nmaterial = sand\nshape = layer\ntop = high.asc\n", "outside the grid", line="[body high]"
    )


def test_bad_particles():
    text = Path(scene([8, 8], 0, body=listed("sand", np.ones((1, 2))))).read_text()
    for content, says in [
        ("x,y\n1,1\n1,9\n", "line 3, column y"),
        ("x,y,mass\n1,1,0\n", "above 0"),
        ("x,y\n1,a\n", "line 2"),
        ("x,y,z\n1,1,1\n", "2-D"),
        ("x,y\n", "no particles"),
        ("x,y,vx,VX\n1,1,1,1\n", "more than one column vx"),
        ("x;y\n1.234;1\n1,5;1\n", "line 2, column x: '1.234' may be a decimal or thousands"),
        ("x,v\n1,1\n", "no column y"),
    ]:
        Path("body.csv").write_text(content)
        refused(text, says)


def test_a_long_file_of_particles_reads_the_same_however_it_was_saved():
    """Rows of every length put line ends and UTF-16's pairs across the ends of the reader's pieces."""
    x = np.random.default_rng(1).integers(1, 800, (30000, 2)) / 100
    rows = [f'{a};{b};"{chr(0x1F30B) * (k % 5)}\n"'.replace(".", ",") for k, (a, b) in enumerate(x)]
    text = "\n".join(["A title", "x;y;note", *rows])
    path = scene([8, 8], 0, body=listed("sand", x[:1]))
    for ending, encoding in [("\r\r\n", "utf-8"), ("\r", "utf-8"), ("\r\n", "utf-16-le"), ("\n", "utf-16-be")]:
        Path("body.csv").write_bytes(("\ufeff" + text + "\n").replace("\n", ending).encode(encoding))
        near(start(path).x, x, 1e-14)
        with open("body.csv", "ab") as file:
            file.write("1;9".encode(encoding))
        tap.run("weft-mpm", path, "--device", "cpu", status=1, says="line 60003, column y")
    path = scene([8, 8], 0, body={"material": "sand", "shape": "particles", "file": "/dev/stdin"})
    near(run(path, "cpu", input=text, encoding="utf-8").x, x, 1e-14)


def test_a_file_that_changes_between_its_two_readings_is_refused():
    def change_and_feed():
        with open("pipe.csv", "w") as pipe:  # which opens once the first body has been counted
            Path("body.csv").write_text("y,x\n1,2\n")
            pipe.write("x,y\n3,3\n")

    first = listed("sand", np.array([[1.0, 2]]))
    os.mkfifo("pipe.csv")
    threading.Thread(target=change_and_feed, daemon=True).start()
    refused(Path(scene([8, 8], 0, body_a=first, body_b={**first, "file": "pipe.csv"})).read_text(), "changed while")


def test_a_column_that_is_not_read_is_named():
    path = scene([8, 8], 0, body=listed("sand", np.ones((1, 2))))
    Path("body.csv").write_text("X;Y;Speed\n1,5;2;3\n")
    assert "centroid 1.5000 2.0000" in tap.run("weft-mpm", path, "--device", "cpu", says='"Speed" is not read').stdout


def test_the_manuals_scene_and_stress_update_run():
    page = (tap.SOURCE / "docs/mpm-scenes.md").read_text()
    text, code = (page.split(f"```{kind}\n")[1].split("```")[0] for kind in ("ini", "c"))
    Path("page.ini").write_text(text)
    assert start("page.ini").summary["particles"] == 12800
    Path("maxwell.weft").write_text(code)
    heavy = {"file": "maxwell.weft", "parameters": 1e-5, "density": 1e9}
    body = listed("putty", np.array([[2.0, 2]]), stress=np.diag([1.0, -1, 0]))
    near(run(scene([4, 4], 1e-5, material_putty=heavy, body=body), "cpu").stress[0], np.diag([1, -1, 0]) / np.e, 1e-9)


def test_wrong_usage():
    path = EXAMPLES / "bar.ini"
    tap.run("weft-mpm", status=2)
    tap.run("weft-mpm", path, "--final", "a", "--history", "a", status=2, says="two outputs")
    tap.run("weft-mpm", path, "--json", "--final", "-", status=2, says="standard output")
    tap.run("weft-mpm", path, "--final", "no/such/folder.csv", status=1, says="cannot write")
    tap.run("weft-mpm", path, "--output", "-", "--device", "cpu", status=1, says="ordinary file")


tap.main(globals())
