"""The fixed engine's lattice: the steps of `costs` and `neuron`, applied to cache-sized strips."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from latticeseg.fixed import coarse, costs, family, neuron
from latticeseg.fixed.estimation import Statistics, reestimate
from latticeseg.fixed.formats import Formats
from latticeseg.fixed.model import FixedModel
from latticeseg.fixed.pricing import Prices, price, price_evidence, prices_of
from latticeseg.fixed.probe import Probe, ignore
from latticeseg.fixed.words import as_word, masked, word_for
from latticeseg.lattice.evidence import Evidence
from latticeseg.lattice.model import ClassModel
from latticeseg.lattice.operations import FULL_LINK, LINK_FRACTION, Lattice, Links
from latticeseg.params import Spec
from latticeseg.picture.picture import Picture

_STRIP_NEURONS = 1 << 18

# glibc returns freed memory to the system, to be faulted in again for each strip, until it has seen a larger
# block freed. This one is never touched, and makes a small image up to three times faster.
np.empty(1 << 24, np.uint8)


class FixedLattice(Lattice):
    """`state` holds the integer activations, `costs` the integer costs: both `(classes, H, W)`."""

    def __init__(
        self, picture: Picture, spec: Spec, model: ClassModel | Evidence | Prices, probe: Probe = ignore
    ) -> None:
        self.picture, self.spec, self.formats = picture, spec, Formats.of(spec)
        self._given = model if isinstance(model, ClassModel) else None
        self.fixed_model = prices_of(model, self.formats) if isinstance(model, ClassModel) else model
        self.flat = (
            costs.reject_total(self.fixed_model, self.formats)
            if isinstance(self.fixed_model, FixedModel)
            else 0
        )
        """The total of the class of `reject`, which re-estimation leaves as it is."""
        self._pixels = picture.codes()
        self._probe = probe
        self.costs = np.empty((self.formats.classes, *picture.shape), self.formats.cost_type)
        self._cheapest = self._price_pixels()
        self.restart(self._cheapest)

    @property
    def model(self) -> ClassModel | None:
        return (
            self.fixed_model.to_float(self.formats)
            if isinstance(self.fixed_model, FixedModel)
            else self._given
        )

    @property
    def labels(self) -> np.ndarray:
        return self._labels

    def activations(self) -> np.ndarray:
        return self.state / np.float32(self.formats.one)

    def restart(self, start: np.ndarray) -> None:
        one = np.min_scalar_type(self.formats.one).type(self.formats.one)
        if start.ndim == 2:
            self._labels = start.astype(np.uint8)
            self.state = neuron.one_hot(self._labels, self.formats.classes) * one
        else:
            self._labels = start.argmax(axis=0).astype(np.uint8)
            every = np.pad(start, [(0, self.formats.classes - len(start)), (0, 0), (0, 0)])
            self.state = np.rint(every * one).astype(one.dtype)

    def relax(self, iterations: int, links: Links) -> list[float]:
        word = self._word(links)
        energies = [self._iterate(links, word, last=not left) for left in reversed(range(iterations))]
        return [energy / self.formats.one**2 for energy in energies]

    def coarser(self, cell: int, weight: int) -> Self:
        cheapest, means = coarse.cell_costs(self.costs, cell, weight, self.formats)
        level = self.over(Evidence(np.zeros(means.shape, np.uint8)))
        level.costs[:], level._cheapest = means, cheapest.astype(np.uint8)
        level.restart(cheapest)
        return level

    def inherit(self, above: Self, cell: int, sure: float) -> None:
        bar = coarse.sure_cost(sure, self.formats)
        self.restart(coarse.inherited(self._cheapest, self.costs, above.labels, cell, bar))

    def family_votes(
        self, above: Self | None, below: Self | None, weights: tuple[float, float]
    ) -> np.ndarray:
        word = word_for(16 * self.formats.one)
        parents = 0 if above is None else family.parent_sums(above.state.astype(word), self.picture.shape)
        children = 0 if below is None else family.child_sums(below.state.astype(word))
        return family.votes(parents, children, weights)

    def commonest_children(self) -> np.ndarray:
        return family.commonest_children(self._labels, self.formats.classes)

    def statistics(self) -> Statistics:
        """The sums of Eqs. 10 and 11 under the present labels."""
        counted = ... if self.picture.opaque is None else self.picture.opaque
        sums = Statistics.of(self._pixels[counted], self._labels[counted], self.formats.classes)
        modelled = slice(self.formats.model_classes)
        return Statistics(sums.counts[modelled], sums.sums[modelled], sums.squares[modelled])

    def reestimate(self) -> None:
        if isinstance(self.fixed_model, FixedModel):
            self.fixed_model = reestimate(self.fixed_model, self.statistics(), self.formats)
            if self.spec.data_term:
                self._price_pixels()

    def _strips(self) -> Iterator[slice]:
        height, width = self.picture.shape
        rows = max(8, _STRIP_NEURONS // (width * self.spec.classes))
        return (slice(top, min(top + rows, height)) for top in range(0, height, rows))

    def _price_pixels(self) -> np.ndarray:
        """Fill `costs` from the present model, and return the start labels."""
        start = np.empty(self.picture.shape, np.uint8)
        for rows in self._strips():
            if isinstance(self.fixed_model, Evidence):
                priced = price_evidence(self.fixed_model.costs[:, rows], self.formats)
            else:
                priced = price(self._pixels[rows], self.fixed_model, self.formats, self.flat, self._probe)
            start[rows], self.costs[:, rows] = priced
        return start

    def _iterate(self, links: Links, word: np.dtype, last: bool) -> int:
        """Only the `last` iteration's labels can be seen."""
        formats, fraction = self.formats, 0 if links.strengths is None else LINK_FRACTION
        state, labels, energy = np.empty_like(self.state), np.empty_like(self._labels), 0
        for rows in self._strips():
            before = as_word(self.state[:, rows], word)
            scores = neuron.support(self._neighbour_sums(rows, links, word), formats)
            self._probe("support", scores, formats.support_max << fraction)
            if self.spec.data_term:
                scores = neuron.score(scores, as_word(self.costs[:, rows], word), formats, fraction)
            wins = neuron.winner(scores, before, formats)
            after = neuron.update(before, wins, formats, self._probe)
            if last:
                labels[rows] = _where_active(links, rows, neuron.label(after, wins), self._labels[rows])
            state[:, rows] = after = _where_active(links, rows, after, before)
            energy += neuron.energy(before, after)
        self.state, self._labels = state, labels if last else self._labels
        return energy

    def _word(self, links: Links) -> np.dtype:
        """The narrowest type that holds every signal of an iteration."""
        formats, fraction = self.formats, 0 if links.strengths is None else LINK_FRACTION
        largest = ((2 * links.radius + 1) ** 2 - 1) * formats.one
        largest += 0 if links.votes is None else int(links.votes.max())
        largest *= 1 if links.strengths is None else FULL_LINK
        if formats.weights == "paper":
            largest = max(largest * formats.classes * (formats.classes + 1) // 2, formats.support_max)
        if self.spec.data_term:
            largest = (largest << formats.support_shift) + (formats.cost_max << formats.cost_shift + fraction)
        raised = formats.one + formats.delta
        dividend = raised * (formats.one + formats.classes) if formats.update == "normalize" else raised
        return word_for(max(largest, dividend))

    def _neighbour_sums(self, rows: slice, links: Links, word: np.dtype) -> np.ndarray:
        halo = slice(max(rows.start - links.radius, 0), rows.stop + links.radius)
        around = as_word(self.state[:, halo], word)
        if links.strengths is None:
            sums = neuron.neighbour_sums(
                around, links.radius, None if links.edges is None else links.edges[halo]
            )
        else:
            sums = neuron.weighted_sums(around, links.strengths[:, halo])
        sums = sums[:, rows.start - halo.start : rows.stop - halo.start]
        if links.votes is not None:
            sums += links.votes[:, rows]
        return sums


def _where_active(links: Links, rows: slice, new: np.ndarray, old: np.ndarray) -> np.ndarray:
    return new if links.active is None else old + masked(new - old, links.active[rows])
