import numpy as np
import pytest
from PIL import Image, ImageDraw

from latticeseg import LatticesegError, segment, train

X = np.indices((64, 96))[1]
TRUTH = 1 + X // 32
IMAGE = np.random.default_rng(0).normal(60 * TRUTH, 5).astype(np.uint8)
BRUSHES = [(230, 20, 20), (20, 200, 40), (30, 40, 240)]


def painted(mode, ground, inks, zoom=1):
    """A slanted stroke in each class. With `zoom`, its rim is soft."""
    layer = Image.new(mode, (96 * zoom, 64 * zoom), ground)
    for k, ink in enumerate(inks):
        ends = np.array([8 + 32 * k, 8, 24 + 32 * k, 56]) * zoom
        ImageDraw.Draw(layer).line(ends.tolist(), ink, 7 * zoom)
    return layer.resize((96, 64), Image.Resampling.LANCZOS) if zoom > 1 else layer


def indexed():
    layer = painted("P", 0, [1, 2, 3])
    layer.putpalette([255, 255, 255, *np.ravel(BRUSHES[::-1]).tolist()])
    return layer


SAVED = {
    "numbers.png": (painted("L", 0, [1, 2, 3]), (1, 2, 3)),
    "numbers-as-colour.png": (painted("L", 0, [1, 2, 3]).convert("RGB"), (1, 2, 3)),
    "deep.png": (painted("I;16", 0, [1, 300, 1000]), (1, 300, 1000)),
    "indexed.png": (indexed(), (1, 2, 3)),
    "greys.png": (painted("L", 0, [85, 170, 255]), (85, 170, 255)),
    "on-black.png": (painted("RGB", 0, BRUSHES), (1, 2, 3)),
    "on-black.gif": (painted("RGB", 0, BRUSHES), (1, 2, 3)),
    "soft.png": (painted("RGB", 0, BRUSHES, 4), (1, 2, 3)),
    "soft.jpg": (painted("RGB", 0, BRUSHES, 4), (1, 2, 3)),
    "layer.png": (painted("RGBA", (255, 255, 255, 0), BRUSHES), (1, 2, 3)),
    "soft-layer.png": (painted("RGBA", 0, BRUSHES, 4), (1, 2, 3)),
    "faint-layer.png": (painted("RGBA", 0, [(*brush, 100) for brush in BRUSHES]), (1, 2, 3)),
}


@pytest.mark.parametrize("name", SAVED)
def test_strokes_teach_the_same_however_they_were_saved(name, tmp_path):
    layer, labels = SAVED[name]
    layer.save(tmp_path / name)
    found = segment(IMAGE, model=train(IMAGE, tmp_path / name)).labels
    assert (found == np.array(labels)[TRUTH - 1]).all()


def test_a_colour_means_one_class_in_every_image():
    layers = [np.array(painted("RGB", 0, inks)) for inks in ([0, 0, BRUSHES[2]], BRUSHES[:2])]
    model = train([IMAGE, IMAGE], layers)
    assert model.names == ("#e61414", "#14c828", "#1e28f0")
    np.testing.assert_allclose(model.means[:, 0], [60, 120, 180], atol=2)


def test_strokes_that_were_saved_on_the_photo_are_refused():
    photo = np.random.default_rng(0).integers(0, 256, (64, 96, 3), np.uint8)
    with pytest.raises(LatticesegError, match="layer alone"):
        train(IMAGE, photo)
