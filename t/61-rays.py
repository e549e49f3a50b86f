"""weft-geodesic rays: fates and hits against reference values, and its answers to bad input."""

import os
from pathlib import Path

import numpy as np
import tap
from geodesics import EXAMPLES, INPUTS, NO_DISC, close, column, fates, geodesic, read_csv, summary, trace


def check_reference(*words, device="cpu"):
    path = Path(os.environ.get("WEFT_TEST_DATA", "/nonexistent")) / "geodesic/kerr_rays.csv"
    if not path.exists():
        raise tap.Skip("WEFT_TEST_DATA has no geodesic/kerr_rays.csv")
    rows = read_csv(geodesic("rays", path, *words, device=device).stdout)
    assert len(rows) == 204
    for row in rows:
        assert row["fate"] == row["input_fate"], (device, row)
        for name in ("r_hit", "g") if row["fate"] == "disc" else ():
            error = abs(float(row[name]) / float(row["input_" + name]) - 1)
            assert error < (1e-3 if row["kind"].endswith("1e-06") else 1e-6), (device, row)


def test_the_reference_rays_by_the_fast_path():
    for device in tap.devices():
        check_reference(device=device)


def test_the_reference_rays_by_the_general_path():
    for device in tap.devices(quick=True):
        check_reference("--general", device=device)


def test_the_fan_is_deflected_as_schwarzschild_says():
    for device in tap.devices():
        rows = read_csv(geodesic("rays", EXAMPLES / "fan.csv", *NO_DISC, "--distance", 1e7, device=device).stdout)
        assert list(column(rows, "alpha")) == list(range(6, 21)) and set(fates(rows)) == {"escape"}
        deflection = column(rows, "phi") - np.pi + 2 * np.arcsin(column(rows, "alpha") / 1e7)
        close(deflection[[0, 4]], [1.7193883102, 0.5903957876], 1e-8)
        close(column(rows, "r") / 1e7, 1, 1e-8)


def test_the_edges_of_the_shadow():
    edges = [(0, 37, 0, 27**0.5), (0, 0, 27**0.5, 0), (0.9, 90, -2.8444214, 0), (0.9, 90, 6.8323192, 0)]
    rays = [(a, i, alpha * scale, beta * scale) for a, i, alpha, beta in edges for scale in (1 - 1e-6, 1 + 1e-6)]
    for path in [], ["--general"]:
        assert fates(trace(rays, *NO_DISC, *path)) == ["horizon", "escape"] * 4
    # With a charge Q the photon sphere is at (3 + sqrt(9 - 8 Q^2)) / 2, which for Q = 1 gives b = 4.
    rays = [(0, 50, 0, 3.99999), (0, 50, 0, 4.00001)]
    assert fates(trace(rays, *NO_DISC, "--metric", "kerr-newman", "--set", "charge=1")) == ["horizon", "escape"]


def test_a_radial_ray_takes_the_tortoise_time():
    (row,) = trace([(0, 40, 0, 0)], "--metric", "schwarzschild")
    assert (row["fate"], row["r_hit"], row["g"]) == ("horizon", "", "")
    close(float(row["r"]), 2.002, 1e-9)
    close(
        [float(row[name]) for name in ("t", "theta", "phi")],
        [-997.998 - 2 * np.log(998 / 0.002), np.radians(40), 0],
        1e-5,
    )


def test_rays_over_the_pole_and_from_it():
    for path in [], ["--general"], ["--precision", "f32"]:
        tolerance = 2e-4 if "f32" in path else 1e-5
        rows = trace([(0.9, 17, alpha, 7) for alpha in (0, 1e-5, -1e-5, 1e-12)], *path)
        close(column(rows, "r_hit"), float(rows[0]["r_hit"]), tolerance)
        close(np.cos(column(rows, "phi")), np.cos(float(rows[0]["phi"])), tolerance)
        rows = trace([(0.9, i, 7 * np.cos(k), 7 * np.sin(k)) for i in (0, 1e-6, 180) for k in range(7)], *path)
        assert set(fates(rows)) == {"disc"}
        close(column(rows, "r_hit"), float(rows[0]["r_hit"]), tolerance)


def test_a_ray_within_the_plane_meets_the_rim():
    grazing = 50 / np.sqrt(1 - 2 / 50)
    rays = [(0, 90, alpha, 0) for alpha in (0, -20, grazing - 1e-5, grazing + 1e-5)]
    for path in [], ["--general"]:
        rows = trace(rays, *path)
        assert fates(rows) == ["disc", "disc", "disc", "escape"]
        close(column(rows, "r_hit")[:3], 50, 1e-8)
        close(float(rows[1]["g"]), np.sqrt(1 - 3 / 50) / (1 - 20 / 50**1.5), 1e-9)


def test_gas_inside_the_isco_falls_freely():
    """Seen from the axis of a Schwarzschild hole, g = (1 - 2 / r) / (E + v sqrt(1 - (1 - 2 / r) b^2 / r^2))."""
    rows = trace([(0, 0, 0, b) for b in (3.5, 4, 4.5, 5)], "--disc", "2:50")
    r, b = column(rows, "r_hit"), column(rows, "beta")
    assert (r < 6).all()
    speed, lapse = (6 / r - 1) ** 1.5 / 3, 1 - 2 / r
    close(column(rows, "g"), lapse / (np.sqrt(8 / 9) + speed * np.sqrt(1 - lapse * b**2 / r**2)), 1e-8)


def test_f32_reaches_the_horizon():
    rays = [
        (a, i, alpha, beta)
        for a in (1, 0.998, -0.998, 0)
        for i in (0, 85, 90)
        for alpha in (-1, 0, 1.5)
        for beta in (0, 1)
    ]
    for path in [], ["--general"]:
        assert set(fates(trace(rays, *NO_DISC, "--precision", "f32", *path))) == {"horizon"}


def test_paths_run_from_the_observer_to_the_end():
    for device in tap.devices(quick=True):
        check_paths(device)


def check_paths(device):
    words = (*NO_DISC, "--paths", "paths.csv", "--path-points", 50, "--plot", "fan.svg")
    rows = trace([(0, 90, 6, 0), (0.9, 30, 1, 1)], *words, device=device)
    points = read_csv(Path("paths.csv").read_text())
    assert [point["ray"] for point in points] == ["1"] * 50 + ["2"] * 50 and "horizon" in Path("fan.svg").read_text()
    for row, own in zip(rows, (points[:50], points[50:])):
        assert all(own[-1][name] == row[name] for name in ("t", "r", "theta", "phi"))
        close([float(own[0][name]) for name in ("t", "r", "phi")], [0, 1000, 0], 1e-9)
        assert (np.diff(column(own, "t")) < 0).all()
    # For Schwarzschild Mino time is the angle, and the orbit is symmetric about its nearest point.
    close(column(points[:50], "phi"), np.linspace(0, float(rows[0]["phi"]), 50), 1e-8)
    close(1 / column(points[:50], "r"), 1 / column(points[49::-1], "r"), 1e-8)
    close(np.hypot(column(points[:50], "x"), column(points[:50], "y")), column(points[:50], "r"), 1e-9)


def test_a_failed_ray_has_no_numbers_and_spares_the_rest():
    rays = [(0, 60, 0, -20), (0, 60, 0, 1), (0, 60, 5000, 0)]
    rows = trace(rays, "--max-steps", 70, status=1, says=["2 of the rays failed", "1 no_ray", "1 too_many_steps"])
    assert fates(rows) == ["disc", "too_many_steps", "no_ray"]
    assert all(row[name] == "" for row in rows[1:] for name in ("r_hit", "g", "t", "r", "theta", "phi"))


def test_other_columns_pass_through():
    Path("in.csv").write_bytes(b"\xef\xbb\xbfname;Spin;inclination deg;alpha;beta;g\r\n=a,b;0,5;60;-1,5;8;x\r\n")
    geodesic("rays", "in.csv", "-o", "once.csv")
    (row,) = read_csv(Path("once.csv").read_text())
    assert (row["name"], row["input_g"], row["g"]) == ("'=a,b", "x", trace([(0.5, 60, -1.5, 8)])[0]["g"])
    (again,) = read_csv(geodesic("rays", "once.csv").stdout)
    assert (again["input_g"], again["input_input_g"], again["g"]) == ("x", row["g"], row["g"])
    document = summary("rays", "in.csv")
    assert document["rays"][0]["g"] == float(row["g"]) and document["fates"]["disc"] == 1
    assert trace([]) == []


def test_bad_input_is_named_with_its_place():
    Path("kept.csv").write_text("older")
    for line, words, says in [
        ("1.2,60,0,5", [], ["line 3", "spin", "beyond 1"]),
        ("0,200,0,5", [], ["line 3", "inclination_deg", "180"]),
        ("0,60,five,5", [], ["line 3", "alpha", "five"]),
        ("0,60,0,nan", [], ["line 3", "beta"]),
        ("0,60,0,5", ["--distance", 1.9], ["line 2", "inside the horizon", "r = 2"]),
        ("0,60,0,5", ["--distance", 30], ["beyond the observer"]),
        ("-0.998,60,0,5", ["--disc", "isco:8"], ["line 3", "ISCO at 8.99"]),
        ("0.5,60,0,5", ["--metric", "schwarzschild"], ["line 3", "no spin"]),
        ("0.9,60,0,5", ["--metric", "kerr-newman", "--set", "charge=0.5"], ["line 3", "no horizon"]),
        ("0.998,60,0,5", ["--metric", "johannsen-psaltis", "--set", "epsilon3=1"], ["line 3", "no ISCO"]),
        ("0,60,0,5", ["--metric", "johannsen", "--set", "alpha=1"], ["has no alpha", "alpha13, alpha22"]),
        ("0,60,0,5", ["--metric", "kerr-newman", "--set", "charge=x"], ["'x' is not a number"]),
        ("0,60,0,5", ["--metric", "ker"], ["ker is no file"]),
    ]:
        Path("bad.csv").write_text(f"{INPUTS}\n0,60,0,5\n{line}\n")
        geodesic("rays", "bad.csv", *words, "-o", "kept.csv", status=1, says=says)
    assert Path("kept.csv").read_text() == "older"
    for words in ["--disc", "9:3"], ["--disc", "6"], ["--tolerance", "1e-9", "--precision", "f32"], ["--paths", "-"]:
        geodesic("rays", "bad.csv", *words, status=2)
    geodesic("rays", EXAMPLES / "fan.csv", "--plot", "a.svg", "--path-points", 1e6, status=1, says="at most 10000000")
    geodesic("rays", "bad.csv", "--paths", "./bad.csv", status=2, says="would be overwritten")
    Path("short.csv").write_text("spin,alpha,beta\n0,1,2\n")
    geodesic("rays", "short.csv", status=1, says=["short.csv", "inclination_deg"])
    Path("mine.weft").write_text((EXAMPLES / "hayward.weft").read_text().replace("p.core *", "p.cor *", 1))
    geodesic("rays", "bad.csv", "--metric", "mine.weft", status=1, says="mine.weft:7")
    Path("mine.weft").write_text(tap.indented_example("geodesic.md").replace("dual_neg", ""))
    geodesic("rays", "bad.csv", "--metric", "mine.weft", status=1, says="signature -+++")


tap.main(globals())
