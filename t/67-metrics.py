"""weft-geodesic in other metrics than Kerr's: their rays, horizons and orbits."""

from pathlib import Path

import geodesics
import numpy as np
import tap
from geodesics import EXAMPLES, NO_DISC, close, column, fates, side_by_side, summary, trace


def test_each_metric_against_another_solver():
    a, inclination, distance = 0.7, 65, 30
    alpha, beta = np.array([(-7, 3), (8, -2), (4, 8), (-6, -5), (9, 7), (-12, 9), (5, -9)], dtype=float).T
    cases = [
        (geodesics.kerr_like(a, lambda r: 2 * r), "kerr"),
        (geodesics.kerr_like(a, lambda r: 2 * r - 0.25), "kerr-newman", "charge=0.5"),
        (geodesics.johannsen_psaltis(a, -2), "johannsen-psaltis", "epsilon3=-2"),
        (geodesics.johannsen(a, 1, 2, 3, 4), "johannsen", "alpha13=1", "alpha22=2", "alpha52=3", "epsilon3=4"),
        (geodesics.kerr_like(a, lambda r: 2 * r**4 / (r**3 + 0.216)), EXAMPLES / "hayward.weft", "core=0.6"),
    ]

    def check(device, components, name, *settings):
        words = ["--metric", name, "--distance", distance, "--disc", "isco:14", *(f"--set={s}" for s in settings)]
        rows = trace([(a, inclination, *ray) for ray in zip(alpha, beta)], *words, device=device)
        assert set(fates(rows)) == {"disc", "escape"}, name
        wanted = geodesics.follow(components, inclination, alpha, beta, column(rows, "t"), distance)
        close([column(rows, name) for name in ("r", "theta", "phi")], wanted, 1e-5)
        r, hits = column(rows, "r_hit"), np.array(fates(rows)) == "disc"
        close(column(rows, "theta")[hits], np.pi / 2, 1e-9)
        momentum = -alpha[hits] * np.sin(np.radians(inclination))
        close(column(rows, "g")[hits], geodesics.orbit_redshift(components, r[hits], momentum), 1e-10)

    side_by_side(check, [(device, *case) for device in tap.devices(quick=True) for case in cases])


def test_a_horizon_that_is_no_sphere_catches_its_rays():
    rays = [(0.6, i, alpha, beta) for i in (10, 60, 85) for alpha in (-2, 0, 2) for beta in (-2, 0.5, 2)]
    for epsilon in 1, -1:
        rows = trace(rays, *NO_DISC, "--metric", "johannsen-psaltis", "--set", f"epsilon3={epsilon}")
        g_rr = geodesics.johannsen_psaltis(0.6, epsilon)(column(rows, "r"), column(rows, "theta"))[1]
        assert set(fates(rows)) == {"horizon"} and (g_rr > 500).all()


def test_the_manuals_metric_has_its_horizon():
    Path("charged.weft").write_text(tap.indented_example("geodesic.md"))
    words = ("--metric", "charged.weft", "--set", "charge=0.6", "--distance", 1)
    trace([(0, 60, 0, 1)], *words, status=1, says="horizon, which is at r = 1.8 ")


def test_the_isco_and_the_horizon_follow_from_the_metric():
    for spin, words, isco in [
        (0, [], 6),
        (0.9, [], 2.32088304176),
        (0.998, [], 1.23697065518),
        (-0.998, [], 8.99437445480),
        (-1, [], 9),
        (0.998, ["--metric", "johannsen", "--set", "alpha13=1"], 2.8482863128),
        (0.998, ["--metric", "johannsen", "--set", "alpha22=1"], 1.1306596884),
    ]:
        found = summary("image", "--size", 16, "--spin", spin, *words)
        assert abs(found["isco"] - isco) < 1e-9 and abs(found["horizon"] - 1 - np.sqrt(1 - spin**2)) < 1e-7, found
    assert abs(summary("image", "--size", 64, "--spin", 1, "--field", 12)["isco"] - 1) < 2e-3


tap.main(globals())
