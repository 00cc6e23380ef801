"""The float engine's lattice."""

import functools
from typing import Self

import numpy as np

from latticeseg._support.errors import LatticesegError
from latticeseg.fixed.formats import Formats
from latticeseg.fixed.neuron import one_hot
from latticeseg.floating import estimation, halves, planes
from latticeseg.floating.costs import limits_of
from latticeseg.floating.family import add_children, put_parents
from latticeseg.floating.halves_family import commonest_children
from latticeseg.floating.halves_sweep import MOST_ITERATIONS, sweep_halves
from latticeseg.floating.layout import (
    Activations,
    Gaussians,
    Halves,
    Relatives,
    Rule,
    Wiring,
    frozen,
    frozen_mask,
    pixels_of,
)
from latticeseg.floating.sweep import most_iterations, sweep
from latticeseg.jit.vectors import LANES
from latticeseg.lattice.evidence import BARRED, EVIDENCE_BITS, Evidence
from latticeseg.lattice.model import ClassModel
from latticeseg.lattice.operations import Lattice, Links
from latticeseg.params import Spec
from latticeseg.picture.picture import Picture


class FloatLattice(Lattice):
    """Float32 neurons, or bytes where those give the same bits.

    With `skip_settled` off, every block is computed in every iteration. With `narrow` off, all is float32.
    """

    def __init__(
        self,
        picture: Picture,
        spec: Spec,
        model: ClassModel | Evidence,
        skip_settled: bool = True,
        narrow: bool = True,
    ) -> None:
        self.picture, self.spec = picture, spec
        self._skip_settled = skip_settled
        default_rule = (spec.delta, spec.update, spec.weights) == (0.5, "clamp", "potts")
        self._narrow = narrow and default_rule and spec.neurons <= halves.MOST_CLASSES
        self._pixels = pixels_of(picture.levels)
        self._model = None if isinstance(model, Evidence) else model
        self._given = None
        if isinstance(model, Evidence):
            self._check("evidence", model.costs, (spec.neurons,))
            self._given = model.costs
        elif not model.means.shape == model.variances.shape == (shape := (spec.classes, picture.channels)):
            raise LatticesegError(f"the model must have the shape {shape}, not {model.means.shape}")
        elif spec.pricing != "gaussians":
            self._given = self.cost_planes
        elif spec.reject:
            self._flat = model.all_colours(simple=True).widest_offset + spec.reject
        self._blocks = -(-self._pixels.width // LANES)
        # The first pass finds the start labels as it goes.
        self._state = self._one_hot(np.empty((0, 0), np.uint8))

    @property
    def model(self) -> ClassModel | None:
        return self._model

    @property
    def labels(self) -> np.ndarray:
        if not self._state.labels.size:
            self._pass(0, Links())
        return self._state.labels

    def activations(self) -> np.ndarray:
        classes, (height, width) = self.spec.neurons, self.picture.shape
        if isinstance(self._state, Halves):
            members = one_hot(self.labels, classes).view(np.uint8) + one_hot(self._state.seconds, classes)
            return members * np.float32(0.5)
        padded = np.zeros((classes, height, self._blocks, LANES), np.float32)
        image = padded.reshape(classes, height, -1)[:, :, :width]
        np.equal(self.labels, np.arange(classes, dtype=np.uint8)[:, None, None], out=image)
        rows, blocks = self._state.slots.nonzero()
        padded[:, rows, blocks] = self._state.soft[self._state.slots[rows, blocks]].swapaxes(0, 1)
        return image

    def restart(self, start: np.ndarray) -> None:
        self._check("start", start, (self.spec.classes,) if start.ndim == 3 else ())
        if start.ndim == 2:
            self._state = self._one_hot(np.array(start, np.uint8, order="C"))
        else:
            self._state = self._all_soft(start)

    def _all_soft(self, start: np.ndarray) -> Activations:
        classes, (height, width) = self.spec.neurons, self.picture.shape
        soft = np.zeros((height * self._blocks + 1, classes, LANES), np.float32)
        labels = np.empty((height, width), np.uint8)
        padded = np.zeros((classes, self._blocks * LANES), np.float32)
        for y, row in enumerate(soft[1:].reshape(height, self._blocks, classes, LANES)):
            padded[: len(start), :width] = start[:, y]
            row[:] = padded.reshape(classes, -1, LANES).swapaxes(0, 1)
            labels[y] = start[:, y].argmax(axis=0)
        return Activations(labels, np.arange(1, len(soft), dtype=np.int32).reshape(height, -1), soft)

    def relax(self, iterations: int, links: Links) -> list[float]:
        if not 1 <= links.radius <= LANES:
            raise LatticesegError(f"radius must be from 1 to {LANES}, not {links.radius}")
        self._check("edges", links.edges)
        self._check("active", links.active)
        self._check(
            "votes", None if isinstance(links.votes, Relatives) else links.votes, (self.spec.neurons,)
        )
        self._check("strengths", links.strengths, (4,))
        if isinstance(self._state, Halves) and not self._fits_bytes(links):
            self._state = self._widened(self._state)
        most = MOST_ITERATIONS if isinstance(self._state, Halves) else most_iterations(links.radius)
        energies: list[float] = []
        while len(energies) < iterations:
            energies += self._pass(min(iterations - len(energies), most), links)
        return energies

    @functools.cached_property
    def cost_planes(self) -> np.ndarray:
        """The costs of all pixels under the first model, as `Evidence` has them."""
        if self._given is not None:
            return self._given
        assert self._model is not None
        spec, scale = self.spec, self._units_a_nat
        if spec.pricing == "input":
            return planes.price_input(self.picture, spec, scale)
        return planes.price_colours(
            self.picture, self._model.all_colours(spec.pricing == "gaussians"), spec, scale
        )

    def coarser(self, cell: int, weight: int) -> Self:
        costs = self.cost_planes
        for left in reversed(range(cell.bit_length() - 1)):
            costs = planes.halved_costs(costs, 1 if left else weight)
        return self.over(Evidence(costs))

    def inherit(self, above: Self, cell: int, sure: float) -> None:
        bar = min(sure * self._units_a_nat, BARRED)
        self._state = self._one_hot(planes.inherited(self.cost_planes, above.labels, cell, bar))

    def family_votes(
        self, above: Self | None, below: Self | None, weights: tuple[float, float]
    ) -> np.ndarray | Relatives:
        upper, lower, own = (None if level is None else level._halves() for level in (above, below, self))
        narrow = own and (upper or not above) and (lower or not below)
        if narrow and weights == (1, 1) and not self.spec.data_term and self.spec.radius <= halves.WIDEST:
            return Relatives.of(upper, lower)
        if above is None:
            self._votes.fill(0)
        else:
            put_parents(self._votes, np.ascontiguousarray(above.activations()), np.float32(weights[0]))
        if below is not None:
            add_children(self._votes, np.ascontiguousarray(below.activations()), np.float32(weights[1]))
        return self._votes

    def commonest_children(self) -> np.ndarray:
        return commonest_children(self.labels, self.spec.neurons)

    def _halves(self) -> Halves | None:
        return self._state if self.labels.size and isinstance(self._state, Halves) else None

    @functools.cached_property
    def _votes(self) -> np.ndarray:
        """Reused, because fresh memory would cost more than the sums."""
        return np.empty((self.spec.neurons, *self.picture.shape), np.float32)

    def reestimate(self) -> None:
        if self._model is None or self._given is not None:
            return
        counted, floor = frozen_mask(self.picture.opaque), self.picture.variance_floor
        self._model = estimation.reestimate(self._model, self._pixels, self.labels, counted, floor, self.spec)

    def _check(self, name: str, array: np.ndarray | None, leading: tuple[int, ...] = ()) -> None:
        """The kernels check no bounds."""
        shape = (*leading, *self.picture.shape)
        if array is not None and array.shape != shape:
            raise LatticesegError(f"{name} must have the shape {shape}, not {array.shape}")

    def _one_hot(self, labels: np.ndarray) -> Activations | Halves:
        return Halves(labels, labels) if self._narrow else self._no_soft(labels)

    def _no_soft(self, labels: np.ndarray) -> Activations:
        slots = np.zeros((len(labels), self._blocks), np.int32)
        return Activations(labels, slots, np.empty((0, self.spec.neurons, LANES), np.float32))

    @functools.cached_property
    def _units_a_nat(self) -> float:
        return 2**EVIDENCE_BITS / Formats.of(self.spec).full_scale_nats

    def _gaussians(self) -> Gaussians:
        means = precisions = np.empty((0, 0))
        offsets = floors = np.empty(0)
        limits = limits_of(self.spec) if self._given is None else (np.inf,) * 3
        if self._given is None and self._model is not None:
            variances = np.maximum(self._model.variances, self.picture.variance_floor)
            means, precisions = self._model.means, 0.5 / variances
            offsets = floors = 0.5 * np.log(variances).sum(axis=1)
            if self.spec.reject:
                means, precisions = (np.pad(term, [(0, 1), (0, 0)]) for term in (means, precisions))
                offsets, floors = np.append(offsets, self._flat), np.append(floors, -np.inf)
        terms = [np.array(term, np.float32, order="C") for term in (means, precisions, offsets, floors)]
        return Gaussians(terms[0], terms[1], terms[2], terms[3], limits, frozen(self._given, np.uint8))

    def _pass(self, iterations: int, links: Links) -> list[float]:
        spec = self.spec
        paper_weights, normalize = spec.weights == "paper", spec.update == "normalize"
        neighbours = (2 * links.radius + 1) ** 2 - 1
        nats_a_neighbour = 8 * spec.smoothness / neighbours * (2 / spec.neurons if paper_weights else 1)
        # A hair more than its due, so that a barred cost outweighs a whole neighbourhood.
        units = 1 if self._given is None else self._units_a_nat * BARRED / (BARRED + 2)
        rule = Rule(
            classes=spec.neurons,
            iterations=int(iterations),
            radius=int(links.radius),
            delta=float(spec.delta),
            normalize=normalize,
            paper_weights=paper_weights,
            cost_scale=1 / (units * nats_a_neighbour) if spec.data_term and iterations else 0.0,
            skip_settled=self._skip_settled,
        )
        family, votes = (links.votes, None) if isinstance(links.votes, Relatives) else (None, links.votes)
        parts = links.edges, links.active, votes, links.strengths
        wired = links.radius > 1 or any(part is not None for part in parts)
        wiring = None
        if wired or paper_weights or normalize:
            wiring = Wiring(
                frozen_mask(links.edges),
                frozen_mask(links.active),
                frozen(votes, np.float32),
                frozen(links.strengths, np.uint8),
            )
        pixels, gaussians = self._pixels, self._gaussians()
        if isinstance(self._state, Halves):
            self._state, energies = sweep_halves(rule, wiring, family, pixels, gaussians, self._state)
        else:
            assert family is None
            self._state, energies = sweep(rule, wiring, pixels, gaussians, self._state)
        return energies

    def _fits_bytes(self, links: Links) -> bool:
        if links.strengths is not None or isinstance(links.votes, np.ndarray):
            return False
        return links.radius <= (1 if self.spec.data_term or links.edges is not None else halves.WIDEST)

    def _widened(self, state: Halves) -> Activations:
        if np.array_equal(state.labels, state.seconds):
            return self._no_soft(state.labels)
        return self._all_soft(self.activations())._replace(labels=state.labels)
