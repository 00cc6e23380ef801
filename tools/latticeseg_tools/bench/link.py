"""How much of the serial link's rate carries pixels, on a simulated iCEBreaker with a slow or bad wire."""

from typing import Any

import numpy as np

from latticeseg import segmentation
from latticeseg.discs import make_discs
from latticeseg.params import Params
from latticeseg_hdl.boards import BOARDS
from latticeseg_hdl.design import Design
from latticeseg_tools.bench import Setup
from latticeseg_tools.link.channel import Channel
from latticeseg_tools.link.remote import RemoteCore
from latticeseg_tools.link.simulated import SimulatedPort, Wire, compile_board

CASES = {"direct": (0.0, 0.0), "1 ms": (0.001, 0.0), "16 ms": (0.016, 0.0), "1 ms, lossy": (0.001, 1e-4)}
"""The adapter's latency in seconds, and the share of bytes that are lost each way."""
_PATIENCE = 600


def run(setup: Setup) -> dict[str, Any]:
    board, rng = BOARDS["icebreaker"], np.random.default_rng(setup.seed)
    image = make_discs(setup.seed, (32, 64) if setup.quick else (64, 256), classes=4).image
    figures: dict[str, Any] = {}
    for kind, channels in (("grey", 1), ("colour", 3))[: 1 if setup.quick else None]:
        plan = segmentation.plan(image, Params(**{**board.options, "channels": channels}))
        library, pixels = compile_board(board, Design.of(plan.params)), plan.picture.codes()
        expected = segmentation.run(plan, "fixed").labels
        for name, (latency, loss) in CASES.items():
            wire = _lossy(loss, rng)
            port = SimulatedPort(board, library, latency=latency, to_board=wire, to_host=wire)
            channel = Channel(port, _PATIENCE)
            core = RemoteCore(channel)
            core.configure(Design.of(plan.params, plan.picture.shape, plan.model))
            started = port.seconds
            labels = core.process(pixels)
            seconds = port.seconds - started
            figures[f"{kind}, {name}"] = {
                "simulated_seconds": seconds,
                "pixel_share_of_wire": pixels.size * 10 / board.baud / seconds,
                "retries": channel.traffic.retries,
                "mismatches": np.count_nonzero(labels != expected),
            }
    return figures


def _lossy(share: float, rng: np.random.Generator) -> Wire:
    return lambda data: np.frombuffer(data, np.uint8)[rng.random(len(data)) >= share].tobytes()
