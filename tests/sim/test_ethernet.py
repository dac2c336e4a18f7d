"""The UDP driver against the ECPIX-5's gateware with a small core, over a network that misbehaves."""

import os
import random
import signal
import struct
from contextlib import closing
from functools import partial

import pytest

import cnnap
from cnnap.devices.links.ethernet.udp import UdpWire
from cnnap.devices.links.frames import frame_down, read_report
from cnnap.devices.links.transport import LinkTransport
from cnnap.errors import DeviceError
from cnnap.spec import link, registers
from cnnap_sim.emulator import EthernetEmulator
from emulation import (
    ECHO,
    HASTY,
    OK,
    SMALL_ECPIX5,
    WORDS,
    Faults,
    Relay,
    assert_a_new_run_works,
    closed_port,
    loopback_socket,
    serving,
)


@pytest.fixture
def emulator():
    with serving(EthernetEmulator(SMALL_ECPIX5)) as emulator:
        yield emulator


@pytest.fixture
def relay(emulator):
    with serving(Relay(emulator.address)) as relay:
        yield relay


def connect(board, patience=None):
    return closing(LinkTransport(board.device, partial(UdpWire, *board.address), patience))


def assert_echoes(transport, messages):
    answers = [transport.submit(ECHO + words) for words in messages]
    assert [answer.result().data for answer in answers] == [words + OK for words in messages]


def test_a_memory_on_the_board_equals_the_golden_model(emulator):
    assert emulator.address[0] == "127.0.0.1"
    assert_a_new_run_works(emulator)


def test_commands_in_flight_together_past_the_wrap_of_positions(emulator):
    marks = struct.pack("<5I", link.MARK, 0, link.MARK, link.MARK, link.MARK)
    lengths = 0, 4, 52, 56, 60, 1012, 1016, 1260, 1264, 4088, 4096, 16_384, 270_000
    with connect(emulator) as transport:
        assert_echoes(transport, [marks, bytes(5000), *(random.Random(n).randbytes(n) for n in lengths), marks])


def test_a_register_is_reached_in_its_turn(emulator):
    with connect(emulator) as transport:
        answer = transport.submit(ECHO + WORDS)
        assert transport.read(registers.BUSY.address) == 0
        assert answer.done()


@pytest.mark.parametrize("kind", Faults.KINDS)
def test_faults_never_change_an_answer(relay, kind):
    relay.down, relay.up = Faults([kind], 0.15, seed=1), Faults([kind], 0.15, seed=2)
    with connect(relay) as transport:
        for _ in range(10):  # How many datagrams each round takes depends on the machine's timing.
            assert_echoes(transport, [WORDS, *(WORDS[n : 2 * n] for n in range(0, 4000, 400))])
            if min(relay.down.count, relay.up.count) >= 3:
                return
    pytest.fail("too few datagrams were harmed to show anything")


def test_an_earlier_sessions_datagrams_do_nothing(relay):
    down, up = [], []
    relay.down, relay.up = (lambda each: down.append(each) or [each]), (lambda each: up.append(each) or [each])
    with connect(relay) as transport:
        assert_echoes(transport, [WORDS[:4000]])
    with connect(relay) as transport:
        old_down, old_up = down[:], up[:]
        relay.down = lambda each: [*(old_down and [old_down.pop(0)]), each]
        relay.up = lambda each: [*(old_up and [old_up.pop(0)]), each]
        assert_echoes(transport, [WORDS[::-1]])
    assert not old_down and not old_up


def test_stray_datagrams_are_ignored_and_get_no_ones_answers(emulator):
    rng = random.Random(0)
    with connect(emulator) as transport, loopback_socket() as stray:
        answer = transport.submit(ECHO + WORDS)
        for length in (0, 1, 2, 3, 4, 16, 19, 20, 21, 1472, 1473, 9000):
            stray.sendto(rng.randbytes(length), emulator.address)
        for flags in range(8):
            stray.sendto(frame_down(link.NOBODY, 99, flags, payload=WORDS[:400]), emulator.address)
        assert answer.result().data == WORDS + OK
        stray.settimeout(0.2)
        heard = []
        with pytest.raises(TimeoutError):
            while True:
                heard.append(read_report(stray.recv(2048)))
    assert heard and all(report.flags & link.Up.NOTICE and not report.payload for report in heard)


def test_a_second_host_is_told_that_the_board_is_in_use(emulator):
    with connect(emulator) as first:
        with pytest.raises(DeviceError, match="in use by another host"):
            cnnap.open_device(emulator.device)
        assert_echoes(first, [WORDS[:400]])
    assert_a_new_run_works(emulator)


def test_a_device_that_is_dropped_lets_go_of_the_board(emulator):
    for _ in range(2):
        assert cnnap.open_device(emulator.device).describe()["device"] == emulator.device


def test_a_forked_process_cannot_use_or_close_its_parents_link(emulator, monkeypatch):
    with connect(emulator) as transport:
        with monkeypatch.context() as patch:
            patch.setattr(os, "getpid", lambda: 0)
            with pytest.raises(DeviceError, match="opened by another process"):
                transport.exchange(ECHO)
            transport.close()
        assert_echoes(transport, [WORDS[:400]])


def test_a_host_that_was_suspended_is_told_that_it_lost_the_board(emulator):
    with connect(emulator) as first:
        process = first._pump._process.pid
        os.kill(process, signal.SIGSTOP)
        try:
            answer = first.submit(ECHO + WORDS[:400])
            second = connect(emulator, HASTY)
        finally:
            os.kill(process, signal.SIGCONT)
        with second as transport:
            assert_echoes(transport, [WORDS[400:800]])
            assert "another host has taken the board" in str(answer.exception())


def test_a_pulled_cable_is_named_and_the_device_works_once_it_is_back(relay):
    with connect(relay, HASTY) as transport:
        relay.down = lambda _: []
        with pytest.raises(DeviceError, match=f"{relay.device}: the board stopped answering"):
            transport.exchange(ECHO + WORDS)
        relay.mend()
        transport.recover()
        assert_echoes(transport, [WORDS[:400]])


def test_a_reset_is_named_and_the_memory_is_loaded_again(relay):
    with cnnap.open_device(relay.device) as device, serving(EthernetEmulator(SMALL_ECPIX5)) as fresh:
        memory = cnnap.Cmm(4, 4, device=device)
        memory.train([[1, 0, 0, 0]], [[0, 1, 1, 0]])

        def reset_at_a_command(datagram):
            relay.board = fresh.address if len(datagram) > 20 else relay.board
            return [datagram]

        relay.down = reset_at_a_command
        with pytest.raises(DeviceError, match="was reset"):
            memory.recall([1, 0, 0, 0])
        assert memory.recall([1, 0, 0, 0]).tolist() == [False, True, True, False]


def test_a_missing_board_is_named(relay):
    relay.down = lambda _: []
    with pytest.raises(DeviceError, match="nothing answers; check the cable"):
        connect(relay, HASTY)
    missing = closed_port()
    with pytest.raises(DeviceError, match=f"{missing}: nothing answers"):
        cnnap.open_device(missing)


@pytest.mark.parametrize("name", ["udp", "udp::5", "udp:127.0.0.1:", "udp:127.0.0.1:0", "udp:127.0.0.1:65536"])
def test_bad_names(name):
    with pytest.raises(DeviceError, match="udp:HOST:PORT"):
        cnnap.open_device(name)
