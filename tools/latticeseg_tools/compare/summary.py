"""The comparison as a few lines for the terminal."""

from collections.abc import Iterator
from typing import Any

from latticeseg.params import Spec
from latticeseg_tools.compare.goal import Goal
from latticeseg_tools.compare.widths import WidthChoice, WidthSweep
from latticeseg_tools.output.wording import count, design, percent


def summary(report: dict[str, Any], spec: Spec, goal: Goal) -> Iterator[str]:
    totals, objects = report["totals"], report["totals"].objects.overall
    yield design(spec)
    yield from report["notes"]
    yield (
        f"fixed agrees with float on {goal.agreement(report['agreement'])}"
        f" of {count(report['pixels'], 'pixel')}"
        f" ({percent(totals.agreement.boundary.agreement)} at boundaries,"
        f" {percent(totals.agreement.interior.agreement)} inside)"
    )
    steps = list(totals.causes.items())[1:]
    yield "labels changed by: " + ", ".join(f"{name} {percent(r.changed / r.pixels)}" for name, r in steps)
    by = f" (by {percent(objects.mean_change)} of their area)" * bool(objects.reshaped)
    yield (
        f"of {count(objects.objects, 'object')}: {objects.reshaped:,} reshaped{by},"
        f" {objects.lost:,} lost; {objects.new:,} new"
    )
    if truth := report["truth"]:
        yield f"wrong pixels: float {percent(truth.float_error)}, fixed {percent(truth.fixed_error)}"
        yield (
            f"mean IoU: float {truth.float_iou:.4f}, fixed {truth.fixed_iou:.4f};"
            f" the most that a class loses is {goal.iou_loss(truth.iou_loss)}"
        )
    if report["met"] is not None:
        yield f"this design {'meets' if report['met'] else 'misses'} the goal of {goal}"
    if report["sweep"]:
        yield from _sweep(report["sweep"], goal)


def figures(point: WidthChoice, goal: Goal) -> str:
    loss = "" if point.iou_loss is None else f", IoU loss {goal.iou_loss(point.iou_loss)}"
    return f"{goal.agreement(point.agreement)} agree{loss}"


def _sweep(swept: WidthSweep, goal: Goal) -> Iterator[str]:
    if best := swept.cheapest:
        yield f"cheapest for {goal}: {best.flags} ({figures(best, goal)})"
        if best.cost:
            yield f"  estimated on the {swept.chip}: {best.cost}"
    else:
        closest = max(swept.designs, key=lambda point: point.agreement)
        yield f"no bit widths reach {goal}; ask for less. Closest: {closest.flags} ({figures(closest, goal)})"
