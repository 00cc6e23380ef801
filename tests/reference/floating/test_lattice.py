import dataclasses
import itertools

import numpy as np
import pytest

from latticeseg._support.errors import LatticesegError
from latticeseg.discs import make_discs
from latticeseg.fixed.edges import sobel_edges
from latticeseg.fixed.lattice import FixedLattice
from latticeseg.floating import edges, halves_sweep, sweep
from latticeseg.floating.lattice import FloatLattice
from latticeseg.jit.threads import using_threads
from latticeseg.lattice.evidence import Evidence
from latticeseg.lattice.model import ClassModel
from latticeseg.lattice.operations import Links
from latticeseg.params import Params
from latticeseg.picture.picture import Picture

RULES = [
    {"method": method, "weights": weights, "update": update}
    for method, weights, update in itertools.product(
        ["mrf", "csnn"], ["potts", "paper"], ["clamp", "normalize"]
    )
]
LINKS = ["plain", "radius", "edges", "active", "votes", "all"]


def scene(shape, classes=3, channels=3, seed=0, dtype=np.uint8):
    """Noisy blocks, so that some of the lattice settles at once and some never does."""
    random = np.random.default_rng(seed)
    model = ClassModel(
        random.uniform(60, 200, (classes, channels)), random.uniform(20, 45, (classes, channels)) ** 2
    )
    y, x = np.indices(shape)
    truth = random.integers(classes, size=(shape[0] // 9 + 1, shape[1] // 23 + 1))[y // 9, x // 23]
    noise = random.normal(size=(*shape, channels)) * np.sqrt(model.variances)[truth]
    return Picture((model.means[truth] + noise).clip(0, 255).astype(dtype)), model


def links_of(kind, shape, classes):
    random = np.random.default_rng(1)
    parts = {
        "edges": random.random(shape) < 0.3,
        "active": (random.random(shape) < 0.6) & (random.random((shape[0], 1)) < 0.7),
        "votes": random.integers(0, 9, (classes, *shape)).astype(np.float32) / 4,
    }
    if kind == "all":
        return Links(2, active=parts["active"], votes=parts["votes"])
    return Links(3) if kind == "radius" else Links(**{k: v for k, v in parts.items() if k == kind})


def costs_by_equation_6(picture, model):
    deviations = picture.levels[None].astype(float) - model.means[:, None, None]
    variances = model.variances[:, None, None]
    return (deviations**2 / (2 * variances) + np.log(2 * np.pi * variances) / 2).sum(axis=-1)


def iterate_by_the_equations(before, labels, costs, params, links):
    """Eqs. 2 to 4 and 9, a pixel at a time in float64. Also marks where a near tie could go either way."""
    classes, height, width = before.shape
    ranks = np.arange(classes)
    paper = 1 - 2 * abs(ranks[:, None] - ranks) / classes
    weights = paper if params.weights == "paper" else np.eye(classes)
    steps = [s for s in itertools.product(range(-links.radius, links.radius + 1), repeat=2) if any(s)]
    after, labels, sure = before.copy(), labels.copy(), np.ones((height, width), bool)
    for y, x in np.ndindex(height, width):
        if links.active is not None and not links.active[y, x]:
            continue
        heard = np.zeros(classes) if links.votes is None else links.votes[:, y, x].astype(float)
        for v, u in ((y + dy, x + dx) for dy, dx in steps):
            if not (0 <= v < height and 0 <= u < width):
                continue
            walls = links.edges
            if walls is None or not (walls[v, u] or (v != y and u != x and walls[v, x] and walls[y, u])):
                heard += before[:, v, u]
        scores = weights @ heard * 8 * params.smoothness / len(steps)
        if params.method == "mrf":
            scores -= costs[:, y, x]
        gaps = scores.max() - scores
        sure[y, x] = not ((gaps > 1e-9) & (gaps < 1e-4)).any()
        winner = max(ranks[gaps <= 1e-9], key=lambda k: (before[k, y, x], -k))
        raised = np.maximum(before[:, y, x] + np.where(ranks == winner, params.delta, -params.delta), 0)
        after[:, y, x] = raised / raised.sum() if params.update == "normalize" else np.minimum(raised, 1)
        labels[y, x] = max(ranks, key=lambda k: (after[k, y, x], k == winner, -k))
    return after, labels, sure


def check_against_the_equations(picture, model, params, links, iterations):
    costs = costs_by_equation_6(picture, model)
    labels = costs.argmin(axis=0)
    activations, energies = np.eye(params.classes)[labels].transpose(2, 0, 1), []
    for _ in range(iterations):
        before = activations
        activations, labels, sure = iterate_by_the_equations(before, labels, costs, params, links)
        energies.append(np.square(activations - before).sum())
        assert sure.all()
    for narrow in True, False:
        lattice = FloatLattice(picture, params, model, narrow=narrow)
        assert lattice.relax(iterations, links) == pytest.approx(energies, rel=1e-5)
        np.testing.assert_array_equal(lattice.labels, labels)
        np.testing.assert_allclose(lattice.activations(), activations, atol=1e-6)


@pytest.mark.parametrize("kind", LINKS)
@pytest.mark.parametrize("rule", RULES, ids=lambda rule: "-".join(rule.values()))
def test_follows_the_equations(rule, kind):
    picture, model = scene((7, 35), classes=4)
    check_against_the_equations(picture, model, Params(**rule).resolve(), links_of(kind, picture.shape, 4), 4)


@pytest.mark.parametrize("shape", [(1, 1), (1, 17), (19, 1), (2, 2), (3, 16), (4, 33)])
@pytest.mark.parametrize(
    ("classes", "channels", "dtype"),
    [(2, 1, np.uint8), (16, 3, np.float32), (3, 2, np.uint8), (5, 7, np.float32), (3, 1, np.float32)],
)
def test_follows_the_equations_at_any_shape(shape, classes, channels, dtype):
    picture, model = scene(shape, classes, channels, dtype=dtype)
    check_against_the_equations(picture, model, Params(classes=classes, delta=0.25).resolve(), Links(), 10)


@pytest.mark.parametrize("update", ["clamp", "normalize"])
def test_follows_the_equations_from_probabilities_with_a_small_step(update):
    picture, model = scene((9, 37))
    params = Params(classes=3, delta=0.1, update=update, weights="paper").resolve()
    start = np.random.default_rng(0).dirichlet([1] * 3, picture.shape).transpose(2, 0, 1)
    lattice = FloatLattice(picture, params, model)
    lattice.restart(start)
    np.testing.assert_array_equal(lattice.labels, start.argmax(axis=0))
    costs = costs_by_equation_6(picture, model)
    after, labels, sure = iterate_by_the_equations(start, start.argmax(axis=0), costs, params, Links())
    lattice.relax(1, Links())
    np.testing.assert_allclose(lattice.activations()[:, sure], after[:, sure], atol=1e-6)
    np.testing.assert_array_equal(lattice.labels[sure], labels[sure])
    assert sure.mean() > 0.99


@pytest.mark.parametrize("kind", [*LINKS, "wide"])
@pytest.mark.parametrize("weights", ["potts", "paper"])
def test_without_costs_it_equals_the_fixed_engine_across_tiles(weights, kind):
    picture, model = scene((290, 950))
    params = Params(method="csnn", classes=3, weights=weights).resolve()
    links = Links(7) if kind == "wide" else links_of(kind, picture.shape, 3)
    in_halves = links
    if links.votes is not None:
        links.votes[:] = np.rint(links.votes)
        in_halves = dataclasses.replace(links, votes=2 * links.votes.astype(int))
    iterations = 3 if kind == "wide" else 9
    ours, fixed = FloatLattice(picture, params, model), FixedLattice(picture, params, model)
    ours.restart(fixed.labels)
    assert ours.relax(iterations, links) == fixed.relax(iterations, in_halves)
    np.testing.assert_array_equal(ours.labels, fixed.labels)


def outcome(picture, params, model, links, passes, **options):
    lattice = FloatLattice(picture, params, model, **options)
    energies = [energy for iterations in passes for energy in lattice.relax(iterations, links)]
    return lattice.labels, lattice.activations(), energies


@pytest.mark.parametrize("kind", LINKS)
@pytest.mark.parametrize(
    "options",
    [{}, {"method": "csnn"}, {"delta": 1.0}, {"delta": 0.3}, {"delta": 0.1, **RULES[3]}, RULES[-1]],
    ids=str,
)
def test_fusing_tiling_and_skipping_each_give_the_dense_result(options, kind, monkeypatch):
    picture, model = scene((60, 150))
    case = picture, Params(classes=3, **options).resolve(), model, links_of(kind, picture.shape, 3)
    labels, activations, energies = outcome(*case, [1] * 13, skip_settled=False)

    def check(passes, skip_settled):
        found = outcome(*case, passes, skip_settled=skip_settled)
        np.testing.assert_array_equal(found[0], labels)
        np.testing.assert_array_equal(found[1], activations)
        assert found[2] == pytest.approx(energies, rel=1e-5)

    check([13], skip_settled=False)
    check([1] * 13, skip_settled=True)
    check([13], skip_settled=True)
    monkeypatch.setattr(sweep, "_TILE_ROWS", 7)
    monkeypatch.setattr(sweep, "_MAX_BLOCKS", 2)
    monkeypatch.setattr(halves_sweep, "_TILE_ROWS", (7, 7))
    monkeypatch.setattr(halves_sweep, "_MAX_RUNS", 1)
    check([13], skip_settled=False)
    check([3, 10], skip_settled=True)


@pytest.mark.parametrize("kind", ["plain", "radius", "edges", "active", "votes", "widest"])
@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((70, 333), {"classes": 4}),
        ((70, 333), {"classes": 4, "method": "csnn"}),
        ((20, 129), {"classes": 16, "smoothness": 1.25}),
        ((20, 128), {"classes": 2, "smoothness": 0.2, "robust": False}),
        ((20, 65), {"classes": 3, "reject": 2, "smoothness": 5}),
        ((200, 1), {"classes": 3}),
        ((90, 7), {"classes": 5, "method": "csnn"}),
    ],
    ids=str,
)
def test_bytes_give_the_bits_of_floats(shape, options, kind, monkeypatch):
    monkeypatch.setattr(halves_sweep, "_TILE_ROWS", (9, 9))
    monkeypatch.setattr(halves_sweep, "_MAX_RUNS", 2)
    params = Params(**options).resolve()
    picture, model = scene(shape, params.classes)
    links = Links(4) if kind == "widest" else links_of(kind, shape, params.neurons)
    # Multiples of 16 make many ties.
    costs = np.random.default_rng(0).integers(9, size=(params.neurons, *shape), dtype=np.uint8) * 16
    for prices in model, Evidence(costs):
        found = []
        for narrow in True, False:
            lattice = FloatLattice(picture, params, prices, narrow=narrow)
            energies = lattice.relax(1, Links()) + lattice.relax(10, links)
            found.append((energies, lattice.labels, lattice.activations()))
        np.testing.assert_equal(*found)


@pytest.mark.parametrize(
    ("shape", "top"), [((200, 131, 3), 255), ((5, 66, 1), 4095), ((3, 3, 5), 255), ((9, 2, 3), 255)]
)
def test_the_compiled_detector_is_the_fixed_one(shape, top):
    codes = np.random.default_rng(0).integers(top + 1, size=shape).astype(np.min_scalar_type(top))
    for threshold in 1, 2 * top, 4 * top:
        np.testing.assert_array_equal(edges.sobel_edges(codes, threshold), sobel_edges(codes, threshold))


@pytest.mark.parametrize("options", [{}, {"delta": 0.1, **RULES[3]}], ids=str)
def test_threads_change_no_bit(options):
    picture, model = scene((420, 1000))
    found = []
    for threads in 1, 2, 5:
        with using_threads(threads):
            lattice = FloatLattice(picture, Params(classes=3, **options).resolve(), model)
            energies = lattice.relax(11, Links())
            lattice.reestimate()
        found.append((energies, lattice.labels, lattice.activations(), vars(lattice.model)))
    np.testing.assert_equal(found[1], found[0])
    np.testing.assert_equal(found[2], found[0])


@pytest.mark.parametrize("weights", ["potts", "paper"])
def test_straight_boundaries_do_not_drift(weights):
    picture, model = scene((40, 40), classes=2)
    y, x = np.indices(picture.shape)
    for halves in x < 16, x >= 21, y < 9:
        lattice = FloatLattice(picture, Params(method="csnn", classes=2, weights=weights).resolve(), model)
        lattice.restart(halves)
        assert lattice.relax(20, Links()) == [0] * 20
        np.testing.assert_array_equal(lattice.labels, halves)


def test_labels_that_were_handed_out_stay_as_they_were():
    discs = make_discs(0, (64, 64), 4)
    lattice = FloatLattice(Picture(discs.image), Params().resolve(), discs.model)
    start = lattice.labels
    kept = start.copy()
    lattice.relax(3, Links())
    np.testing.assert_array_equal(start, kept)
    assert (lattice.labels != kept).any()


@pytest.mark.parametrize("variance", ["diagonal", "spherical"])
@pytest.mark.parametrize(("channels", "dtype"), [(1, np.uint8), (3, np.uint8), (4, np.float32)])
def test_reestimation_follows_equations_10_and_11(variance, channels, dtype):
    random = np.random.default_rng(0)
    picture, model = scene((331, 411), 5, channels, dtype=dtype)
    labels = random.integers(0, 3, picture.shape)
    labels[0, :7] = 3
    levels = picture.levels.copy()
    levels[labels == 2] = 77
    opaque = random.random(picture.shape) < 0.8
    params = Params(classes=5, variance=variance).resolve()
    lattice = FloatLattice(Picture(levels, variance_floor=2.5, opaque=opaque), params, model)
    lattice.restart(labels)
    lattice.reestimate()

    means, variances = model.means.copy(), model.variances.copy()
    for k in range(3):
        members = levels[opaque & (labels == k)].astype(float)
        spread = np.maximum(members.var(axis=0), 2.5)
        means[k], variances[k] = members.mean(axis=0), spread.mean() if variance == "spherical" else spread
    np.testing.assert_allclose(lattice.model.means, means, rtol=1e-6)
    np.testing.assert_allclose(lattice.model.variances, variances, rtol=1e-6)


def test_a_narrow_class_at_a_high_level_keeps_its_variance():
    levels = np.random.default_rng(0).normal(4000, 0.05, (64, 64, 1)).astype(np.float32)
    picture = Picture(levels, bits=12, variance_floor=1e-6)
    lattice = FloatLattice(picture, Params(classes=2).resolve(), ClassModel.grey_ramp(2, 1, 12))
    lattice.reestimate()
    assert lattice.model.variances[1, 0] == pytest.approx(levels.astype(float).var(), rel=1e-3)


def test_a_pass_that_outgrows_its_room_for_soft_blocks_loses_none(monkeypatch):
    picture, model = scene((150, 300))
    case = picture, Params(classes=3, delta=0.1).resolve(), model, Links(), [2, 1]
    roomy = outcome(*case)
    monkeypatch.setattr(sweep, "_SOFT_BYTES", 0)
    with using_threads(2):
        np.testing.assert_equal(outcome(*case), roomy)


@pytest.mark.parametrize("kind", LINKS)
@pytest.mark.parametrize("method", ["mrf", "csnn"])
def test_blocks_that_are_settled_from_the_start_are_only_those(method, kind):
    """A clean image with lone specks at every place in a block, and a start that the costs overrule."""
    y, x = np.indices((150, 180))
    truth = ((y % 8 == 3) & (x % 17 == y // 8)) | (y + x > 270)
    picture = Picture((100 + 6 * truth[..., None]).astype(np.uint8))
    model = ClassModel(np.array([[100.0], [106.0]]), np.array([[1.0], [1.0]]))
    params, links = Params(method=method, classes=2).resolve(), links_of(kind, truth.shape, 2)
    for start, smoothness in (truth, 2.5), (x > 70, 1.5):
        found = []
        for skip_settled in False, True:
            lattice = FloatLattice(picture, params.replace(smoothness=smoothness), model, skip_settled)
            lattice.restart(start)
            energies = lattice.relax(1, links) + lattice.relax(4, links)
            found.append((energies, lattice.labels, lattice.activations()))
        np.testing.assert_equal(*found)


def test_arrays_of_the_wrong_shape_are_refused():
    picture, model = scene((8, 20))
    with pytest.raises(LatticesegError, match="model"):
        FloatLattice(picture, Params(classes=2).resolve(), model)
    lattice, wrong = FloatLattice(picture, Params(classes=3).resolve(), model), np.zeros((20, 8), bool)
    with pytest.raises(LatticesegError, match="start"):
        lattice.restart(wrong)
    for links in Links(edges=wrong), Links(active=wrong), Links(votes=np.zeros((2, 8, 20))), Links(17):
        with pytest.raises(LatticesegError):
            lattice.relax(1, links)
