"""The serial link's format. docs/link.md explains it. "Down" is from the host to the board."""

from enum import IntEnum, IntFlag

DELIMITER = 0x7E
ESCAPE = 0x7D
ESCAPE_FLIP = 0x20
"""Inside a frame, DELIMITER and ESCAPE are sent as ESCAPE, then the byte with this bit flipped."""

CRC_BYTES = 4
"""A frame ends with the CRC-32 of zlib and Ethernet."""

DOWN_MAGIC = 0xC1
UP_MAGIC = 0xD1
"""The low digit is the version of this format. The two differ so that an echo is not taken for a board."""

COUNT_BITS = 16
"""Tags, and positions in the two byte streams, wrap at this width."""

DOWN_HEADER = {"magic": 8, "flags": 8, "tag": COUNT_BITS, "position": COUNT_BITS, "received": COUNT_BITS}
UP_HEADER = {
    "magic": 8,
    "flags": 8,
    "tag": COUNT_BITS,
    "position": COUNT_BITS,
    "accepted": COUNT_BITS,
    "limit": COUNT_BITS,
}
"""Fields and their bits, little-endian, in the order sent."""

DOWN_BUFFER = 4096
DOWN_PAYLOAD = (DOWN_BUFFER - CRC_BYTES) // 4
UP_BUFFER = 2048
UP_PAYLOAD = 512


class Down(IntFlag):
    RESTART = 1
    """Empty the bridge, and count both streams from 0."""
    REWIND = 2
    """Send everything from ``received`` again."""


class Up(IntFlag):
    STARTED = 1
    """There has been a RESTART since the board was reset."""
    END = 2
    """A reply ends where this frame ends."""


GROUP = 8
BLOCK = GROUP * GROUP
"""The down stream is made of blocks of this many bytes, with the zeros left out."""

OPERATION_BITS = 2


class Operation(IntEnum):
    """The low bits of a request's first word. The rest of that word is its argument."""

    NOTHING = 0
    """Pads a block."""
    READ = 1
    """The argument is an address. The reply is the register's value, then the AXI response."""
    WRITE = 2
    """The argument is an address, and the value follows. The reply is the AXI response."""
    EXCHANGE = 3
    """The argument counts the words that follow. The reply is the core's answer."""
