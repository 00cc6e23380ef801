"""The clock that a core needs to keep up with a video mode."""

from latticeseg.params import Params
from latticeseg_hdl import timing
from latticeseg_hdl.datapaths.kinds import kind_type
from latticeseg_hdl.video.rasters import VideoTiming


def needed_mhz(video: VideoTiming, params: Params, passes: int = 1) -> float:
    """Where there is blanking, a stream core must take the lines as fast as they come, and drain in it."""
    cycles: float = timing.frame_period(params, video.width, video.height, passes)
    if video.lines > video.height and not kind_type(params).keeps_frame:
        drain = cycles - timing.line_beats(params, video.width) * video.height
        cycles = video.lines * max(video.line_clocks / params.lanes, drain / (video.lines - video.height))
    return round(cycles * video.rate / 1e6, 6)
