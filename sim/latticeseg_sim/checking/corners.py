"""The ties and saturations of the arithmetic: which a frame meets, and pictures that tend to."""

import dataclasses

import numpy as np

from latticeseg.fixed import neuron
from latticeseg_hdl.design import Design
from latticeseg_sim.oracle import Frame, Oracle, Settings, input_beats, lattice_of
from latticeseg_sim.stimulus import pictures

Bin = tuple[str, str]
"""A group of the coverage report, and a name within it."""

_EQUAL_SCORES, _EQUAL_COSTS = ("ties", "equal scores"), ("ties", "equal costs")
_COST, _ONE, _ZERO = (("saturation", name) for name in ("cost", "activation at 1", "activation at 0"))
_LEAST, _GREATEST = ("saturation", "least input"), ("saturation", "greatest input")
_SIDE, _PROBES = 64, 4


def close_calls(design: Design, settings: Settings, rng: np.random.Generator) -> np.ndarray:
    """Half of the pixels lie between two classes, where a small change of any setting shows."""
    one, other = (
        pictures.random_picture(design, rng, settings.shape, settings.model, settings.grid) for _ in range(2)
    )
    if design.kind.takes_labels:
        return one
    share = (2 * rng.random((*settings.shape, 1), np.float32) - 1).clip(0)
    return np.rint(one + share * (other.astype(np.float32) - one)).astype(one.dtype)


def with_like_classes(settings: Settings) -> Settings:
    """Classes so alike that many pixels cost the same under two, however fine the costs are."""
    model, top = settings.model, 2**settings.params.pixel_bits - 1
    means = np.broadcast_to(
        top * np.linspace(0.48, 0.52, len(model.means))[:, None], model.means.shape
    ).copy()
    alike = dataclasses.replace(model, means=means, variances=np.full_like(means, top**2 / 4))
    return dataclasses.replace(settings, model=alike)


def corners_of(design: Design, frame: Frame) -> set[Bin]:
    """What the fixed engine meets in the frame's top left, in its first iteration."""
    params, pixels = frame.params, frame.even_pixels[: _SIDE + 1, : _SIDE + 1]
    inside = np.s_[..., :_SIDE, :_SIDE]
    if design.kind.takes_labels:
        labels = neuron.one_hot(np.minimum(pixels[:, :, 0], params.classes - 1), params.classes)
        met = {
            _EQUAL_SCORES: _tied(neuron.neighbour_sums(labels.astype(int))[inside]),
            _GREATEST: pixels.max() >= params.classes,
        }
        return {corner for corner, is_met in met.items() if is_met}
    lattice, links = lattice_of(pixels, params, frame.model)
    formats, before, costs = lattice.formats, lattice.state.astype(int), lattice.costs.astype(int)
    scores = neuron.support(neuron.neighbour_sums(before, edges=links.edges), formats)
    scores = neuron.score(scores, costs, formats) if params.data_term else scores
    wins = neuron.winner(scores, before, formats)
    met = {
        _EQUAL_SCORES: _tied(scores[inside]),
        _EQUAL_COSTS: params.data_term and _tied(-costs),
        _COST: params.data_term and costs.max() == formats.cost_max,
        _ONE: (wins & (before == formats.one))[inside].any(),
        _ZERO: (~wins & (before == 0))[inside].any(),
        _LEAST: frame.pixels.min() == 0,
        _GREATEST: frame.pixels.max() == 2**params.pixel_bits - 1,
    }
    return {corner for corner, is_met in met.items() if is_met}


def corner_goals(design: Design) -> set[Bin]:
    """Settings that cannot change may rule some out, so such a core is held to those that probes meet."""
    if not design.params.control:
        oracle, rng = Oracle(design), np.random.default_rng(0)
        shape = min(design.height, _SIDE), min(design.width, _SIDE)
        oracle.commit(dataclasses.replace(oracle.settings, shape=shape))
        for _ in range(_PROBES):
            oracle.send(input_beats(close_calls(design, oracle.settings, rng), design.params))
        return {corner for frame in oracle.frames for corner in corners_of(design, frame)}
    if design.kind.takes_labels:
        return {_EQUAL_SCORES, _GREATEST}
    return {_EQUAL_SCORES, _ONE, _ZERO, _LEAST, _GREATEST, *[_EQUAL_COSTS, _COST] * design.params.data_term}


def _tied(values: np.ndarray) -> bool:
    return bool(((values == values.max(axis=0)).sum(axis=0) > 1).any())
