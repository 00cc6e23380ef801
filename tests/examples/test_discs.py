import runpy
from pathlib import Path

import numpy as np

from latticeseg.images import read_image


def test_the_lattice_clears_the_specks(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.argv", ["discs.py", str(tmp_path / "out.png")])
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "discs.py"), run_name="__main__")
    picture = read_image(tmp_path / "out.png")
    start, final = picture[:, 264:520], picture[:, 528:]
    start_changes, final_changes = (np.diff(panel, axis=1).any(axis=2).sum() for panel in (start, final))
    assert 0 < final_changes < start_changes / 3
