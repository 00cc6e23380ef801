import base64
import dataclasses
import html
import itertools
import json
import re
import zlib
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage
from skimage import data

import latticeseg
from latticeseg.discs import make_discs
from latticeseg.fixed.shading import Grid, even_out
from latticeseg.images import write_image, write_labels
from latticeseg.metrics import pixel_error
from latticeseg_tools.compare import view
from latticeseg_tools.compare.agreement import Agreement
from latticeseg_tools.compare.goal import Goal
from latticeseg_tools.compare.signals import Ranges
from latticeseg_tools.output import wording

PHOTO = data.astronaut()[::10, ::8]
COARSE = {"cost_bits": 3, "stages": 5}
COARSE_FLAGS = ["--cost-bits", 3, "--stages", 5]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_image("photo.png", PHOTO)


def both(image=PHOTO, **options):
    return [
        latticeseg.segment(image, engine=engine, history=True, **options) for engine in ("float", "fixed")
    ]


def pictures(page):
    """The first view's description, and its frames as pairs of label maps."""
    shown = json.loads(re.search(r'<script type="application/json">(.*?)</script>', page)[1])
    *changes, last = (
        np.frombuffer(zlib.decompress(base64.b64decode(text)), np.uint8) for text in shown["frames"]
    )
    frames = (*(change ^ last for change in changes), last)
    return shown, [frame.reshape(2, shown["height"], -1) for frame in frames]


def test_the_figures_are_those_of_the_two_engines(cli):
    ran = cli("compare", "photo.png", *COARSE_FLAGS, "-o", "report.html", "--json")
    floating, fixed = both(**COARSE)
    same = floating.labels == fixed.labels
    (image,) = ran.report["images"]
    assert json.loads(Path("report.json").read_text()) == ran.report
    assert ran.report["agreement"] == same.mean() < 1

    edge = ndimage.maximum_filter(floating.labels, 3) != ndimage.minimum_filter(floating.labels, 3)
    masks = [edge, ~edge, *(floating.labels == k for k in range(4))]
    tallies = [image["agreement"]["boundary"], image["agreement"]["interior"], *image["agreement"]["classes"]]
    assert [tally["agreement"] for tally in tallies] == [same[mask].mean() for mask in masks]

    assert (image["float_energy"], image["fixed_energy"]) == (floating.energies, fixed.energies)
    states = list(zip([floating.start, *floating.history], [fixed.start, *fixed.history], strict=True))
    differing = [np.count_nonzero(a.labels != b.labels) for a, b in states]
    assert image["differing"] == differing and image["parting_iteration"] == np.flatnonzero(differing)[0]
    _, frames = pictures(Path("report.html").read_text())
    assert np.array_equal(frames, [(a.labels, b.labels) for a, b in states])


def test_the_causes(cli):
    causes = cli("compare", "photo.png", *COARSE_FLAGS, "--json").report["totals"]["causes"]
    ladder = [
        latticeseg.segment(PHOTO, model=latticeseg.segment(PHOTO).model, **options).labels
        for options in (
            {"converge": True, "update": "normalize"},
            {"converge": True},
            {"stages": 100},
            COARSE,
        )
    ] + [latticeseg.segment(PHOTO, engine="fixed", **COARSE).labels]
    assert list(causes) == ["ideal", "update rule", "frozen class model", "fixed stages", "quantisation"]
    assert [rung["changed"] for rung in causes.values()][1:] == [
        (a != b).sum() for a, b in itertools.pairwise(ladder)
    ]
    assert causes["quantisation"]["from_ideal"] == (ladder[0] != ladder[-1]).sum()

    paper = cli("compare", "photo.png", "--preset", "paper", "--max-iterations", 6, "--json").report
    assert not any(rung["changed"] for rung in list(paper["totals"]["causes"].values())[:-1])


def test_ranges_and_saturation():
    signals = Ranges()
    signals.probe("cost", np.array([3, 63, 64, 900]), 63)
    signals.probe("cost", np.array([2, 5]), 63)
    signals.probe("excess", np.array([0, 9]), 255)
    assert vars(signals["cost"]) == {
        "limit": 63, "least": 2, "most": 900, "values": 6, "saturated": 2, "bits": 6, "bits_used": 6,
    }  # fmt: skip
    assert (signals["excess"].bits_used, signals["excess"].saturated) == (4, 0)


def test_throughput_says_what_is_measured(cli):
    *software, hardware = cli("compare", "photo.png", "--mhz", 100, "--json").report["throughput"]
    assert [rate["basis"] for rate in software] == ["measured"] * 2
    assert hardware["basis"] == "derived" and "100 MHz" in hardware["method"]
    height, width, _ = PHOTO.shape
    assert hardware["frames_per_second"] == pytest.approx(100e6 / (width * (height + 8)), rel=0.06)


def test_a_folder_with_truth_and_names_that_stay_text(cli):
    names = ["<img src=x onerror=alert(1)>", "{{7*7}}&amp;\"'é"]
    discs = [make_discs(seed, (40, 50 + seed), 4) for seed in (1, 2)]
    for name, each in zip(names, discs, strict=True):
        write_image(f"photos/{name}.png", each.image)
        write_labels(f"truth/{name}.npy", each.truth)
    report = cli("compare", "photos", "--truth", "truth", "--jobs", 1, "-o", "r.html", "--json").report
    wrong = sum(
        pixel_error(latticeseg.segment(each.image, engine="fixed").labels, each.truth) * each.truth.size
        for each in discs
    )
    assert report["pixels"] == 40 * (51 + 52)
    assert report["truth"]["fixed_error"] == pytest.approx(wrong / report["pixels"])
    page = Path("r.html").read_text()
    assert all(name not in page and name in html.unescape(page) for name in names)
    assert not re.search(r'(src|href)="(?!data:)|url\(|@import', page)


def test_the_sweep_finds_what_trying_every_design_finds(cli):
    write_image("small.png", small := PHOTO[:24, 20:48])
    swept = cli(
        "compare", "small.png", "--stages", 3, "--sweep", "--min-agreement", 99, "-o", "r.html", "--json"
    ).report["sweep"]
    floating = latticeseg.segment(small, stages=3)

    def agreement(**widths):
        fixed = latticeseg.segment(small, engine="fixed", stages=3, model=floating.model, **widths)
        return np.mean(fixed.labels == floating.labels)

    costs = swept["curves"]["cost_bits"]
    assert [point["agreement"] for point in costs] == [agreement(cost_bits=bits) for bits in range(1, 11)]
    assert costs[0]["cost"]["ffs"] < costs[-1]["cost"]["ffs"]
    best = swept["cheapest"]
    assert best["agreement"] == agreement(**best["widths"]) >= 0.99
    ranges = [range(name != "mean_fraction_bits", bits + 1) for name, bits in best["widths"].items()]
    for narrower in list(itertools.product(*ranges))[:-1]:
        assert agreement(**dict(zip(best["widths"], narrower, strict=True))) < 0.99
    assert best["flags"] in re.sub("<.*?>", "", Path("r.html").read_text())

    fewer = [
        best["widths"] | {name: r[-2]} for name, r in zip(best["widths"], ranges, strict=True) if len(r) > 1
    ]
    assert fewer and [(p["widths"], p["agreement"], p["met"]) for p in swept["narrower"]] == [
        (widths, agreement(**widths), False) for widths in fewer
    ]
    assert next(point for point in swept["designs"] if point["met"]) == best


def test_a_sweep_that_fails_shows_how_close_it_came(cli):
    write_image("lit.png", data.coins()[::3, ::3])
    words = "lit.png --method multiscan --stages 1 --shading fit --sweep --min-agreement 1 -o r.html"
    ran = cli("compare", *words.split())
    assert ran.status == 1 and "Closest: --activation-bits" in ran.out
    assert "No bit widths reach 100% agreement" in Path("r.html").read_text()


def test_uneven_light_is_a_cause_of_its_own_and_the_sweep_keeps_it(cli):
    write_image("lit.png", lit := data.coins()[::2, ::2])
    options = {"classes": 4, "method": "multiscan", "shading": "fit", "stages": 1}
    report = cli("compare", "lit.png", *wording.flags(options).split(), "--sweep", "--json").report
    floating, fixed = both(lit, **options)
    even = even_out(lit[..., None], Grid.of(floating.shading), 8)
    between = latticeseg.segment(
        even, model=dataclasses.replace(floating.model, shading=None), method="multiscan", stages=1
    )
    causes = report["totals"]["causes"]
    assert causes["shading"]["changed"] == (between.labels != floating.labels).sum() > 0
    assert causes["quantisation"]["changed"] == (between.labels != fixed.labels).sum()
    assert (
        report["sweep"]["design"]["agreement"]
        == report["agreement"]
        == np.mean(floating.labels == fixed.labels)
    )


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("--method boundary --edge-detector canny", "No core can run this design"),
        ("--regularize 2 --network sequential", "sequential network runs in software only"),
        ("--activation-bits 1", "steps by 1, and float by 0.5"),
    ],
)
def test_the_report_says_what_is_not_as_it_seems(cli, words, said):
    ran = cli("compare", "photo.png", *words.split(), "-o", "r.html")
    page = Path("r.html").read_text()
    assert said in ran.out and said in page
    assert ("bit for bit" in page) == ("No core" not in page)


def test_the_signals_follow_the_evidence_limit_and_the_method(cli):
    def signals(*words):
        report = cli("compare", "photo.png", *words, "--json").report
        assert report["hardware"] and not report["notes"]
        return report["totals"]["signals"]

    limited, free = signals(), signals("--no-robust")
    assert (limited["excess"]["most"], limited["cost"]["saturated"]) == (10 * 16, 0)
    assert free["excess"]["most"] > 10 * 16 and free["cost"]["saturated"]
    assert list(signals("--method", "csnn")) == ["support", "activation"]


def test_labels_need_not_be_numbered_from_zero():
    floating = np.array([[3, 3, 40, 40]], np.uint8)
    one, other = Agreement.of(floating, floating, {7: "rare"}), Agreement.of(floating, floating | 215, {})
    assert [(c.label, c.name, c.pixels, c.differing) for c in (one + other).classes] == [
        (3, "", 4, 2), (7, "rare", 0, 0), (40, "", 4, 2), (215, "", 0, 0), (255, "", 0, 0),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("share", "target", "texts"),
    [
        (0.99519, 0.9952, ("99.519%", "99.52%")),
        (0.9952, 0.9952, ("99.52%", "99.52%")),
        (0.99526, 0.99525, ("99.53%", "99.525%")),
        (0.9949999, 0.995, ("99.49999%", "99.50%")),
        (0.98, 1, ("98.00%", "100%")),
    ],
)
def test_a_figure_never_seems_to_contradict_the_goal(share, target, texts):
    assert (Goal(target).agreement(share), str(Goal(target))) == (texts[0], f"{texts[1]} agreement")
    assert [Goal(None, 0.01).iou_loss(loss) for loss in (0.010004, -1e-6)] == ["0.010004", "0.0000"]


@pytest.mark.parametrize(("wanted", "status"), [("0.5", 0), ("100%", 1)])
def test_min_agreement_sets_the_status(cli, wanted, status):
    assert cli("compare", "photo.png", *COARSE_FLAGS, "--min-agreement", wanted).status == status


@pytest.mark.parametrize("method", ["csnn", "boundary", "multiscan", "pyramid"])
def test_other_methods_with_a_regulariser(cli, method):
    report = cli(
        "compare", "photo.png", "--method", method, "--regularize", 2, "-o", "r.html", "--json"
    ).report
    floating, fixed = both(method=method, regularize=2)
    shown, frames = pictures(Path("r.html").read_text())
    assert shown["captions"][-1] == "regularised" and np.array_equal(
        frames[-1], (floating.labels, fixed.labels)
    )
    assert report["throughput"][-1]["basis"] == "derived"


def test_a_large_image_shows_where_most_labels_differ(cli, monkeypatch):
    monkeypatch.setattr(view, "MAX_SIDE", 16)
    cli("compare", "photo.png", *COARSE_FLAGS, "-o", "r.html")
    shown, frames = pictures(Path("r.html").read_text())
    floating, fixed = (result.labels for result in both(**COARSE))
    assert np.array_equal(frames[-1][1], fixed[shown["top"] :, shown["left"] :][:16, :16])
    assert np.mean(frames[-1][0] != frames[-1][1]) > np.mean(floating != fixed)


def test_one_pixel(cli):
    write_image("dot.png", PHOTO[:1, :1])
    report = cli("compare", "dot.png", "-o", "r.html", "--json").report
    assert report["agreement"] == 1 and report["images"][0]["parting_iteration"] is None


@pytest.mark.parametrize(
    ("share", "text"),
    [(1, "100%"), (0.9951, "99.51%"), (1 - 2e-6, "99.9998%"), (3e-5, "0.003%"), (2.5, "250%")],
)
def test_a_difference_is_never_rounded_away(share, text):
    assert wording.percent(share) == text


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("missing.png", "missing.png"),
        ("photo.png -o photo.png", ".html"),
        ("photo.png --method regions", "lattice method"),
        ("photo.png --min-agreement 101", "percentage"),
        ("photo.png --truth small.png", "2×2"),
        ("photo.png small.png --truth small.png", "not a folder"),
        ("photo.png --truth empty", "photo.png"),
        ("photo.png --max-iou-loss 0.01", "--truth"),
        ("photo.png --truth small.png --max-iou-loss 1", "below 1"),
        ("small.png --truth small.png --ignore-label 0", "every pixel"),
        ("empty", "no images"),
        ("photo.png --config r.json -o r.html", "input"),
    ],
)
def test_refusals(cli, words, named):
    write_labels("small.png", np.zeros((2, 2), np.uint8))
    Path("empty").mkdir()
    Path("r.json").write_text("version = 1")
    assert cli("compare", *words.split()).refused(named)
    assert not Path("r.html").exists()
