import io
import pickle
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from latticeseg import ClassModel, LatticesegError, Params, regularize, segment
from latticeseg.discs import make_discs
from latticeseg.metrics import pixel_error
from latticeseg.palette import PALETTE
from latticeseg.segmentation import plan, run

DISCS = make_discs(3, (48, 64), classes=3)
IMAGE, TRUTH = DISCS.image, DISCS.truth
engines = pytest.mark.parametrize("engine", ["float", "fixed"])


def test_importing_loads_nothing_heavy():
    code = (
        "import sys, latticeseg; print(*{'numba', 'scipy', 'skimage', 'amaranth', 'PIL'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []


@engines
def test_the_defaults_find_the_true_classes_in_order(engine):
    discs = make_discs(11)
    result = segment(discs.image, discs.classes, engine=engine)
    assert np.mean(result.labels != discs.truth) < 0.005
    assert (result.iterations, result.model.classes) == (8, discs.classes)


@engines
def test_a_results_model_gives_its_labels_again(engine):
    first = segment(IMAGE, 3, engine=engine)
    assert (segment(IMAGE, model=first.model, engine=engine).labels == first.labels).all()


@engines
def test_any_feature_vector_will_do(engine):
    random = np.random.default_rng(0)
    features = random.normal(size=(3, 12))[TRUTH] + random.normal(size=(*TRUTH.shape, 12))
    assert pixel_error(segment(features, 3, engine=engine).labels, TRUTH) < 0.02


@engines
@pytest.mark.parametrize("names", [[0, 1, 2], [2, 0, 1], [0, 2, 5], [1000, 7, 255]])
def test_initial_labels_are_cleaned_and_keep_their_numbers(engine, names):
    random = np.random.default_rng(0)
    noisy = np.where(random.random(TRUTH.shape) < 0.2, random.integers(3, size=TRUTH.shape), TRUTH)
    result = segment(IMAGE, engine=engine, initial=np.take(names, noisy))
    assert np.mean(result.labels != np.take(names, TRUTH)) < 0.02


@pytest.mark.parametrize("name", [0, 1, 9])
def test_a_single_initial_label_stays(name):
    assert (segment(IMAGE, initial=np.full(TRUTH.shape, name)).labels == name).all()


@engines
def test_initial_probabilities_are_the_first_activations_in_either_layout(engine):
    chances = np.full((*TRUTH.shape, 3), 0.25) + 0.25 * np.eye(3)[TRUTH]
    for initial in (chances, 200 * chances.transpose(2, 0, 1)):
        result = segment(IMAGE, method="csnn", engine=engine, initial=initial, delta=0.25, history=True)
        assert (result.start.activations == chances.transpose(2, 0, 1)).all()


@engines
def test_a_coarse_step_does_not_round_initial_probabilities_away(engine):
    chances = np.full((*TRUTH.shape, 6), 0.15) + 0.1 * np.eye(6)[TRUTH]
    result = segment(IMAGE, method="csnn", engine=engine, initial=chances, history=True)
    np.testing.assert_allclose(result.start.activations, chances.transpose(2, 0, 1), atol=1 / 256)


def test_one_map_of_fractions_is_the_probability_of_label_1():
    result = segment(IMAGE, method="csnn", initial=np.where(TRUTH == 1, 0.75, 0.25), history=True)
    assert (result.start.activations[1] == np.where(TRUTH == 1, 0.75, 0.25)).all()


def test_regularize_is_the_same_step_after_the_lattice():
    rough = segment(IMAGE, model=DISCS.model, stages=1).labels
    smooth = segment(IMAGE, model=DISCS.model, stages=1, regularize=3).labels
    assert (smooth == regularize(rough, iterations=3)).all()
    assert (smooth != rough).any()


def test_regions_brings_its_table():
    result = segment(IMAGE, method="regions")
    assert [region.area for region in result.regions] == np.bincount(result.labels.ravel()).tolist()


def test_the_probe_sees_the_fixed_engines_signals():
    seen = set()
    run(plan(IMAGE, Params(), DISCS.model), "fixed", probe=lambda name, values, limit: seen.add(name))
    assert {"cost", "activation"} <= seen


@engines
def test_watch_sees_the_labels_of_the_start_and_of_each_iteration(engine):
    planned, seen = plan(IMAGE, Params(stages=3), DISCS.model), []
    run(planned, engine, watch=seen.append)
    kept = run(planned, engine, history=True)
    assert np.array_equal(seen, [state.labels for state in [kept.start, *kept.history]])


def test_a_result_shows_itself_and_can_be_pickled():
    result = pickle.loads(pickle.dumps(segment(IMAGE, model=DISCS.model)))
    assert (np.asarray(Image.open(io.BytesIO(result._repr_png_()))) == PALETTE[result.labels]).all()
    assert repr(result) == "<Result of mrf: 64×48, 3 classes, 8 iterations>"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"classes": 1}, "classes"),
        ({"method": "kmeans"}, "method"),
        ({"engine": "gpu"}, "engine"),
        ({"smothness": 2}, "smoothness"),
        ({"model": "model.json"}, "ClassModel"),
        ({"model": DISCS.model, "classes": 4}, "model has 3"),
        ({"model": ClassModel(np.zeros((2, 5)), np.ones((2, 5)))}, "channel"),
        ({"model": ClassModel(np.zeros((2, 3)), -np.ones((2, 3)))}, "negative"),
        ({"model": DISCS.model, "initial": (TRUTH > 0) * 10}, "label 10"),
        ({"initial": TRUTH, "classes": 2}, "initial has 3"),
        ({"initial": TRUTH.T}, "shape"),
        ({"initial": "labels.png"}, "array"),
        ({"initial": TRUTH.astype(int) - 1}, "label -1"),
        ({"initial": np.arange(48 * 64).reshape(48, 64)}, "3072 labels"),
        ({"initial": np.full((48, 64, 3), np.nan)}, "NaN"),
        ({"initial": np.full((48, 64, 3), -1.0)}, "softmax"),
        ({"edges": TRUTH > 0}, "boundary"),
        ({"method": "boundary", "edges": TRUTH.T > 0}, "shape"),
        ({"method": "boundary", "edges": IMAGE[..., 0]}, "threshold"),
        ({"method": "boundary", "radius": 2}, "radius"),
        ({"method": "regions", "initial": TRUTH}, "initial"),
    ],
)
def test_bad_input_gets_one_line_with_its_cause(arguments, cause):
    with pytest.raises(LatticesegError, match=cause) as refusal:
        segment(IMAGE, **arguments)
    assert "\n" not in str(refusal.value)
