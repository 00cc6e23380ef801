"""The charts on the page."""

from collections.abc import Callable, Sequence
from typing import Any

from markupsafe import Markup

from latticeseg_tools.compare.comparison import Comparison
from latticeseg_tools.compare.goal import Goal
from latticeseg_tools.compare.summary import figures
from latticeseg_tools.compare.widths import WidthChoice, WidthSweep
from latticeseg_tools.output.charts import Axis, Series, chart

_DOTTED_POINTS = 24
_SIZE = (400, 240)
"""Small, so that the lettering can still be read on a phone."""
_GREY, _BLUE, _GREEN, _ORANGE = "#98a0b0", "#2f7fc1", "#1f9d57", "#d9730d"


def _curve(name: str, values: list[Any], first: int, dashed: bool = False) -> Series:
    radius = 3 if len(values) <= _DOTTED_POINTS else 0
    points = list(enumerate(values, first))
    return Series(name, points, dashed=dashed, radius=radius, notes=[f"{value:,.6g}" for value in values])


def energy_chart(image: Comparison) -> Markup:
    curves = [_curve("float", image.float_energy, 1), _curve("fixed", image.fixed_energy, 1, dashed=True)]
    return Markup(chart(curves, Axis("iteration"), Axis("energy", log=True), _SIZE))


def parting_chart(image: Comparison) -> Markup:
    curve = _curve("fixed against float", image.differing, 0)
    return Markup(chart([curve], Axis("iteration"), Axis("pixels that differ", from_zero=True), _SIZE))


def short_name(point: WidthChoice) -> str:
    return "/".join(map(str, point.widths.values()))


def cost_charts(swept: WidthSweep, goal: Goal) -> list[Markup]:
    """Cost against each thing that the goal names. Up and to the left is better."""
    charts = []
    if goal.min_agreement is not None:
        axis = Axis(
            "pixels that agree", log=True, reversed=True, text=lambda tick: f"{100 - 100 * tick:.10g}%"
        )
        charts.append(
            _cost_chart(swept, goal, axis, lambda point: 1 - point.agreement, 1 - goal.min_agreement)
        )
    if goal.max_iou_loss is not None:
        axis = Axis("IoU loss", log=True, reversed=True, text=lambda tick: f"{tick:g}" if tick else "none")
        charts.append(_cost_chart(swept, goal, axis, lambda point: point.iou_loss or 0, goal.max_iou_loss))
    return charts


def _cost_chart(
    swept: WidthSweep, goal: Goal, y: Axis, loss: Callable[[WidthChoice], float], limit: float
) -> Markup:
    priced = swept.design.cost is not None
    x = (
        Axis("estimated cost, as a share of the chip", unit="%", finest=0.1)
        if priced
        else Axis("bits in all")
    )
    scale = 100 if priced else 1

    def dots(name: str, points: Sequence[WidthChoice], colour: str, labelled: bool = False) -> Series:
        places = [(scale * point.price, loss(point)) for point in points]
        notes = [f"{point.flags}: {figures(point, goal)}" for point in points]
        radius = 6 if labelled else 3
        return Series(name, places, line=False, radius=radius, notes=notes, colour=colour, labelled=labelled)

    ends = x.ticks([scale * point.price for point in swept.designs])
    series = [
        Series("goal", [(ends[0], limit), (ends[-1], limit)], dashed=True, radius=0, colour=_ORANGE),
        dots("other designs", [p for p in swept.designs if p not in swept.narrower], _GREY),
    ]
    if swept.narrower:
        series.append(dots("one bit fewer", swept.narrower, "#d1495b"))
    own = "current and cheapest" if swept.design == swept.cheapest else "current"
    series.append(dots(f"{own} {short_name(swept.design)}", [swept.design], _BLUE, labelled=True))
    if swept.cheapest and swept.cheapest != swept.design:
        series.append(dots(f"cheapest {short_name(swept.cheapest)}", [swept.cheapest], _GREEN, labelled=True))
    return Markup(chart(series, x, y, (_SIZE[0], 310)))
