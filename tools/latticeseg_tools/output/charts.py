"""Small SVG charts. Reports draw their own, because the base install has no plotting library."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import Any
from xml.etree import ElementTree

_COLOURS = ("#2f7fc1", "#d9730d")
_INK, _GRID = "#475063", "#e3e6ec"
_LEFT, _RIGHT, _TOP, _BOTTOM = 66, 18, 34, 42


@dataclasses.dataclass(frozen=True)
class Series:
    """`notes` show when the pointer is over their points. A `labelled` series is named at its first point."""

    name: str
    points: Sequence[tuple[float, float]]
    line: bool = True
    dashed: bool = False
    radius: float = 3
    notes: Sequence[str] = ()
    colour: str = ""
    labelled: bool = False


@dataclasses.dataclass(frozen=True)
class Axis:
    """A logarithmic axis shows zero one decade below its least value. A linear one has ticks at least
    `finest` apart, from zero if `from_zero`. `text` words a tick."""

    label: str
    log: bool = False
    unit: str = ""
    from_zero: bool = False
    finest: float = 1
    reversed: bool = False
    text: Callable[[float], str] | None = None

    def ticks(self, values: Sequence[float]) -> list[float]:
        if self.log:
            positive = [value for value in values if value > 0] or [1]
            low, high = math.floor(math.log10(min(positive))), math.ceil(math.log10(max(positive)))
            return [0.0] * (min(values) <= 0) + [10.0**power for power in range(low, max(high, low + 1) + 1)]
        values = [*values, *[0] * self.from_zero]
        steps = (self.finest * digit * 10**power for power in range(12) for digit in (1, 2, 5))
        step = next(step for step in steps if max(values) - min(values) <= 6 * step)
        low, high = math.floor(min(values) / step), math.ceil(max(values) / step)
        return [n * step for n in range(low, max(high, low + 1) + 1)]

    def position(self, value: float, ticks: Sequence[float]) -> float:
        """From 0 at the first tick to 1 at the last, or the other way if `reversed`."""
        if self.log:
            along = 1 + math.log10(value / ticks[-1]) / (len(ticks) - 1) if value > 0 else 0
        else:
            along = (value - ticks[0]) / (ticks[-1] - ticks[0])
        return 1 - along if self.reversed else along

    def worded(self, tick: float) -> str:
        return self.text(tick) if self.text else _number(tick) + self.unit


def chart(series: Sequence[Series], x: Axis, y: Axis, size: tuple[int, int] = (480, 270)) -> str:
    """An `<svg>` element, which is also a whole file. A page can restyle its `paper`, `grid` and `label`."""
    width, height = size
    svg = ElementTree.Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {width} {height}")
    svg.attrib |= {"font-family": "system-ui, sans-serif", "font-size": "12", "fill": _INK, "role": "img"}
    svg.set("aria-label", f"{y.label} against {x.label}")
    _add(svg, "rect", width=width, height=height, fill="white", class_="paper")
    x_ticks, y_ticks = (
        axis.ticks([point[n] for each in series for point in each.points] or [0])
        for n, axis in enumerate((x, y))
    )

    def place(point: tuple[float, float]) -> tuple[float, float]:
        across = _LEFT + x.position(point[0], x_ticks) * (width - _LEFT - _RIGHT)
        down = height - _BOTTOM - y.position(point[1], y_ticks) * (height - _TOP - _BOTTOM)
        return round(across, 1), round(down, 1)

    for tick in x_ticks:
        across, _ = place((tick, y_ticks[0]))
        _add(svg, "text", x.worded(tick), x=across, y=height - _BOTTOM + 18, text_anchor="middle")
    for tick in y_ticks:
        across, down = place((x_ticks[0], tick))
        _add(svg, "line", x1=across, x2=width - _RIGHT, y1=down, y2=down, stroke=_GRID, class_="grid")
        _add(svg, "text", y.worded(tick), x=across - 7, y=down + 4, text_anchor="end")
    _add(svg, "text", x.label, x=(_LEFT + width - _RIGHT) / 2, y=height - 6, text_anchor="middle")
    _add(svg, "text", y.label, transform=f"translate(12 {height / 2}) rotate(-90)", text_anchor="middle")

    key, labels = float(_LEFT), []
    for n, each in enumerate(series):
        colour, points = each.colour or _COLOURS[n % len(_COLOURS)], [place(point) for point in each.points]
        _draw(svg, each, points, colour)
        if each.labelled:
            labels.append((points[0], each.name))
            continue
        _add(svg, "circle", cx=key + 4, cy=13, r=4, fill=colour)
        _add(svg, "text", each.name, x=key + 12, y=17)
        key += 28 + 6.5 * len(each.name)
    _label(svg, labels, width)
    return ElementTree.tostring(svg, encoding="unicode")


def _label(svg: ElementTree.Element, labels: list[tuple[tuple[float, float], str]], width: int) -> None:
    """Each goes above its point or, if the key or another label is there, as far below as it must."""
    placed: list[tuple[float, float, float]] = []
    for (across, down), name in sorted(labels, key=lambda label: label[0][1]):
        half = 3.7 * len(name)
        middle = min(max(across, _LEFT + half), width - half)
        taken = [_TOP - 28, *(y for x, y, reach in placed if abs(middle - x) < half + reach)]
        baseline = down - 11 if down - 11 > max(taken) + 26 else max(down + 21, max(taken) + 15)
        label = _add(svg, "text", name, x=middle, y=round(baseline, 1), class_="label")
        label.attrib |= {"text-anchor": "middle", "font-weight": "bold"}
        placed.append((middle, baseline, half))


def _draw(svg: ElementTree.Element, series: Series, points: list[tuple[float, float]], colour: str) -> None:
    if series.line:
        path = " ".join(f"{across},{down}" for across, down in points)
        dashes = "6 4" if series.dashed else "none"
        _add(
            svg, "polyline", points=path, fill="none", stroke=colour, stroke_width=2, stroke_dasharray=dashes
        )
    for n, (across, down) in enumerate(points if series.radius else []):
        dot = _add(svg, "circle", cx=across, cy=down, r=series.radius, fill=colour)
        if series.notes:
            _add(dot, "title", series.notes[n])


def _add(parent: ElementTree.Element, tag: str, text: str = "", **attributes: Any) -> ElementTree.Element:
    named = {name.rstrip("_").replace("_", "-"): str(value) for name, value in attributes.items()}
    element = ElementTree.SubElement(parent, tag, named)
    element.text = text
    return element


def _number(value: float) -> str:
    scale, suffix = next((pair for pair in ((1e6, "M"), (1e4, "k")) if value >= pair[0]), (1, ""))
    return f"{value / (1e3 if suffix == 'k' else scale):g}{suffix}"
