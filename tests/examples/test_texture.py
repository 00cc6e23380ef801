import re
import runpy
from pathlib import Path

from latticeseg.images import read_image


def test_gabor_features_separate_what_grey_levels_cannot(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["texture.py", str(tmp_path / "out.png")])
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "texture.py"), run_name="__main__")
    by_grey, by_texture = map(float, re.findall(r"([\d.]+)%", capsys.readouterr().out))
    assert by_grey > 30
    assert by_texture < 10
    assert read_image(tmp_path / "out.png").shape == (384, 768, 3)
