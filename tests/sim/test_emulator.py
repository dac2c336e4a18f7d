"""The serial driver against the iCEBreaker's gateware, over a line that misbehaves."""

import os
import random
import signal
from collections import deque
from contextlib import closing
from dataclasses import replace
from functools import partial

import pytest

import cnnap
from cnnap.devices.links.frames import frame_down, read_report, sealed
from cnnap.devices.links.serial.framing import Deframer, delimited
from cnnap.devices.links.serial.port import SerialWire
from cnnap.devices.links.session import Session
from cnnap.devices.links.transport import LinkTransport, request
from cnnap.devices.links.wire import Patience
from cnnap.errors import DeviceError
from cnnap.spec import link, registers
from cnnap.spec.boards import BOARDS
from cnnap.spec.presets import DOCUMENT
from cnnap_sim.board import SimulatedBoard
from cnnap_sim.emulator import SerialEmulator
from emulation import ECHO, HASTY, OK, WORDS, assert_a_new_run_works, serving


class Line:
    """Stands between the emulator's terminal and its board. ``down`` and ``up`` may rewrite what passes."""

    def __init__(self, board):
        self.board, self.close = board, board.close
        self.mend()

    def mend(self):
        self.down = self.up = bytes

    def converse(self, sent, characters):
        sent = self.down(sent)
        return self.up(self.board.converse(sent, max(characters, len(sent))))


class Damage:
    """Harms about one byte in ``interval``."""

    def __init__(self, kinds, interval, seed):
        self.kinds, self.interval, self.random, self.count = kinds, interval, random.Random(seed), 0

    def __call__(self, data):
        return b"".join(self.harm(byte) if self.random.random() < 1 / self.interval else bytes([byte]) for byte in data)

    def harm(self, byte):
        self.count += 1
        extra = self.random.choice([link.DELIMITER, link.ESCAPE, self.random.randrange(256)])
        harmed = {"corrupt": [byte ^ 1 << self.random.randrange(8)], "drop": [], "insert": [extra, byte]}
        return bytes(harmed[self.random.choice(self.kinds)])


def after(count, action):
    """Passes ``count`` bytes, then whatever ``action`` makes of the rest."""

    def rewrite(data):
        nonlocal count
        count -= len(data)
        return data if count >= 0 else action(data)

    return rewrite


@pytest.fixture
def emulator():
    emulator = SerialEmulator("icebreaker")
    emulator.board = Line(emulator.board)
    with serving(emulator):
        yield emulator


def connect(emulator, patience=None):
    return closing(LinkTransport(emulator.device, partial(SerialWire, emulator.port, [3_000_000]), patience))


def test_a_memory_on_the_board_equals_the_golden_model(emulator):
    assert_a_new_run_works(emulator)


def test_registers(emulator):
    with connect(emulator) as transport:
        transport.write(registers.SCRATCH.address, 0x7E7D005E)
        assert transport.read(registers.SCRATCH.address) == 0x7E7D005E
        with pytest.raises(DeviceError, match="refused a read of register 0xfc"):
            transport.read(0xFC)
        assert transport.read(registers.IDENTITY.address) == registers.IDENTITY_VALUE


def test_lengths_around_every_boundary_and_past_the_wrap_of_positions(emulator):
    with connect(emulator) as transport:
        for length in (0, 4, 52, 56, 60, 504, 508, 512, 2044, 2048, 4096, 70_000):
            for words in (random.Random(length).randbytes(length), bytes(length), b"\x7e\x7d" * (length // 2)):
                assert transport.exchange(ECHO + words) == words + OK


@pytest.mark.parametrize("direction", ["down", "up"])
@pytest.mark.parametrize("kind", ["corrupt", "drop", "insert"])
def test_damaged_bytes_are_sent_again(emulator, direction, kind):
    damage = Damage([kind], interval=2500, seed=0)
    setattr(emulator.board, direction, damage)
    with connect(emulator) as transport:
        assert transport.exchange(ECHO + WORDS) == WORDS + OK
    assert damage.count >= 5


def test_short_requests_survive_a_very_bad_line_both_ways(emulator):
    emulator.board.down, emulator.board.up = (Damage(["corrupt", "drop", "insert"], 100, seed) for seed in (1, 2))
    with connect(emulator, Patience(probe=0.002)) as transport:
        for value in range(100):
            transport.write(registers.SCRATCH.address, value)
            assert transport.read(registers.SCRATCH.address) == value
    assert min(emulator.board.down.count, emulator.board.up.count) > 20


@pytest.mark.parametrize("direction", ["down", "up"])
def test_a_line_that_goes_dead_is_named(emulator, direction):
    with connect(emulator, HASTY) as transport:
        setattr(emulator.board, direction, after(9000, lambda _: b""))
        with pytest.raises(DeviceError, match="stopped answering"):
            transport.exchange(ECHO + WORDS)
        emulator.board.mend()
        transport.recover()
        assert transport.read(registers.IDENTITY.address) == registers.IDENTITY_VALUE
    assert_a_new_run_works(emulator)


def test_a_line_too_noisy_for_any_long_frame_is_named(emulator):
    emulator.board.down = Damage(["corrupt"], interval=60, seed=0)
    patience = Patience(probe=0.005, progress=1)
    with connect(emulator, patience) as transport, pytest.raises(DeviceError, match="too noisy"):
        transport.exchange(ECHO + WORDS)


@pytest.mark.parametrize("killed", [False, True])
def test_the_next_run_works_after_the_host_leaves_in_mid_command(emulator, killed):
    with connect(emulator) as transport:
        answer = transport.submit(ECHO + 20 * WORDS)
        if killed:
            os.kill(transport._pump._process.pid, signal.SIGKILL)
    assert isinstance(answer.exception(), DeviceError)
    assert_a_new_run_works(emulator)


@pytest.mark.parametrize("taken", [0, 600, None])
def test_the_next_run_works_after_a_host_abandons_an_answer(emulator, taken):
    """The bridge is left with a short answer whole, or with the core stalled in a long one."""
    with connect(emulator, replace(HASTY, silence=0.5)) as transport:
        emulator.board.up = after(taken or 0, lambda _: b"")
        with pytest.raises(DeviceError, match="stopped answering"):
            transport.exchange(ECHO + (b"" if taken is None else WORDS))
    emulator.board.mend()
    assert_a_new_run_works(emulator)


def test_an_unplugged_port_is_named(emulator):
    emulator.board.down = after(9000, lambda data: emulator.stop() or data)
    with connect(emulator) as transport, pytest.raises(DeviceError, match="closed or unplugged"):
        transport.exchange(ECHO + WORDS)


def test_a_board_that_is_reset_in_mid_command_is_named(emulator):
    line, fresh = emulator.board, SimulatedBoard(BOARDS["icebreaker"])

    def reset(data):
        line.board = fresh
        return data

    line.down = after(9000, reset)
    with connect(emulator) as transport, pytest.raises(DeviceError, match="was reset"):
        transport.exchange(ECHO + WORDS)
    assert_a_new_run_works(emulator)


@pytest.mark.parametrize(
    ("bitstream", "message"),
    [
        (lambda sent: b"", "nothing answers"),
        (lambda sent: sent, "only echoes"),
        (lambda sent: b"login: " * bool(sent), "not a cnnap bitstream"),
        (lambda sent: delimited(sealed(bytes([link.UP_MAGIC + 1]) + bytes(9))) * bool(sent), "another version"),
    ],
)
def test_the_wrong_bitstream_is_named(emulator, monkeypatch, bitstream, message):
    monkeypatch.setattr(emulator.board, "converse", lambda sent, _: bitstream(sent))
    with pytest.raises(DeviceError, match=message):
        connect(emulator, replace(HASTY, connect=0.5))


def test_a_bitstream_without_the_recogniser_is_named(emulator):
    name = f"serial:{emulator.port}@3000000"
    with cnnap.open_device(name) as device, pytest.raises(DeviceError, match="only the general memory"):
        device.prepare(DOCUMENT)


def test_a_port_serves_one_host_at_a_time(emulator):
    with connect(emulator), pytest.raises(DeviceError, match="lock"):
        cnnap.open_device(f"serial:{emulator.port}")


def test_bad_names(tmp_path):
    for name, message in [
        ("serial", "serial:PORT"),
        (f"serial:{tmp_path}/port@fast", "PORT@BAUD"),
        (f"serial:{tmp_path}/port", "No such file"),
    ]:
        with pytest.raises(DeviceError, match=message):
            cnnap.open_device(name)
    with pytest.raises(DeviceError, match="the boards are ulx3s-85f"):
        SerialEmulator("arty")


def test_the_line_stays_busy_despite_latency():
    """Time is counted in characters here. At 3 Mbaud, the delay of 1,200 is 4 ms."""
    step, board, deframer = 100, SimulatedBoard(BOARDS["icebreaker"]), Deframer()
    [notice] = deframer.feed(board.converse(delimited(frame_down(link.NOBODY, 1, link.Down.RESTART)), step))
    session = Session(1, read_report(notice).limit, SerialWire.payload)
    delayed = deque([b""] * 12)
    # An unknown opcode makes the core swallow the packet, so only the way down is loaded.
    words = bytes(4) + WORDS * 5
    session.queue(sent := request(link.Operation.EXCHANGE, len(words) // 4, words))
    waiting = b""
    for _ in range(int(1.06 * len(sent) / step)):
        waiting += b"".join(map(delimited, session.frames_due()))
        delayed.append(board.converse(waiting[:step], step))
        waiting = waiting[step:]
        for frame in deframer.feed(delayed.popleft()):
            session.hear(read_report(frame))
    assert len(session.replies) == 1
