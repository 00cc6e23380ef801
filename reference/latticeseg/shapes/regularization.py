"""The entry points: check a label map, number its segments, and run a network on them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from latticeseg._support.errors import LatticesegError
from latticeseg.fixed import hopfield as fixed_hopfield
from latticeseg.params import SHAPE_ITERATIONS, Params
from latticeseg.picture.picture import Picture, prepare

_MAX_PIXELS = 2**30


def regularize(
    labels: ArrayLike,
    network: str | None = None,
    *,
    engine: str = "float",
    image: ArrayLike | None = None,
    iterations: int | None = None,
    preset: str | None = None,
    **options: Any,
) -> np.ndarray:
    """Smooth the shapes of an `(H, W)` label map while its segments keep about their sizes.

    The result is a new array with the dtype and label values of `labels`. `network` is "hopfield",
    "sequential" or "competitive", and `engine` is "float" or "fixed". `iterations` is the option
    `regularize` under a plainer name, and is 20 by default. `gradient_weight` lets the edges of `image`
    hold boundaries.
    """
    if iterations is not None:
        options["regularize"] = iterations
    if network is not None:
        options["network"] = network
    params = Params.create(preset, **options)
    return regularize_labels(labels, params, engine, None if image is None else prepare(np.asarray(image)))


def shape_iterations(params: Params) -> int:
    """The iterations to run where regularising is the whole job."""
    return SHAPE_ITERATIONS if params.regularize == "auto" else params.regularize


def regularize_labels(
    labels: ArrayLike, params: Params, engine: str = "float", picture: Picture | None = None
) -> np.ndarray:
    """`labels` after `shape_iterations(params)` iterations of `params.network`."""
    if engine not in ("float", "fixed"):
        raise LatticesegError(f"engine must be one of float, fixed, not {engine!r}")
    if engine == "fixed" and params.network == "competitive":
        raise LatticesegError("the competitive network has no fixed-point form; use hopfield or engine float")
    labels = _checked(labels)
    links = _links(labels, params, picture)
    if not (iterations := shape_iterations(params)):
        return labels.copy()
    values, segments = _numbered(labels)
    if engine == "fixed" and params.network == "hopfield":
        segments = fixed_hopfield.regularize(segments, params, iterations, links)
    else:
        # Imported late, so that Numba loads only when it is needed.
        from latticeseg.shapes import competitive, hopfield, sequential

        if params.network == "competitive":
            segments = competitive.regularize(segments, iterations)
        else:
            network = hopfield if params.network == "hopfield" else sequential
            segments = network.regularize(segments, params, iterations, links)
    return segments.astype(labels.dtype) if values is None else values[segments]


def _checked(labels: ArrayLike) -> np.ndarray:
    labels = np.asarray(labels)
    if labels.ndim != 2 or not 0 < labels.size <= _MAX_PIXELS:
        raise LatticesegError(
            f"labels must have the shape (height, width) and 1 to {_MAX_PIXELS} pixels, not {labels.shape}"
        )
    whole = labels.dtype.kind in "biu" or (
        labels.dtype.kind == "f" and np.isfinite(labels).all() and (labels == np.rint(labels)).all()
    )
    if not whole:
        raise LatticesegError(f"labels must be whole numbers, and these {labels.dtype} values are not")
    return labels


def _links(labels: np.ndarray, params: Params, picture: Picture | None) -> np.ndarray | None:
    if not params.gradient_weight:
        return None
    if params.network == "competitive":
        raise LatticesegError("gradient_weight belongs to the Hopfield network; use that, or leave it at 0")
    if picture is None:
        raise LatticesegError("gradient_weight needs the image that the labels describe; pass it too")
    if picture.shape != labels.shape:
        raise LatticesegError(f"the image must have the labels' shape {labels.shape}, not {picture.shape}")
    from latticeseg.shapes.links import link_weights

    return link_weights(picture, params.gradient_weight)


def _numbered(labels: np.ndarray) -> tuple[np.ndarray | None, np.ndarray]:
    """Segment numbers that can index a small table, in the labels' order, and their values if they differ."""
    if labels.dtype.kind != "f" and labels.min() >= 0 and int(labels.max()) < max(256, labels.size // 16):
        return None, labels.astype(np.int32, order="C")
    values = np.unique(labels).astype(labels.dtype)
    return values, np.searchsorted(values, labels).astype(np.int32, order="C")
