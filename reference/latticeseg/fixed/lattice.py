"""The fixed engine's lattice: the steps of `costs` and `neuron`, applied to cache-sized strips."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from latticeseg.fixed import costs, family, neuron
from latticeseg.fixed.estimation import Statistics, reestimate
from latticeseg.fixed.formats import Formats
from latticeseg.fixed.model import FixedModel
from latticeseg.fixed.probe import Probe, ignore
from latticeseg.lattice.model import ClassModel
from latticeseg.lattice.operations import Lattice, Links
from latticeseg.params import Spec
from latticeseg.picture.picture import Picture

_STRIP_NEURONS = 1 << 17


class FixedLattice(Lattice):
    """`state` holds the integer activations, `costs` the integer costs: both `(classes, H, W)`."""

    def __init__(
        self, picture: Picture, spec: Spec, model: ClassModel | FixedModel, probe: Probe = ignore
    ) -> None:
        self.formats = Formats.of(spec)
        self.fixed_model = (
            model if isinstance(model, FixedModel) else FixedModel.quantize(model, self.formats)
        )
        super().__init__(picture, spec, self.model)
        self._pixels = picture.codes()
        self._probe = probe
        self.costs = np.empty((spec.classes, *picture.shape), np.min_scalar_type(self.formats.cost_max))
        self.restart(self._price_pixels())

    @property
    def model(self) -> ClassModel:
        return self.fixed_model.to_float(self.formats)

    @property
    def labels(self) -> np.ndarray:
        return self._labels

    def activations(self) -> np.ndarray:
        return self.state / np.float32(self.formats.one)

    def restart(self, start: np.ndarray) -> None:
        one = np.min_scalar_type(self.formats.one).type(self.formats.one)
        if start.ndim == 2:
            self._labels = start.astype(np.uint8)
            self.state = neuron.one_hot(self._labels, self.spec.classes) * one
        else:
            self._labels = start.argmax(axis=0).astype(np.uint8)
            self.state = np.rint(start * one).astype(one.dtype)

    def relax(self, iterations: int, links: Links) -> list[float]:
        return [self._iterate(links) / self.formats.one**2 for _ in range(iterations)]

    def family_votes(
        self, above: Self | None, below: Self | None, weights: tuple[float, float]
    ) -> np.ndarray:
        parents = (
            0 if above is None else family.parent_sums(above.state.astype(np.uint16), self.picture.shape)
        )
        children = 0 if below is None else family.child_sums(below.state.astype(np.uint16))
        return family.votes(parents, children, weights)

    def statistics(self) -> Statistics:
        """The sums of Eqs. 10 and 11 under the present labels."""
        counted = ... if self.picture.opaque is None else self.picture.opaque
        return Statistics.of(self._pixels[counted], self._labels[counted], self.spec.classes)

    def reestimate(self) -> None:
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
            misfits = costs.class_misfits(self._pixels[rows], self.fixed_model, self.formats)
            start[rows], self.costs[:, rows] = costs.start_and_costs(
                misfits, self.fixed_model.offsets, self.formats, self._probe
            )
        return start

    def _iterate(self, links: Links) -> int:
        formats = self.formats
        state, labels, energy = np.empty_like(self.state), np.empty_like(self._labels), 0
        for rows in self._strips():
            before = self.state[:, rows].astype(self._word(links))
            scores = neuron.support(self._neighbour_sums(rows, links), formats)
            self._probe("support", scores, formats.support_max)
            if self.spec.data_term:
                scores = neuron.score(scores, self.costs[:, rows].astype(before.dtype), formats)
            wins = neuron.winner(scores, before, formats)
            after = neuron.update(before, wins, formats, self._probe)
            labels[rows] = neuron.label(after, wins)
            if links.active is not None:
                after = np.where(links.active[rows], after, before)
                labels[rows] = np.where(links.active[rows], labels[rows], self._labels[rows])
            state[:, rows] = after
            energy += neuron.energy(before, after)
        self.state, self._labels = state, labels
        return energy

    def _word(self, links: Links) -> type[np.signedinteger]:
        """The narrowest type that holds a score beside its tie-break."""
        if links.votes is not None:
            return np.int64
        formats = self.formats
        widening = ((2 * links.radius + 1) ** 2 - 1) // formats.neighbours
        bits = formats.score_bits + widening.bit_length() + self.spec.activation_bits
        return np.int16 if bits < 16 else np.int32 if bits < 32 else np.int64

    def _neighbour_sums(self, rows: slice, links: Links) -> np.ndarray:
        halo = slice(max(rows.start - links.radius, 0), rows.stop + links.radius)
        edges = None if links.edges is None else links.edges[halo]
        sums = neuron.neighbour_sums(self.state[:, halo].astype(self._word(links)), links.radius, edges)
        sums = sums[:, rows.start - halo.start : rows.stop - halo.start]
        if links.votes is not None:
            sums += links.votes[:, rows]
        return sums
