"""The stream policy, on 3×2 frames. In a stream, ^ puts tuser on the next beat and | tlast on the last."""

import re

import numpy as np
import pytest

from latticeseg_hdl.video.formats import BeatFormat
from latticeseg_sim.stimulus.framing import Framing
from latticeseg_sim.stimulus.vectors import Beats

CASES = [
    (False, "^123| 456|", ["123456"], set()),
    (False, "^12| 456|", ["120456"], {"short_line"}),
    (False, "^12377| 456|", ["123456"], {"long_line"}),
    (False, "^123| 45677| ^987| 654|", ["123456", "987654"], {"long_line"}),
    (False, "^123| 4 ^987| 654|", ["123400", "987654"], {"early_start"}),
    (False, "^1237 ^987| 654|", ["123000", "987654"], {"long_line", "early_start"}),
    (False, "123| 456| ^987| 654|", ["987654"], {"missing_start"}),
    (True, "123456| ^987654|", ["123456", "987654"], set()),
    (True, "1234| 987654|", ["123400", "987654"], {"short_line"}),
    (True, "12345677| 987654|", ["123456", "987654"], {"long_line"}),
]


@pytest.mark.parametrize(("packet", "stream", "frames", "errors"), CASES)
@pytest.mark.parametrize("step", [1, 100])
def test_frames_and_errors(packet, stream, frames, errors, step):
    first, digits, last = np.array(re.findall(r"(\^?)(\d)(\|?)", stream)).T
    beats = Beats(digits.astype(np.uint8)[:, None], first != "", last != "")
    framing, found = Framing(BeatFormat(1, 8, (0,)), packet), []
    for start in range(0, len(beats), step):
        rest = beats[start : start + step]
        while len(rest):
            rest, pixels = framing.feed(rest, (2, 3))
            found += [] if pixels is None else ["".join(map(str, pixels.ravel()))]
    assert (found, framing.errors, framing.open) == (frames, errors, False)
