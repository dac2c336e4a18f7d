"""Runs a link in a process of its own.

A board holds a fraction of a millisecond of work, and a thread can wait far longer than that for Python's lock while
others search pages. Whole requests and replies cross a pipe, whose timing does not matter.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from struct import Struct
from threading import Lock, Thread
from typing import IO

from cnnap.devices.driver.transport import Answer
from cnnap.devices.links.link import Link
from cnnap.devices.links.wire import Patience, Wire
from cnnap.errors import DeviceError, LinkError

WireOpener = Callable[[Patience], Wire]
"""It is pickled, and called in the new process."""

_ENVELOPE = Struct("<Qq")
"""A message's length, and for a reply its bytes on the wire."""
_FAILED = -1
"""In place of those bytes, when the message is why the link failed."""


class Pump:
    """The host's handle on that process. Threads may share it. Once the link has failed, so does every request."""

    def __init__(self, name: str, open_wire: WireOpener, patience: Patience) -> None:
        self._name = name
        self.failure: str | None = None
        self._waiting: deque[Future[Answer]] = deque()
        self._lock, self._owner = Lock(), os.getpid()
        self._process = subprocess.Popen(
            [sys.executable, "-Pc", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            start_new_session=True,  # Ctrl-C is for the host, which then lets go of the board.
        )
        self._reader = Thread(target=self._read_replies, daemon=True)
        opened = self.submit(pickle.dumps((open_wire, patience)))
        self._reader.start()
        try:
            opened.result()
        except BaseException:
            self._process.kill()
            self.close()
            raise

    def submit(self, request: bytes) -> Future[Answer]:
        if os.getpid() != self._owner:  # A fork shares the pipe, so its replies would go to the parent.
            raise DeviceError(f"{self._name} was opened by another process; open it in the one that uses it")
        answer: Future[Answer] = Future()
        with self._lock:
            if self.failure:
                raise LinkError(self.failure)
            self._waiting.append(answer)
            try:
                self._write(request)
            except BaseException:
                # Half a message would put every later one out of step.
                self._process.kill()
                self.failure = f"{self._name}: a request was interrupted"
                raise
        return answer

    def close(self) -> None:
        assert self._process.stdin
        if os.getpid() != self._owner:
            return
        with self._lock:
            if not self.failure:
                self.failure = f"{self._name} has been closed"
                self._write(b"")  # The end of the pipe would not do: a forked process may hold it too.
            with suppress(OSError):
                self._process.stdin.close()
        self._reader.join()

    def _write(self, message: bytes) -> None:
        assert self._process.stdin
        with suppress(OSError):  # The process has ended, and the reader will say why.
            _put(self._process.stdin, message)

    def _read_replies(self) -> None:
        assert self._process.stdout
        with self._process.stdout as replies:
            while (message := _get(replies)) and message.link_bytes != _FAILED:
                self._waiting.popleft().set_result(message)
        self._process.wait()
        cause = message.data.decode() if message else "the process that drives the link has ended"
        with self._lock:
            self.failure = self.failure or f"{self._name}: {cause}"
            while self._waiting:
                self._waiting.popleft().set_exception(LinkError(self.failure))


def serve() -> None:
    """The process itself. It ends when the host says so or dies, or when the link fails."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    link = None
    try:
        if opening := _get(requests):
            open_wire, patience = pickle.loads(opening.data)
            link = Link(open_wire(patience), patience)
            _put(replies, b"")
            Thread(target=_forward_requests, args=(requests, link), daemon=True).start()
            while True:
                for reply in link.poll():
                    _put(replies, *reply)
    except DeviceError as error:
        with suppress(BrokenPipeError):
            _put(replies, str(error).encode(), _FAILED)
    except BrokenPipeError:
        pass
    _exit(link)


def _forward_requests(requests: IO[bytes], link: Link) -> None:
    while (request := _get(requests)) and request.data:
        with suppress(DeviceError):  # What was not sent is sent again, by a poll that reports the failure if it lasts.
            link.send(request.data)
    _exit(link)


_exiting = Lock()


def _exit(link: Link | None) -> None:
    """From either thread, without waiting for the other's read."""
    _exiting.acquire()
    if link:
        link.release()
    os._exit(0)


def _put(pipe: IO[bytes], message: bytes, link_bytes: int = 0) -> None:
    pipe.write(_ENVELOPE.pack(len(message), link_bytes) + message)
    pipe.flush()


def _get(pipe: IO[bytes]) -> Answer | None:
    """None once the other end has gone."""
    if len(envelope := pipe.read(_ENVELOPE.size)) < _ENVELOPE.size:
        return None
    length, link_bytes = _ENVELOPE.unpack(envelope)
    return Answer(data, link_bytes) if len(data := pipe.read(length)) == length else None
