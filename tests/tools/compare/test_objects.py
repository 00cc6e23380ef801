import numpy as np
import pytest

from latticeseg_tools.compare.objects import object_changes


def test_objects_are_kept_reshaped_lost_or_new():
    floating = np.full((60, 60), 7, np.uint8)
    floating[2:12, 2:12] = floating[20:25, 2:6] = floating[30:33, 30:34] = floating[50, 50] = 255
    floating[[40, 41], [10, 11]] = 0  # Corners join.
    fixed = floating.copy()
    fixed[12, 2:7] = 255  # 100 pixels become 105.
    fixed[20, 2], fixed[25, 2] = 7, 255  # 20 pixels stay 20.
    fixed[30:33, 30:34] = 0  # The same place under another label is another object.
    fixed[50, 50] = 7

    changes = object_changes(floating, fixed)
    assert {
        least: (f.objects, f.reshaped, f.lost, f.new, f.area_change) for least, f in changes.by_area.items()
    } == {
        1: (2, 0, 1, 0, 0),
        10: (2, 1, 1, 1, 0),
        100: (1, 1, 0, 0, 5),
        1000: (1, 1, 0, 0, 4),
    }
    twice = (changes + changes).overall
    assert (twice.objects, twice.changed, twice.most_change) == (12, 10, 0.05)
    assert twice.mean_change == pytest.approx(9 / (3600 - 12 - 1 - 2))


def test_an_object_that_splits_in_half_is_lost():
    floating = np.ones((1, 9), np.uint8)
    fates = object_changes(floating, floating * (np.arange(9) != 4)).overall
    assert (fates.reshaped, fates.lost, fates.new, fates.mean_change) == (0, 1, 3, None)
