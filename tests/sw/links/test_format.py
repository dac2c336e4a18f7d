import struct
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cnnap.devices.links.compression import compress
from cnnap.devices.links.frames import ReplySplitter, frame_down, is_intact, read_report, sealed, unwrap
from cnnap.devices.links.serial.framing import Deframer, delimited
from cnnap.spec import link

sparse_bytes = st.lists(st.just(bytes(9)) | st.just(bytes(70)) | st.binary(max_size=12)).map(b"".join)
awkward_bytes = st.lists(st.sampled_from([0x7E, 0x7D, 0x5E, 0x5D, 0x00]), min_size=1).map(bytes)


def frame(body):
    return delimited(sealed(body))


def intact_bodies(frames):
    return [frame[:-4] for frame in frames if is_intact(frame)]


def expand(compressed):
    """The format as docs/link.md words it."""
    source, message = iter(compressed), []
    for group_mask in source:
        for group in range(8):
            byte_mask = next(source) if group_mask >> group & 1 else 0
            message += [next(source) if byte_mask >> byte & 1 else 0 for byte in range(8)]
    return bytes(message)


@given(sparse_bytes)
def test_compression_loses_nothing(message):
    compressed = compress(message[:5], message[5:])
    padding = len(expand(compressed)) - len(message)
    assert len(compressed) % 4 == 0 and 0 <= padding < 4 * 64
    assert expand(compressed) == message + bytes(padding)


def test_best_and_worst_compression():
    assert len(compress(bytes(768))) == 12
    assert len(compress(b"\1" * 768)) == 876


def test_a_frame_on_the_line():
    assert frame(b"\x7e\1\x7d") == b"\x7e\x7d\x5e\1\x7d\x5d" + zlib.crc32(b"\x7e\1\x7d").to_bytes(4, "little") + b"\x7e"


@given(st.lists(awkward_bytes), st.binary(), st.integers(1, 40))
def test_frames_are_found_among_noise_however_they_are_cut(bodies, noise, piece):
    line, deframer = noise.join(map(frame, bodies)), Deframer()
    found = [each for at in range(0, len(line), piece) for each in deframer.feed(line[at : at + piece])]
    assert intact_bodies(found) == bodies


@pytest.mark.parametrize("replacement", [b"", b"\xff", b"\x7d", b"\xfe\xfe"])
def test_no_damaged_frame_passes(replacement):
    line = frame(bytes(range(0x70, 0x7D)))
    for at in range(1, len(line) - 1):
        assert intact_bodies(Deframer().feed(line[:at] + replacement + line[at + 1 :] + frame(b"next"))) == [b"next"]


def test_header_fields_wrap():
    down = frame_down(session=7, tag=(1 << 32) + 0x304, flags=2, position=0x10005, received=6, payload=b"rest")
    assert down == sealed(bytes([link.DOWN_MAGIC, 2, 0, 0, 5, 0, 6, 0, 4, 3, 0, 0, 7, 0, 0, 0]) + b"rest")
    assert read_report(down) is None
    up = sealed(bytes([link.UP_MAGIC, 1, 2, 0, 3, 0, 4, 0, 5, 0, 0, 0, 6, 0, 0, 0]) + b"rest")
    assert read_report(up) == (1, 2, 3, 4, 5, 6, b"rest")
    assert (unwrap(2, 0x1FFFE), unwrap(0xFFFE, 0x20002)) == (0x20002, 0x1FFFE)


# The last two words hold a mark between them, out of line.
awkward_words = st.lists(st.sampled_from([0, 1, link.MARK, link.MARK << 16 & 0xFFFFFFFF, link.MARK >> 16]))


@given(st.lists(awkward_words), st.integers(1, 5))
def test_replies_are_found_however_the_stream_is_cut(replies, piece):
    def packed(words):
        return struct.pack(f"<{len(words)}I", *words)

    stream, splitter = [], ReplySplitter()
    for reply in replies:
        stream += [copy for word in reply for copy in [word] * (1 + (word == link.MARK))] + [link.MARK, 0]
    found = [each for at in range(0, len(stream), piece) for each in splitter.feed(packed(stream[at : at + piece]))]
    assert found == list(map(packed, replies))
