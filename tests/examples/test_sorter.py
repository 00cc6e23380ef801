import re
import subprocess
import sys
from pathlib import Path

import pytest

from latticeseg.images import read_image
from latticeseg.palette import PALETTE

SORTER = Path(__file__).parents[2] / "examples" / "sorter"


def run(script, *arguments):
    ran = subprocess.run([sys.executable, SORTER / script, *arguments], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


def test_the_last_panel_rejects_the_scrap_of_plastic(tmp_path):
    run("panels.py", tmp_path / "panels.png")
    last = read_image(tmp_path / "panels.png")[:, -166:]
    assert (last[98:110, 10:20] == PALETTE[255]).all()


@pytest.mark.slow
def test_each_mouldy_apple_is_ejected_once_and_no_other():
    assert run("simulate.py") == "apples: 16, hits: 8, misses: 0, needless: 0\n"


@pytest.mark.slow
def test_it_builds_a_bitstream_that_meets_both_clocks(tmp_path):
    clocks = re.findall(r"([\d.]+) MHz", run("build.py", tmp_path))
    assert len(clocks) == 2 and min(map(float, clocks)) > 25
    assert (tmp_path / "latticeseg_top.bit").stat().st_size > 100_000
