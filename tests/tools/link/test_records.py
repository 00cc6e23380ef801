import io

import numpy as np
import pytest

from latticeseg._support.errors import LatticesegError
from latticeseg.fixed.objects import RECORD
from latticeseg_tools.link.records import separated

RECORDS = np.array([(0xD8, 0, 0x01D8, 0xD8, 10, 0, 7, 0, 0), (0, 1, 0, 0, 0, 3, 1, 0, 0)], RECORD)
PIECE, CLOSING = (b"\xd8\x01" + record.tobytes() for record in RECORDS)


@pytest.mark.parametrize(
    "wire", [b"a\xd8\x00" + PIECE + b"\x01b" + CLOSING, PIECE + b"a" + CLOSING + b"\xd8\x00\x01b"]
)
def test_records_come_out_from_among_the_labels_and_no_byte_too_many_is_read(wire):
    rest = io.BytesIO(wire[4:] + b"next")
    labels, records = separated(wire[:4], 4, rest.read)
    assert (labels, records.tolist(), rest.read()) == (b"a\xd8\x01b", RECORDS.tolist(), b"next")


def test_an_unknown_tag_is_refused():
    with pytest.raises(LatticesegError, match="neither labels nor a record"):
        separated(b"\xd8\x07", 2, bytes)
