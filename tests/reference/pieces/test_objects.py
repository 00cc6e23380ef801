import tracemalloc

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from latticeseg import LatticesegError, objects
from latticeseg.pieces.objects import object_sums


def by_opencv(labels, connectivity, shown=True):
    rows = []
    for label in np.unique(labels).tolist():
        mask = np.ascontiguousarray((labels == label) & shown, np.uint8)
        _, pieces, boxes, centres = cv2.connectedComponentsWithStats(mask, connectivity=connectivity)
        firsts = dict(zip(*np.unique(pieces, return_index=True), strict=True))
        for piece in range(1, len(boxes)):
            left, top, width, height, area = boxes[piece].tolist()
            rows.append(
                (firsts[piece], (label, area, left, top, left + width, top + height, *centres[piece]))
            )
    return [row for _, row in sorted(rows)]


def test_a_small_map():
    found = objects([[0, 0, 255], [7, 255, 255], [0, 7, 0]])
    assert found.dtype.names == ("label", "area", "left", "top", "right", "bottom", "x", "y")
    assert found.tolist() == [
        (0, 2, 0, 0, 2, 1, 0.5, 0),
        (255, 3, 1, 0, 3, 2, 5 / 3, 2 / 3),
        (7, 2, 0, 1, 2, 3, 0.5, 1.5),
        (0, 1, 0, 2, 1, 3, 0, 2),
        (0, 1, 2, 2, 3, 3, 2, 2),
    ]


@given(
    height=st.integers(1, 12),
    width=st.sampled_from([1, 2, 31, 63, 64, 65, 128, 130, 200]),
    share=st.sampled_from([0.02, 0.4, 0.9]),
    hidden=st.sampled_from([0, 0.2]),
    connectivity=st.sampled_from([4, 8]),
    seed=st.integers(0, 999),
)
def test_any_map_gives_opencvs_statistics(height, width, share, hidden, connectivity, seed):
    random = np.random.default_rng(seed)
    labels = (random.random((height, width)) < share) * random.integers(1, 3, (height, width), np.uint8)
    shown = random.random(labels.shape) >= hidden
    expected = by_opencv(labels, connectivity, shown)
    masked = np.ma.masked_array(labels, ~shown)
    assert objects(masked, connectivity=connectivity).tolist() == expected
    assert objects(masked, 3, connectivity).tolist() == [row for row in expected if row[1] >= 3]


@pytest.mark.parametrize("dtype", ["?", "i1", ">u2", "i4", "i8", "u8"])
def test_any_integer_type_and_layout(dtype):
    limits = (0, 1) if dtype == "?" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    labels = np.array(limits, dtype)[np.random.default_rng(0).integers(0, 2, (70, 9))]
    for view in (labels, labels.T, labels[::-1, ::2]):
        assert objects(view).tolist() == by_opencv(view, 8)
    assert labels.flags.writeable


def test_a_checkerboard_and_an_empty_map():
    board = np.indices((200, 300)).sum(axis=0) % 2 == 0
    assert objects(board)["area"].tolist() == [30_000, 30_000]
    singles = objects(board, connectivity=4)
    assert np.array_equal(singles["y"] * 300 + singles["x"], np.arange(60_000))
    assert len(objects(board[:0])) == len(objects(board[:, :0])) == 0


def test_sums_are_exact_and_memory_follows_the_runs():
    labels = np.zeros((3000, 4001), np.uint8)
    objects(labels[:9])
    tracemalloc.start()
    (sums,) = object_sums(labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (sums["sum_x"], sums["sum_y"]) == (3000 * sum(range(4001)), 4001 * sum(range(3000)))
    assert peak < 40 * len(labels)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([np.zeros((4, 4))], "integers or booleans"),
        ([np.zeros((4, 4, 3), int)], r"\(H, W\)"),
        ([[[1], [1, 2]]], "rectangular"),
        ([[[1]], -1], "min_area"),
        ([[[1]], 1, 6], "4 or 8"),
        ([np.broadcast_to(True, (10**5, 10**5))], "past the limit"),
    ],
)
def test_refusals(arguments, words):
    with pytest.raises(LatticesegError, match=words):
        objects(*arguments)
