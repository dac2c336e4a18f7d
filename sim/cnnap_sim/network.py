"""What a host's network stack and card do between a UDP socket and the cable."""

import struct
from ipaddress import IPv4Address
from typing import NamedTuple
from zlib import crc32

from cnnap.spec.link import UDP_PORT, mac_address

PREAMBLE = bytes([0x55] * 7 + [0xD5])
GAP = 12
"""Bytes' time between frames."""

_HOST_MAC = b"\x02host\x00"
_SHORTEST = 60
_IP, _ARP, _UDP = b"\x08\x00", b"\x08\x06", 17
_ARP_REQUEST, _ARP_REPLY = (struct.pack(">H2sBBH", 1, _IP, 6, 4, operation) for operation in (1, 2))
_IP_HEADER = struct.Struct(">BBHHHBBH4s4s")
_UDP_HEADER = struct.Struct(">HHHH")


class Datagram(NamedTuple):
    payload: bytes
    host: tuple[str, int]


class Network:
    """Stands for every host on the cable of the board at ``ip``. Frames here run from the preamble to the checksum."""

    def __init__(self, ip: str) -> None:
        self._ip = IPv4Address(ip).packed
        self._mac = mac_address(IPv4Address(ip))

    def frame(self, datagram: Datagram, board_port: int = UDP_PORT) -> bytes:
        payload, (host, port) = datagram
        udp = _UDP_HEADER.pack(port, board_port, _UDP_HEADER.size + len(payload), 0) + payload
        before, after = (0x45, 0, _IP_HEADER.size + len(udp), 0, 0, 64, _UDP), (IPv4Address(host).packed, self._ip)
        checksum = _checksum(_IP_HEADER.pack(*before, 0, *after))
        return self._frame(_IP, _IP_HEADER.pack(*before, checksum, *after) + udp)

    def hear(self, frame: bytes) -> Datagram | bytes | None:
        """The datagram in a frame from the board, the frame that answers its ARP, or None for one to be dropped."""
        body, check = frame[len(PREAMBLE) : -4], frame[-4:]
        if not frame.startswith(PREAMBLE) or len(body) < _SHORTEST or crc32(body).to_bytes(4, "little") != check:
            return None
        target, kind, packet = body[:6], body[12:14], body[14:]
        if kind == _ARP and packet.startswith(_ARP_REQUEST):
            asker, wanted = packet[8:18], packet[24:28]
            return self._frame(_ARP, _ARP_REPLY + _HOST_MAC + wanted + asker)
        *_, protocol, _, source, host = _IP_HEADER.unpack_from(packet)
        if (target, kind, protocol, source) != (_HOST_MAC, _IP, _UDP, self._ip) or _checksum(packet[: _IP_HEADER.size]):
            return None
        udp = packet[_IP_HEADER.size :]
        _, port, length, _ = _UDP_HEADER.unpack_from(udp)
        return Datagram(udp[_UDP_HEADER.size : length], (str(IPv4Address(host)), port))

    def _frame(self, kind: bytes, packet: bytes) -> bytes:
        body = (self._mac + _HOST_MAC + kind + packet).ljust(_SHORTEST, b"\0")
        return PREAMBLE + body + crc32(body).to_bytes(4, "little")


def _checksum(header: bytes) -> int:
    """The complement of the ones' complement sum of its 16-bit words, which is their value modulo 0xFFFF."""
    return -int.from_bytes(header) % 0xFFFF
