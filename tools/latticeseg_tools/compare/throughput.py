"""Software's measured rate beside the rate that the hardware's cycle count gives."""

import dataclasses
import time

from latticeseg._support.errors import LatticesegError
from latticeseg.jit.threads import thread_count
from latticeseg.segmentation import Plan, run
from latticeseg_hdl import timing
from latticeseg_hdl.design import Design
from latticeseg_tools.output.wording import count

_ENOUGH_SECONDS = 0.3
_MOST_RUNS = 5


@dataclasses.dataclass(frozen=True)
class Rate:
    """`basis` is "measured" or "derived", and `method` says how. With "none" it says why not."""

    engine: str
    basis: str
    method: str
    megapixels_per_second: float | None = None
    frames_per_second: float | None = None


def throughput(plan: Plan, mhz: float) -> list[Rate]:
    """From pixels to labels; the fit of the class model, which all three share, is left out."""
    height, width = plan.picture.shape

    def rate(engine: str, basis: str, method: str, seconds: float) -> Rate:
        return Rate(engine, basis, method, height * width / seconds / 1e6, 1 / seconds)

    rates = []
    for engine, threads in (("float", thread_count()), ("fixed", 1)):
        times: list[float] = []
        # The float engine's first run may load its kernels.
        while len(times) < 1 + (engine == "float") or (
            sum(times) < _ENOUGH_SECONDS and len(times) < _MOST_RUNS
        ):
            began = time.perf_counter()
            iterations = run(plan, engine).iterations
            times.append(time.perf_counter() - began)
        method = f"best of {len(times)} on this machine, {count(threads, 'thread')}"
        rates.append(rate(engine, "measured", method, min(times)))

    try:
        params = Design.of(plan.params, (height, width), plan.model).params
    except LatticesegError as refusal:
        return [*rates, Rate("hardware", "none", str(refusal))]
    cycles = timing.frame_period(params, width, height, iterations // params.stages)
    method = f"{cycles:,} cycles a frame at an assumed {mhz:g} MHz, with {count(params.lanes, 'lane')}"
    return [*rates, rate("hardware", "derived", method, cycles / mhz / 1e6)]
