"""The object finder: labels in, records out."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from latticeseg.fixed.objects import RecordFlag, RecordFormat
from latticeseg_hdl.lib.elastic import Skid, SlackQueue
from latticeseg_hdl.objects.changes import Changes
from latticeseg_hdl.objects.corners import Corners
from latticeseg_hdl.objects.layouts import RECORD_BEAT, RECORD_LAYOUT, Dimensions
from latticeseg_hdl.objects.outlines import Outlines
from latticeseg_hdl.objects.records import Records
from latticeseg_hdl.objects.stitches import Stitches
from latticeseg_hdl.objects.tallies import Tallies

_RECORDS_QUEUED = 16
_LEAST_CHANGES_QUEUED = 32


class ObjectFinder(wiring.Component):
    """Sends a record for each connected piece of each label as soon as it ends, and one for each frame.

    A beat of `i` has a label for each lane, of which those in `keep` exist. `last` ends a row, of at most
    `max_width` pixels. With `bottom` it ends the frame too, and then `aborted` goes into the closing record.
    `o` gives a whole record a beat, with `last` on the closing one; `finished` follows that handshake.
    `min_area` and `report`, a bit for each label, should be steady from a frame's first beat until then.

    It takes a beat a clock while each row has 4 beats or more for each of its runs and `o` is ready, and
    rests for one row after each frame.
    """

    def __init__(self, form: RecordFormat, *, classes: int, lanes: int, max_width: int) -> None:
        if not 1 <= classes <= 255:
            raise ValueError(f"classes must be from 1 to 255, not {classes}")
        if lanes not in (1, 2, 4, 8):
            raise ValueError(f"lanes must be 1, 2, 4 or 8, not {lanes}")
        if not 1 <= max_width < 2**16:
            raise ValueError(f"max_width must be from 1 to 65535, not {max_width}")
        self.dimensions = Dimensions(form, classes, lanes, max_width)
        super().__init__(
            {
                "i": In(stream.Signature(self.dimensions.beat)),
                "o": Out(stream.Signature(RECORD_BEAT)),
                "min_area": In(RECORD_LAYOUT["area"].width),
                "report": In(classes),
                "finished": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        dimensions = self.dimensions
        m.submodules.changes = changes = Changes(dimensions)
        # About a row, for the runs of neighbouring rows may all lie together.
        depth = max(1 << ceil_log2(dimensions.line_beats), _LEAST_CHANGES_QUEUED)
        m.submodules.backlog = backlog = SlackQueue(dimensions.change, depth, changes.delay, block_ram=True)
        m.submodules.skid = skid = Skid(dimensions.change)
        m.submodules.corners = corners = Corners(dimensions)
        m.submodules.stitches = stitches = Stitches(dimensions)
        m.submodules.outlines = outlines = Outlines(dimensions)
        m.submodules.tallies = tallies = Tallies(dimensions)
        m.submodules.records = records = Records(dimensions)
        under_way = -(-(1 + outlines.delay + tallies.delay + records.delay) // 2)
        m.submodules.outbox = outbox = SlackQueue(
            records.o.shape(), _RECORDS_QUEUED, under_way, block_ram=False
        )

        wiring.connect(m, wiring.flipped(self.i), changes.i)
        wiring.connect(m, backlog.o, skid.i)
        wiring.connect(m, skid.o, corners.i)
        wiring.connect(m, corners.o, stitches.i)
        m.d.comb += [
            changes.report.eq(self.report),
            changes.room.eq(backlog.room),
            backlog.push.eq(changes.valid),
            backlog.i.eq(changes.o),
            stitches.room.eq(outbox.room),
            outlines.stitch.eq(stitches.valid),
            outlines.i.eq(stitches.o),
            outlines.moves.eq(stitches.moves),
            tallies.pour.eq(outlines.pour),
            tallies.i.eq(outlines.o),
            tallies.row_ended.eq(outlines.ends_row),
            records.whole.eq(tallies.whole),
            records.closing.eq(tallies.closing),
            records.ends_row.eq(tallies.ends_row),
            records.i.eq(tallies.o),
            records.note.eq(tallies.note),
            records.min_area.eq(self.min_area),
            outbox.push.eq(records.valid),
            outbox.i.eq(records.o),
        ]

        # Records come in every second clock at most, so a clock's rest keeps `ready` from the wide register.
        o, record = self.o, outbox.o.payload
        taken = Signal()
        m.d.sync += [taken.eq(o.valid & o.ready), self.finished.eq(o.valid & o.ready & o.payload.last)]
        m.d.comb += [
            outbox.o.ready.eq(taken),
            o.valid.eq(outbox.o.valid & ~taken),
            o.payload.last.eq((record.flags & RecordFlag.CLOSING).any()),
            *(RECORD_LAYOUT(o.payload.data)[name].eq(record[name]) for name, _ in RECORD_LAYOUT),
        ]
        return m
