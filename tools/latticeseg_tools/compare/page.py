"""The comparison as one HTML file that needs nothing else."""

from pathlib import Path
from typing import Any

import jinja2

from latticeseg.palette import PALETTE
from latticeseg.params import Spec
from latticeseg_tools.compare import plots, signals
from latticeseg_tools.compare.causes import CAUSES
from latticeseg_tools.compare.goal import Goal
from latticeseg_tools.compare.view import View
from latticeseg_tools.output import wording


def render(report: dict[str, Any], spec: Spec, goal: Goal, views: dict[int, View], own_models: bool) -> str:
    """`report` is the JSON's content; `views` holds the pictures of some of its images, by index.

    With `own_models`, each image had its classes fitted to it.
    """
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    images, classes = report["images"], report["totals"].agreement.classes
    folder = _common_folder([Path(image.name) for image in images])
    environment.filters |= {
        "file": lambda image: str(Path(image.name).relative_to(folder) if folder else image.name),
        "percent": wording.percent,
        "agreement": goal.agreement,
        "iou_loss": goal.iou_loss,
        "score": lambda value: "–" if value is None else f"{value:.4f}",
        "count": wording.count,
        "parting": wording.parting,
        "number": "{:,}".format,
        "short_name": plots.short_name,
        "energy_chart": plots.energy_chart,
        "parting_chart": plots.parting_chart,
        "cost_charts": plots.cost_charts,
    }
    return environment.get_template("page.html").render(
        report=report,
        totals=report["totals"],
        sweep=report["sweep"],
        truth=report["truth"],
        images=images,
        folder=folder,
        several=len(images) > 1,
        worst_first=sorted(enumerate(images), key=lambda each: each[1].agreement.overall.agreement or 0),
        views=views,
        goal=goal,
        own_models=own_models,
        design=wording.design(spec),
        colours=[f"#{bytes(colour).hex()}" for colour in PALETTE],
        names={
            each.label: f"{each.label} {each.name}" if each.name else f"class {each.label}"
            for each in classes
        },
        cause_help=CAUSES,
        signal_help=signals.meanings(spec),
    )


def _common_folder(paths: list[Path]) -> Path | None:
    shared = (folder for folder in paths[0].parents if all(path.is_relative_to(folder) for path in paths))
    return next((folder for folder in shared if folder.name), None)
