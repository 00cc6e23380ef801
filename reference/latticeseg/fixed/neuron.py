"""One iteration of the lattice. Arrays are `(classes, H, W)`; the gateware's neuron has the same steps."""

import functools
import itertools

import numpy as np

from latticeseg.fixed.formats import Formats
from latticeseg.fixed.probe import Probe, ignore, saturate
from latticeseg.fixed.words import as_word, first_class, masked, word_for
from latticeseg.lattice.operations import ONWARD


def neighbour_sums(activations: np.ndarray, radius: int = 1, edges: np.ndarray | None = None) -> np.ndarray:
    """Each class's activation, summed over the neighbours. Those outside the image add nothing."""
    (classes, height, width), reach = activations.shape, range(-radius, radius + 1)
    pitch = width + radius

    def in_one_line(planes: np.ndarray) -> np.ndarray:
        """Row after row with zeros all around, so that each neighbour is a fixed distance away."""
        framed = np.zeros((len(planes), height + 2 * radius + 2, pitch), planes.dtype)
        framed[:, radius + 1 : radius + 1 + height, :width] = planes
        return framed.reshape(len(planes), -1)

    def shifted(line: np.ndarray, dy: int, dx: int, more: int = 0) -> np.ndarray:
        return line[:, (radius + 1 + dy) * pitch + dx :][:, : height * pitch + more]

    heard = in_one_line(activations if edges is None else masked(activations, ~edges))
    sums = -shifted(heard, 0, 0)
    if edges is None:
        columns = functools.reduce(np.add, (shifted(heard, dy, -radius, 2 * radius) for dy in reach))
        for dx in reach:
            sums += columns[:, radius + dx :][:, : height * pitch]
    else:
        walls = in_one_line(edges[None])
        for dy, dx in itertools.product(reach, repeat=2):
            cut = shifted(walls, dy, 0) & shifted(walls, 0, dx)
            sums += masked(shifted(heard, dy, dx), ~cut) if dy and dx else shifted(heard, dy, dx)
    return sums.reshape(classes, height, pitch)[..., :width]


def weighted_sums(activations: np.ndarray, strengths: np.ndarray) -> np.ndarray:
    """The same over the 8 neighbours, each times its link's strength."""
    _, height, width = activations.shape
    sums = np.zeros_like(activations)
    for (dy, dx), strength in zip(ONWARD, strengths, strict=True):
        near = np.s_[..., : height - dy, max(-dx, 0) : width - max(dx, 0)]
        far = np.s_[..., dy:, max(dx, 0) : width - max(-dx, 0)]
        sums[near] += activations[far] * strength[near]
        sums[far] += activations[near] * strength[near]
    return sums


def support(sums: np.ndarray, formats: Formats) -> np.ndarray:
    """Eq. 2, less what is the same for every class and with the common factor moved into the costs."""
    if formats.weights == "potts":
        return sums

    def pull(ordered: np.ndarray) -> np.ndarray:
        # Eq. 4 falls by |k - l|: a running sum of running sums weights each class by its distance.
        running = list(itertools.accumulate(ordered))
        return np.array(list(itertools.accumulate(running))) - running

    return formats.support_max - pull(sums) - pull(sums[::-1])[::-1]


def score(supports: np.ndarray, costs: np.ndarray, formats: Formats, fraction: int = 0) -> np.ndarray:
    """Eq. 9, raised to stay positive. A saturated cost scores zero. `supports` have `fraction` more bits."""
    fit = (formats.cost_max - costs) * 2 ** (formats.cost_shift + fraction)
    return masked(supports * 2**formats.support_shift + fit, costs != formats.cost_max)


def argmax(values: np.ndarray, tie_breaks: np.ndarray, tie_bits: int) -> np.ndarray:
    """The tie rule: the largest value, then the largest tie-break, then the lowest class."""
    ties = masked(as_word(tie_breaks, word_for(2**tie_bits)) + 1, values == values.max(axis=0))
    return first_class(ties == ties.max(axis=0))


def winner(scores: np.ndarray, activations: np.ndarray, formats: Formats) -> np.ndarray:
    """A mask of each pixel's best class. A tie goes to the more active, so boundaries do not drift."""
    return one_hot(argmax(scores, activations, formats.activation_bits), len(scores))


def update(activations: np.ndarray, wins: np.ndarray, formats: Formats, probe: Probe = ignore) -> np.ndarray:
    """Eq. 3, with its division rounded to nearest, or a clamp in its place."""
    steps = (2 * as_word(wins, activations.dtype) - 1) * formats.delta
    raised = (activations + steps).clip(0, formats.one + formats.delta)
    if formats.update == "clamp":
        return saturate("activation", raised, formats.one, probe)
    total = raised.sum(axis=0, dtype=raised.dtype)
    return saturate("activation", (raised * formats.one + (total >> 1)) // total, formats.one, probe)


def label(activations: np.ndarray, wins: np.ndarray) -> np.ndarray:
    """The most active class. A tie goes to the iteration's winner."""
    return argmax(activations, wins, 1)


def energy(before: np.ndarray, after: np.ndarray) -> int:
    """Eq. 1."""
    steps = np.abs(after - before)
    word = word_for(len(steps) * int(steps.max()) ** 2)
    return int(np.square(as_word(steps, word)).sum(axis=0, dtype=word).sum(dtype=np.int64))


def one_hot(labels: np.ndarray, classes: int) -> np.ndarray:
    return labels == np.arange(classes, dtype=np.uint8)[:, None, None]
