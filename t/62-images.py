"""weft-geodesic image, line and table, with Astropy and Pillow as the readers of their files."""

import resource
import shutil
import signal
import subprocess
from functools import partial
from pathlib import Path

import numpy as np
import tap
from geodesics import column, geodesic, image, read_csv, read_fits, summary, trace


def test_pixels_are_the_rays_that_the_coordinates_name():
    for width, height in (3, 5), (13, 19):
        planes = image("--size", f"{width}x{height}", "--field", 15, "--centre", "1,-2", "--spin", 0.5)
        system = tap.need("astropy.wcs").WCS(read_fits("image.fits")[0].header)
        alpha, beta = system.pixel_to_world_values(*np.meshgrid(range(width), range(height)))
        assert alpha[0, 0] < 1 < alpha[0, -1] and beta[0, 0] < -2 < beta[-1, 0]
        rows = trace([(0.5, 60, *ray) for ray in zip(alpha.flat, beta.flat)])
        g, r = column(rows, "g"), column(rows, "r_hit")
        np.testing.assert_allclose(planes["REDSHIFT"].ravel(), g, rtol=1e-6)
        np.testing.assert_allclose(planes["RADIUS"].ravel(), r, rtol=1e-6)
        np.testing.assert_allclose(planes["INTENSITY"].ravel(), np.nan_to_num(g**4 / r**3), rtol=1e-5)
        assert list(planes["SHADOW"].flat) == [{"horizon": 0, "disc": 0.5, "escape": 1}[row["fate"]] for row in rows]


def test_one_pixel_is_the_centre_of_nine():
    for device in tap.devices(quick=True):
        one, nine = (image("--size", n, "--centre", "-5,4", "--precision", "f32", device=device) for n in (1, 3))
        assert one["REDSHIFT"][0, 0] == nine["REDSHIFT"][1, 1]


def test_f32_agrees_with_f64_at_every_inclination():
    for device in tap.devices(quick=True):
        for inclination, size in (0, 255), (0.01, 255), (5, 255), (45, 255), (85, 1024), (90, 255):
            words = ("--spin", 0.998, "--inclination", inclination, "--size", size, "--field", 24)
            exact, single = image(*words), image(*words, "--precision", "f32", device=device)
            wrong = (exact["SHADOW"] != single["SHADOW"]) | (np.abs(single["REDSHIFT"] / exact["REDSHIFT"] - 1) > 1e-3)
            assert wrong.mean() < 1e-4, (device, inclination)


def test_the_general_path_keeps_its_digits_when_asked_for_f32():
    for spin, inclination in (1, 60), (0.998, 85), (0, 5):
        words = ("--spin", spin, "--inclination", inclination, "--size", 128, "--field", 20)
        found = summary("image", *words, "--general", "--precision", "f32", "-o", "general.fits", says="runs in f64")
        assert (found["precision"], found["tolerance"]) == ("f64", 2e-6) and found["steps"] < 6 * 128**2
        exact, general = image(*words), read_fits("general.fits")
        assert (exact["SHADOW"] == general["SHADOW"].data).all()
        assert (np.abs(general["REDSHIFT"].data / exact["REDSHIFT"] - 1) > 1e-3).mean() < 5e-4


def test_long_steps_do_not_tear_the_disc():
    words = ("--spin", 0.998, "--inclination", 85, "--size", "600x200")
    exact, loose = image(*words), image(*words, "--tolerance", 0.01)
    assert (exact["SHADOW"] != loose["SHADOW"]).mean() < 1e-4
    assert np.nanquantile(np.abs(loose["RADIUS"] / exact["RADIUS"] - 1), 0.999) < 1e-2


def test_the_shadow_of_schwarzschild_has_its_area():
    found = summary("image", "--metric", "schwarzschild", "--disc", "none", "--size", 400)
    assert abs(found["fates"]["horizon"] * (found["field"] / 400) ** 2 / (27 * np.pi) - 1) < 2e-3


def test_a_png_is_upright_and_its_colours_rise():
    pictures = tap.need("PIL.Image")
    planes = image("--size", "90x60", "--field", 40, "--inclination", 75, "-o", "light.png")
    lightness = np.array(pictures.open("light.png").convert("L"), dtype=int)[::-1]
    assert (
        np.diff(lightness.ravel()[np.argsort(planes["INTENSITY"], axis=None)]) >= -2
    ).all() and lightness.max() > 240
    geodesic("image", "--size", "90x60", "--field", 40, "--inclination", 75, "--quantity", "redshift", "-o", "g.png")
    red, _, blue = np.array(pictures.open("g.png"), dtype=int)[::-1].transpose(2, 0, 1)
    assert (blue > red)[planes["REDSHIFT"] > 1.1].all() and (red > blue)[planes["REDSHIFT"] < 0.9].all()


def test_a_failed_pixel_is_not_a_dark_one():
    planes = image("--size", 20, "--max-steps", 10, status=1, says="too_many_steps")
    failed = np.isnan(planes["SHADOW"])
    assert 0 < failed.sum() < 400 and all(np.isnan(plane[failed]).all() for plane in planes.values())


def test_the_edges_of_a_line():
    found = summary("line", "--spin", 0.6, "-o", "line.csv", "--plot", "line.svg")
    np.testing.assert_allclose(found["g_range"], [0.36026, 1.21633], atol=5e-4)
    rows = read_csv(Path("line.csv").read_text())
    lit = [row for row in rows if float(row["flux"]) > 0]
    assert len(rows) == 180 and list(column(rows, "flux")) == found["flux"] and abs(sum(found["flux"]) - 1) < 1e-12
    assert float(lit[0]["g_low"]) < 0.36026 < float(lit[0]["g_high"]) and float(lit[-1]["g_high"]) > 1.21633
    assert "spin 0.6" in Path("line.svg").read_text()


def test_a_line_is_the_histogram_of_an_image():
    disc = ("--spin", 0.9, "--inclination", 70, "--disc", "isco:10", "--emissivity", 2)
    planes = image(*disc, "--size", 900, "--field", 24)
    g, r = (planes[name][planes["SHADOW"] == 0.5] for name in ("REDSHIFT", "RADIUS"))
    wanted = np.histogram(g, 15, (0.5, 1.4), weights=g**3 / r**2)[0] * (24 / 900) ** 2
    for device in tap.devices(quick=True):
        words = (*disc, "--rays", 2e5, "--range", "0.5:1.4", "--precision", "f32")
        found = summary("line", *words, "--bins", 1500, "--all-images", device=device, says="outside --range")
        got = np.reshape(found["flux"], (15, 100)).sum(axis=1) * found["photons"]
        np.testing.assert_allclose(got, wanted, atol=0.01 * wanted.max())
        assert abs(sum(found["flux"]) + found["outside"] - 1) < 1e-9
        assert 0.7 < summary("line", *words, device=device)["photons"] / found["photons"] < 0.99


def test_a_table_holds_the_lines_in_xspecs_order():
    words = ("--rays", 2e4, "--bins", 30)
    geodesic("table", "--spins", "-0.5,0.75", "--inclinations", "20:60:3", "--kev", 2, *words, "-o", "line[1].fits")
    first, parameters, energies, spectra = read_fits("line[1].fits")
    assert (first.header["HDUCLAS1"], first.header["ADDMODEL"]) == ("XSPEC TABLE MODEL", True)
    assert [part.header["HDUCLAS2"] for part in (parameters, energies, spectra)] == [
        "PARAMETERS",
        "ENERGIES",
        "MODEL SPECTRA",
    ]
    assert (parameters.header["NINTPARM"], parameters.header["NADDPARM"]) == (2, 0)
    assert list(parameters.data["NAME"]) == ["spin", "inclination"] and list(parameters.data["NUMBVALS"]) == [2, 3]
    assert list(parameters.data["BOTTOM"]) == [-0.5, 20] and list(parameters.data["VALUE"][1]) == [20, 40, 60]
    np.testing.assert_allclose(
        [*energies.data["ENERG_LO"], energies.data["ENERG_HI"][-1]], np.linspace(0.2, 3, 31), 1e-6
    )
    assert spectra.data["PARAMVAL"].tolist() == [[a, i] for a in (-0.5, 0.75) for i in (20, 40, 60)]
    wanted = summary("line", "--spin", 0.75, "--inclination", 40, *words)["flux"]
    np.testing.assert_allclose(spectra.data["INTPSPEC"][4], wanted, 1e-6)


def test_fitsverify_accepts_the_files():
    if not shutil.which("fitsverify"):
        raise tap.Skip("fitsverify is not installed")
    geodesic("table", "--spins", 0.5, "--inclinations", "30,40", "--rays", 1000, "-o", "table.fits")
    geodesic("image", "--size", 9, "-o", "disc.fits")
    geodesic("image", "--size", 9, "--medium", "eht1", "-o", "medium.fits")
    subprocess.run(["fitsverify", "-q", "table.fits", "disc.fits", "medium.fits"], check=True, stdout=subprocess.PIPE)


def test_a_full_disk_or_too_little_memory_leaves_the_older_files():
    def cap(resource_kind, most):
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource_kind, (most, most))

    for words, name in ("image", "a.fits"), ("image", "a.png"), ("line --rays 1000", "a.csv"):
        geodesic(*words.split(), "-o", name)
        older = Path(name).read_bytes()
        geodesic(*words.split(), "-o", name, status=1, says=name, preexec_fn=partial(cap, resource.RLIMIT_FSIZE, 999))
        assert Path(name).read_bytes() == older
    words = ("--size", 16384, "-o", "a.png")
    geodesic("image", *words, status=1, says="no memory", preexec_fn=partial(cap, resource.RLIMIT_AS, 2 << 30))
    assert len(list(Path().iterdir())) == 3


def test_wrong_requests_write_nothing():
    for words, status, says in [
        ("image --spin 1.01 -o a.png", 2, "spin"),
        ("image --size 0 -o a.png", 2, "size"),
        ("image --size 16385 -o a.png", 2, "at most 268435456 pixels"),
        ("table --spins 0:1:1000 --bins 1e5 -o a.fits", 2, "at most 268435456 values"),
        ("image", 2, "--output"),
        ("image -o a.jpg", 2, "a.jpg"),
        ("image -o a.png -o ./a.png", 2, "two outputs"),
        ("image --disc none --quantity redshift -o a.png", 2, "without a disc"),
        ("image --mass 10 -o a.png", 2, "--medium"),
        ("image --medium eht6 -o a.png", 1, "eht6"),
        ("image --distance 1.2 -o a.png", 1, "inside the horizon"),
        ("image -o a.png -o absent/a.fits", 1, "absent"),
        ("line --disc none", 2, "needs a disc"),
        ("line --rays 1 --disc 40:50 -o a.csv", 1, "no light"),
        ("table --spins 0.5,0.2 -o a.fits", 2, "greater than the last"),
        ("table --spins 0,1.5 -o a.fits", 2, "beyond 1"),
        ("table --spins 0 --inclinations 60 --rays 1000 --max-steps 10 -o a.fits", 1, "no table was written"),
    ]:
        geodesic(*words.split(), status=status, says=says)
    assert not list(Path().iterdir())


tap.main(globals())
