"""A session on a wire, with its timers."""

import time
from collections import deque
from contextlib import suppress
from threading import Lock

from cnnap.devices.links.claim import claim, release
from cnnap.devices.links.frames import read_report
from cnnap.devices.links.wire import Patience, Wire
from cnnap.errors import DeviceError


class Link:
    """Carries requests to a board, and their replies back in order. It is of no use after an error.

    One thread may ``send`` while another calls ``poll``, which must go on for as long as the board is to be held.
    """

    def __init__(self, wire: Wire, patience: Patience) -> None:
        self._wire, self._patience = wire, patience
        self._session = claim(wire, patience)
        self._lock = Lock()
        self._unanswered: deque[int] = deque()  # the length of each request
        self._charged = wire.bytes_sent + wire.bytes_received
        self._progress = self._session.progress
        self._interval = patience.probe
        self._heard_at = self._moved_at = self._probed_at = self._polled_at = time.monotonic()

    def send(self, request: bytes) -> None:
        """Never waits for the board."""
        with self._lock:
            if not self._unanswered:
                self._moved_at = self._probed_at = time.monotonic()
                self._interval = self._patience.probe
            self._unanswered.append(len(request))
            self._session.queue(request)
            self._wire.send(self._session.frames_due())

    def poll(self) -> list[tuple[bytes, int]]:
        """Waits briefly for the board. Gives the replies that have ended, each with its share of the wire's bytes."""
        frames = self._wire.receive()
        with self._lock:
            session, now = self._session, time.monotonic()
            for frame in frames:
                if (report := read_report(frame)) and session.hear(report):
                    self._heard_at = now
            self._wire.send(session.frames_due())
            self._keep_time(now)
            replies, session.replies = session.replies, []
            return [(reply, self._charge(reply)) for reply in replies]

    def release(self) -> None:
        """Leaves the board free for the next host."""
        with self._lock, suppress(DeviceError):
            release(self._wire, self._session)

    def _keep_time(self, now: float) -> None:
        patience = self._patience
        if now - self._polled_at > patience.abandoned:  # The silence was this host's, which has been suspended.
            self._heard_at = self._moved_at = now
        self._polled_at = now
        if self._session.progress != self._progress:
            self._progress, self._interval = self._session.progress, patience.probe
            self._moved_at = self._probed_at = now
        if now - self._heard_at > patience.silence:
            raise DeviceError(f"the board stopped answering for {patience.silence:g} s")
        if self._unanswered and now - self._moved_at > patience.progress:
            raise DeviceError(
                f"the board answers but has got no further in {patience.progress:g} s: "
                "its core is stuck, or the line is too noisy"
            )
        if now - self._probed_at >= (self._interval if self._unanswered else patience.heartbeat):
            self._wire.send([self._session.probe()])
            self._probed_at, self._interval = now, min(2 * self._interval, patience.heartbeat)

    def _charge(self, reply: bytes) -> int:
        """Requests overlap on the wire, so only the total is exact, whenever none is in flight."""
        if not self._unanswered:
            raise DeviceError("the board sent a reply that nothing asked for")
        own = self._unanswered.popleft() + len(reply)
        uncharged = self._wire.bytes_sent + self._wire.bytes_received - self._charged
        charge = min(own, uncharged) if self._unanswered else uncharged
        self._charged += charge
        return charge
