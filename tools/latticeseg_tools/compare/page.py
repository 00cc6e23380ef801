"""The comparison as one HTML file that needs nothing else."""

from typing import Any

import jinja2
from markupsafe import Markup

from latticeseg.palette import PALETTE
from latticeseg.params import MAX_CLASSES, Spec
from latticeseg_tools.compare.causes import CAUSES
from latticeseg_tools.compare.comparison import Comparison
from latticeseg_tools.compare.view import View
from latticeseg_tools.output import wording
from latticeseg_tools.output.charts import Axis, Series, chart

_SIGNALS = {
    "excess": "a class's cost above the cheapest, before the smoothness is applied",
    "cost": "the cost that the stages carry; saturating bars a class, by design",
    "support": "the weighted sum of the neighbours",
    "activation": "a neuron's state; saturating is the clamp at 1, by design",
}
_DOTTED_POINTS = 24


def render(report: dict[str, Any], params: Spec, views: dict[int, View]) -> str:
    """`report` is the JSON's content; `views` holds the pictures of some of its images, by index."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "percent": wording.percent,
        "count": wording.count,
        "parting": wording.parting,
        "number": "{:,}".format,
        "energy_chart": _energy_chart,
        "parting_chart": _parting_chart,
        "width_chart": _width_chart,
    }
    return environment.get_template("page.html").render(
        report=report,
        views=views,
        numbered=list(enumerate(report["images"])),
        design=wording.design(params),
        palette=PALETTE[:MAX_CLASSES].tolist(),
        cause_help=CAUSES,
        signal_help=_SIGNALS,
    )


def _curve(name: str, values: list[Any], first: int, dashed: bool = False) -> Series:
    radius = 3 if len(values) <= _DOTTED_POINTS else 0
    points = list(enumerate(values, first))
    return Series(name, points, dashed=dashed, radius=radius, notes=[f"{value:,.6g}" for value in values])


def _energy_chart(image: Comparison) -> Markup:
    curves = [_curve("float", image.float_energy, 1), _curve("fixed", image.fixed_energy, 1, dashed=True)]
    return Markup(chart(curves, Axis("iteration"), Axis("energy (Eq. 1)", log=True)))


def _parting_chart(image: Comparison) -> Markup:
    curve = _curve("fixed against float", image.differing, 0)
    return Markup(chart([curve], Axis("iteration"), Axis("pixels that differ", from_zero=True)))


def _width_chart(points: list[Any], option: str, target: float) -> Markup:
    measured = [(point.widths[option], 100 * (1 - point.agreement)) for point in points]
    limit = [(measured[end][0], 100 * (1 - target)) for end in (0, -1)]
    series = [
        Series("measured", measured, notes=[wording.percent(point.agreement) + " agree" for point in points]),
        Series("most allowed", limit, dashed=True, radius=0),
    ]
    return Markup(chart(series, Axis(option), Axis("pixels that differ", log=True, unit="%"), (380, 250)))
