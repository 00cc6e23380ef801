import argparse
from pathlib import Path

import numpy as np
import pytest
from skimage import data

from latticeseg.images import write_image, write_labels
from latticeseg.params import OPTIONS, Params
from latticeseg.segmentation import plan, run
from latticeseg_tools.arguments.needs import idle_flags
from latticeseg_tools.arguments.shared import flag

PHOTO = data.astronaut()[::12, ::12]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_image("a.png", PHOTO)
    write_labels("map.png", PHOTO[..., 0] // 100)


@pytest.mark.parametrize(
    ("line", "notes"),
    [
        ("segment a.png --levels 5", ["--levels has no effect without --method pyramid"]),
        ("segment a.png --method regions --classes=3", ["--classes has no effect with --method regions"]),
        ("segment a.png --edge-threshold 0.1 --no-control", ["--edge-threshold has", "--no-control has"]),
        ("segment a.png --cost-bits 4", ["float engine"]),
        ("segment a.png --patience 4 --network competitive", ["--converge", "--regularize"]),
        ("segment a.png --cost-bits 4 --engine fixed --converge --patience 4", []),
        ("segment a.png --lanes 4 --save-config core.toml", []),
        ("segment a.png --method regions --size-weight 0", []),
        ("regularize map.png --stages 3 --image a.png --size-weight 0", ["label map", "--gradient-weight"]),
        ("compare a.png --board ulx3s --max-iterations 9 --lanes 2", ["--sweep"]),
    ],
)
def test_each_flag_that_cannot_act_gets_a_line(cli, line, notes):
    ran = cli(*line.split(), *([] if "compare" in line else ["-o", "out.png"]))
    lines = [shown for shown in ran.err.splitlines() if shown.startswith("latticeseg:")]
    assert ran.status == 0 and len(lines) == len(notes)
    assert all(note in shown for note, shown in zip(notes, lines, strict=True))


def test_keys_of_a_config_get_none(cli):
    Path("all.toml").write_text("levels = 5\nlanes = 4")
    assert cli("segment", "a.png", "-o", "out.png", "--config", "all.toml").err == ""


def another_value(name):
    kind, option = OPTIONS[name]
    legal = option.choices or option.bounds or (False, True)
    return next(kind(value) for value in legal if value not in (getattr(Params, name), "auto"))


@pytest.mark.parametrize("engine", ["float", "fixed"])
@pytest.mark.parametrize("method", OPTIONS["method"][1].choices)
def test_what_is_said_to_have_no_effect_changes_no_label(engine, method):
    args = argparse.Namespace(command="segment", engine=engine, inputs=["a.png"], scheduler=None)
    idle = {}
    for name in OPTIONS:
        args.typed = [flag(name)]
        if list(idle_flags(args, Params(method=method))):
            idle[name] = another_value(name)
    plain, changed = (run(plan(PHOTO, Params(method=method, **more)), engine) for more in ({}, idle))
    assert len(idle) > 20 and np.array_equal(plain.labels, changed.labels)
