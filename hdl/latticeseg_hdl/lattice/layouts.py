"""What one pixel carries between the blocks of a core."""

from amaranth.lib import data

from latticeseg.fixed.formats import PASS_BITS, Formats
from latticeseg_hdl.lattice.geometry import Geometry


def pixel(formats: Formats) -> data.ArrayLayout:
    """The channels in the image's order."""
    return data.ArrayLayout(formats.pixel_bits, formats.channels)


def activations(formats: Formats) -> data.ArrayLayout:
    return data.ArrayLayout(formats.activation_bits, formats.classes)


def costs(formats: Formats) -> data.ArrayLayout:
    """Empty for a method with no data term."""
    return data.ArrayLayout(formats.cost_bits * formats.data_term, formats.classes)


def ballot(formats: Formats, voters: int) -> data.StructLayout:
    """What a site hears from outside its window, whether that is all that it hears, and whether it stays."""
    votes = data.ArrayLayout(range(voters * formats.one + 1), formats.classes)
    return data.StructLayout({"votes": votes, "apart": 1, "frozen": 1})


def entry(formats: Formats, geometry: Geometry) -> data.Layout:
    """What a stage hears of a pixel beside the states."""
    return ballot(formats, geometry.voters) if geometry.voters else costs(formats)


def state(formats: Formats) -> data.StructLayout:
    """What goes into a stage."""
    edge_bits = int(formats.edges)
    return data.StructLayout({"activations": activations(formats), "edge": edge_bits})


def outcome(formats: Formats) -> data.StructLayout:
    """What comes out of a stage: the new state, the old activations and a mask of the winner."""
    return data.StructLayout(
        {"state": state(formats), "before": activations(formats), "wins": formats.classes}
    )


def class_model(formats: Formats) -> data.ArrayLayout:
    channels = formats.channels
    one_class = data.StructLayout(
        {
            "means": data.ArrayLayout(formats.mean_bits, channels),
            "scales": data.ArrayLayout(formats.scale_bits, channels),
            "offset": formats.offset_bits,
        }
    )
    return data.ArrayLayout(one_class, formats.classes)


def statistics(formats: Formats, geometry: Geometry) -> data.ArrayLayout:
    """The sums of Eqs. 10 and 11."""
    bits, channels = formats.pixel_bits, formats.channels
    one_class = data.StructLayout(
        {
            "count": geometry.count_bits,
            "sums": data.ArrayLayout(geometry.count_bits + bits, channels),
            "squares": data.ArrayLayout(geometry.count_bits + 2 * bits, channels),
        }
    )
    return data.ArrayLayout(one_class, formats.classes)


def size(geometry: Geometry) -> data.StructLayout:
    return data.StructLayout(
        {"width": range(geometry.max_width + 1), "height": range(geometry.max_height + 1)}
    )


def energy_bits(formats: Formats, geometry: Geometry) -> int:
    return geometry.sites.bit_length() + (formats.classes * formats.one**2).bit_length()


def stop_rule(formats: Formats, geometry: Geometry) -> data.StructLayout:
    return data.StructLayout(
        {"energy": energy_bits(formats, geometry), "patience": PASS_BITS, "max_passes": PASS_BITS}
    )
