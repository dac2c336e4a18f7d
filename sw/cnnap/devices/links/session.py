"""The link's sequence numbers, flow control and recovery, with no wire and no clock.

Each frame down has a new tag, and each frame up repeats the newest tag that the board has heard. Both ends ignore a
frame that a newer tag has overtaken. So a frame up shows for certain whether what was sent before its tag was accepted,
and nothing is ever resent on a guess.
"""

from collections import deque

from cnnap.devices.links.frames import TAG_MASK, ReplySplitter, Report, frame_down, unwrap
from cnnap.errors import DeviceError
from cnnap.spec.link import SERIAL_BUFFERS, WORD_BYTES, Down, Up

# Plain numbers, as each operation on a flag takes longer than the rest of a frame.
_ASK, _REWIND, _NOTICE = int(Down.ASK), int(Down.REWIND), int(Up.NOTICE)
_ACKNOWLEDGE_EVERY = SERIAL_BUFFERS.outbox // 2


class Session:
    """The two streams, from a restart of the bridge. Positions count words, and here they never wrap."""

    def __init__(self, identity: int, limit: int, payload: int) -> None:
        """``payload`` is the most words that a frame down may carry."""
        self.identity = identity
        self.replies: list[bytes] = []
        """Those that have ended. The caller takes them away."""
        self._payload = payload
        self._unaccepted = bytearray()
        self._sent = self._accepted = 0
        self._limit = limit
        self._received = self._acknowledged = 0
        self._splitter = ReplySplitter()
        self._tag = identity
        self._newest_heard = identity + 1
        self._sent_by_tag: deque[int] = deque()  # from the newest tag heard
        self._resent_from = self._rewound_at = 0
        self._rewind_due = False

    @property
    def progress(self) -> int:
        """Grows whenever either stream moves."""
        return self._accepted + self._limit + self._received

    def queue(self, request: bytes) -> None:
        self._unaccepted += request

    def frames_due(self) -> list[bytes]:
        """As much of the requests as the board has room for, and any word that it is waiting for."""
        frames = []
        while True:
            offset = self._sent - self._accepted
            words = min(len(self._unaccepted) // WORD_BYTES - offset, self._payload)
            if not words or self._sent + words >= self._limit:  # the CRC needs a place too
                break
            frames.append(self._frame(0, self._unaccepted[offset * WORD_BYTES : (offset + words) * WORD_BYTES]))
        if self._rewind_due or self._received - self._acknowledged >= _ACKNOWLEDGE_EVERY:
            frames.append(self._frame(0))
        return frames

    def probe(self) -> bytes:
        """A frame whose answer shows any loss in either direction."""
        return self._frame(_ASK)

    def hear(self, report: Report) -> bool:
        """Takes in a frame up, and says whether it is current. Raises DeviceError if the board is no longer ours."""
        tag = unwrap(report.tag, self._tag, TAG_MASK)
        if not self._newest_heard <= tag <= self._tag:
            return False
        if report.session != self.identity:
            if not report.flags & _NOTICE:
                return False
            if report.flags & Up.STARTED:
                raise DeviceError("another host has taken the board, which did not hear from this one for a while")
            raise DeviceError("the board was reset or reprogrammed while in use")
        for _ in range(tag - self._newest_heard):
            self._sent_by_tag.popleft()
        self._newest_heard = tag
        self._hear_of_down(report)
        self._hear_of_up(report)
        return True

    def _hear_of_down(self, report: Report) -> None:
        self._limit = max(self._limit, unwrap(report.limit, self._limit))
        if (gained := unwrap(report.accepted, self._accepted) - self._accepted) > 0:
            if self._accepted + gained > self._sent:
                raise DeviceError("the board acknowledged words that were never sent")
            del self._unaccepted[: gained * WORD_BYTES]
            self._accepted += gained
        if self._accepted < self._sent_by_tag[0] and self._newest_heard >= self._resent_from:
            self._sent, self._resent_from = self._accepted, self._tag + 1

    def _hear_of_up(self, report: Report) -> None:
        repeated = self._received - unwrap(report.position, self._received)
        if repeated < 0:
            self._rewind_due |= self._newest_heard >= self._rewound_at
        elif new := report.payload[repeated * WORD_BYTES :]:
            self._received += len(new) // WORD_BYTES
            self.replies += self._splitter.feed(new)

    def _frame(self, flags: int, payload: bytes | bytearray = b"") -> bytes:
        self._tag += 1
        if self._rewind_due:
            flags |= _REWIND
            self._rewind_due, self._rewound_at = False, self._tag
        frame = frame_down(self.identity, self._tag, flags, self._sent, self._received, payload)
        self._sent += len(payload) // WORD_BYTES
        self._acknowledged = self._received
        self._sent_by_tag.append(self._sent)
        return frame
