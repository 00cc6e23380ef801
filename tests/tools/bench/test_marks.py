import numpy as np

from latticeseg.images import write_image, write_labels


def test_every_method_is_scored_on_the_scored_pixels_alone(cli, tmp_path):
    y, x = np.indices((64, 96))
    photo = np.random.default_rng(0).normal(np.where((x < 48)[..., None], (200, 60, 60), (60, 60, 200)), 5)
    write_image(tmp_path / "images/a.png", photo.astype(np.uint8))
    write_image(tmp_path / "truth/a.png", np.array([255, 0, 128, 0, 0, 0], np.uint8)[x // 16])
    for kind in ("sparse", "dense"):
        write_labels(tmp_path / kind / "a.png", (1 + x // 48) * (y % 16 == 8))
    report = cli("bench", "marks", "--data", tmp_path, "--json").report["marks"]
    assert [report["dense"][name]["iou"] for name in ("float", "fixed", "grabcut")] == [0.5] * 3
    assert set(report["taught_core_iou"].values()) == {0.5}
