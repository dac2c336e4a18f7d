"""The format that the serial and Ethernet links share. docs/link.md explains it. "Down" is from host to board."""

from enum import IntEnum, IntFlag
from ipaddress import IPv4Address
from typing import NamedTuple

WORD_BYTES = 4
"""A frame is whole words: a header, a payload, and the CRC-32 of zlib and Ethernet."""

DELIMITER = 0x7E
ESCAPE = 0x7D
ESCAPE_FLIP = 0x20
"""Inside a frame on the serial line, DELIMITER and ESCAPE are sent as ESCAPE, then the byte with this bit flipped."""

PHY_HZ = 125_000_000
"""Bytes a second on the cable."""
UDP_PORT = 25454
LONGEST_DATAGRAM = 1472
"""Bytes that fit an ordinary Ethernet frame."""
DATAGRAM_OVERHEAD = 66
"""Bytes that each takes besides on the cable: the preamble, three headers, the checksum and the gap."""
DEFAULT_IP = "192.0.2.50"
"""From a block that no real network uses, so that a board on a cable of its own clashes with nothing."""


def check_ip(text: str) -> str:
    """Raises ValueError unless a board can have this address."""
    try:
        ip = IPv4Address(text)
    except ValueError:
        raise ValueError(f"{text!r} is not an IPv4 address, such as {DEFAULT_IP}") from None
    if ip.is_loopback or ip.is_multicast or ip.is_reserved or ip.packed[0] == 0 or ip.packed[-1] in (0, 255):
        raise ValueError(f"{text} cannot be one machine's address on a cable")
    return text


def mac_address(ip: IPv4Address) -> bytes:
    """Locally administered, and different for each board of an array."""
    return b"\x02c" + ip.packed


DOWN_MAGIC = 0xC2
UP_MAGIC = 0xD2
"""The low digit is the version of this format. The two differ so that an echo is not taken for a board."""

COUNT_BITS = 16
"""Positions count the words of a stream, and wrap at this width."""
TAG_BITS = 32

DOWN_HEADER = {
    "magic": 8,
    "flags": 8,
    "spare": 16,
    "position": COUNT_BITS,
    "received": COUNT_BITS,
    "tag": TAG_BITS,
    "session": TAG_BITS,
}
UP_HEADER = {
    "magic": 8,
    "flags": 8,
    "position": COUNT_BITS,
    "accepted": COUNT_BITS,
    "limit": COUNT_BITS,
    "tag": TAG_BITS,
    "session": TAG_BITS,
}
"""Fields and their bits, little-endian, in the order sent."""

NOBODY = 0
"""The session of a board that is free."""


class Down(IntFlag):
    RESTART = 1
    """End this session, empty the bridge, and begin the session that ``tag`` names."""
    REWIND = 2
    """Send everything from ``received`` again."""
    ASK = 4
    """Answer, even with nothing new to say."""


class Up(IntFlag):
    STARTED = 1
    """There has been a RESTART since the board was reset."""
    NOTICE = 2
    """Answers a RESTART or a frame of another session, whose ``tag`` it repeats. In place of a position it has the low
    bits of the last tag from the board's own session, which move for as long as that session's host is alive."""


class Buffers(NamedTuple):
    """The sizes of a bridge's buffers, in words."""

    inbox: int
    expanded: int
    outbox: int

    @property
    def report_every(self) -> int:
        """The board tells its limit each time that it has read this much."""
        return self.inbox // 4

    @property
    def up_payload(self) -> int:
        return self.outbox // 4


SERIAL_BUFFERS = Buffers(inbox=1024, expanded=0, outbox=512)
ETHERNET_BUFFERS = Buffers(inbox=4096, expanded=512, outbox=1024)

MARK = 0xA5C3_7EE7
"""In the up stream, this word and a zero end a reply. Within a reply it is sent twice."""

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
