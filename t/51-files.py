"""The programs' shared readers and writers: text, CSV, PNG and plots."""

import gzip
import os
import random
import shutil
import struct
import zlib
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import faults
import numpy as np
import tap

driver = partial(tap.run, "t/common-driver")
CLEAN = "spin,x_max,kind\n0.5,-1000.25,a\n0.125,2,b\n"


def copy_table(text, *columns, **checks):
    Path("in.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return driver("table", "in.csv", *(columns or ["spin", "x_max"]), **checks).stdout


def test_text_reads_the_same_however_it_was_saved():
    for ending in ["\n", "\r\n", "\r", "\r\r\n"]:
        for encoding, mark in [("utf-8", ""), ("utf-8", "\ufeff"), ("utf-16-le", "\ufeff"), ("utf-16-be", "\ufeff")]:
            Path("in").write_bytes((mark + ending.join([" \u00b5 ", "", "b"])).encode(encoding))
            assert driver("lines", "in", encoding="utf-8").stdout == "[\u00b5][][b]"
    assert driver("lines", "-", input="a\n" * 50000).stdout == "[a]" * 50000
    assert driver("lines", "/dev/null").stdout == ""


def test_what_is_not_text_is_refused():
    for content, cause in [(gzip.compress(b"a"), "gunzip"), (b"a\0b\0", "NUL"), (b"\xff\xfea", "UTF-16")]:
        Path("in").write_bytes(content)
        driver("lines", "in", status=1, says=cause)
    driver("lines", "missing", status=1, says="missing: No such file")
    driver("lines", ".", status=1, says="Is a directory")


def test_tables_read_the_same_however_they_were_saved():
    for text in [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", " , ").replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("\n", ",,\n\n,,,,\n"),
        CLEAN.replace("spin,x_max", "SPIN,X max"),
        CLEAN.replace("0.5", '"+5E-1"'),
        "# " + CLEAN + "# the end, at last, really\n",
        'Rays of 5" discs; spin\n\nsep=,\n' + CLEAN,
        CLEAN.replace(",", "   "),
        "# spin against x_max\n# " + CLEAN.replace(",", " ") + "# the end\n",
        CLEAN.replace("-1000.25", '"-1,000.25"'),
        CLEAN.replace(",", ";").replace("-1000.25", "\u22121.000,25").encode(),
        "kind,x_max,spin\na,-1000.25,.5\nb,2.,0.125\n",
    ]:
        assert copy_table(text) == CLEAN, text
    assert copy_table("spin,x_max\n") == "spin,x_max\n"
    assert copy_table("spin;kind\n1,5;a\n", "spin") == "spin,kind\n1.5,a\n"


def test_a_bad_table_names_the_place_and_the_cause():
    for text, message in [
        ("", "in.csv is empty"),
        ("1,2\n", "no header row with a column spin"),
        ("title\nspin;y\n", "line 2: the header has no column x_max"),
        ("spin,x_max,Spin\n1,2,3\n", "more than one column spin"),
        (CLEAN + '\n1,2,"two\nlines"\n1,abc,c\n', "line 7, column x_max: 'abc' is not a number"),
        (CLEAN + "nan,1,c\n", "line 4, column spin: 'nan' is not a number"),
        (CLEAN + "#N/A,1,c\n", "line 4, column spin: '#N/A' is not a number"),
        (CLEAN + "1\n", "line 4, column x_max: the cell is empty"),
        (CLEAN + "1,5,2,c\n", "line 4: the row has 4 cells, but the header has 3"),
        (CLEAN + '1,2,"open\n3,4,c\n', "line 4: a quotation mark is never closed"),
        ("spin x_max kind\n1 2\n", "line 2: the row has 2 cells, but the header has 3"),
        ("spin;x_max\n1;1,23.5\n", "'1,23.5' is not a number"),
        ("spin;x_max\n1;1,234\n", "'1,234' may be a decimal or thousands"),
        ("spin;x_max\n0,5;1.234\n", "'1.234' may be a decimal or thousands"),
    ]:
        assert copy_table(text, status=1, says=message) == ""


def test_other_columns_stay_text():
    text = 'spin,note\n1,"a, ""b""\nc"\n2,-3.5\n3,\n4,\u00e9\n'
    assert copy_table(text, "spin", encoding="utf-8") == text
    text = "spin,note\n1," + "\ufeff" * 70000 + "\n"  # some are first in a piece of the file
    assert all(copy_table(text.encode(kind), "spin", encoding="utf-8") == text for kind in ("utf-8", "utf-16"))
    assert copy_table("spin,note\n1,=1+1\n2,@a\n", "spin") == "spin,note\n1,'=1+1\n2,'@a\n"


def test_numbers_come_back_exactly_in_the_fewest_of_15_to_17_digits():
    generator = random.Random(1)
    values = [generator.uniform(-1, 1) * 10.0 ** generator.randint(-320, 308) for _ in range(20000)]
    round_ones = [2.0**k for k in range(-1074, 1024)] + [float(f"1e{k}") for k in range(-323, 309)]
    values += [0.0, -0.0, *round_ones, *(float(np.nextafter(x, side)) for x in round_ones for side in (0, np.inf))]
    wanted = [next(text for digits in (15, 16, 17) if float(text := f"{x:.{digits}g}") == x) for x in values]
    assert copy_table("v\n" + "\n".join(map(repr, values)), "v").split()[1:] == wanted


def image(*words):
    """Decodes the driver's PNG, whose rows are not filtered."""
    driver("image", "out.png", *words)
    data = Path("out.png").read_bytes()
    width, height = struct.unpack(">II", data[16:24])
    rows = np.frombuffer(zlib.decompressobj().decompress(data[data.index(b"IDAT") + 4 :]), np.uint8).reshape(height, -1)
    assert not rows[:, 0].any()
    return rows[:, 1:].reshape(height, width, 3)


def lightness(pixels):
    """CIE L*, a measure that the maps were not built from."""
    value = pixels / 255
    light = np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4) @ [0.2126, 0.7152, 0.0722]
    return np.where(light > 0.008856, 116 * np.cbrt(light) - 16, 903.3 * light)


def test_colour_maps_are_even_in_lightness():
    heat = lightness(image()[0])
    assert heat[0] == 0 and heat[-1] > 95 and (np.diff(heat[16::8]) > 0).all()
    assert np.corrcoef(heat, np.arange(256))[0, 1] > 0.99
    diverging = image("--diverging")[0]
    assert diverging[0].argmax() == 0 and diverging[-1].argmax() == 2 and diverging[128].min() > 235
    assert abs(lightness(diverging) - lightness(diverging)[::-1]).max() < 4


def test_images_follow_their_style():
    plain = image()
    assert plain.shape == (2, 256, 3) and not plain[1].any()
    assert (image("--bottom-up") == plain[::-1]).all()
    assert (image("--log") == plain).all()
    assert (image("--high", 100)[0, 100:] == plain[0, -1]).all()
    driver("image", "/dev/full", status=1, says="No space left")


def need_gnuplot():
    if not shutil.which("gnuplot"):
        raise tap.Skip("gnuplot is not installed")


def test_plots_come_in_three_formats():
    need_gnuplot()
    for name, mark in [("a.png", b"\x89PNG"), ("b.PDF", b"%PDF"), ("c.svg", b"<?xml")]:
        driver("plot", name, "--log")
        assert Path(name).read_bytes().startswith(mark)
    assert ">10000<" in Path("c.svg").read_text() and ">spread<" in Path("c.svg").read_text()
    driver("plot", "one.svg", "--count", 1)


def test_text_in_a_plot_stays_text():
    need_gnuplot()
    title = "a_b^2 `touch ran` \"; system 'touch ran' # \\n @x <b> & \u00b51"
    driver("plot", "|touch ran.svg", "--title", title)
    assert os.listdir() == ["|touch ran.svg"]
    assert [text.strip() for text in ElementTree.parse("|touch ran.svg").getroot().itertext()].count(title) >= 3


def test_a_plot_that_cannot_be_drawn_says_why():
    driver("plot", "a.jpg", status=1, says=".png, .svg or .pdf")
    driver("plot", "a.png", env={"PATH": "/nowhere"}, status=1, says="need the program gnuplot")
    need_gnuplot()
    driver("plot", "a.png", "--count", 0, status=1, says="no point")
    assert not os.listdir()


def test_each_allocation_can_fail():
    Path("in.csv").write_text("A title\n\nx;name\n1,5;é\n2;b\n", encoding="utf-16")
    for words, outputs in [
        (["options", "model", "--t-end=1", "--disc=1:2", "-DA"], []),
        (["write", "out", "text"], ["out"]),
        (["write", "out", "text", "--by-name"], ["out"]),
        (["table", "in.csv", "x"], []),
        (["image", "out.png"], ["out.png"]),
        (["plot", "out.svg"], ["out.svg"]),
    ]:
        faults.fail_each("allocation", "t/common-driver", *words, outputs=outputs)


tap.main(globals())
