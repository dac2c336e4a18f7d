"""Stands in for a board by playing back the emulator's answers at a real board's pace: python replay.py RECORDING

It serves one loopback socket, whose name it prints. Each datagram down waits for the cable, takes its bytes' time at
1 Gbit/s, and is then late by the whole round trip. A request takes its recorded cycles, spread evenly over its words,
none of which is read before it has arrived. Its reply is sent only at its end. The host may fill no more than the
inbox, and the core stands still while the outbox is full.
"""

import heapq
import os
import pickle
import socket
import sys
from bisect import bisect_right
from collections import deque
from itertools import count
from pathlib import Path
from struct import Struct
from time import sleep, time

from cnnap.devices.links.frames import COUNT_MASK, DOWN, UP, sealed, unwrap
from cnnap.spec.link import (
    DATAGRAM_OVERHEAD,
    ETHERNET_BUFFERS,
    MARK,
    NOBODY,
    PHY_HZ,
    UP_MAGIC,
    WORD_BYTES,
    Down,
    Up,
)

ROUND_TRIP = 0.2e-3

# Linux notes when each datagram came, so that this process need not wake for it, and take time from the driver.
SO_TIMESTAMPNS = 35
TIMESPEC = Struct("ll")

INBOX, OUTBOX = ETHERNET_BUFFERS.inbox * WORD_BYTES, ETHERNET_BUFFERS.outbox * WORD_BYTES
REPORT_EVERY, UP_PAYLOAD = ETHERNET_BUFFERS.report_every * WORD_BYTES, ETHERNET_BUFFERS.up_payload * WORD_BYTES
RESTART, ASK, STARTED, NOTICE = map(int, (Down.RESTART, Down.ASK, Up.STARTED, Up.NOTICE))


def marked(reply):
    """As the up stream carries it."""
    words = memoryview(reply).cast("I").tolist()
    words = [copy for word in words for copy in [word] * (1 + (word == MARK))]
    return b"".join(word.to_bytes(WORD_BYTES, "little") for word in [*words, MARK, 0])


class Recording:
    """For each request: the memory that it fills, those that it reads, and its replies by what those held."""

    def __init__(self, path):
        self.clock_hz, self.entries = pickle.loads(Path(path).read_bytes())
        self._requests = sorted(self.entries)

    def request_at(self, stream):
        """The request with which a stream begins, or None if that cannot yet be told."""
        after = bisect_right(self._requests, stream)
        if after and stream.startswith(self._requests[after - 1]):
            return self._requests[after - 1]
        fits = [request for request in self._requests[after : after + 2] if request.startswith(stream)]
        if not fits:
            sys.exit("the host sent a request that was not recorded")
        return fits[0] if len(fits) == 1 else None


class Board:
    """Works out when each frame up is due as soon as that is decided. Positions here count bytes."""

    def __init__(self, recording, held):
        self._recording, self._held = recording, held
        self.accepted = self.sent = self.received = self.reported = 0
        self.due = []
        self._order = count()
        self._stream = bytearray()  # from the start of the current request
        self._arrivals, self._acknowledgements = deque(), deque()
        self._read = self._written = 0
        self._core_free = self._cable_free = 0.0
        self._core = self._run()

    def hear(self, at, payload, received):
        if payload:
            self._stream += payload
            self.accepted += len(payload)
            self._arrivals.append((self.accepted, at))
        if received > self.received:
            self.received = received
            self._acknowledgements.append((received, at))
        next(self._core)

    def report(self, at, read=0, payload=b""):
        at += (UP.size + len(payload) + WORD_BYTES + DATAGRAM_OVERHEAD) / PHY_HZ
        heapq.heappush(self.due, (at, next(self._order), read, payload))
        return at

    def _run(self):
        """Yields whenever it needs more from the host."""
        while True:
            while not (self._stream and (request := self._recording.request_at(bytes(self._stream)))):
                yield
            fills, reads, replies = self._recording.entries[request]
            reply, cycles = replies[tuple(self._held.get(memory) for memory in reads)]
            yield from self._take(len(request), cycles / self._recording.clock_hz)
            if not self._stream.startswith(request):
                sys.exit("the host sent a request that was not recorded")
            del self._stream[: len(request)]
            self._held.update(fills)
            yield from self._give(reply)

    def _take(self, length, seconds):
        end = self._read + length
        while self._read < end:
            while not self._arrivals:
                yield
            arrived, at = self._arrivals[0]
            stop = min(end, arrived, self._read - self._read % REPORT_EVERY + REPORT_EVERY)
            self._core_free = max(self._core_free, at) + seconds * (stop - self._read) / length
            self._read = stop
            if stop == arrived:
                self._arrivals.popleft()
            if stop % REPORT_EVERY == 0:
                self.report(self._core_free, stop)

    def _give(self, reply):
        while reply:
            length = UP_PAYLOAD - self._written % UP_PAYLOAD
            payload, reply = reply[:length], reply[length:]
            self._written += len(payload)
            while self.received < self._written - OUTBOX:
                yield
            if self._written > OUTBOX:
                while self._acknowledgements[0][0] < self._written - OUTBOX:
                    self._acknowledgements.popleft()
                self._core_free = max(self._core_free, self._acknowledgements[0][1])
            self._cable_free = self.report(max(self._core_free, self._cable_free), self._read, payload)


def serve(recording, wire):
    session = tag = NOBODY
    held = {}
    board, host, cable_free = Board(recording, held), None, 0.0

    def send(flags, tag, payload=b""):
        positions = (place // WORD_BYTES & COUNT_MASK for place in (board.sent, board.accepted, board.reported + INBOX))
        wire.sendto(sealed(UP.pack(UP_MAGIC, flags, *positions, tag, session) + payload), host)
        board.sent += len(payload)

    while True:
        while board.due and board.due[0][0] <= time():
            _, _, read, payload = heapq.heappop(board.due)
            board.reported = max(board.reported, read)
            send(STARTED, tag, payload)
        try:
            frame, [(_, _, stamp)], _, host = wire.recvmsg(2048, 64, socket.MSG_DONTWAIT if board.due else 0)
        except BlockingIOError:
            sleep(max(board.due[0][0] - time(), 0))
            continue
        seconds, nanoseconds = TIMESPEC.unpack(stamp)
        cable_free = max(cable_free, seconds + nanoseconds / 1e9) + (len(frame) + DATAGRAM_OVERHEAD) / PHY_HZ
        _, flags, _, position, received, its_tag, its_session = DOWN.unpack_from(frame)
        if its_session != session or flags & RESTART:
            if its_session == session:
                session, board = its_tag, Board(recording, held)
            send(STARTED | NOTICE, its_tag)
            continue
        if position != board.accepted // WORD_BYTES & COUNT_MASK:
            sys.exit("the loopback interface lost a datagram")
        tag = its_tag
        received = unwrap(received, board.received // WORD_BYTES) * WORD_BYTES
        board.hear(cable_free + ROUND_TRIP, frame[DOWN.size : -WORD_BYTES], received)
        if board.accepted > board.reported + INBOX:
            sys.exit("the host overfilled the inbox")
        if flags & ASK:
            board.report(cable_free + ROUND_TRIP)


if __name__ == "__main__":
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as loopback:
        loopback.bind(("127.0.0.1", 0))
        loopback.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPNS, 1)
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # A board would disturb no core of the host.
        recorded = Recording(sys.argv[1])
        print("udp:{}:{}".format(*loopback.getsockname()), flush=True)
        serve(recorded, loopback)
