import numpy as np
import pytest

from latticeseg import ClassModel, segment
from latticeseg.discs import make_discs
from latticeseg.fixed.lattice import FixedLattice
from latticeseg.lattice.operations import Links
from latticeseg.metrics import pixel_error
from latticeseg.segmentation import plan

DISCS = make_discs(3, (48, 64), classes=3)
METHODS = ["mrf", "csnn", "boundary", "multiscan", "pyramid"]
engines = pytest.mark.parametrize("engine", ["float", "fixed"])


@engines
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("preset", [None, "paper"])
def test_every_method_cleans_up_its_start(method, engine, preset):
    discs = make_discs(3, (96, 96), classes=3, separation=1)
    result = segment(
        discs.image, method=method, engine=engine, preset=preset, model=discs.model, history=True
    )
    assert pixel_error(result.labels, discs.truth) < pixel_error(result.start.labels, discs.truth) / 2


@engines
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (6, 1), (2, 2), (5, 9)])
def test_any_size_works(method, engine, shape):
    image = np.full(shape, 200, np.uint8)
    model = ClassModel(np.array([[50.0], [200.0]]), np.full((2, 1), 100.0))
    for converge in (False, True):
        result = segment(image, method=method, engine=engine, model=model, converge=converge)
        assert result.labels.tolist() == np.ones(shape).tolist()


@engines
@pytest.mark.parametrize("method", METHODS)
def test_history_changes_nothing_and_its_steps_are_the_energies(method, engine):
    options = {"method": method, "engine": engine, "model": DISCS.model, "stages": 3}
    plain, kept = segment(DISCS.image, **options), segment(DISCS.image, history=True, **options)
    assert (plain.labels == kept.labels).all()
    assert (kept.history[-1].labels == kept.labels).all()
    assert plain.energies == kept.energies
    assert len(kept.history) == kept.iterations == (9 if method == "multiscan" else 3)
    states = np.array([state.activations for state in [kept.start, *kept.history]])
    steps = np.square(np.diff(states, axis=0)).sum(axis=(1, 2, 3))
    if method == "pyramid":
        assert (steps <= kept.energies).all() and steps.sum() < sum(kept.energies)
    else:
        assert steps.tolist() == kept.energies


def test_converge_reestimates_between_passes_and_not_after_the_last():
    rough = ClassModel(DISCS.model.means + 15, DISCS.model.variances * 2)
    result = segment(DISCS.image, engine="fixed", model=rough, converge=True, stages=2, max_iterations=4)
    planned = plan(DISCS.image, result.params, rough)
    lattice = FixedLattice(planned.picture, planned.params, planned.model)
    energies = lattice.relax(2, Links())
    lattice.reestimate()
    assert result.energies == energies + lattice.relax(2, Links())
    assert (result.labels == lattice.labels).all()
    assert (result.model.means == lattice.model.means).all()


@engines
def test_converge_stops_on_a_state_that_oscillates_for_ever(engine):
    stripes = np.indices((12, 12))[0] % 2
    result = segment(
        stripes, method="csnn", engine=engine, initial=stripes, delta=1, converge=True, patience=1
    )
    assert result.energies[-1] > 0
    assert result.iterations < 10


@engines
@pytest.mark.parametrize("delta", [0.02, 0.05])
def test_converge_waits_for_a_small_step_to_change_the_labels(engine, delta):
    discs = make_discs(3, (64, 64), classes=3, separation=1)
    options = {"engine": engine, "model": discs.model, "delta": delta, "method": "csnn"}
    settled, long = (
        segment(discs.image, converge=True, **options),
        segment(discs.image, stages=100, **options),
    )
    assert np.mean(settled.labels != long.labels) < 0.005


@engines
@pytest.mark.parametrize("weights", ["potts", "paper"])
@pytest.mark.parametrize("delta", [0.1, 0.5, 1])
@pytest.mark.parametrize("method", ["csnn", "mrf"])
def test_boundaries_do_not_drift_toward_either_class(engine, weights, delta, method):
    y, x = np.indices((24, 24))
    flat = np.zeros((24, 24), np.uint8)
    options = {"engine": engine, "weights": weights, "delta": delta, "method": method, "stages": 30}
    for straight in (x > 10, y > 10):
        assert (segment(flat, initial=straight, **options).labels == straight).all()
    # The corners of a slope and a disc tie four against four.
    for shape in (2 * y > x + 9, (y - 11) ** 2 + (x - 12) ** 2 < 60):
        one, other = (segment(flat, initial=start, **options).labels for start in (shape, ~shape))
        assert (one != other).all()
        assert np.count_nonzero(one != shape) <= 4


@engines
def test_an_empty_class_survives_reestimation(engine):
    means = np.vstack([DISCS.model.means, [255, 0, 255]])
    model = ClassModel(means, np.vstack([DISCS.model.variances, [1, 1, 1]]))
    result = segment(DISCS.image, engine=engine, model=model, converge=True)
    assert result.iterations > 1
    assert result.model.means[3].tolist() == [255, 0, 255]
    assert np.mean(result.labels != DISCS.truth) < 0.02


@engines
def test_a_whole_step_is_the_drnn_with_one_neuron_on_for_each_pixel(engine):
    result = segment(DISCS.image, engine=engine, model=DISCS.model, delta=1, history=True)
    assert result.energies[0] > 0
    for state in result.history:
        assert (state.activations == np.eye(3)[state.labels].transpose(2, 0, 1)).all()


@engines
def test_a_larger_neighbourhood_removes_larger_specks(engine):
    start = np.zeros((20, 20), np.uint8)
    start[8:12, 8:12] = 1
    kept = [
        segment(start, method="csnn", engine=engine, initial=start, radius=r).labels.sum() for r in (1, 3)
    ]
    assert kept == [12, 0]


def test_progress_counts_the_iterations_of_every_scan():
    calls = []
    segment(DISCS.image, method="multiscan", model=DISCS.model, stages=2, progress=lambda *c: calls.append(c))
    assert calls == [(2, 6), (4, 6), (6, 6)]
