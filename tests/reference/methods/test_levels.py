import numpy as np
import pytest

from latticeseg import ClassModel, segment

MODEL = ClassModel(np.array([[100.0], [160.0]]), np.array([[100.0], [100.0]]))


@pytest.mark.parametrize("engine", ["float", "fixed"])
@pytest.mark.parametrize("coarse", [4, 8])
def test_a_coarse_start_fills_a_wide_faint_patch_and_keeps_a_small_clear_thing(engine, coarse):
    image = np.full((96, 96), 100, np.uint8)
    image[24:32, 24:32], image[70:73, 70:73] = 132, 160
    flat, filled = (segment(image, model=MODEL, engine=engine, coarse=cell).labels for cell in (1, coarse))
    assert flat[28, 28] == 1 and not filled[:60].any()
    assert filled[70:73, 70:73].all() and filled.sum() == 9
