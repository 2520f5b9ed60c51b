"""A drawing of the shape of a slide. It uses only attributes, which every presentation reads."""

import re
from collections.abc import Iterable
from xml.etree import ElementTree

from rich.cells import cell_len, chop_cells, set_cell_size

from fermi_mcts._text import one_line

WIDTH, HEIGHT, MARGIN = 960, 540, 44
INK, QUIET, RULE = "#1F2933", "#5F6B76", "#DDE2E7"
MAIN, LIGHT, PALE = "#1F4E79", "#6FA3CF", "#C9DCEE"
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#B8548C", "#B07D00", "#6B6B6B")
"""For series. They differ to the colour-blind too, and are dark enough to label in."""
CHARACTER = 0.56
"""The width of a half-width character, in ems. It errs wide, as the viewer chooses the font."""


class Canvas:
    def __init__(self, title: str) -> None:
        self._root = ElementTree.Element(
            "svg",
            {
                "xmlns": "http://www.w3.org/2000/svg",
                "width": str(WIDTH),
                "height": str(HEIGHT),
                "viewBox": f"0 0 {WIDTH} {HEIGHT}",
                "role": "img",
                "font-family": "Segoe UI, Helvetica Neue, Arial, sans-serif",
            },
        )
        self._add("title").text = _printable(title)
        self._add("rect", width=WIDTH, height=HEIGHT, fill="#FFFFFF")

    def text(
        self,
        x: float,
        y: float,
        text: str,
        size: int = 15,
        fill: str = INK,
        *,
        anchor: str = "start",
        bold: bool = False,
        room: float = WIDTH - 2 * MARGIN,
    ) -> None:
        """Centred on the height `y`, and cut short if it is wider than `room`."""
        text, most = _printable(text), round(room / size / CHARACTER)
        element = self._add("text", x=x, y=y + 0.35 * size, fill=fill, font_size=size)
        element.attrib |= {"text-anchor": anchor, "font-weight": "bold" if bold else "normal"}
        element.text = text if cell_len(text) <= most else set_cell_size(text, most - 1) + "…"

    def bar(self, start: float, end: float, y: float, height: float, fill: str) -> None:
        """From one x to another, centred on `y`."""
        left, width = min(start, end), max(abs(end - start), 1)
        self._add("rect", x=left, y=y - height / 2, width=width, height=height, fill=fill)

    def line(self, points: Iterable[tuple[float, float]], stroke: str, width: float = 1) -> None:
        line = self._add("polyline", points=_points(points), stroke=stroke, stroke_width=width)
        line.attrib |= {"fill": "none", "stroke-linejoin": "round"}

    def area(self, points: Iterable[tuple[float, float]], fill: str, opacity: float) -> None:
        self._add("polygon", points=_points(points), fill=fill, fill_opacity=str(opacity))

    def dot(self, x: float, y: float, radius: float, fill: str) -> None:
        self._add("circle", cx=x, cy=y, r=radius, fill=fill)

    def svg(self) -> str:
        ElementTree.indent(self._root, "")
        return ElementTree.tostring(self._root, "unicode") + "\n"

    def _add(self, tag: str, **attributes: float | str) -> ElementTree.Element:
        written = {
            name.replace("_", "-"): value if isinstance(value, str) else f"{round(value, 1):g}"
            for name, value in attributes.items()
        }
        return ElementTree.SubElement(self._root, tag, written)


def width_of(texts: Iterable[str], size: int = 15) -> float:
    return max(map(cell_len, texts), default=0) * size * CHARACTER


def wrapped(text: str, size: int, most: int) -> list[str]:
    """In `most` rows across the slide, of which the last holds all that is left."""
    room = int((WIDTH - 2 * MARGIN) / size / CHARACTER)
    rows: list[str] = []
    while cell_len(text) > room and len(rows) < most - 1:
        row = chop_cells(text, room)[0]
        words = row.rpartition(" ")[0]
        rows.append(words if cell_len(words) > room / 2 else row)  # Japanese has no spaces.
        text = text[len(rows[-1]) :].lstrip()
    return [*rows, text]


def _printable(text: str) -> str:
    return re.sub("[\ufffe\uffff]", "", one_line(text))


def _points(points: Iterable[tuple[float, float]]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
