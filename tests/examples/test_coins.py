import runpy
import sys
from pathlib import Path

import numpy as np
from scipy import ndimage

from latticeseg.images import read_image
from latticeseg.palette import PALETTE


def test_the_last_panel_shows_all_24_coins(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["coins.py", str(tmp_path / "coins.png")])
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "coins.py"), run_name="__main__")
    coins = (np.hsplit(read_image(tmp_path / "coins.png"), 3)[2] == PALETTE[2]).all(axis=2)
    assert np.count_nonzero(np.bincount(ndimage.label(coins)[0].ravel())[1:] > 500) == 24
