"""A class model means the same on every image."""

import dataclasses
import json

import numpy as np
import pytest

from latticeseg import ClassModel, LatticesegError, Params, segment
from latticeseg.classes.anchored import starting_model
from latticeseg.picture.declared import declaring
from latticeseg.segmentation import plan
from latticeseg.storage import load_model, save_model

ROWS, COLUMNS = np.mgrid[:64, :96]
SPOTS = np.hypot(ROWS % 32 - 16, COLUMNS % 32 - 16) < 7
NOISE = np.random.default_rng(0).normal(size=SPOTS.shape)
engines = pytest.mark.parametrize("engine", ["float", "fixed"])


def shot(ground, thing, sigma, dtype):
    return (np.where(SPOTS, thing, ground) + sigma * NOISE).astype(dtype)


BYTES = shot(60, 190, 5, "u1")
SCENES = {
    "bytes": BYTES,
    "very dim": shot(60, 190, 5, "u2"),
    "dim": shot(300, 800, 10, "u2"),
    "clean": shot(300, 800, 0, "u2"),
    "deep": shot(9000, 40000, 900, "u2"),
    "signed": shot(-700, 200, 20, "i2"),
    "heights": shot(100, 120, 1, "f4"),
    "unit": shot(0.2, 0.7, 0.02, "f8"),
}


@pytest.mark.parametrize("bits", ["auto", 8, 10, 12])
@pytest.mark.parametrize("name", SCENES)
def test_no_pixel_changes_the_levels_of_another(name, bits):
    image = SCENES[name]
    model, params = segment(image, 2).model, Params(pixel_bits=bits)
    whole = plan(image, params, model)
    limits = np.iinfo(image.dtype) if image.dtype.kind != "f" else np.finfo("f4")
    for value in (limits.min, limits.max, image.min(), image.max()):
        other = image.copy()
        other[1:] = value
        changed = plan(other, params, model)
        assert np.array_equal(changed.picture.levels[0], whole.picture.levels[0])
        assert np.array_equal(changed.model.means, whole.model.means)
    assert np.array_equal(starting_model(model, params).means, whole.model.means)
    assert (segment(image, model=model, pixel_bits=bits, engine="fixed").labels == SPOTS).all()


@engines
@pytest.mark.parametrize("name", SCENES)
def test_a_frame_beyond_the_models_range_takes_the_nearest_class(name, engine):
    image = SCENES[name]
    model, span = segment(image, 2).model, np.ptp(image.astype(float))
    for label, value in enumerate([image.min() - span / 8, image.max() + span / 4]):
        assert (
            segment(np.full((8, 8), value, image.dtype), model=model, engine=engine).labels == label
        ).all()


@pytest.mark.parametrize(
    ("name", "codes"), [("very dim", [60, 190]), ("dim", [300, 800]), ("clean", [300, 800])]
)
def test_dim_codes_stay_codes_in_a_deeper_core(name, codes):
    model = starting_model(segment(SCENES[name], 2).model, Params(pixel_bits=12))
    assert np.allclose(model.means.ravel(), codes, atol=2)


@pytest.mark.parametrize(
    ("stored", "options"),
    [
        (BYTES * np.uint16(257), {}),
        (BYTES * np.uint16(257), {"pixel_bits": 8}),
        (BYTES * np.uint16(16), {"pixel_bits": 12}),
        (declaring(BYTES * np.uint16(4), bits=10), {}),
        (BYTES * np.uint32(0x01010101), {}),
        (BYTES / 255, {}),
        (BYTES.tolist(), {}),
    ],
)
@pytest.mark.parametrize("source", ["fit", "floats", "own"])
def test_a_model_of_bytes_names_the_same_share_of_full_scale(stored, options, source):
    own = ClassModel(
        np.array([[60], [190]]) * (16 if options.get("pixel_bits") == 12 else 1), np.full((2, 1), 400)
    )
    model = own if source == "own" else segment(BYTES if source == "fit" else BYTES / 255, 2).model
    if source == "own" and options == {"pixel_bits": 8}:
        stored = BYTES.astype("u2")  # With no anchor, a stated depth is that of the values too.
    assert (segment(stored, model=model, **options).labels == SPOTS).all()


def test_a_model_of_bytes_calls_a_dark_deep_frame_dark():
    model = segment(BYTES, 2).model
    for dark in (shot(200, 200, 5, "u2"), shot(3000, 3000, 50, "u2"), shot(0.003, 0.003, 1e-4, "f4")):
        assert not segment(dark, model=model).labels.any()


def test_measurements_keep_their_values_in_other_types():
    model = segment(SCENES["dim"], 2).model
    for dtype in ("f4", "i8", ">u2"):
        assert (segment(SCENES["dim"].astype(dtype), model=model).labels == SPOTS).all()
    assert (segment((SCENES["dim"] >> 4).astype("u1"), model=model, pixel_bits=12).labels == SPOTS).all()


@pytest.mark.parametrize("name", ["dim", "deep", "signed"])
def test_your_own_classes_may_be_in_the_values_of_deep_data(name, tmp_path):
    image = SCENES[name]
    means, variances = (np.array([[of(image[~SPOTS])], [of(image[SPOTS])]]) for of in (np.mean, np.var))
    save_model(tmp_path / "m.json", ClassModel(means, variances))
    for model in (ClassModel(means, variances), load_model(tmp_path / "m.json")):
        assert (segment(image, model=model).labels == SPOTS).all()
        assert not segment(image[:8], model=model).labels.any()


@pytest.mark.parametrize(
    ("name", "image", "options"),
    [
        ("bytes", BYTES.astype("f4"), {}),
        ("bytes", BYTES * np.uint16(257), {"pixel_bits": 12}),
        ("deep", SCENES["deep"] / 65535, {}),
    ],
)
def test_another_type_in_other_units_is_refused(name, image, options):
    with pytest.raises(LatticesegError, match="convert the image to the model's type"):
        segment(image, model=segment(SCENES[name], 2).model, **options)


@engines
@pytest.mark.parametrize("white", [900, 30_000])
def test_a_model_with_a_field_follows_brighter_and_dimmer_light(white, engine):
    def lit(gain):
        return (gain * white * (np.linspace(0.5, 1, 96) * (1 - 0.25 * SPOTS) + 0.005 * NOISE)).astype("u2")

    first = segment(lit(1), 2, shading="fit", engine=engine)
    assert np.array_equal(segment(lit(1), model=first.model, engine=engine).labels, first.labels)
    for gain in (0.7, 1.4):
        assert ((segment(lit(gain), model=first.model, engine=engine).labels == 0) == SPOTS).mean() > 0.995


@engines
@pytest.mark.parametrize("options", [{"converge": True}, {"preset": "paper", "method": "csnn"}])
@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_a_model_from_converge_repeats_its_run_until_it_is_edited(engine, options, dtype, tmp_path):
    image, path = shot(100 + COLUMNS / 4, 140, 18, dtype), tmp_path / "model.json"
    first = segment(image, 3, engine=engine, **options)
    save_model(path, first.model)
    assert np.array_equal(load_model(path).means, first.model.means)
    for model in (first.model, load_model(path)):
        again = segment(image, model=model, engine=engine, **options)
        assert np.array_equal(again.labels, first.labels) and again.energies == first.energies
    assert np.array_equal(plan(image, Params(), first.model).model.means, first.model.means)
    saved = json.loads(path.read_text())
    path.write_text(json.dumps(saved | {"classes": saved["classes"][::-1]}))
    for edited in (load_model(path), dataclasses.replace(first.model, means=first.model.means[::-1])):
        assert np.array_equal(plan(image, Params(converge=True), edited).model.means, first.model.means[::-1])


@engines
def test_names_survive_a_run_and_a_file(engine, tmp_path):
    names = ('belt, "wet"\n', "größe \ud800")
    model = dataclasses.replace(segment(BYTES, 2).model, names=names)
    save_model(
        tmp_path / "m.json", segment(BYTES, model=model, engine=engine, converge=True, pixel_bits=10).model
    )
    assert load_model(tmp_path / "m.json").names == names and "größe" in (tmp_path / "m.json").read_text()
    with pytest.raises(LatticesegError, match="a string for each of 2"):
        segment(BYTES, model=dataclasses.replace(model, names=("belt",)))


def test_version_1_names_may_be_missing_or_any_value(tmp_path):
    classes = [{"mean": 9, "variance": 1} | name for name in ({"name": "belt"}, {}, {"name": 7})]
    (tmp_path / "m.json").write_text(json.dumps({"version": 1, "classes": classes}))
    assert load_model(tmp_path / "m.json").names == ("belt", "", "7")


@pytest.mark.parametrize(
    "stored", [lambda flat: flat.astype("f4"), lambda flat: flat / 255, lambda flat: flat * np.uint16(257)]
)
def test_a_flat_picture_may_be_of_another_type(stored):
    flat = np.tile(np.linspace(90, 240, 96), (64, 1)).astype("u1")
    image = (flat * (1 - 0.4 * SPOTS) + NOISE).astype("u1")
    assert np.array_equal(
        segment(image, 2, flat=stored(flat)).shading.grounds, segment(image, 2, flat=flat).shading.grounds
    )
