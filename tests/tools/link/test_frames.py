import itertools

from hypothesis import given
from hypothesis import strategies as st

from latticeseg_hdl.link.protocol import Kind
from latticeseg_tools.link.frames import FrameFinder, Packet

awkward = st.lists(st.sampled_from([0x7E, 0x7D, 0x5E, 0x5D, 0]) | st.integers(0, 255), max_size=40).map(bytes)
positions = st.sampled_from([0x7E7D, 0x7D5E]) | st.integers(0, 0xFFFF)
frames = st.builds(Packet, st.sampled_from(Kind), st.integers(0, 31), positions, positions, awkward)


def test_the_documented_example():
    frame = Packet(Kind.DATA, epoch=2, position=0x017E, acknowledged=8, payload=b"\x00\x2c\x00")
    assert frame.encode().hex(" ") == "7e 11 7d 5e 01 08 00 00 2c 00 60 b6 79 ab 7e"


@given(st.lists(frames, max_size=5), st.lists(st.integers(0, 200)))
def test_frames_survive_any_split(sent, cuts):
    wire, parser = b"".join(frame.encode() for frame in sent), FrameFinder()
    pieces = (wire[a:b] for a, b in itertools.pairwise([0, *sorted(cuts), None]))
    assert [frame for piece in pieces for frame in parser.feed(piece)] == sent


@given(awkward, frames, awkward)
def test_rubbish_yields_no_frame_and_hides_none(before, frame, after):
    assert FrameFinder().feed(before + frame.encode() + after + b"\x7e") == [frame]


@given(frames, frames, st.data())
def test_a_damaged_frame_is_dropped_or_whole_and_the_next_arrives(first, second, data):
    wire = bytearray(first.encode())
    index = data.draw(st.integers(0, len(wire) - 1))
    wire[index : index + data.draw(st.integers(0, 3))] = data.draw(awkward)[:3]
    assert FrameFinder().feed(bytes(wire) + second.encode()) in ([second], [first, second])


@given(frames, st.data())
def test_any_flipped_bit_is_noticed(frame, data):
    wire = bytearray(frame.encode())
    wire[data.draw(st.integers(1, len(wire) - 2))] ^= 1 << data.draw(st.integers(0, 7))
    assert FrameFinder().feed(bytes(wire)) == []


def test_a_bare_checksum_is_no_frame():
    assert FrameFinder().feed(b"\x7e\0\0\0\0\x7e") == []
