import tracemalloc

import numpy as np
import pytest
from PIL import Image

from latticeseg import LatticesegError, segment, train
from latticeseg.storage import load_model, save_model

engines = pytest.mark.parametrize("engine", ["float", "fixed"])
Y, X = np.indices((60, 90))
TRUTH = np.array([3, 7, 200], np.uint8)[X // 30]
STROKES = np.where((Y % 20 < 3) & (X % 30 > 2) & (X % 30 < 27), TRUTH, 0).astype(np.uint8)


def picture(seed=0):
    """The middle class is red and green stripes, whose mean is the first class's colour."""
    colours = np.array([(120, 120, 60), (200, 40, 60), (40, 200, 60), (60, 60, 200)])
    which = np.choose(X // 30, [0, 1 + X // 5 % 2, 3])
    return np.random.default_rng(seed).normal(colours[which], 8).clip(0, 255).astype(np.uint8)


@pytest.fixture(scope="module")
def model():
    return train(picture(), STROKES, names={7: "striped"})


@engines
def test_a_class_may_have_two_colours_and_keeps_its_number(model, engine):
    assert (segment(picture(1), model=model, engine=engine).labels == TRUTH).all()
    assert (model.labels, model.names) == ((3, 7, 200), ("", "striped", ""))


@engines
def test_correlated_channels_tell_classes_apart_whose_means_and_variances_are_equal(engine):
    truth = (X >= 45).astype(np.uint8)

    def shaded(seed):
        random = np.random.default_rng(seed)
        along = random.uniform(-90, 90, X.shape)
        colours = 128 + np.dstack([along, np.where(truth, -along, along), 0 * along])
        return random.normal(colours, 3).astype(np.uint8)

    found = segment(shaded(1), model=train(shaded(0), truth=truth), engine=engine).labels
    assert (found == truth).mean() > 0.995


def test_classes_of_one_colour_stay_gaussians_even_a_few_levels_apart():
    truth = (X >= 45).astype(np.uint8)
    close = np.random.default_rng(0).normal(np.dstack([97 + 5 * truth] * 3), 1).round().astype(np.uint8)
    taught = train(close, truth=truth)
    assert taught.colours is None and (segment(close, model=taught, engine="fixed").labels == truth).all()


def test_a_saved_model_gives_the_same_labels(model, tmp_path):
    save_model(tmp_path / "model.json", model)
    again = load_model(tmp_path / "model.json")
    noise = np.random.default_rng(0).integers(0, 256, (40, 40, 3), np.uint8)
    for engine in ("float", "fixed"):
        first, second = (segment(noise, model=each, engine=engine).labels for each in (model, again))
        assert (first == second).all() and len(np.unique(first)) > 1
    assert again.names_by_label == {3: "", 7: "striped", 200: ""}


def test_the_report_counts_pixels_and_names_classes_that_look_alike():
    marks = np.where((STROKES == 200) & (X > 74), 9, STROKES)
    report = train([picture(0), picture(1)], [marks, marks], names=["a", "b", "c", "d"]).report
    assert report.pixels == tuple(2 * np.count_nonzero(marks == label) for label in (3, 7, 9, 200))
    assert report.held_out == ("images",) * 4 and report.alike == [(9, 200)]
    assert (report.confusion.diagonal()[:2] > 0.99).all() and report.confusion.diagonal()[2:].sum() < 1.2
    assert "cannot tell class 9 c from class 200 d" in str(report)


def test_memory_does_not_grow_with_the_images():
    def peak(count):
        tracemalloc.start()
        train((picture(seed) for seed in range(count)), truth=(TRUTH for _ in range(count)))
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(60) < 1.2 * peak(10)


def test_a_label_of_the_truth_can_be_ignored():
    assert train(picture(), truth=np.where(X % 30 == 0, 255, X // 30), ignore=255).labels == (0, 1, 2)


def test_each_page_of_a_stack_is_learnt(tmp_path):
    for name, pages in {
        "stack": [picture(0), picture(1)],
        "marks": [STROKES * (X < 30), STROKES * (X >= 30)],
    }.items():
        first, second = map(Image.fromarray, pages)
        first.save(tmp_path / f"{name}.tif", save_all=True, append_images=[second])
    assert train(tmp_path / "stack.tif", tmp_path / "marks.tif").labels == (3, 7, 200)
    with pytest.raises(LatticesegError, match="number of pages"):
        train(tmp_path / "stack.tif", STROKES)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"marks": STROKES[:, :80]}, "80×60 and the image 90×60"),
        ({"marks": STROKES * 0}, "nothing is marked"),
        ({"marks": STROKES > 0}, "only one class"),
        ({"marks": STROKES / 7}, "whole numbers"),
        ({"truth": X}, "over 16 labels"),
        ({"marks": STROKES, "names": ["one"]}, "do not fit the labels, which are 3, 7, 200"),
        ({"marks": STROKES, "truth": TRUTH}, "either marks"),
        ({}, "either marks"),
    ],
)
def test_a_mistake_is_named(arguments, cause):
    with pytest.raises(LatticesegError, match=cause):
        train(picture(), **arguments)


@engines
@pytest.mark.parametrize("taught", [True, False])
def test_reject_finds_a_foreign_thing_and_not_a_lone_odd_pixel(model, engine, taught):
    image, expected = picture(1), TRUTH.copy()
    if not taught:
        model = segment(image, 4).model
        expected = segment(image, model=model).labels
    image[20:30, 44:56], image[45, 50] = (250, 250, 250), (250, 250, 250)
    found = segment(image, model=model, reject=12, engine=engine).labels
    assert (found[21:29, 45:55] == 255).all() and found[45, 50] == expected[45, 50]
    assert np.count_nonzero(found == 255) <= 120
    assert 255 not in segment(image, model=model, engine=engine).labels


def test_pixels_with_no_data_never_hold_the_label_of_rejects(model):
    labels = segment(picture(), model=model, reject=12, mask=X > 3).labels
    assert (np.asarray(labels)[:, :4] > 255).all()
