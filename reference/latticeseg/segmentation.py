"""`segment`, and its two halves: `plan` fits the classes, and `run` relaxes a lattice."""

import dataclasses
import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from latticeseg._support.errors import LatticesegError
from latticeseg.classes.anchored import AnchoredModel, anchor, headroom_for, prepare_for, starting_model
from latticeseg.classes.labelled import model_of_labels
from latticeseg.evidence.maps import is_probabilities
from latticeseg.fixed import shading as fixed_shading
from latticeseg.fixed.lattice import FixedLattice
from latticeseg.fixed.probe import Probe
from latticeseg.lattice.model import REJECTED, ClassModel, params_for, renumbered
from latticeseg.lattice.operations import Lattice, Links
from latticeseg.methods.boundary import find_edges
from latticeseg.methods.choice import relax_by_method
from latticeseg.methods.inputs import Initial, check_classes, checked_edges, checked_model, masked_in
from latticeseg.methods.levels import start_coarsely
from latticeseg.methods.result import Result
from latticeseg.methods.schedule import Progress, Schedule, Watch
from latticeseg.params import MAX_CLASSES, Params, Spec
from latticeseg.picture.masks import Masking, masked_labels
from latticeseg.picture.picture import Picture, prepare_flat
from latticeseg.picture.shading import Shading
from latticeseg.shapes import regularize_labels

if TYPE_CHECKING:
    from latticeseg.evidence.given import Given

_PROBABILITY_BITS = 8


@dataclasses.dataclass(frozen=True, eq=False)
class Plan:
    """All that the engines and the hardware share. Only `regions` has no model."""

    picture: Picture
    asked: Params
    """The options, with what the image settled and the rest still on auto."""
    model: ClassModel | None
    given: "Given | None" = None
    """The evidence of strokes or of another model, which the lattice then hears in place of `model`."""

    @functools.cached_property
    def params(self) -> Spec:
        spec = self.asked.resolve()
        return spec if self.given is None or self.model is None else spec.for_evidence(self.model.classes)

    def even_picture(self, engine: str) -> Picture:
        """The picture under even light, as an engine works it out."""
        if self.model is None or self.model.shading is None:
            return self.picture
        return fixed_shading.correct(self.picture, self.model.shading) if engine == "fixed" else self._even

    @functools.cached_property
    def _even(self) -> Picture:
        from latticeseg.floating.shading import correct

        assert self.model is not None and self.model.shading is not None
        return correct(self.picture, self.model.shading)

    def replace(self, **options: Any) -> Self:
        """The same picture and classes under changed options."""
        return dataclasses.replace(self, asked=self.asked.replace(**options))

    def label_numbers(self) -> np.ndarray | None:
        """The user's label for each of the lattice's classes, or None where those are the same."""
        assert self.model is not None
        numbers = np.array(self.model.label_numbers(bool(self.params.reject)))
        numbers = numbers if self.given is None else numbers[self.given.classes]
        return (
            None
            if (numbers == np.arange(len(numbers))).all()
            else numbers.astype(np.min_scalar_type(numbers.max()))
        )

    def final_model(self, reached: ClassModel | None) -> AnchoredModel:
        """The classes that a run ended with, and all else that it takes to repeat the run."""
        assert self.model is not None
        whole = dataclasses.replace(
            reached or self.model,
            shading=self.model.shading,
            names=self.model.names,
            labels=self.model.labels,
        )
        model = anchor(whole, self.picture)
        return model.reached_from(self.model) if self.params.converge else model

    def masked(self, result: Result) -> Result:
        """`result` with the picture's hidden pixels masked in its label maps."""
        hidden, void = self.picture.hidden, self.picture.void
        if hidden is None:
            return result

        def covered(labels: np.ndarray, level: int = 0) -> np.ndarray:
            sites = np.s_[:: 2**level, :: 2**level]
            return masked_labels(labels, hidden[sites].copy(), None if void is None else void[sites])

        levels = result.levels and [covered(labels, level) for level, labels in enumerate(result.levels)]
        return dataclasses.replace(result, labels=covered(result.labels), mask=~hidden, levels=levels)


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


def plan(
    image: np.ndarray,
    params: Params,
    model: ClassModel | None = None,
    initial: np.ndarray | None = None,
    flat: np.ndarray | None = None,
    mask: np.ndarray | None = None,
    no_data: float | None = None,
    *,
    marks: np.ndarray | None = None,
    logits: np.ndarray | None = None,
) -> Plan:
    """Resolve what `params` leaves to the image, and find the classes.

    They are `model` if it is given, else those of `marks`, `logits` or `initial`, else a fit.
    `run` takes `initial` too.
    """
    guidance = _guidance(params, marks=marks, logits=logits, initial=initial)
    if params.pricing == "input":
        model, params = _for_input(image, params, model)
    given, masking = params.given(), masking_of(image, initial if logits is None else logits, mask, no_data)
    bits = given.get("pixel_bits")
    if model is not None:
        model = starting_model(
            checked_model(model), params, image.dtype if isinstance(image, np.ndarray) else None
        )
    picture, empty = prepare_for(model, image, bits, given.get("channels"), masking), None
    known = None if model is None else anchor(model, picture)
    if flat is not None:
        if params.shading == "off":
            raise LatticesegError("flat gives a shading field, but shading is off; leave one of them out")
        empty, picture = prepare_flat(flat, picture, masking)
    model = known and known.in_scale(picture.scale)
    height, width = picture.shape
    params = params.replace(channels=picture.channels, pixel_bits=picture.bits).for_frame(width, height)
    if params.method == "regions":
        _refuse_for_regions(model=model, flat=flat, marks=marks, logits=logits)
        return Plan(picture, params.replace(classes=params.classes if params.classes != "auto" else 2), None)
    start = None if initial is None or guidance else _start_of(initial, picture, model)
    if start is not None and start.state.ndim == 3 and "activation_bits" not in given:
        # The fewest bits that are exact from a one-hot start would round probabilities away.
        exact = params.replace(classes=start.classes).resolve().activation_bits
        params = params.replace(activation_bits=max(exact, _PROBABILITY_BITS))
    even, fitted = None, model is None
    if model is not None:
        if model.channels != picture.channels:
            raise LatticesegError(
                f"channels is {picture.channels}, but model has {model.channels}; leave channels out"
            )
        model = dataclasses.replace(model, shading=_shading_for(model, picture, params, empty))
    if guidance is not None:
        return _guided_plan(guidance, picture, params, model, empty)
    if model is None and start is not None:
        model = _model_of_start(start, picture, params, empty)
    elif model is None:
        from latticeseg.classes.finding import find_model

        model, even = find_model(picture, params, empty)
    if fitted and (roomy := headroom_for(model, picture, bits, params.method)) != picture.scale:
        model, picture, even = anchor(model, picture).in_scale(roomy), picture.in_scale(roomy), None
        model = dataclasses.replace(model, shading=_shading_for(model, picture, params, None))
        params = params.replace(pixel_bits=picture.bits)
    planned = Plan(picture, params_for(model, params), model)
    if even is not None:
        vars(planned)["_even"] = even  # The fit has already paid for it.
    return planned


def _guidance(params: Params, **arguments: np.ndarray | None) -> tuple[str, np.ndarray] | None:
    """The one argument that is to be the lattice's evidence, if any, and its name."""
    given = [(name, value) for name, value in arguments.items() if value is not None]
    if len(given) > 1:
        raise LatticesegError(f"give either {given[0][0]} or {given[1][0]}, not both")
    if not given or (
        given[0][0] == "initial" and not (params.hears_evidence and is_probabilities(given[0][1]))
    ):
        return None
    return given[0]


def _guided_plan(
    guidance: tuple[str, np.ndarray],
    picture: Picture,
    params: Params,
    model: ClassModel | None,
    flat: Picture | None,
) -> Plan:
    from latticeseg.teaching.guidance import guided

    shading, even = (
        None if model is None else model.shading,
        Plan(picture, params, model).even_picture("float"),
    )
    if model is None and (flat is not None or params.shading == "fit"):
        from latticeseg.classes.finding import evened

        shading, even = evened(picture, params, 2, flat)
    found, given = guided(*guidance, even, params, model)
    found = dataclasses.replace(found, shading=shading)
    return Plan(picture, params_for(found, params), found, given)


def _for_input(image: np.ndarray, params: Params, model: ClassModel | None) -> tuple[ClassModel, Params]:
    """With `pricing="input"` each channel is a class's cost, and the model only counts the classes."""
    shape = np.shape(image)
    if getattr(image, "dtype", None) != np.uint8 or len(shape) != 3 or not 2 <= shape[2] <= MAX_CLASSES:
        raise LatticesegError(
            f"pricing input takes (H, W, classes) uint8 costs of 2 to {MAX_CLASSES} classes"
        )
    if params.reject:
        raise LatticesegError("costs say which class is likelier, not whether any fits; leave reject out")
    ramp = ClassModel.grey_ramp(shape[2], shape[2], 8)
    return model or ramp, params.replace(channels=shape[2], pixel_bits=8, shading="off")


def _start_of(initial: np.ndarray, picture: Picture, model: ClassModel | None) -> Initial:
    classes, numbers = (None, None) if model is None else (model.classes, model.labels)
    return Initial.of(initial, picture.shape, classes, picture.void, numbers)


def masking_of(
    image: np.ndarray, initial: np.ndarray | None, mask: np.ndarray | None, no_data: float | None
) -> Masking:
    """All that says which pixels have no data, beside the image itself."""
    masking = Masking(mask, no_data)
    unknown = None if initial is None else masked_in(initial, np.shape(image)[:2])
    return masking if unknown is None else masking.and_without(unknown)


def _shading_for(model: ClassModel, picture: Picture, params: Params, flat: Picture | None) -> Shading | None:
    """A given model keeps its meaning: without a flat picture, it has a field only if made with one."""
    if flat is None and (model.shading is None or params.shading == "off"):
        return None
    from latticeseg.shading.choice import carried_over

    return carried_over(model.shading, picture, model.classes, flat)


def _model_of_start(start: Initial, picture: Picture, params: Params, flat: Picture | None) -> ClassModel:
    if flat is None and params.shading != "fit":
        return model_of_labels(picture, start.labels, start.classes, params.variance)
    from latticeseg.classes.finding import evened

    shading, even = evened(picture, params, start.classes, flat)
    return dataclasses.replace(
        model_of_labels(even, start.labels, start.classes, params.variance), shading=shading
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
        _refuse_for_regions(initial=initial, history=history or None)
        return _run_regions(plan, engine, progress)

    assert plan.model is not None
    start = None if initial is None or given else _start_of(initial, picture, plan.model)
    if params.method == "boundary":
        if params.radius != 1:
            raise LatticesegError(f"method boundary needs radius 1, not {params.radius}; leave radius out")
        edges = find_edges(picture, params) if edges is None else checked_edges(edges, picture.shape)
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


def _refuse_for_regions(**arguments: object) -> None:
    for name, value in arguments.items():
        if value is not None:
            raise LatticesegError(f"method regions takes no {name}; leave it out or choose another method")


def _lattice_type(engine: str) -> type[Lattice]:
    if engine not in ("float", "fixed"):
        raise LatticesegError(f"engine must be one of float, fixed, not {engine!r}")
    if engine == "fixed":
        return FixedLattice
    from latticeseg.floating.lattice import FloatLattice

    return FloatLattice
