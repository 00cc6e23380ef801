import cv2
import numpy as np
import pytest

from latticeseg.fixed.objects import LARGEST_AREA, RECORD, RecordFlag, RecordFormat, frame_records


def by_opencv(labels, connectivity):
    """Each piece's record, after the place of its last pixel."""
    for label in np.unique(labels[labels >= 0]):
        mask = (labels == label).astype(np.uint8)
        count, pieces, boxes, centroids = cv2.connectedComponentsWithStats(mask, connectivity=connectivity)
        for piece in range(1, count):
            left, top, width, height, area = boxes[piece]
            sums = np.rint(centroids[piece] * area)
            yield np.flatnonzero(pieces == piece)[-1], (label, 0, left, width, height, top, area, *sums)


@pytest.mark.parametrize("connectivity", [4, 8])
@pytest.mark.parametrize("shape", [(1, 1), (1, 30), (30, 1), (23, 37)])
@pytest.mark.parametrize("classes", [2, 3, 17])
def test_the_records_are_opencvs_statistics_in_the_order_of_their_last_pixels(connectivity, shape, classes):
    labels = np.random.default_rng(classes).integers(-1, classes, shape)
    *records, closing = frame_records(labels, RecordFormat(connectivity=connectivity)).tolist()
    assert records == [record for _, record in sorted(by_opencv(labels, connectivity))]
    assert closing == (0, RecordFlag.CLOSING, 0, 0, 0, shape[0], len(records), 0, 0)


def test_small_pieces_and_unwanted_labels_are_neither_sent_nor_counted():
    labels = np.array([[0, 0, 1, 2, 2, 1, 1, 0]], np.uint8)
    records = frame_records(labels, RecordFormat(), min_area=2, report=0b011, aborted=True)
    assert records[["label", "flags", "left", "area"]].tolist() == [(0, 0, 0, 2), (1, 0, 5, 2), (0, 3, 0, 2)]


def test_rows_before_a_wrap_are_negative_and_the_belt_is_too_tall():
    labels = np.zeros((37, 3), int)
    labels[30:35, 1] = 1
    assert frame_records(labels, RecordFormat(max_height=5, row_bits=4), min_area=5).tolist() == [
        (1, 0, 1, 1, 5, -2, 5, 5, -2 - 1 + 0 + 1 + 2),
        (0, RecordFlag.TOO_TALL, 0, 3, 5, 0, LARGEST_AREA, 0, 0),
        (0, RecordFlag.CLOSING, 0, 0, 0, 5, 2, 0, 0),
    ]


def test_a_c_compiler_would_add_no_padding():
    assert np.dtype(RECORD.descr, align=True) == RECORD and RECORD.itemsize == 32


@pytest.mark.parametrize("wrong", [{"connectivity": 6}, {"max_height": 2**16}, {"row_bits": 32}])
def test_impossible_formats_are_refused(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        RecordFormat(**wrong)
