"""`segment`, and its two halves: `plan` fits the classes, and `run` relaxes a lattice."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from latticeseg._support.errors import LatticesegError
from latticeseg.fixed.lattice import FixedLattice
from latticeseg.fixed.probe import Probe
from latticeseg.lattice.model import REJECTED, ClassModel, renumbered
from latticeseg.lattice.operations import Lattice, Links
from latticeseg.methods.boundary import find_edges
from latticeseg.methods.choice import relax_by_method
from latticeseg.methods.inputs import check_classes, checked_edges
from latticeseg.methods.levels import start_coarsely
from latticeseg.methods.result import Result
from latticeseg.methods.schedule import Progress, Schedule, Watch
from latticeseg.params import Params
from latticeseg.planning.making import plan, refuse_for_regions, start_of
from latticeseg.planning.plan import Plan
from latticeseg.shapes import regularize_labels

__all__ = ["Plan", "plan", "run", "segment"]


def segment(
    image: np.ndarray,
    classes: int | str | None = None,
    method: str | None = None,
    *,
    engine: str = "float",
    preset: str | None = None,
    model: ClassModel | None = None,
    marks: np.ndarray | None = None,
    initial: np.ndarray | None = None,
    logits: np.ndarray | None = None,
    edges: np.ndarray | None = None,
    flat: np.ndarray | None = None,
    mask: np.ndarray | None = None,
    no_data: float | None = None,
    history: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Result:
    """Label each pixel of an `(H, W)` or `(H, W, channels)` image.

    Args:
        image: Pixels or feature vectors, of any usual dtype, or a Pillow image.
        classes: From 2 to 16, or "auto". The default is 4, or the count in `model` or `initial`.
        method: "mrf" (the default), "csnn", "boundary", "multiscan", "pyramid" or "regions".
        engine: "float" is the fast one; "fixed" gives the hardware's labels bit for bit.
        preset: "paper" selects the papers' own settings.
        model: Classes to use in place of a fit, such as an earlier result's.
        marks: Strokes on this image, with 0 for unmarked. They teach the classes, and keep their labels.
        initial: `(H, W)` labels to start from, or another model's probabilities to refine.
        logits: Another model's logits to refine, with the classes first or last. The map may be smaller.
        edges: An `(H, W)` mask for `boundary` to use in place of its detector's.
        flat: A picture of the empty scene, which shows how uneven the light is.
        mask: `(H, W)`, zero where the image has no data. Such pixels are masked in the result.
        no_data: A value that stands for no data, such as -9999 or NaN.
        history: Keep the state after each iteration.
        progress: Called with the iterations done so far, and the most that there can be.
        **options: Any other field of `Params`.
    """
    named = {name: value for name, value in (("classes", classes), ("method", method)) if value is not None}
    params = Params.create(preset, **named, **options)
    planned = plan(image, params, model, initial, flat, mask, no_data, marks=marks, logits=logits)
    if "classes" in named:
        sources = {"model": model, "marks": marks, "logits": logits}
        source = next((name for name, value in sources.items() if value is not None), "initial")
        check_classes(params.classes, planned.params.classes, source, spare=source == "initial")
    return planned.masked(
        run(planned, engine, initial=initial, edges=edges, history=history, progress=progress)
    )


def run(
    plan: Plan,
    engine: str = "float",
    *,
    initial: np.ndarray | None = None,
    edges: np.ndarray | None = None,
    history: bool = False,
    progress: Progress | None = None,
    probe: Probe | None = None,
    watch: Watch | None = None,
) -> Result:
    """Carry out a plan. `probe` sees the fixed engine's signals, and `watch` each state's labels.

    Hidden pixels are labelled as the engines see them. `Plan.masked` masks them, as `segment` does.
    """
    make_lattice: Callable = _lattice_type(engine)
    params, given = plan.params, plan.given
    picture = plan.even_picture(engine) if given is None else plan.picture
    if edges is not None and params.method != "boundary":
        raise LatticesegError(f"method {params.method} uses no edges; choose method boundary")
    if probe is not None:
        if engine != "fixed":
            raise LatticesegError(f"the {engine} engine has no signals to probe; choose engine fixed")
        make_lattice = functools.partial(make_lattice, probe=probe)
    if params.method == "regions":
        refuse_for_regions(initial=initial, history=history or None)
        return _run_regions(plan, engine, progress)

    assert plan.model is not None
    start = None if initial is None or given else start_of(initial, picture, plan.model)
    if params.method == "boundary":
        if params.radius != 1:
            raise LatticesegError(f"method boundary needs radius 1, not {params.radius}; leave radius out")
        edges = find_edges(picture, params, engine) if edges is None else checked_edges(edges, picture.shape)
    links = Links(params.radius, edges)
    if given is not None:
        present = params.for_evidence(len(given.classes) - bool(params.reject))
        lattice = make_lattice(given.evidence.blank, present, given.evidence)
        links = given.start(lattice)
    else:
        lattice = make_lattice(picture, params, plan.model)
    if start is not None:
        lattice.restart(start.state)
    elif given is None:
        start_coarsely(lattice)

    schedule = Schedule(lattice, history, progress, watch)
    levels = relax_by_method(schedule, links)

    labels = lattice.labels
    if params.regularize:
        labels = regularize_labels(labels, params, engine, picture)
    if given is not None:
        labels = given.finished(labels, params)
    numbers = plan.label_numbers()
    if start is not None and start.names is not None:
        numbers = np.append(start.names, np.uint8(REJECTED))
    named: Callable = np.asarray if numbers is None else functools.partial(renumbered, numbers)
    return Result(
        labels=named(labels),
        params=params,
        model=plan.final_model(lattice.model),
        energies=schedule.energies,
        start=schedule.states[0] if history else None,
        history=schedule.states[1:] if history else None,
        edges=edges,
        levels=None if levels is None else [named(level) for level in levels],
    )


def _run_regions(plan: Plan, engine: str, progress: Progress | None) -> Result:
    from latticeseg.regions import region_table, segment_regions

    labels = segment_regions(plan.picture, plan.params, engine, progress)
    return Result(labels=labels, params=plan.params, regions=region_table(labels, plan.picture))


def _lattice_type(engine: str) -> type[Lattice]:
    if engine not in ("float", "fixed"):
        raise LatticesegError(f"engine must be one of float, fixed, not {engine!r}")
    if engine == "fixed":
        return FixedLattice
    from latticeseg.floating.lattice import FloatLattice

    return FloatLattice
