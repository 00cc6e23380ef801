import numpy as np

from latticeseg.images import write_image


def test_every_method_is_scored_against_the_truth(cli, tmp_path):
    ink = np.indices((90, 120)).sum(axis=0) % 20 < 4
    write_image(tmp_path / "set/images/a.png", np.where(ink, 40, 220).astype(np.uint8))
    write_image(tmp_path / "set/truth/a.png", 255 * (ink & (np.arange(120) < 60)).astype(np.uint8))
    report = cli("bench", "real", "--quick", "--data", tmp_path, "--json").report["real"]["set"]
    for method in ("float", "fixed", "otsu", "sauvola", "isauvola"):
        assert abs(report[method]["dice"] - 2 / 3) < 0.01 and abs(report[method]["median_area"] - 2) < 0.05
    assert cli("bench", "real", "--data", tmp_path / "set/images").status == 2
