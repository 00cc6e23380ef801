import itertools
import tomllib
from xml.etree import ElementTree

import numpy as np
import pytest
from skimage import data

import latticeseg
from latticeseg.images import write_image
from latticeseg.params import Params
from latticeseg_hdl.video.rasters import VideoTiming
from latticeseg_tools.fpga.video import needed_mhz

PHOTO = data.astronaut()[::12, ::12]


@pytest.fixture
def photo(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_image("photo.png", PHOTO)
    return "photo.png"


@pytest.mark.parametrize(
    ("mode", "lanes", "mhz"),
    [("480p60", 1, 25.2), ("720p60", 1, 74.25), ("1080p60", 2, 74.25), ("2160p120", 8, 148.5)],
)
def test_standard_modes_need_their_published_pixel_clocks(mode, lanes, mhz):
    assert needed_mhz(VideoTiming.parse(mode), Params(lanes=lanes, cost_unit="multipliers")) == mhz


def test_a_drain_longer_than_the_blanking_needs_a_faster_clock():
    assert needed_mhz(VideoTiming.parse("720p60"), Params(stages=64)) > 74.25


def test_the_chosen_design_is_the_cheapest_that_agrees(cli, photo, tmp_path):
    ran = cli("explore", photo, "--board", "ulx3s", "--video", "1080p60", "--min-agreement", "98%", "--json")
    chosen, designs = ran.report["chosen"], ran.report["designs"]
    assert chosen["price"] == min(design["price"] for design in designs if design["agreement"] >= 0.98)
    assert chosen["options"]["lanes"] == 2 and {1, 2, 32} <= {
        design["options"]["stages"] for design in designs
    }

    config = tomllib.loads((tmp_path / "ulx3s-1080p60.toml").read_text())
    del config["version"]
    fixed = latticeseg.segment(PHOTO, engine="fixed", **config)
    settled = latticeseg.segment(PHOTO, stages=100)
    assert chosen["agreement"] == np.mean(fixed.labels == settled.labels)
    estimated = cli("estimate", "--board", "ulx3s", "--config", "ulx3s-1080p60.toml", "--json").report
    assert estimated["fits"] and {name: estimated[name] for name in chosen["cost"]} == chosen["cost"]
    assert len(ElementTree.parse("ulx3s-1080p60.svg").findall(".//{*}circle")) > len(designs)

    (tmp_path / "ulx3s-1080p60.svg").write_text("<svg>mine</svg>")
    assert cli("explore", photo, "--board", "ulx3s", "--video", "1080p60").refused(
        "1080p60.svg", "--overwrite"
    )


@pytest.mark.slow
def test_the_search_chooses_what_pricing_every_design_would(cli, photo):
    asked = ["explore", photo, "--board", "icebreaker", "--video", "320x240p30", "--mean-fraction-bits", 1]
    asked += ["--channels", 1]
    chosen = cli(*asked, "--min-agreement", "97%", "-o", "all.toml", "--json").report["chosen"]
    singles = (
        cli(*asked, "--stages", n, "--activation-bits", a, "--cost-bits", c, "-o", "one.toml", "--json")
        for n, a, c in itertools.product((1, 2, 3, 4), (1, 2), range(3, 9))
    )
    designs = [ran.report["chosen"] for ran in singles if ran.status == 0]
    assert chosen == min(
        (each for each in designs if each["agreement"] >= 0.97), key=lambda each: each["price"]
    )


def test_a_core_that_the_link_cannot_serve_is_priced_alone(cli, photo):
    pinned = ["--stages", 1, "--activation-bits", 1, "--cost-bits", 4, "--mean-fraction-bits", 1, "--camera"]
    cost = cli("explore", photo, "--board", "ulx3s", "--video", "480p60", *pinned, "--json").report["chosen"][
        "cost"
    ]
    alone = cli(
        "estimate", "--board", "ulx3s", "--core-only", "--config", "ulx3s-480p60.toml", "--json"
    ).report
    assert cost == {name: alone[name] for name in cost}


def test_given_options_stay_and_an_unreachable_agreement_fails(cli, photo, tmp_path):
    asked = ["explore", photo, "--board", "ecpix5", "--video", "720p60", "--stages", 1, "--cost-bits", 2]
    ran = cli(*asked, "--min-agreement", 1, "--json")
    assert ran.status == 1 and not list(tmp_path.glob("*.toml"))
    assert {(each["options"]["stages"], each["options"]["cost_bits"]) for each in ran.report["designs"]} == {
        (1, 2)
    }
    assert "none reaches 99.50%" in cli(*asked).out and list(tmp_path.glob("*.toml"))


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("--video 2160p120", "keeps up"),
        ("--video 1080p60 --stages 32", "fits"),
        ("--video 480p60 --converge", "stream core"),
        ("--video 480p60 -o photo.png", ".toml"),
    ],
)
def test_refusals(cli, photo, words, named):
    assert cli("explore", photo, "--board", "icebreaker", *words.split()).refused(named)
