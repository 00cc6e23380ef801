import pytest
from amaranth import Const
from amaranth.lib import data

from latticeseg_hdl.lib.structs import struct

LAYOUT = data.StructLayout({"low": 3, "flag": 1, "high": 4})


def test_fields_go_where_the_layout_says_in_whatever_order_they_are_given():
    assert Const.cast(struct(LAYOUT, high=9, low=1, flag=1).as_value()).value == 0b1001_1_001


@pytest.mark.parametrize(
    "fields",
    [{"low": 1, "flag": 1}, {"low": 1, "flag": 1, "high": 1, "more": 1}, {"low": 8, "flag": 1, "high": 1}],
)
def test_a_missing_unknown_or_too_wide_field_is_refused(fields):
    with pytest.raises((KeyError, ValueError)):
        struct(LAYOUT, **fields)
