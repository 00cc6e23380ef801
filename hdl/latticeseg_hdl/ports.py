"""The formats of a core's video ports."""

from latticeseg.params import Params
from latticeseg_hdl.datapaths.kinds import kind_of
from latticeseg_hdl.video.formats import BeatFormat


def input_format(params: Params) -> BeatFormat:
    return kind_of(params).input_format


def output_format(params: Params) -> BeatFormat:
    return kind_of(params).output_format
