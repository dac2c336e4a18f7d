"""The ECPIX-5's gateware at the pins of its PHY and its UART, with no socket and no clock but its own."""

from collections import deque
from contextlib import closing

import pytest

from cnnap.devices.links.ethernet.udp import UdpWire
from cnnap.devices.links.frames import frame_down, read_report
from cnnap.devices.links.serial.framing import Deframer, delimited
from cnnap.devices.links.session import Session
from cnnap.devices.links.transport import request
from cnnap.spec.link import NOBODY, UDP_PORT, Down, Operation, Up
from cnnap_sim.board import SimulatedCable
from cnnap_sim.network import GAP, Datagram, Network
from emulation import ECHO, OK, SMALL_ECPIX5, WORDS

HOST, OTHER = ("10.0.0.1", 4000), ("10.0.0.2", 4000)
NETWORK = Network(SMALL_ECPIX5.ip)
QUESTION = frame_down(5, 5)


@pytest.fixture
def cable():
    with closing(SimulatedCable(SMALL_ECPIX5)) as cable:
        yield cable


def datagrams(cable, *frames, pause=1000):
    """What comes back for frames that follow each other as closely as Ethernet allows. ARP is answered."""
    waiting, heard = deque([*frames, b""]), []
    while waiting:
        frame = waiting.popleft()
        for each in map(NETWORK.hear, cable.converse(frame, len(frame) + GAP if frame else pause)):
            assert each is not None
            if isinstance(each, Datagram):
                heard.append(each)
            else:
                waiting += [each, b""]
    return heard


def framed(payload, host=HOST):
    return NETWORK.frame(Datagram(payload, host))


def begin(cable):
    [notice] = datagrams(cable, framed(frame_down(NOBODY, 1, Down.RESTART)))
    return Session(1, read_report(notice.payload).limit, UdpWire.payload)


def test_frames_that_are_damaged_or_for_others_get_no_answer(cable):
    good = framed(QUESTION)
    source_port_at = 8 + 14 + 20
    for bad in (
        good[:-1] + bytes([good[-1] ^ 1]),
        good[:source_port_at] + b"\1" + good[source_port_at + 1 :],
        Network("192.0.2.51").frame(Datagram(QUESTION, HOST)),
        NETWORK.frame(Datagram(QUESTION, HOST), UDP_PORT + 1),
        framed(QUESTION + b"\0"),
    ):
        assert datagrams(cable, bad) == []
        assert [each.host for each in datagrams(cable, good)] == [HOST]


def test_no_runt_leaves_the_port_deaf(cable):
    good = framed(QUESTION)
    for length in range(1, len(good), 3):
        assert datagrams(cable, good[:length], pause=200) == []
        assert datagrams(cable, good, good, good, pause=600)


def test_a_full_window_at_the_cables_own_speed_loses_nothing(cable):
    session = begin(cable)
    session.queue(request(Operation.EXCHANGE, 1 + len(WORDS) // 4, bytes(4) + WORDS))
    frames = [*session.frames_due(), session.probe()]
    assert sum(map(len, frames)) > 15_000
    last = read_report(datagrams(cable, *map(framed, frames))[-1].payload)
    assert last.accepted == (len(frames) - 1) * UdpWire.payload


def test_either_wire_is_told_of_a_host_on_the_other_and_can_take_over(cable):
    def over_serial(*frames):
        line = b"".join(map(delimited, frames))
        return list(map(read_report, Deframer().feed(cable.board.converse(line, len(line) + 200))))

    session = begin(cable)
    [notice] = over_serial(QUESTION)
    assert notice.flags & Up.NOTICE and (notice.tag, notice.session) == (5, 1)

    # Half a frame on the serial line does not hold up the datagrams.
    cable.board.converse(delimited(QUESTION)[:9], 9)
    session.queue(echo := request(Operation.EXCHANGE, 2, ECHO + b"word"))
    for datagram in datagrams(cable, *map(framed, session.frames_due()), framed(QUESTION, OTHER)):
        assert session.hear(read_report(datagram.payload)) == (datagram.host == HOST)
    assert session.replies == [b"word" + OK]

    [notice] = over_serial(frame_down(1, 5, Down.RESTART))
    serial = Session(5, notice.limit, 100)
    serial.queue(echo)
    assert all(map(serial.hear, over_serial(*serial.frames_due())))
    assert serial.replies == [b"word" + OK]
    [told] = datagrams(cable, framed(session.probe()))
    assert read_report(told.payload).session == 5
