import contextlib
import json

import numpy as np
import pytest
import tomli_w
from hypothesis import given
from hypothesis import strategies as st

from latticeseg import storage
from latticeseg._support.errors import LatticesegError
from latticeseg.classes.anchored import AnchoredModel
from latticeseg.params import OPTIONS, Params
from latticeseg.picture.scale import Scale

TWO = [{"mean": [10, 20], "variance": [4, 9]}, {"mean": [200, 100], "variance": 16}]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("storage") / "file"


def legal_values(kind, option):
    if option.choices:
        return st.sampled_from(option.choices)
    return st.booleans() if kind is bool else (st.integers if kind is int else st.floats)(*option.bounds)


@given(st.fixed_dictionaries({}, optional={name: legal_values(*about) for name, about in OPTIONS.items()}))
def test_a_saved_config_rebuilds_the_parameters(path, options):
    if options.get("pixel_format", "native") != "native":  # It rules out most values of these.
        options = {
            name: options[name] for name in options.keys() - {"channels", "pixel_bits", "core", "pricing"}
        }
    storage.save_config(path, Params(**options), verilog={"prefix": 'a "b"\n'})
    assert path.read_text().startswith("version = 2\n")
    assert Params.create(**storage.load_config(path)) == Params(**options)
    assert storage.load_core_table(path) == {"prefix": 'a "b"\n'}


@pytest.mark.parametrize(
    ("text", "overrides", "iterations"),
    [
        ("version = 1", {}, 0),
        ("version = 1\nmethod = 'regions'", {}, 20),
        ("version = 1", {"core": "regularizer"}, 20),
        ("version = 1\nmethod = 'regions'", {"regularize": 0}, 0),
        ("method = 'regions'", {}, 0),
    ],
)
def test_no_regularising_meant_20_iterations_in_version_1_where_no_lattice_ran(
    path, text, overrides, iterations
):
    path.write_text(f"{text}\nregularize = 0")
    assert Params(**storage.load_config(path, overrides)).resolve().regularize == iterations


def test_a_config_as_notepad_saves_it(path):
    path.write_bytes('\ufeff# größe\r\npreset = "paper"\r\nmax-width = 640\r\nclasses = "auto"\r\n'.encode())
    assert storage.load_config(path) == {"preset": "paper", "max_width": 640, "classes": "auto"}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("clases = 3", "unknown key 'clases'.*closest is 'classes'"),
        ("classes = 99", "classes must be a whole number from 2 to 16"),
        ("delta = nan", "delta must be"),
        ("version = 3", "version must be a number up to 2, not 3"),
        ("[lattice]\nclasses = 3", "top level"),
        ("max_width = 64\nmax-width = 32", "twice"),
        ("classes 3", "not a TOML config.*line 1"),
        ("preset = 'best'", "preset must be one of"),
    ],
)
def test_bad_configs(path, text, words):
    path.write_text(text)
    with pytest.raises(LatticesegError, match=words):
        storage.load_config(path)


def test_a_saved_model_comes_back_exactly(path):
    rng = np.random.default_rng(0)
    scale = Scale(-3.5, 1e-7, 12, 1 / 16, "float", 1.0)
    model = AnchoredModel(rng.random((5, 3)) * 4095, rng.random((5, 3)), scale)
    storage.save_model(path, model)
    loaded = storage.load_model(path)
    assert json.loads(path.read_text())["version"] == 2
    assert np.array_equal(loaded.means, model.means) and np.array_equal(loaded.variances, model.variances)
    assert loaded.scale == scale


def test_a_handwritten_model_is_in_bytes_and_keeps_its_order(path):
    path.write_text(json.dumps({"classes": TWO[::-1], "scale": {"bits": 8.0}}))
    model = storage.load_model(path)
    assert model.means.tolist() == [[200, 100], [10, 20]]
    assert model.variances.tolist() == [[16, 16], [4, 9]]
    assert repr(model.scale) == repr(Scale())


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ([], "no table"),
        ({"classes": TWO, "version": 7}, "not 7"),
        ({"classes": TWO[:1]}, "from 2 to 16"),
        ({"classes": [TWO[0], {"mean": [1, 2]}]}, "class 1 lacks 'variance'"),
        ({"classes": [TWO[0], {"means": [1, 2], "variance": 1}]}, "closest is 'mean'"),
        ({"classes": [TWO[0], {"mean": [1], "variance": 1}]}, "2 channel"),
        ({"classes": [TWO[0], {"mean": [1, 900], "variance": 1}]}, "class 1's mean"),
        ({"classes": [TWO[0], {"mean": [1, float("nan")], "variance": 1}]}, "class 1's mean"),
        ({"classes": [TWO[0], {"mean": [1, 2], "variance": -1}]}, "class 1's variance"),
        ({"classes": TWO, "scale": {"step": 0}}, "step"),
    ],
)
def test_bad_models(path, content, words):
    path.write_text(json.dumps(content))
    with pytest.raises(LatticesegError, match=words):
        storage.load_model(path)


KEYS = st.sampled_from(["version", "preset", "classes", "scale", "mean", "variance", "bits", "kind", "delta"])
ANYTHING = st.recursive(
    st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


@given(st.dictionaries(KEYS, ANYTHING, max_size=3), ANYTHING, st.binary(max_size=20))
def test_any_content_loads_or_gets_our_error(path, table, part, noise):
    texts = [
        tomli_w.dumps(table),
        json.dumps(table),
        json.dumps({"classes": TWO, "scale": part}),
        json.dumps({"classes": [TWO[0], part]}),
        json.dumps({"classes": [TWO[0], {"mean": part, "variance": part}]}),
    ]
    for content in [noise, *map(str.encode, texts)]:
        path.write_bytes(content)
        with contextlib.suppress(LatticesegError):
            assert isinstance(Params.create(**storage.load_config(path)), Params)
        with contextlib.suppress(LatticesegError):
            model = storage.load_model(path)
            assert model.means.shape == model.variances.shape and (model.variances > 0).all()
