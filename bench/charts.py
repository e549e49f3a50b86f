#!/usr/bin/env python3
"""Draws the manual's charts from its own tables, so that each figure is written once.

Below a table, ![Caption](charts/NAME.svg "COLUMN;COLUMN") charts those columns. A row's label is its first cell and its
value the first number in the column's cell; a cell with no number has no bar. With --check nothing is written, and the
exit status tells whether every chart is current.
"""

import argparse
import math
import re
import sys
from html import escape
from pathlib import Path

CHART = re.compile(r'((?:^\|.*\n)+)\s*^!\[(.*)\]\((charts/[\w-]+\.svg) "(.*)"\)', re.MULTILINE)
NUMBER = re.compile(r"(\d[\d,]*(?:\.\d+)?)(?: ?(ns|us|ms|s|k|M|G|T)(?![a-z]))?")
UNITS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}
COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"]
WIDTH, LETTER, BAR, GAP, TOP = 760, 6.6, 14, 7, 30  # pixels

Bar = tuple[int, float, str]  # the index of its column, its value, and that as it is written
Row = tuple[str, list[Bar]]


def read_table(table: str, columns: list[str]) -> list[Row]:
    head, _, *body = [
        [re.sub("[*`]", "", cell).strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()
    ]
    if missing := [name for name in columns if name not in head]:
        raise ValueError(f"its table has no column {missing[0]!r}")
    rows = []
    for cells in body:
        named = dict(zip(head, cells))
        found = [(i, NUMBER.search(named.get(name, ""))) for i, name in enumerate(columns)]
        bars = [(i, float(it[1].replace(",", "")) * UNITS.get(it[2], 1), it[0]) for i, it in found if it]
        if bars:
            rows.append((re.sub(r"\[(.*?)\]\(.*?\)", r"\1", cells[0]), bars))
    if not any(value for _, bars in rows for _, value, _ in bars):
        raise ValueError("its columns have no figures")
    return rows


def text(x: float, y: float, words: str, more: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{more}>{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.1f}" height="{height:.0f}" fill="{colour}"/>'


def draw(caption: str, columns: list[str], rows: list[Row]) -> str:
    """Figures that span more than a factor of 50 get a logarithmic scale, which the caption then says."""
    values = [value for _, bars in rows for _, value, _ in bars]
    least, most = min(values), max(values)
    is_logarithmic = least > 0 and most > 50 * least
    left = 20 + LETTER * max(len(label) for label, _ in rows)
    width = max(WIDTH, left + 400)
    parts = [text(10, 18, caption + " (logarithmic)" * is_logarithmic, ' font-weight="bold"')]
    x, y = 10.0, TOP
    if len(columns) > 1:
        for name, colour in zip(columns, COLOURS):
            parts += [box(x, y, 10, 10, colour), text(x + 14, y + 9, name)]
            x += 34 + LETTER * len(name)
        y += BAR + GAP
    for label, bars in rows:
        parts.append(text(left - 8, y + BAR * len(bars) / 2 + 3, label, ' text-anchor="end"'))
        for index, value, written in bars:
            part = math.log(2 * value / least, 2 * most / least) if is_logarithmic else value / most
            length = part * (width - left - 80)
            parts += [box(left, y, length, BAR - 2, COLOURS[index]), text(left + length + 5, y + 10, written)]
            y += BAR
        y += GAP
    size = f'width="{width:.0f}" height="{y}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([head, box(0, 0, width, y, "white"), *parts, "</svg>\n"])


def charts_of(page: Path) -> dict[Path, str]:
    charts = {}
    for table, caption, name, listed in CHART.findall(page.read_text()):
        columns = [column.strip() for column in listed.split(";")]
        try:
            charts[page.parent / name] = draw(caption, columns, read_table(table, columns))
        except ValueError as error:
            sys.exit(f"{page}: {name}: {error}")
    if len(charts) != page.read_text().count("](charts/"):
        sys.exit(f"{page}: a chart does not follow a table, names no columns, or has another's name")
    return charts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path(__file__).resolve().parent.parent / "docs")
    parser.add_argument("--check", action="store_true", help="write nothing")
    options = parser.parse_args()
    charts = {path: chart for page in options.folder.glob("*.md") for path, chart in charts_of(page).items()}
    stale = [path for path, chart in charts.items() if not path.exists() or path.read_text() != chart]
    unused = set(options.folder.glob("charts/*.svg")) - set(charts)
    if options.check and (stale or unused):
        sys.exit(f"bench/charts.py must be run, for {', '.join(path.name for path in [*stale, *unused])}")
    for path in stale:
        path.parent.mkdir(exist_ok=True)
        path.write_text(charts[path])
    for path in unused:
        path.unlink()


if __name__ == "__main__":
    main()
