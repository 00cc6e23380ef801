"""Checks of what users give beside an image: a start, an edge map, a class model."""

import dataclasses

import numpy as np

from latticeseg._support.errors import LatticesegError
from latticeseg.lattice.model import ClassModel
from latticeseg.params import MAX_CLASSES, Params
from latticeseg.picture.masks import either, fill_hidden, in_any_channel, is_masked


@dataclasses.dataclass(frozen=True, eq=False)
class Initial:
    """A user's start. `state` is `(H, W)` classes or `(classes, H, W)` probabilities that sum to 1."""

    state: np.ndarray
    classes: int
    names: np.ndarray | None = None
    """The user's label for each class, where the two differ."""

    @classmethod
    def of(
        cls,
        initial: np.ndarray,
        shape: tuple[int, int],
        classes: int | None = None,
        void: np.ndarray | None = None,
        numbers: tuple[int, ...] | None = None,
    ) -> "Initial":
        """Read labels or probabilities for an image of `shape`, and for `classes` if that is settled.

        What they hold under their own mask, or in the image's `void` pixels, counts for nothing.
        `numbers` are the labels of a model's classes.
        """
        values = _classes_last(_array("initial", initial), shape)
        if (void := either(void, masked_in(initial, shape))) is not None:
            values = fill_hidden(values, void)
        if _finite("initial", values).ndim == 2:
            if numbers is not None and np.isin(values, numbers).all():
                order = np.argsort(numbers).astype(np.uint8)
                return cls(order[np.searchsorted(numbers, values, sorter=order)], len(numbers))
            return cls._of_labels(values, classes)
        return cls._of_probabilities(np.moveaxis(values, 2, 0), classes)

    @classmethod
    def _of_labels(cls, labels: np.ndarray, classes: int | None) -> "Initial":
        names = np.unique(labels)
        if names.dtype.kind == "f" and (names % 1).any():
            if names[0] < 0 or names[-1] > 1:
                raise LatticesegError("initial has fractions outside 0 to 1; give labels or probabilities")
            return cls._of_probabilities(np.stack([1 - labels, labels]), classes)
        if names[0] < 0:
            raise LatticesegError(f"initial has the label {names[0]}; number the labels from 0")
        most = classes or MAX_CLASSES
        if len(names) > most:
            raise LatticesegError(f"initial has {len(names)} labels; merge them into at most {most}")
        classes = classes or max(len(names), 2)
        if names[-1] < classes:
            return cls(labels.astype(np.uint8), classes)
        state = np.searchsorted(names, labels).astype(np.uint8)
        if classes > max(len(names), 2):
            raise LatticesegError(f"initial has the label {names[-1]}; use 0 to {classes - 1}, as the model")
        return cls(state, classes, np.resize(names, classes).astype(np.min_scalar_type(int(names[-1]))))

    @classmethod
    def _of_probabilities(cls, planes: np.ndarray, classes: int | None) -> "Initial":
        if len(planes) != (classes or len(planes)) or not 2 <= len(planes) <= MAX_CLASSES:
            wanted = classes or f"from 2 to {MAX_CLASSES}"
            raise LatticesegError(f"initial has probabilities for {len(planes)} classes; give {wanted}")
        if planes.min() < 0:
            raise LatticesegError("initial has negative probabilities; apply a softmax to logits first")
        totals = planes.sum(axis=0, dtype=np.float64)
        undecided = np.full(planes.shape, 1 / len(planes), np.float32)
        return cls(np.divide(planes, totals, out=undecided, where=totals > 0), len(planes))

    @property
    def labels(self) -> np.ndarray:
        return self.state if self.state.ndim == 2 else self.state.argmax(axis=0)


def masked_in(initial: np.ndarray, shape: tuple[int, ...]) -> np.ndarray | None:
    """The `(H, W)` mask of a start that is a masked array."""
    if not is_masked(initial):
        return None
    return in_any_channel(np.atleast_3d(_classes_last(np.ma.getmaskarray(initial), shape)))


def _classes_last(initial: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    if initial.ndim in (2, 3) and initial.shape[:2] == shape:
        return initial
    if initial.ndim == 3 and initial.shape[1:] == shape:
        return np.moveaxis(initial, 0, 2)
    raise LatticesegError(
        f"initial has shape {initial.shape}; give labels of shape {shape} "
        f"or probabilities of shape ({', '.join(map(str, shape))}, classes)"
    )


def checked_edges(edges: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """The mask of a two-valued edge map, in which zero is no edge."""
    edges = _numbers("edges", edges)
    if edges.shape != shape:
        raise LatticesegError(f"edges has shape {edges.shape}; give a mask of the image's shape, {shape}")
    mask = np.ascontiguousarray(edges != 0)
    if mask.any() and np.ptp(edges[mask]):
        raise LatticesegError("edges has several strengths; threshold it into a mask first")
    return mask


def checked_model(model: ClassModel) -> ClassModel:
    """`model` with float64 arrays."""
    if not isinstance(model, ClassModel):
        raise LatticesegError(f"model is a {type(model).__name__}; give a ClassModel, such as result.model")
    means, variances = _numbers("model", model.means), _numbers("model", model.variances)
    if means.ndim != 2 or means.shape != variances.shape or not means.size:
        raise LatticesegError(
            f"model has means of shape {means.shape} and variances of shape {variances.shape}; "
            "give both as (classes, channels)"
        )
    if not 2 <= len(means) <= MAX_CLASSES:
        raise LatticesegError(f"model has {len(means)} classes; give from 2 to {MAX_CLASSES}")
    if variances.min() < 0:
        raise LatticesegError("model has a negative variance; give each class's σ², in levels squared")
    names = model.names
    if names is not None and (
        isinstance(names, str) or len(names) != len(means) or not all(isinstance(name, str) for name in names)
    ):
        raise LatticesegError(
            f"model has the names {names!r:.60}; give a string for each of {len(means)} classes"
        )
    labels = model.labels
    if labels is not None and not (
        len(set(labels)) == len(labels) == len(means)
        and all(isinstance(label, int | np.integer) and 0 <= label < 2**32 for label in labels)
    ):
        raise LatticesegError(f"model has the labels {labels!r:.60}; give each class its own number from 0")
    return dataclasses.replace(
        model,
        labels=None if labels is None else tuple(map(int, labels)),
        means=means.astype(float),
        variances=variances.astype(float),
        names=None if names is None else tuple(names),
    )


def _numbers(name: str, values: np.ndarray) -> np.ndarray:
    return _finite(name, _array(name, values))


def _array(name: str, values: np.ndarray) -> np.ndarray:
    if isinstance(values, list | tuple) and len({np.shape(row) for row in values}) > 1:
        raise LatticesegError(f"{name} has rows of different lengths; give an array")
    array = np.asarray(values)
    if array.dtype.kind not in "buif":
        raise LatticesegError(f"{name} must be an array of numbers, not {type(values).__name__}")
    return array.astype(np.uint8) if array.dtype == bool else array


def _finite(name: str, array: np.ndarray) -> np.ndarray:
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise LatticesegError(f"{name} has NaN or infinite values; replace them first")
    return array


def check_flat(flat: object, params: Params) -> None:
    if flat is not None and params.shading == "off":
        raise LatticesegError("flat gives a shading field, but shading is off; leave one of them out")


def check_classes(asked: int | str | None, found: int, source: object, *, spare: bool = False) -> None:
    """Refuse a count of classes that `source` contradicts. With `spare`, it need not use every class."""
    if isinstance(asked, int) and (asked < found or (asked > found and not spare)):
        raise LatticesegError(f"classes is {asked}, but {source} has {found}; leave classes out")
