"""The manual's charts show the figures of its tables."""

import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import tap

PAGE = """| Work | Time |
|---|---|
| `a` <b> & c | 1,500 us, best |
| [d](d.md) | **3 ms** |
| e | not run |

![Times](charts/times.svg "Time")
"""


def charts(*words):
    return subprocess.run(
        [sys.executable, tap.SOURCE / "bench/charts.py", *words], capture_output=True, text=True, check=False
    )


def test_the_manuals_charts_are_current():
    done = charts("--check")
    assert done.returncode == 0, done.stderr


def test_bars_follow_the_table():
    Path("page.md").write_text(PAGE)
    assert "times.svg" in charts(".", "--check").stderr
    assert charts(".").returncode == 0
    drawn = ElementTree.parse("charts/times.svg").getroot()
    assert [it.text for it in drawn if it.text] == ["Times", "a <b> & c", "1,500 us", "d", "3 ms"]
    _, first, second = (float(it.get("width")) for it in drawn if it.tag.endswith("rect"))
    assert second == 2 * first
    Path("page.md").write_text(PAGE.replace('"Time"', '"Speed"'))
    assert "no column 'Speed'" in charts(".").stderr


tap.main(globals())
