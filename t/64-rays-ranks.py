"""weft-geodesic on several ranks: its files are one rank's, the hard rays are shared out, and errors end the job."""

import json
from pathlib import Path

import numpy as np
import tap
from geodesics import EXAMPLES, INPUTS, geodesic, read_csv, summary, without_checksums


def on_each_count(command, *words, files, device="cpu", **checks):
    """Gives each job's summary, having checked that its files and all else in that summary are a lone process's."""
    documents, wanted = [], None
    for ranks in None, 2, 3:
        document = summary(command, *words, device=device, ranks=ranks, **checks)
        assert len(document["ranks"]) == (ranks or 1)
        found = {name: value for name, value in document.items() if name not in ("ranks", "seconds")}
        found.update({name: without_checksums(Path(name).read_bytes()) for name in files})
        wanted = wanted or found
        assert [name for name in wanted if found[name] != wanted[name]] == [], (ranks, words)
        documents.append(document)
        for name in files:
            Path(name).unlink()
    return documents


def test_an_image_is_the_same_and_its_hard_corner_is_shared():
    words = ("--size", "203x389", "--field", 40, "--centre", "10,25", "-o", "a.fits", "-o", "a.png")
    for device in tap.devices(quick=True):
        shares = on_each_count("image", *words, files=["a.fits", "a.png"], device=device)[-1]["ranks"]
        assert [share["rays"] for share in shares] == [203 * 133, 203 * 128, 203 * 128]
        steps = [share["steps"] for share in shares]
        assert max(steps) < 1.05 * min(steps), steps


def test_a_rank_may_have_no_pixels():
    words = ("--size", "5x11", "--medium", "eht5", "-o", "a.fits")
    shares = on_each_count("image", *words, files=["a.fits"])[-1]["ranks"]
    assert [share["rays"] for share in shares] == [40, 15, 0]


def test_rays_and_their_paths_are_the_same():
    words = (EXAMPLES / "fan.csv", "--disc", "none", "-o", "out.csv", "--paths", "paths.csv")
    shares = on_each_count("rays", *words, "--plot", "fan.svg", files=["out.csv", "paths.csv", "fan.svg"])[-1]["ranks"]
    assert [share["rays"] for share in shares] == [5, 5, 5]


def test_many_rays_or_few_and_from_standard_input():
    random = np.random.default_rng(1)
    rays = [f"0.5,{random.integers(90)},{random.integers(-9, 9)},{random.integers(-9, 9)}" for _ in range(70001)]
    for text in "\n".join([INPUTS, *rays]), "\n".join([INPUTS, rays[0]]), INPUTS:
        Path("in.csv").write_text(text)
        wanted = geodesic("rays", "in.csv").stdout
        words, given = (("in.csv",), {}) if len(text) > 1000 else (("-",), {"input": text})
        assert (
            geodesic("rays", *words, ranks=3, **given).stdout == wanted and wanted.count("\n") == text.count("\n") + 1
        )


def test_a_line_and_a_table_agree_to_rounding():
    for device in tap.devices(quick=True):
        wanted, found = (summary("line", "--rays", 20001, device=device, ranks=ranks) for ranks in (None, 3))
        assert [share["rays"] for share in found["ranks"]] == [7168, 6689, 6144]
        assert found["g_range"] == wanted["g_range"] and abs(found["photons"] / wanted["photons"] - 1) < 1e-13
        np.testing.assert_allclose(found["flux"], wanted["flux"], atol=1e-15)
    assert len(read_csv(geodesic("line", "--rays", 900, ranks=2).stdout)) == 180
    spectra = []
    for ranks in None, 2:
        geodesic("table", "--spins", "0,0.5", "--inclinations", "30,60", "--rays", 5000, "-o", "t.fits", ranks=ranks)
        spectra.append(tap.need("astropy.io.fits").getdata("t.fits", "SPECTRA", memmap=False)["INTPSPEC"])
    np.testing.assert_allclose(*spectra, rtol=2e-7)


def test_a_failed_ray_of_any_rank_is_written_and_counted():
    Path("in.csv").write_text(f"{INPUTS}\n0,60,0,-20\n0,60,5000,0\n")
    done = geodesic("rays", "in.csv", "-o", "out.csv", "--json", ranks=2, status=1)
    assert done.stderr.count("1 of the rays failed (1 no_ray)") == 1 and json.loads(done.stdout)["failed"] == 1
    assert [row["fate"] for row in read_csv(Path("out.csv").read_text())] == ["disc", "no_ray"]


def test_an_error_ends_the_job_with_one_message():
    Path("in.csv").write_text(f"{INPUTS}\n0,60,0,5\n2,60,0,5\n")
    for words, says in [
        ("rays in.csv -o a.csv", "line 3"),
        ("image --distance 1.2 -o a.png", "inside the horizon"),
        ("line --rays 1 --disc 40:50 -o a.csv", "no light"),
        ("table --spins 0 --inclinations 60 --rays 5000 --max-steps 10 -o a.fits", "no table was written"),
    ]:
        done = geodesic(*words.split(), ranks=2, status=1, says=says)
        assert done.stderr.count("weft-geodesic:") == 1, done.stderr
    assert [path.name for path in Path().iterdir()] == ["in.csv"]


tap.main(globals())
