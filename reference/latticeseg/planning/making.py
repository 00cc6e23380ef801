"""Making a plan: the picture, what the options leave to it, and its classes."""

import dataclasses

import numpy as np

from latticeseg._support.errors import LatticesegError
from latticeseg.classes.anchored import anchor, headroom_for, prepare_for, starting_model
from latticeseg.classes.labelled import model_of_labels
from latticeseg.evidence.maps import is_probabilities
from latticeseg.lattice.model import ClassModel, params_for
from latticeseg.methods.inputs import Initial, check_flat, checked_model, masked_in
from latticeseg.params import MAX_CLASSES, Params
from latticeseg.picture.masks import Masking
from latticeseg.picture.picture import Picture, prepare_flat
from latticeseg.picture.shading import Shading
from latticeseg.planning.plan import Plan

_PROBABILITY_BITS = 8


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
    check_flat(flat, params)
    if flat is not None:
        empty, picture = prepare_flat(flat, picture, masking)
    model = known and known.in_scale(picture.scale)
    height, width = picture.shape
    params = params.replace(channels=picture.channels, pixel_bits=picture.bits).for_frame(width, height)
    picture, empty = picture.through(params.pixel_format), empty and empty.through(params.pixel_format)
    if params.method == "regions":
        refuse_for_regions(model=model, flat=flat, marks=marks, logits=logits)
        return Plan(picture, params.replace(classes=params.classes if params.classes != "auto" else 2), None)
    start = None if initial is None or guidance else start_of(initial, picture, model)
    if start is not None and start.state.ndim == 3 and "activation_bits" not in given:
        # The fewest bits that are exact from a one-hot start would round probabilities away.
        exact = params.replace(classes=start.classes).resolve().activation_bits
        params = params.replace(activation_bits=max(exact, _PROBABILITY_BITS))
    even, fitted = None, model is None
    if model is not None:
        if model.channels != picture.channels:
            params.replace(channels=model.channels)  # A pixel format that needs the channels says so itself.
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


def start_of(initial: np.ndarray, picture: Picture, model: ClassModel | None) -> Initial:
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


def refuse_for_regions(**arguments: object) -> None:
    for name, value in arguments.items():
        if value is not None:
            raise LatticesegError(f"method regions takes no {name}; leave it out or choose another method")
