"""Seeded class models, pictures and broken frames that reach the corners of the arithmetic."""

import dataclasses

import numpy as np

from latticeseg.fixed.shading import FINE_BITS, Grid, interpolate
from latticeseg.lattice.model import REJECTED, ClassModel
from latticeseg.params import Spec
from latticeseg.picture import shading
from latticeseg_hdl.datapaths.kinds import kind_of, kind_type
from latticeseg_hdl.design import Design
from latticeseg_hdl.lattice.grid import LEAST_CELL_BITS, GridLimits
from latticeseg_sim.stimulus.vectors import Beats

BREAKAGES = ("short_line", "long_line", "early_start", "late_start", "missing_start", "noisy_flags")


def random_model(params: Spec, rng: np.random.Generator, numbered: bool = False) -> ClassModel:
    """Classes that overlap enough for neighbours to matter. One may be a needle, or another's twin."""
    top, shape = 2**params.pixel_bits - 1, (params.classes, params.channels)
    means = rng.uniform(0, top, shape)
    sigmas = top * rng.uniform(0.3, 1.5, shape) / params.classes ** (1 / params.channels) / rng.choice([2, 4])
    one, other = rng.choice(params.classes, 2, replace=False)
    if rng.random() < 0.3:
        sigmas[one] = rng.uniform(0.5, 3, params.channels)
    elif rng.random() < 0.3 and params.classes > 2:
        means[one], sigmas[one] = means[other], sigmas[other]
    model = ClassModel(means, sigmas**2).by_brightness()
    if not numbered:
        return model
    return dataclasses.replace(model, labels=tuple(rng.permutation(REJECTED)[: params.classes].tolist()))


def random_design(params: Spec, shape: tuple[int, int], rng: np.random.Generator) -> Design:
    """With random classes from reset, and a random field if it has shading."""
    params = kind_of(params).spec
    model = random_model(params, rng)
    if params.shading == "fit":
        nodes = _random_nodes(params, shading.grid_shape(shape, shading.cell_of(shape)), rng)
        model = dataclasses.replace(model, shading=dataclasses.replace(nodes, shape=shape))
    return Design.of(params, shape, model)


def random_grid(design: Design, shape: tuple[int, int], rng: np.random.Generator) -> Grid:
    """Of any cell that the core takes. It may end before a frame of this shape does."""
    limits = GridLimits.of(design.kind.geometry)
    cell_bits = (
        int(rng.integers(LEAST_CELL_BITS, limits.cell_bits + 1)) if rng.random() < 0.5 else LEAST_CELL_BITS
    )
    needed = np.minimum(shading.grid_shape(shape, 2**cell_bits), (limits.rows, limits.columns))
    rows, columns = np.where(rng.random(2) < 0.25, rng.integers(1, needed + 1), needed).tolist()
    nodes = _random_nodes(design.params, (min(rows, limits.words // columns & ~1), columns), rng)
    return dataclasses.replace(Grid.of(nodes), cell_bits=cell_bits)


def _random_nodes(params: Spec, counts: tuple[int, int], rng: np.random.Generator) -> shading.Shading:
    """Mostly mild, so that the classes still show; but some span the whole range."""
    top, reach = 2**params.pixel_bits - 1, rng.choice([0.1, 0.1, 0.3, 2])
    level = rng.uniform(0, top)
    grounds = level + top * rng.uniform(-reach, reach, counts)
    return shading.Shading.rounded((1, 1), grounds, 8 ** rng.uniform(-reach, reach, counts), level, top)


def random_labels(classes: int, shape: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """Patches a few pixels wide, with specks."""
    side = int(rng.integers(2, 7))
    patches = rng.integers(0, classes, (shape[0] // side + 1, shape[1] // side + 1), np.uint8)
    labels = patches.repeat(side, axis=0).repeat(side, axis=1)[: shape[0], : shape[1]]
    specks = rng.random(shape) < rng.choice([0.05, 0.2, 0.5])
    return np.where(specks, rng.integers(0, classes, shape, np.uint8), labels)


def random_picture(
    design: Design,
    rng: np.random.Generator,
    shape: tuple[int, int] | None = None,
    model: ClassModel | None = None,
    grid: Grid | None = None,
) -> np.ndarray:
    """An `(H, W, channels)` input for the core: noisy patches of its classes, with a few extreme levels."""
    params, model = design.params, model or design.model
    labels = random_labels(params.classes, shape or (design.height, design.width), rng)
    if design.kind.takes_labels:
        strays = rng.integers(0, 256, labels.shape, np.uint8)
        return np.where(rng.random(labels.shape) < 0.03, strays, labels)[:, :, None]
    top = 2**params.pixel_bits - 1
    noise = rng.standard_normal((*labels.shape, params.channels), np.float32)
    levels = model.means[labels] + np.sqrt(model.variances)[labels] * noise
    if params.pricing == "input":
        levels = 90 + 40 * noise - 50 * (labels[:, :, None] == np.arange(params.classes))
    levels = unevenly_lit(levels, grid or design.grid) if design.kind.shaded else levels
    wild = rng.random(labels.shape) < 0.04
    levels[wild] = rng.uniform(-top / 2, 1.5 * top, (wild.sum(), params.channels))
    return np.rint(levels.clip(0, top)).astype(np.min_scalar_type(top))


def calm_picture(design: Design) -> np.ndarray:
    """A band of each class, with no noise, which the lattice leaves as it is."""
    top, bands = (
        2**design.params.pixel_bits - 1,
        np.arange(design.width) * design.params.classes // design.width,
    )
    levels = unevenly_lit(design.model.means[np.tile(bands, (design.height, 1))], design.grid)
    return np.rint(levels.clip(0, top)).astype(np.min_scalar_type(top))


def unevenly_lit(levels: np.ndarray, grid: Grid) -> np.ndarray:
    """The `(H, W, channels)` levels that `grid` turns into about these."""
    rows, columns = map(np.arange, levels.shape[:2])
    ground, gain = (
        interpolate(nodes, grid.cell_bits, rows, columns)[..., None] / 2 ** (FINE_BITS + fraction)
        for nodes, fraction in ((grid.grounds, shading.GROUND_FRACTION), (grid.gains, shading.GAIN_FRACTION))
    )
    return (levels - grid.level) / gain + ground


def extreme_picture(
    params: Spec, model: ClassModel, shape: tuple[int, int], rng: np.random.Generator
) -> np.ndarray:
    """Classes with hardly any noise, or only black and white: the ends of the sums and the variances."""
    top, labels = 2**params.pixel_bits - 1, random_labels(params.classes, shape, rng)
    if rng.random() < 0.7:
        levels = rng.normal(model.means[labels], rng.uniform(0.8, 1.6))
    else:
        levels = top * (rng.random((*shape, params.channels)) < rng.choice([0, 0.5, 1, 1]))
    return np.rint(levels.clip(0, top)).astype(np.min_scalar_type(top))


def drifted_picture(
    params: Spec, model: ClassModel, shape: tuple[int, int], rng: np.random.Generator
) -> np.ndarray:
    """Whole rows of common and rare classes, each of which has gone some way toward another."""
    top, classes = 2**params.pixel_bits - 1, params.classes
    toward = model.means[rng.permutation(classes)] - model.means
    means = model.means + toward * rng.uniform(-0.3, 0.5, (classes, 1))
    bands = rng.choice(classes, shape[0], p=rng.dirichlet(np.ones(classes))).repeat(rng.integers(1, 4))
    levels = rng.normal(means[bands[: shape[0], None]], top / 100, (*shape, params.channels))
    return np.rint(levels.clip(0, top)).astype(np.min_scalar_type(top))


def specked_picture(
    params: Spec, model: ClassModel, shape: tuple[int, int], rng: np.random.Generator
) -> np.ndarray:
    """Specks of one class on another, so that smoothing changes their sizes by as much as it can."""
    labels = rng.permutation(params.classes)[(rng.random(shape) < rng.uniform(0.2, 0.4)).astype(int)]
    levels = labels[:, :, None] if kind_type(params).takes_labels else np.rint(model.means[labels])
    return levels.clip(0, 2**params.pixel_bits - 1).astype(np.uint16)


def random_pauses(rng: np.random.Generator) -> np.ndarray:
    """A repeating pattern of clocks in which a channel moves: always, mostly, seldom, or in long bursts."""
    share, burst = [(1, 1), (0.9, 1), (0.5, 1), (0.25, 1), (0.6, 90)][rng.integers(5)]
    return bursts(share, rng, burst)


def bursts(share: float, rng: np.random.Generator, length: int = 1) -> np.ndarray:
    """A repeating pattern that moves in about `share` of the clocks, and changes only every `length`."""
    return np.append(rng.random(rng.integers(1500, 2000) // length) < share, True).repeat(length)


def break_frame(beats: Beats, breakage: str, rng: np.random.Generator) -> Beats:
    """A whole frame's beats, with one of `BREAKAGES`. A frame too small for it may stay whole."""
    index, ends = np.arange(len(beats)), np.flatnonzero(beats.last)
    end, run = int(rng.choice(ends)), int(ends[0]) + 1
    if breakage == "early_start":
        return beats[: rng.integers(1, max(2, len(beats)))]
    if breakage == "late_start":
        extra = beats[rng.choice(index, rng.integers(1, 2 * run + 1))]
        return Beats.joined([beats, Beats(extra.data, np.zeros_like(extra.user), extra.last)])
    user, last = beats.user.copy(), beats.last.copy()
    if breakage == "missing_start":
        user[0] = False
    elif breakage == "noisy_flags":
        user ^= rng.random(len(beats)) < 1 / len(beats)
        last ^= rng.random(len(beats)) < 3 / len(beats)
    elif breakage == "short_line":
        lost = int(rng.integers(1, run)) if run > 1 else 0
        last[end - lost] = True
        index = np.delete(index, slice(end - lost + 1, end + 1))
    elif breakage == "long_line":
        index = np.insert(index, end + 1, [end] * int(rng.integers(1, run + 3)))
        longer, extra_beats = Beats(beats.data[index], user[index], last[index]), len(index) - len(beats)
        longer.last[end : end + extra_beats] = False
        longer.user[1:] = False
        return longer
    return Beats(beats.data[index], user[index], last[index])
