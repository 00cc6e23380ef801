"""What one pixel carries between the blocks of a core."""

from amaranth.lib import data

from latticeseg.fixed.formats import GAIN_BITS, PASS_BITS, Formats


def pixel(formats: Formats) -> data.ArrayLayout:
    """The channels in the image's order."""
    return data.ArrayLayout(formats.params.pixel_bits, formats.params.channels)


def activations(formats: Formats) -> data.ArrayLayout:
    return data.ArrayLayout(formats.params.activation_bits, formats.params.classes)


def costs(formats: Formats) -> data.ArrayLayout:
    """Empty for a method with no data term."""
    return data.ArrayLayout(formats.params.cost_bits * formats.params.data_term, formats.params.classes)


def state(formats: Formats) -> data.StructLayout:
    """What goes into a stage."""
    edge_bits = int(formats.params.method == "boundary")
    return data.StructLayout({"activations": activations(formats), "edge": edge_bits})


def outcome(formats: Formats) -> data.StructLayout:
    """What comes out of a stage: the new state, the old activations and a mask of the winner."""
    return data.StructLayout(
        {"state": state(formats), "before": activations(formats), "wins": formats.params.classes}
    )


def class_model(formats: Formats) -> data.ArrayLayout:
    channels = formats.params.channels
    one_class = data.StructLayout(
        {
            "means": data.ArrayLayout(formats.mean_bits, channels),
            "scales": data.ArrayLayout(formats.scale_bits, channels),
            "offset": formats.offset_bits,
        }
    )
    return data.ArrayLayout(one_class, formats.params.classes)


def statistics(formats: Formats) -> data.ArrayLayout:
    """The sums of Eqs. 10 and 11."""
    bits, channels = formats.params.pixel_bits, formats.params.channels
    one_class = data.StructLayout(
        {
            "count": formats.count_bits,
            "sums": data.ArrayLayout(formats.count_bits + bits, channels),
            "squares": data.ArrayLayout(formats.count_bits + 2 * bits, channels),
        }
    )
    return data.ArrayLayout(one_class, formats.params.classes)


def size(formats: Formats) -> data.StructLayout:
    params = formats.params
    return data.StructLayout({"width": range(params.max_width + 1), "height": range(params.max_height + 1)})


def settings(formats: Formats) -> data.StructLayout:
    """The committed settings. Those with no register in a design stay zero."""
    return data.StructLayout(
        {
            "size": size(formats),
            "delta": formats.params.activation_bits,
            "gain": GAIN_BITS,
            "edge_threshold": formats.gradient_bits,
            "stop_energy": formats.energy_bits,
            "patience": PASS_BITS,
            "max_passes": PASS_BITS,
            "model": class_model(formats),
        }
    )


def results(formats: Formats) -> data.StructLayout:
    """What is known of a frame when it ends."""
    return data.StructLayout(
        {"energy": formats.energy_bits, "passes": PASS_BITS, "statistics": statistics(formats)}
    )
