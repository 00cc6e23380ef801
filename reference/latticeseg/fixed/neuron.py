"""One iteration of the lattice. Arrays are `(classes, H, W)`; the gateware's neuron has the same steps."""

import itertools

import numpy as np

from latticeseg.fixed.formats import Formats
from latticeseg.fixed.probe import Probe, ignore, saturate
from latticeseg.lattice.operations import ONWARD


def neighbour_sums(activations: np.ndarray, radius: int = 1, edges: np.ndarray | None = None) -> np.ndarray:
    """Each class's activation, summed over the neighbours. Those outside the image add nothing."""
    _, height, width = activations.shape

    def padded(array: np.ndarray) -> np.ndarray:
        return np.pad(array, [(0, 0), (radius, radius), (radius, radius)])

    def shifted(array: np.ndarray, dy: int, dx: int) -> np.ndarray:
        return array[:, radius + dy : radius + dy + height, radius + dx : radius + dx + width]

    heard = padded(activations if edges is None else activations * ~edges)
    walls = None if edges is None else padded(edges[None])
    sums = -shifted(heard, 0, 0)
    for dy, dx in itertools.product(range(-radius, radius + 1), repeat=2):
        if walls is not None and dy and dx:
            sums += shifted(heard, dy, dx) * ~(shifted(walls, dy, 0) & shifted(walls, 0, dx))
        else:
            sums += shifted(heard, dy, dx)
    return sums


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
        running = ordered.cumsum(axis=0, dtype=sums.dtype)
        return running.cumsum(axis=0, dtype=sums.dtype) - running

    return formats.support_max - pull(sums) - pull(sums[::-1])[::-1]


def score(supports: np.ndarray, costs: np.ndarray, formats: Formats, fraction: int = 0) -> np.ndarray:
    """Eq. 9, raised to stay positive. A saturated cost scores zero. `supports` have `fraction` more bits."""
    fit = (formats.cost_max - costs) << (formats.cost_shift + fraction)
    return ((supports << formats.support_shift) + fit) * (costs != formats.cost_max)


def argmax(values: np.ndarray, tie_breaks: np.ndarray, tie_bits: int) -> np.ndarray:
    """The tie rule: the largest value, then the largest tie-break, then the lowest class."""
    return ((values << tie_bits) | tie_breaks).argmax(axis=0).astype(np.uint8)


def winner(scores: np.ndarray, activations: np.ndarray, formats: Formats) -> np.ndarray:
    """A mask of each pixel's best class. A tie goes to the more active, so boundaries do not drift."""
    return one_hot(argmax(scores, activations, formats.activation_bits), len(scores))


def update(activations: np.ndarray, wins: np.ndarray, formats: Formats, probe: Probe = ignore) -> np.ndarray:
    """Eq. 3, with its division rounded to nearest, or a clamp in its place."""
    raised = np.maximum(np.where(wins, activations + formats.delta, activations - formats.delta), 0)
    if formats.update == "clamp":
        return saturate("activation", raised, formats.one, probe)
    total = raised.sum(axis=0, dtype=raised.dtype)
    return saturate("activation", (raised * formats.one + (total >> 1)) // total, formats.one, probe)


def label(activations: np.ndarray, wins: np.ndarray) -> np.ndarray:
    """The most active class. A tie goes to the iteration's winner."""
    return argmax(activations, wins, 1)


def energy(before: np.ndarray, after: np.ndarray) -> int:
    """Eq. 1."""
    return int(np.square(after - before).sum(dtype=np.int64))


def one_hot(labels: np.ndarray, classes: int) -> np.ndarray:
    return labels == np.arange(classes, dtype=np.uint8)[:, None, None]
