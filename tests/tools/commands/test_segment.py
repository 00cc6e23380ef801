import csv
import json

import numpy as np
import pytest
import tifffile
from PIL import Image
from skimage import data

import latticeseg
from latticeseg.images import read_image, read_labels, write_image, write_labels

TRUTH = np.repeat(np.arange(3), 16)[None].repeat(32, 0)
MEANS = np.array([[40, 50, 30], [150, 90, 120], [200, 220, 190]])
PHOTO = (MEANS[TRUTH] + np.random.default_rng(0).normal(0, 6, (*TRUTH.shape, 3))).astype(np.uint8)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(PHOTO).save("photo.png")
    return tmp_path


@pytest.mark.parametrize("engine", ["float", "fixed"])
@pytest.mark.parametrize("output", ["out.png", "new folder/метки.NPY", "out.tif"])
def test_labels_and_report(cli, engine, output):
    ran = cli("segment", "photo.png", "-o", output, "--classes", 3, "--engine", engine, "--json")
    assert (ran.status, ran.err) == (0, "")
    assert np.array_equal(read_labels(output), TRUTH)
    assert [ran.report[key] for key in ("width", "height", "classes", "iterations")] == [48, 32, 3, 8]
    assert np.allclose(ran.report["model"]["means"], MEANS, atol=2)


def test_the_rtl_engine_gives_the_fixed_engines_labels(cli):
    np.save("noise.npy", np.random.default_rng(0).integers(0, 256, (12, 16), np.uint8))
    np.save("mask.npy", np.random.default_rng(1).choice([-3, 700], (12, 16)))
    for command in (["segment", "noise.npy", "--stages", 2], ["regularize", "mask.npy", "--regularize", 1]):
        for engine in ("fixed", "rtl"):
            assert cli(*command, "--classes", 2, "--engine", engine, "-o", f"{engine}.npy").status == 0
        assert np.array_equal(np.load("rtl.npy"), np.load("fixed.npy"))
        assert len(np.unique(np.load("rtl.npy"))) == 2


@pytest.mark.parametrize("engine", ["float", "fixed"])
@pytest.mark.parametrize("image", [PHOTO[:1, :1], np.full((9, 7), 0.3), 1000 * (TRUTH > 0), TRUTH > 0])
def test_fewer_colours_than_classes_gives_a_label_for_each(cli, engine, image):
    np.save("plain.npy", image)
    assert cli("segment", "plain.npy", "-o", "out.npy", "--engine", engine).status == 0
    colours = np.atleast_3d(image)[..., 0].ravel()
    pairs = set(zip(colours, np.load("out.npy").ravel(), strict=True))
    assert len(pairs) == len(set(colours)) == len(np.unique(np.load("out.npy")))


def test_overlay_and_tables(cli, folder):
    np.save("deep.npy", PHOTO * np.uint16(257))
    cli("segment", "photo.png", "-o", "a.png", "--classes", 3, "--overlay", "seen.png", "--table", "t.csv")
    cli("segment", "deep.npy", "-o", "a.png", "--classes", 3, "--table", "t.json")
    assert np.flatnonzero((read_image("seen.png") == 255).all(axis=(0, 2))).tolist() == [16, 32]
    rows = list(csv.DictReader((folder / "t.csv").read_text().splitlines()))
    assert [(row["area"], row["left"], row["neighbours"]) for row in rows] == [
        ("512", "0", "1"),
        ("512", "16", "0 2"),
        ("512", "32", "1"),
    ]
    first = json.loads((folder / "t.json").read_text())[0]
    assert np.allclose(first["mean_colour"], 257 * PHOTO[:, :16].mean(axis=(0, 1)))


def table(path):
    with open(path, newline="", encoding="utf-8") as file:  # noqa: PTH123
        return json.load(file) if path.endswith(".json") else list(csv.DictReader(file))


VALID = np.arange(32)[:, None] >= np.full(48, 8)


@pytest.mark.parametrize(
    "words",
    [
        "photo.png --mask mask.png",
        "photo.png --mask mask.jpg --engine fixed",
        "photo.png --mask mask.tif",
        pytest.param("photo.png --mask mask.png --engine rtl --stages 1", marks=pytest.mark.slow),
        "photo.png --mask cut-out.png",
        "photo.png --mask indexed.png",
        "gaps.npy --no-data -3.4028235e38",
        "tagged.tif",
    ],
)
def test_pixels_with_no_data_are_255_and_in_no_table(cli, words):
    Image.fromarray(VALID).save("mask.png")
    Image.fromarray(np.uint8(250 * VALID + 3)).save("mask.jpg")
    tifffile.imwrite("mask.tif", VALID)
    Image.fromarray(np.uint8(np.dstack([0 * PHOTO, 255 * VALID]))).save("cut-out.png")
    write_labels("indexed.png", VALID)
    np.save("gaps.npy", np.where(VALID[..., None], PHOTO, np.finfo("f4").min))
    gaps = np.where(VALID[..., None], PHOTO, np.float32(np.nan))
    tifffile.imwrite("tagged.tif", gaps, photometric="rgb", extratags=[(42113, "s", 0, "nan", True)])
    outputs = ["-o", "a.png", "--table", "t.csv", "--object-table", "o.csv", "--overlay", "seen.png"]
    ran = cli("segment", *words.split(), "--classes", 3, *outputs, "--json")
    assert (ran.status, ran.err, ran.report["masked"]) == (0, "", 8 * 48)
    assert (
        np.array_equal(read_labels("a.png"), np.where(VALID, TRUTH, 255))
        and not read_image("seen.png")[:8].any()
    )
    for rows in (table("t.csv"), table("o.csv")):
        assert [(row["label"], row["area"], row["top"]) for row in rows] == [(k, "384", "8") for k in "012"]
    assert float(table("t.csv")[0]["mean_0"]) == pytest.approx(PHOTO[8:, :16, 0].mean())
    for command in (["segment", "photo.png", "--initial"], ["regularize"]):
        assert cli(*command, "a.png", "-o", "b.npy").status == 0
        assert np.array_equal(np.load("b.npy"), read_labels("a.png"))


def test_a_tables_colours_are_the_images_own_past_a_models_range(cli):
    np.save("dim.npy", PHOTO * np.uint16(3) + 1)
    np.save("bright.npy", np.full((4, 4, 3), 3000, np.uint16))
    cli("segment", "dim.npy", "-o", "a.png", "--classes", 3, "--save-model", "m.json")
    cli("segment", "bright.npy", "-o", "a.png", "--model", "m.json", "--table", "t.json")
    assert [(row["label"], row["mean_colour"]) for row in table("t.json")] == [(2, [3000] * 3)]


@pytest.mark.parametrize("kind", ["csv", "json"])
def test_class_names_stay_text_in_every_file(cli, folder, kind):
    names = ['belt, "wet" 100%\r\n', "=1+1", "größe"]
    classes = [
        {"name": name, "mean": mean, "variance": 36} for name, mean in zip(names, MEANS.tolist(), strict=True)
    ]
    (folder / "m.json").write_text(json.dumps({"version": 1, "classes": classes}))
    tables = ["--table", f"t.{kind}", "--object-table", f"o.{kind}"]
    ran = cli(
        "segment",
        "photo.png",
        "-o",
        "a.png",
        "--model",
        "m.json",
        "--save-model",
        "n.json",
        *tables,
        "--json",
    )
    assert ran.report["model"]["names"] == names == [each["name"] for each in table("n.json")["classes"]]
    with Image.open("a.png") as labels:
        assert json.loads(labels.text["Description"])["names"] == {str(k): n for k, n in enumerate(names)}
    names[1] = "'" * (kind == "csv") + names[1]
    assert [row["name"] for row in table(f"t.{kind}")] == [row["name"] for row in table(f"o.{kind}")] == names


def test_the_object_table_takes_a_least_area_and_a_connectivity(cli):
    image = np.zeros((24, 24), np.uint8)
    image[2:8, 2:8] = image[8:14, 8:14] = image[18:21, 18:21] = 200
    np.save("50% a,b.npy", image)
    common = ("segment", "50% a,b.npy", "-o", "a.png", "--classes", 2, "--smoothness", 0.1)
    cli(*common, "--object-table", "o.json", "--min-area", 10)
    place = {"file": "50% a,b.npy", "frame": 0, "label": 1, "area": 72, "x": 7.5, "y": 7.5}
    assert table("o.json")[1:] == [place | {"left": 2, "top": 2, "right": 14, "bottom": 14}]
    cli(*common, "--object-table", "o.csv", "--connectivity", 4)
    assert [row["area"] for row in table("o.csv")] == ["495", "36", "36", "9"]
    cli(*common, "--object-table", "o.json", "--min-area", 9999)
    assert table("o.json") == [] and "--min-area has no effect" in cli(*common, "--min-area", 2).err


def test_pyramid_levels(cli):
    cli("segment", "photo.png", "-o", "a.npy", "--method", "pyramid", "--classes", 3, "--save-levels", "up")
    for level in range(3):
        assert np.array_equal(np.load(f"up/a-level{level}.npy"), TRUTH[:: 2**level, :: 2**level])


def test_an_edited_model_renames_the_labels(cli, folder):
    cli("segment", "photo.png", "-o", "a.png", "--classes", 3, "--save-model", "model.json")
    model = json.loads((folder / "model.json").read_text())
    model["classes"].reverse()
    (folder / "model.json").write_text(json.dumps(model))
    assert cli("segment", "photo.png", "-o", "b.png", "--model", "model.json").status == 0
    assert np.array_equal(read_labels("b.png"), 2 - TRUTH)
    assert cli("segment", "photo.png", "-o", "b.png", "--model", "model.json", "--classes", 5).refused(
        "has 3"
    )


@pytest.mark.parametrize("engine", ["float", "fixed"])
def test_a_model_of_deep_data_serves_a_crop_of_another_range(cli, engine):
    deep = np.random.default_rng(2).normal(np.array([9000, 30000, 52000])[TRUTH], 900).astype(np.uint16)
    Image.fromarray(deep).save("whole.png")
    Image.fromarray(deep[:, 16:]).save("bright.png")
    cli("segment", "whole.png", "-o", "a.png", "--classes", 3, "--save-model", "model.json")
    cli("segment", "bright.png", "-o", "b.png", "--model", "model.json", "--engine", engine)
    assert np.array_equal(read_labels("b.png"), TRUTH[:, 16:])


def test_a_users_start_and_edges_reach_the_lattice(cli):
    rng = np.random.default_rng(3)
    probabilities = rng.dirichlet(np.ones(3), TRUTH.shape)
    start, edges = probabilities.argmax(axis=2).astype(np.uint8), rng.random(TRUTH.shape) < 0.4
    np.save("start.npy", probabilities)
    Image.fromarray(start).save("start.png")
    Image.fromarray(edges).convert("RGB").save("edges.png")
    for name, initial in (("start.npy", probabilities), ("start.png", start)):
        cli(
            "segment", "photo.png", "-o", "a.png", "--method=boundary", "--initial", name, "--edges=edges.png"
        )
        expected = latticeseg.segment(PHOTO, method="boundary", initial=initial, edges=edges).labels
        assert np.array_equal(read_labels("a.png"), expected)


def test_a_config_saved_beside_a_model_runs_again(cli, folder):
    assert cli("segment", "photo.png", "-o", "a.png", "--classes", 2, "--save-model", "m.json").status == 0
    common = ("segment", "photo.png", "-o", "b.png", "--model", "m.json", "--json")
    assert cli(*common, "--save-config", "c.toml").status == 0
    assert cli(*common, "--config", "c.toml").report["classes"] == 2


def test_fewer_classes_than_the_initial_labels_are_refused(cli, folder):
    assert cli("segment", "photo.png", "-o", "five.png", "--classes", 5).status == 0
    ran = cli("segment", "photo.png", "-o", "a.png", "--initial", "five.png", "--classes", 3)
    assert ran.refused("classes is 3")


def test_flags_beat_the_config_which_beats_the_preset(cli, folder):
    (folder / "in.toml").write_text('preset = "paper"\nconverge = false\nstages = 3\nclasses = 5\n')
    common = ("segment", "photo.png", "-o", "a.png", "--json")
    first = cli(*common, "--config", "in.toml", "--classes", 2, "--save-config", "out.toml").report
    assert (first["classes"], first["iterations"]) == (2, 3)
    assert 'weights = "paper"' in (folder / "out.toml").read_text()
    assert cli(*common, "--config", "out.toml").report["energies"] == first["energies"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("absent.png -o a.png", "absent.png: No such file"),
        ("text.png -o a.png", "not an image"),
        ("nan.npy -o a.png", "NaN"),
        ("photo.png -o photo.png", "also an input"),
        ("photo.png -o a.png --overlay ./photo.png", "also an input"),
        ("photo.png -o a.png --overlay a.png", "another output"),
        ("photo.png -o a.png --config text.png", "not a TOML config"),
        ("photo.png -o a.png --model text.png", "not a JSON class model"),
        ("photo.png -o a.jpg", ".png, .npy"),
        ("photo.png -o text.png/a.png", "not a folder"),
        ("photo.png nan.npy -o a.png", "name a folder"),
        ("photo.png -o a.png --classes 17", "from 2 to 16"),
        ("photo.png -o a.png --classes many", "from 2 to 16"),
        ("photo.png -o a.png --method best", "one of mrf"),
        ("photo.png -o a.png --clases 3", "--clases"),
        ("photo.png -o a.png --save-levels up", "--method pyramid"),
        ("photo.png", "-o"),
        ("photo.png -o a.png --mask nan.npy", "the image's shape"),
        ("photo.png -o a.png --no-data none", "must be a number"),
        ("photo.png -o a.png --object-table o.txt", ".csv, .json"),
        ("photo.png -o a.png --object-table t.csv --table t.csv", "another output"),
    ],
)
def test_bad_input_gets_one_line_and_changes_no_file(cli, folder, arguments, words):
    (folder / "text.png").write_text("some text")
    np.save("nan.npy", np.array([[1, np.nan]]))
    before = {path: path.read_bytes() for path in folder.iterdir()}
    ran = cli("segment", *arguments.split())
    assert ran.refused(words) and not ran.out, ran
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize("engine", ["float", "fixed"])
def test_regularize_removes_a_speck_and_keeps_values_and_colours(cli, engine):
    clean = (3 + 4 * TRUTH).astype(np.uint8)
    specked = clean.copy()
    specked[9, 9] = 11
    mask = Image.fromarray(specked)
    mask.putpalette(bytes(range(36)))
    mask.save("mask.png")
    ran = cli("regularize", "mask.png", "-o", "smooth.png", "--engine", engine, "--json")
    assert ran.report["changed"] == 1
    assert np.array_equal(read_labels("smooth.png"), clean)
    assert read_image("smooth.png")[0, 0].tolist() == [9, 10, 11]
    assert cli("regularize", "mask.png", "-o", "mask.png").refused("also an input")


@pytest.mark.parametrize("engine", ["float", "fixed", "rtl"])
def test_no_iterations_change_nothing(cli, engine):
    rough = np.random.default_rng(0).integers(0, 3, (12, 12))
    np.save("rough.npy", rough)
    ran = cli("regularize", "rough.npy", "-o", "same.npy", "--regularize", 0, "--engine", engine, "--json")
    assert ran.report["iterations"] == 0 and np.array_equal(np.load("same.npy"), rough)


def test_regions_can_go_without_regularising_and_a_regularizer_core_cannot(cli):
    write_image("photo.png", data.astronaut()[::8, ::8])
    for count in ("0", "20", "auto"):
        cli("segment", "photo.png", "-o", f"{count}.npy", "--method", "regions", "--regularize", count)
    assert np.array_equal(np.load("auto.npy"), np.load("20.npy"))
    assert not np.array_equal(np.load("0.npy"), np.load("20.npy"))
    assert cli("verilog", "-o", "ip", "--core", "regularizer", "--regularize", 0).refused("an iteration")
