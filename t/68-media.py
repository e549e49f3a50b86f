"""weft-geodesic image with emission and absorption along the rays."""

from pathlib import Path

import numpy as np
import tap
from geodesics import EXAMPLES, read_fits, side_by_side, summary

EHT_JANSKYS = [1.6465, 1.4360, 0.4418, 0.2710, 0.0255]


def test_the_eht_fluxes():
    def flux(device, number):
        words = ("--medium", f"eht{number}", "--size", 128, "-o", f"eht{number}.fits")
        return summary("image", *words, device=device)["flux_jy"]

    for device in tap.devices(quick=True):
        found = side_by_side(flux, [(device, number) for number in range(1, 6)])
        np.testing.assert_allclose(found, EHT_JANSKYS, rtol=0.02)
    first = read_fits("eht5.fits")[0]
    assert first.header["BUNIT"] == "Jy/pixel" and abs(first.data.sum() / found[-1] - 1) < 1e-9
    assert abs(first.header["CDELT1A"] * 3.6e9 * 128 / 30 - 5.156) < 1e-3  # microarcseconds of GM / c^2


def test_a_medium_of_ones_own_follows_the_law_of_transfer():
    """Far from the hole a ray along a uniform ball's chord L gains (j / a) (1 - exp(-a L)), but for the redshift."""
    Path("ball.weft").write_text(
        "#define MEDIUM_UNIT 1e-18\n"
        "FUNCTION real medium_rotation(real r, real u, real sin2) { return 0; }\n"
        "FUNCTION coefficients medium_at(real r, real u, real sin2, real hertz) {\n"
        "  const real density = 1 / (1 + pow(r / 1e5, 200));\n"
        "  return (coefficients){3 * density, 20 * density};\n"
        "}\n"
    )
    words = ("--medium", "ball.weft", "--spin", 0, "--size", 1, "--field", 1, "--centre", "6e4,0", "--distance", 1e6)
    length, parsec = 4.063e6 * 1.476625e5, 3.0856776e18
    wanted = 3 / 20 * (1 - np.exp(-20e-18 * 1.6e5 * length)) * (length / (7778 * parsec)) ** 2 / 1e-23
    assert abs(summary("image", *words)["flux_jy"] / wanted - 1) < 1e-3
    assert summary("image", "--medium", EXAMPLES / "torus.weft", "--size", 24, "--precision", "f32")["flux_jy"] > 0


tap.main(globals())
