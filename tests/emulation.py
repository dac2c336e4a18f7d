"""Emulated boards on threads, a network that misbehaves, and a link that needs no process of its own."""

import random
import select
import socket
import struct
import threading
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import replace

import numpy as np

import cnnap
from cnnap.devices.driver.transport import Answer
from cnnap.devices.links.link import Link
from cnnap.devices.links.transport import LinkTransport
from cnnap.devices.links.wire import Patience
from cnnap.errors import DeviceError
from cnnap.spec.boards import BOARDS
from cnnap.spec.commands import Opcode

ECHO = struct.pack("<I", Opcode.ECHO)
OK = bytes(4)
WORDS = random.Random(0).randbytes(20_000)
HASTY = Patience(probe=0.02, heartbeat=0.1, abandoned=0.5, connect=1, silence=1)
SMALL_ECPIX5 = replace(BOARDS["ecpix5-85f"], core=BOARDS["icebreaker"].core)


@contextmanager
def serving(server):
    """Runs an emulator or a relay until it is stopped, and then closes it."""

    def serve():
        with server:
            server.serve()

    thread = threading.Thread(target=serve)
    thread.start()
    try:
        yield server
    finally:
        server.stop()
        thread.join()


def loopback_socket():
    bound = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    bound.bind(("127.0.0.1", 0))
    return bound


def closed_port():
    """The name of a board that is not there."""
    with loopback_socket() as closed:
        return "udp:{}:{}".format(*closed.getsockname())


class Relay:
    """Stands between one host and a board. ``down`` and ``up`` give the datagrams to pass on in place of each one."""

    def __init__(self, board):
        self._near, self._far = loopback_socket(), loopback_socket()
        self.board, self.address = board, self._near.getsockname()
        self.device = "udp:{}:{}".format(*self.address)
        self._stopped = threading.Event()
        self.stop = self._stopped.set
        self.mend()

    def mend(self):
        self.down = self.up = lambda datagram: [datagram]

    def serve(self):
        host = None
        while not self._stopped.is_set():
            for side in select.select([self._near, self._far], [], [], 0.05)[0]:
                datagram, sender = side.recvfrom(2048)
                if side is self._near:
                    host = sender
                    for passed in self.down(datagram):
                        self._far.sendto(passed, self.board)
                else:
                    for passed in self.up(datagram):
                        self._near.sendto(passed, host)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._near.close()
        self._far.close()


class Faults:
    """Harms about ``share`` of the datagrams in one direction."""

    KINDS = ("lose", "repeat", "reorder", "corrupt", "cut", "replay")

    def __init__(self, kinds, share, seed=0):
        self.kinds, self.share, self.random = kinds, share, random.Random(seed)
        self.count, self._held, self._past = 0, [], []

    def __call__(self, datagram):
        if "replay" in self.kinds:
            self._past.append(datagram)
        held, self._held = self._held, []
        if self.random.random() >= self.share:
            return [datagram, *held]
        self.count += 1
        return [*self._harm(datagram), *held]

    def _harm(self, datagram):
        at = self.random.randrange(len(datagram))
        match self.random.choice(self.kinds):
            case "repeat":
                return [datagram, datagram]
            case "reorder":
                self._held.append(datagram)
            case "corrupt":
                return [datagram[:at] + bytes([datagram[at] ^ 1 << self.random.randrange(8)]) + datagram[at + 1 :]]
            case "cut":
                return [datagram[:at]]
            case "replay":
                return [self.random.choice(self._past), self._past[0], datagram]
        return []


class DirectTransport(LinkTransport):
    """Runs the link on the caller's thread, for wires that cannot leave this process. It starts afresh by itself."""

    def __init__(self, wire, patience):
        self._name, self._pump = "the bridge", _Direct(wire, patience)


class _Direct:
    failure = None

    def __init__(self, wire, patience):
        self.wire, self.patience, self.link = wire, patience, None

    def submit(self, request):
        link, self.link = self.link or Link(self.wire, self.patience), None
        link.send(request)
        while not (replies := link.poll()):
            pass
        self.link = link
        answer = Future()
        answer.set_result(Answer(*replies[0]))
        return answer

    def close(self):
        with suppress(DeviceError):
            if self.link:
                self.link.release()
        self.wire.close()


def assert_a_new_run_works(emulator):
    rng = np.random.default_rng(1)
    keys, values = rng.random((20, 300)) < 0.05, rng.random((20, 100)) < 0.05
    results = []
    for name in ("cpu", emulator.device):
        with cnnap.open_device(name) as device:
            memory = cnnap.Cmm(300, 100, device=device)
            memory.train(keys, values)
            results.append((memory.sums(keys), memory.recall(keys, cnnap.NPoint(4))))
    np.testing.assert_equal(*results)
