"""One class model for a whole set or video, fitted to a mosaic of some of its frames."""

import collections
import dataclasses
import heapq
import itertools
import math
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from latticeseg._support.errors import LatticesegError
from latticeseg.classes.anchored import AnchoredModel, anchor, headroom_for, prepare_for
from latticeseg.classes.finding import evened, find_model
from latticeseg.classes.rescue import distinct_classes, strays
from latticeseg.floating.shading import correct
from latticeseg.params import Params
from latticeseg.picture.declared import declaring
from latticeseg.picture.masks import UNMASKED, Masking
from latticeseg.picture.picture import Picture, finite_range, prepare, prepare_flat, visible_values
from latticeseg.picture.scale import kind_of
from latticeseg.picture.shading import Shading
from latticeseg.shading.choice import carried_over

Frames = Callable[[], Iterable[Callable[[], np.ndarray]]]
"""Each call goes through the set again, with a function that decodes each frame."""

_MOST_FRAMES = 32
_MOST_ODD_FRAMES = 8
_FRAMES_TRIED_FOR_SHADING = 3
_SIDE = 480


def fit_set(
    frames: Frames, params: Params, flat: np.ndarray | None = None, masking: Masking = UNMASKED
) -> AnchoredModel:
    """The classes of frames drawn from the whole set. What cannot be read is left out.

    If that leaves a class to spare, every frame is searched for something to give it to.
    """
    drawn = _drawn(frames, params, masking)
    empty = None if flat is None else _thumbnail(flat, params, masking)
    model, mosaic = _fit(drawn, params, empty)
    if (known := distinct_classes(model, mosaic)) is not None:
        found = _odd_frames(
            frames, anchor(dataclasses.replace(known, shading=model.shading), mosaic), params, flat, masking
        )
        odd = [part for _, part in heapq.nlargest(_MOST_ODD_FRAMES, found, key=lambda each: each[0])]
        model, mosaic = _fit([*odd, *drawn], params, empty) if odd else (model, mosaic)
    if flat is None:
        return model.in_scale(headroom_for(model, mosaic, params.given().get("pixel_bits"), params.method))
    whole = prepare_flat(flat, mosaic, masking)[0]
    moved = model.in_scale(whole.scale)
    return dataclasses.replace(moved, shading=carried_over(moved.shading, whole, 2, whole))


def _fit(
    samples: list[np.ma.MaskedArray], params: Params, flat: np.ndarray | None
) -> tuple[AnchoredModel, Picture]:
    """The model, and the mosaic under even light."""
    samples, given = _alike(samples), params.given()
    mosaic = prepare(_stacked(samples), given.get("pixel_bits"), given.get("channels"))
    empty = None
    if flat is not None:
        empty, mosaic = prepare_flat(flat, mosaic)
    tops = itertools.accumulate(map(len, samples), initial=0)
    places = [np.s_[top : top + len(each), : each.shape[1]] for top, each in zip(tops, samples, strict=False)]

    def part(place: tuple[slice, slice]) -> Picture:
        opaque = None if mosaic.opaque is None else np.ascontiguousarray(mosaic.opaque[place])
        return dataclasses.replace(mosaic, levels=np.ascontiguousarray(mosaic.levels[place]), opaque=opaque)

    classes = params.classes if isinstance(params.classes, int) else 2
    tried = [evened(part(place), params, classes, empty)[0] for place in places[:_FRAMES_TRIED_FOR_SHADING]]
    fields = [shading for shading in tried if shading is not None]
    shading = fields[0] if 2 * len(fields) > len(tried) else None
    if shading is not None:
        mosaic = dataclasses.replace(mosaic, levels=mosaic.levels.copy())
        for place in places:
            mosaic.levels[place] = _even(part(place), shading).levels
    model = find_model(mosaic, params.replace(shading="off"))[0]
    return anchor(dataclasses.replace(model, shading=shading), mosaic), mosaic


def _even(picture: Picture, shading: Shading | None, flat: Picture | None = None) -> Picture:
    shading = carried_over(shading, picture, 2, flat)
    return picture if shading is None else correct(picture, shading)


def _drawn(frames: Frames, params: Params, masking: Masking) -> list[np.ma.MaskedArray]:
    """Reservoir sampling: the length is unknown, and a stride could keep in step with the scene."""
    random, failure = np.random.default_rng(params.seed), None
    kept: dict[int, np.ma.MaskedArray] = {}
    for index, decode in enumerate(frames()):
        place = len(kept) if len(kept) < _MOST_FRAMES else int(random.integers(index + 1))
        if place < _MOST_FRAMES:
            try:
                sample = _thumbnail(decode(), params, masking)
            except LatticesegError as error:
                failure = error
                continue
            if sample.count():
                kept[place] = sample
    if not kept:
        raise failure or LatticesegError(
            "no input has data that can be read, so no classes can be fitted; check the files"
        )
    return list(kept.values())


def _odd_frames(
    frames: Frames, model: AnchoredModel, params: Params, flat: np.ndarray | None, masking: Masking
) -> Iterator[tuple[int, np.ma.MaskedArray]]:
    """Of each frame with pixels that no class explains: their count, and a thumbnail that shows one."""
    for decode in frames():
        try:
            bits = params.given().get("pixel_bits")
            picture, empty = prepare_for(model, decode(), bits, model.channels, masking), None
            classes = anchor(model, picture)
            if flat is not None:
                empty, picture = prepare_flat(flat, picture, masking)
                classes = classes.in_scale(picture.scale)
            odd = strays(classes, _even(picture, classes.shading, empty))
        except LatticesegError:
            continue
        rows, columns = np.nonzero(odd if picture.hidden is None else odd & ~picture.hidden)
        if len(rows):
            # With no field to refit, a part at full size keeps the smallest things.
            top, left = (max(int(along[len(along) // 2]) - _SIDE // 2, 0) for along in (rows, columns))
            part = np.s_[top : top + _SIDE, left : left + _SIDE] if model.shading is None else np.s_[:, :]
            assert picture.values is not None
            yield (
                len(rows),
                _thinned(picture.values[part], None if picture.hidden is None else picture.hidden[part]),
            )


def _thumbnail(image: np.ndarray, params: Params, masking: Masking) -> np.ma.MaskedArray:
    values, hidden, _ = visible_values(image, params.given().get("channels"), masking)
    if values.dtype.kind == "f":
        finite_range(values)
    return _thinned(values, hidden)


def _thinned(values: np.ndarray, hidden: np.ndarray | None) -> np.ma.MaskedArray:
    """Every few pixels: averaging them would hide the noise that the variances must describe."""
    step = math.ceil(max(values.shape[:2]) / _SIDE)
    thumbnail = np.ma.masked_array(declaring(values[::step, ::step].copy(), features=True))
    if hidden is not None:
        thumbnail[hidden[::step, ::step]] = np.ma.masked
    return thumbnail


def _alike(samples: list[np.ma.MaskedArray]) -> list[np.ma.MaskedArray]:
    """The samples of the commonest type. The model carries over to the other types."""

    def kind(sample: np.ndarray) -> tuple[str, int]:
        return kind_of(sample.dtype), 3 if sample.shape[2] == 1 else sample.shape[2]

    ((commonest, _),) = collections.Counter(map(kind, samples)).most_common(1)
    return [sample for sample in samples if kind(sample) == commonest]


def _stacked(samples: list[np.ma.MaskedArray]) -> np.ma.MaskedArray:
    width, channels = (max(sample.shape[axis] for sample in samples) for axis in (1, 2))
    shape = (sum(map(len, samples)), width, channels)
    mosaic = np.ma.masked_array(
        declaring(np.zeros(shape, np.result_type(*samples)), features=True), mask=True
    )
    top = 0
    for sample in samples:
        mosaic[top : top + len(sample), : sample.shape[1]] = sample
        top += len(sample)
    return mosaic
