"""Begins and ends a session. A board has one at a time, on whichever wire."""

import secrets
import time
from collections.abc import Iterator

from cnnap.devices.links.frames import TAG_MASK, Report, frame_down, is_intact, read_report
from cnnap.devices.links.session import Session
from cnnap.devices.links.wire import Patience, Wire
from cnnap.errors import DeviceError
from cnnap.spec.link import DOWN_MAGIC, NOBODY, UP_MAGIC, Down, Up


def claim(wire: Wire, patience: Patience) -> Session:
    """Takes a board that is free, or whose host has gone quiet.

    A RESTART names the session that it ends, so one that is repeated or late does nothing.
    """
    identity = 1 + secrets.randbelow(TAG_MASK)
    question = frame_down(identity, identity)
    notice = _first_notice(wire, patience, question, identity)
    holder, sign = notice.session, notice.position
    heard_at = watched_from = time.monotonic()
    while notice.session != identity:
        if notice.session not in (holder, NOBODY) or (notice.session != NOBODY and notice.position != sign):
            raise DeviceError("the board is in use by another host or program")
        if time.monotonic() - heard_at > patience.silence:
            raise DeviceError(f"the board stopped answering for {patience.silence:g} s")
        if notice.session == NOBODY or heard_at - watched_from > patience.abandoned:
            wire.send([frame_down(notice.session, identity, Down.RESTART)])
        else:
            wire.send([question])
        for notice in _notices(_listen(wire, patience), identity):
            heard_at = time.monotonic()
            if notice.session == identity:
                break
    return Session(identity, notice.limit, wire.payload)


def release(wire: Wire, session: Session) -> None:
    """If both copies are lost, the next host merely waits to see that this one has gone."""
    wire.send(2 * [frame_down(session.identity, NOBODY, Down.RESTART)])


def _first_notice(wire: Wire, patience: Patience, question: bytes, identity: int) -> Report:
    deadline = time.monotonic() + patience.connect
    magics: set[int] = set()
    while True:
        untried = wire.retune()
        if not untried and time.monotonic() > deadline:
            raise DeviceError(wire.explain(_diagnose(wire.bytes_received, magics)))
        wire.send([question])
        for frame in _listen(wire, patience):
            for notice in _notices(iter([frame]), identity):
                return notice
            if is_intact(frame):
                magics.add(frame[0])


def _listen(wire: Wire, patience: Patience) -> Iterator[bytes]:
    until = time.monotonic() + 3 * patience.probe
    while time.monotonic() < until:
        yield from wire.receive()


def _notices(frames: Iterator[bytes], identity: int) -> Iterator[Report]:
    return (each for each in map(read_report, frames) if each and each.flags & Up.NOTICE and each.tag == identity)


def _diagnose(noise: int, magics: set[int]) -> str:
    if DOWN_MAGIC in magics:
        return "the far end only echoes what is sent"
    if magics - {UP_MAGIC}:
        return "the board speaks another version of the link"
    return "what answers is not a cnnap bitstream" if noise else "nothing answers"
