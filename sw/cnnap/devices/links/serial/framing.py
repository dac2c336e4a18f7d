"""Frames as bytes on the serial line."""

from cnnap.spec.link import DELIMITER, ESCAPE, ESCAPE_FLIP, ETHERNET_BUFFERS, WORD_BYTES

_DELIMITER = bytes([DELIMITER])
_ESCAPES = [(bytes([byte]), bytes([ESCAPE, byte ^ ESCAPE_FLIP])) for byte in (ESCAPE, DELIMITER)]
_TOO_LONG = ETHERNET_BUFFERS.outbox * WORD_BYTES


def delimited(frame: bytes) -> bytes:
    for plain, escaped in _ESCAPES:
        frame = frame.replace(plain, escaped)
    return _DELIMITER + frame + _DELIMITER


class Deframer:
    """Finds what lies between delimiters, in bytes that arrive in any pieces."""

    def __init__(self) -> None:
        self._unfinished = b""

    def feed(self, received: bytes) -> list[bytes]:
        """The frames that these bytes complete, intact or not."""
        *lines, rest = (self._unfinished + received).split(_DELIMITER)
        # No frame is this long, so noise without delimiters cannot pile up.
        self._unfinished = rest[-_TOO_LONG:]
        frames = []
        for line in filter(None, lines):
            for plain, escaped in reversed(_ESCAPES):
                line = line.replace(escaped, plain)
            frames.append(line)
        return frames
