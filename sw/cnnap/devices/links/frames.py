"""Frames as bytes, whichever wire carries them."""

from collections.abc import Mapping
from struct import Struct
from typing import NamedTuple
from zlib import crc32

from cnnap.spec import link
from cnnap.spec.link import MARK, WORD_BYTES

COUNT_MASK = (1 << link.COUNT_BITS) - 1
TAG_MASK = (1 << link.TAG_BITS) - 1


def _layout(fields: Mapping[str, int]) -> Struct:
    return Struct("<" + "".join({8: "B", 16: "H", 32: "I"}[bits] for bits in fields.values()))


DOWN = _layout(link.DOWN_HEADER)
UP = _layout(link.UP_HEADER)

_CRC_OF_INTACT = crc32(crc32(b"").to_bytes(WORD_BYTES, "little"))
_MARK = MARK.to_bytes(WORD_BYTES, "little")


class Report(NamedTuple):
    """A frame up."""

    flags: int
    position: int
    accepted: int
    limit: int
    tag: int
    session: int
    payload: bytes


def sealed(body: bytes) -> bytes:
    return body + crc32(body).to_bytes(WORD_BYTES, "little")


def is_intact(frame: bytes) -> bool:
    return len(frame) > WORD_BYTES and crc32(frame) == _CRC_OF_INTACT


def frame_down(
    session: int, tag: int, flags: int = 0, position: int = 0, received: int = 0, payload: bytes | bytearray = b""
) -> bytes:
    header = DOWN.pack(link.DOWN_MAGIC, flags, 0, position & COUNT_MASK, received & COUNT_MASK, tag & TAG_MASK, session)
    return sealed(header + payload)


def read_report(frame: bytes) -> Report | None:
    """None for anything but an intact frame up."""
    if len(frame) <= UP.size or len(frame) % WORD_BYTES or frame[0] != link.UP_MAGIC or not is_intact(frame):
        return None
    return Report._make((*UP.unpack_from(frame)[1:], frame[UP.size : -WORD_BYTES]))


def unwrap(wrapped: int, near: int, mask: int = COUNT_MASK) -> int:
    """The number closest to ``near`` whose low bits are ``wrapped``."""
    half = mask >> 1
    return near + (wrapped - near + half & mask) - half


class ReplySplitter:
    """Finds the replies in the up stream, whose words arrive in any pieces."""

    def __init__(self) -> None:
        self._words = bytearray()
        self._searched = 0

    def feed(self, words: bytes) -> list[bytes]:
        """The replies that these words complete."""
        self._words += words
        replies = []
        while (at := self._words.find(_MARK, self._searched, len(self._words) - WORD_BYTES)) >= 0:
            after = at + WORD_BYTES
            if at % WORD_BYTES:
                self._searched = at + 1
            elif self._words.startswith(_MARK, after):
                del self._words[at:after]
                self._searched = after
            else:
                replies.append(bytes(self._words[:at]))
                del self._words[: after + WORD_BYTES]
                self._searched = 0
        self._searched = max(self._searched, len(self._words) - WORD_BYTES)
        return replies
