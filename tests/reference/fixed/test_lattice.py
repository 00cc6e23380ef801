"""The fixed lattice against the paper's equations, written a neuron at a time in exact fractions."""

import itertools
import math
from fractions import Fraction as F

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from latticeseg import ClassModel, Params
from latticeseg.fixed import lattice as module
from latticeseg.fixed.lattice import FixedLattice
from latticeseg.lattice.operations import Links
from latticeseg.picture.picture import Picture


def heard(y, x, shape, links):
    for q, r in itertools.product(*map(range, shape)):
        if not 0 < max(abs(q - y), abs(r - x)) <= links.radius:
            continue
        edges = links.edges
        if edges is None or not (edges[q, r] or (q != y and r != x and edges[q, x] and edges[y, r])):
            yield q, r


def iterate(state, labels, costs, params, links):
    classes, one = range(params.classes), 2 ** (params.activation_bits - 1)
    delta = F(max(1, round(params.delta * one)), one)
    p = (2 * params.radius + 1) ** 2 - 1
    paper = params.weights == "paper"

    def weight(k, other):
        return F(1, p) * (1 - F(2 * abs(k - other), params.classes) if paper else k == other)

    # A cost's full scale is the least power of two of steps in H that spans its range.
    steps = 2 ** math.ceil(math.log2(p * one * (params.classes - 1 if paper else 1)))
    cost_unit = steps * (weight(0, 0) - weight(0, 1)) / one / 2**params.cost_bits
    after, labels = state.copy(), labels.copy()
    for y, x in np.ndindex(labels.shape):
        if links.active is not None and not links.active[y, x]:
            continue
        own = [F(int(state[k, y, x]), one) for k in classes]
        near = list(heard(y, x, labels.shape, links))
        sums = [F(sum(int(state[k, q, r]) for q, r in near), one) for k in classes]
        if links.votes is not None:
            sums = [sums[k] + F(int(links.votes[k, y, x]), one) for k in classes]
        inputs = [sum(weight(k, other) * sums[other] for other in classes) for k in classes]
        if params.method == "mrf":
            for k, cost in enumerate(costs[:, y, x].tolist()):
                inputs[k] = -math.inf if cost == 2**params.cost_bits - 1 else inputs[k] - cost * cost_unit
        winner = max(classes, key=lambda k: (inputs[k], own[k], -k))
        raised = [max(own[k] + (delta if k == winner else -delta), 0) for k in classes]
        new = [min(o, 1) if params.update == "clamp" else o / sum(raised) for o in raised]
        new = [math.floor(o * one + F(1, 2)) for o in new]
        after[:, y, x] = new
        labels[y, x] = max(classes, key=lambda k: (new[k], k == winner, -k))
    return after, labels


def random_lattice(random, shape, params):
    model = ClassModel(
        random.uniform(90, 160, (params.classes, 1)), random.uniform(80, 900, (params.classes, 1))
    )
    return FixedLattice(Picture(random.integers(60, 190, (*shape, 1), np.uint8)), params, model)


@settings(max_examples=150)
@given(
    options=st.fixed_dictionaries(
        {
            "method": st.sampled_from(["mrf", "csnn"]),
            "classes": st.sampled_from([2, 3, 5, 16]),
            "weights": st.sampled_from(["potts", "paper"]),
            "update": st.sampled_from(["clamp", "normalize"]),
            "delta": st.sampled_from([0.1, 0.25, 0.5, 1]),
            "activation_bits": st.sampled_from(["auto", "auto", 1, 3, 7, 12]),
            "cost_bits": st.sampled_from([1, 4, 6, 12]),
            "radius": st.sampled_from([1, 1, 2, 7]),
        }
    ),
    kind=st.sampled_from(["plain", "edges", "scan", "votes"]),
    seed=st.integers(0, 1000),
)
def test_every_iteration_is_the_transcription(options, kind, seed):
    random = np.random.default_rng(seed)
    shape = tuple(random.integers(1, 4 if options["classes"] == 16 else 7, 2))
    only = {"edges": {"radius": 1}, "scan": {"method": "csnn"}, "votes": {"method": "csnn"}}.get(kind, {})
    params = Params(channels=1, **options | only).resolve()
    links = {
        "plain": Links(params.radius),
        "edges": Links(edges=random.random(shape) < 0.3),
        "scan": Links(min(params.radius + 2, 7), active=random.random(shape) < 0.5),
        "votes": Links(params.radius, votes=random.integers(17, size=(params.classes, *shape))),
    }[kind]
    lattice = random_lattice(random, shape, params)
    if seed % 2:
        lattice.restart(random.dirichlet(np.ones(params.classes), shape).transpose(2, 0, 1))
    state, labels = lattice.state.astype(int), lattice.labels
    for _ in range(3):
        before = state
        state, labels = iterate(state, labels, lattice.costs, params, links)
        (energy,) = lattice.relax(1, links)
        assert lattice.state.tolist() == state.tolist()
        assert lattice.labels.tolist() == labels.tolist()
        assert energy == np.square(state - before).sum() / 4 ** (params.activation_bits - 1)


@pytest.mark.parametrize("links", [Links(), Links(3), Links(edges=np.indices((29, 9)).sum(axis=0) % 5 == 0)])
def test_strips_do_not_show(monkeypatch, links):
    def relaxed():
        lattice = random_lattice(
            np.random.default_rng(0), (29, 9), Params(channels=1, radius=links.radius).resolve()
        )
        return lattice.relax(3, links), lattice.state.tolist()

    whole = relaxed()
    monkeypatch.setattr(module, "_STRIP_NEURONS", 1)
    assert relaxed() == whole


@pytest.mark.parametrize("weights", ["potts", "paper"])
@pytest.mark.parametrize(("excess", "label"), [(0.9, 0), (1.1, 1)])
def test_eight_neighbours_are_worth_eight_times_the_smoothness(weights, excess, label):
    # The odd pixel sits on its class's mean, 40 levels from the other's: 800 / σ² nats.
    levels = np.full((3, 3, 1), 100, np.uint8)
    levels[1, 1] = 140
    model = ClassModel(np.array([[100.0], [140.0]]), np.full((2, 1), 800 / (8 * 0.7 * excess)))
    params = Params(classes=2, channels=1, smoothness=0.7, weights=weights, delta=1).resolve()
    lattice = FixedLattice(Picture(levels), params, model)
    lattice.relax(1, Links())
    assert lattice.labels[1, 1] == label


def test_reestimation_moves_the_costs_and_ignores_transparent_pixels():
    levels = np.repeat(np.array([40, 200, 255], np.uint8), 10).reshape(3, 10, 1)
    model = ClassModel(np.array([[100.0], [140.0]]), np.full((2, 1), 2500.0))
    lattice = FixedLattice(
        Picture(levels, opaque=levels[..., 0] < 255), Params(classes=2, channels=1).resolve(), model
    )
    assert lattice.costs[1, 0, 0] < 10
    lattice.reestimate()
    assert lattice.model.means.ravel().tolist() == [40, 200]
    assert lattice.costs[:, 0, 0].tolist() == [0, round(10 / 12 * 64)]
