"""The whole bridge."""

from itertools import pairwise
from typing import Any

from amaranth.hdl import Module, ResetInserter
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from cnnap.spec.commands import BUS_BITS
from cnnap.spec.link import ETHERNET_BUFFERS, SERIAL_BUFFERS
from cnnap_hw.bus.buffer import SkidBuffer
from cnnap_hw.link.expander import Expander
from cnnap_hw.link.framing import Deframer, Framer
from cnnap_hw.link.inbox import Inbox
from cnnap_hw.link.junction import Junction
from cnnap_hw.link.marker import Marker
from cnnap_hw.link.outbox import Outbox
from cnnap_hw.link.sequencer import BUS, Sequencer
from cnnap_hw.link.tokens import DATAGRAMS
from cnnap_hw.link.uart import UartReceiver, UartTransmitter
from cnnap_hw.queue import Queue

PINS = {"rx": In(1, init=1), "tx": Out(1, init=1)}


class Bridge(wiring.Component):
    """Manages the core's bus on behalf of one host at a time, on a UART or, with ``ethernet``, on either wire.

    rx -> deframer -> [junction] -> inbox -> expander -> [queue] -> sequencer
    tx <- framer   <- [junction] <- outbox <- marker <--------------'
    """

    def __init__(self, divisor: int, ethernet: bool = False) -> None:
        self._divisor = divisor
        self._ethernet = ethernet
        super().__init__({**PINS, **BUS, **(DATAGRAMS if ethernet else {})})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        buffers = ETHERNET_BUFFERS if self._ethernet else SERIAL_BUFFERS
        m.submodules.receiver = receiver = UartReceiver(self._divisor)
        m.submodules.deframer = deframer = Deframer()
        m.submodules.inbox = inbox = Inbox(buffers)
        m.submodules.outbox = outbox = Outbox(buffers)
        m.submodules.framer = framer = Framer()
        m.submodules.transmitter = transmitter = UartTransmitter(self._divisor)
        restartable = ResetInserter(outbox.restarting)
        m.submodules.expander = expander = restartable(Expander())
        m.submodules.sequencer = sequencer = restartable(Sequencer())
        m.submodules.marker = marker = restartable(Marker())

        chains: list[list[Any]] = [[receiver, deframer], [inbox, expander], [sequencer, marker, outbox]]
        for chain in [*chains, [framer, transmitter]]:
            for source, sink in pairwise(chain):
                connect(m, source.o, sink.i)
        connect(m, inbox.news, outbox.news)
        for name in BUS:
            connect(m, getattr(sequencer, name), flipped(getattr(self, name)))
        m.d.comb += [receiver.rx.eq(self.rx), self.tx.eq(transmitter.tx), marker.room.eq(outbox.room)]

        if buffers.expanded:
            # The core takes words in bursts, and the expander works on between them.
            m.submodules.queue = queue = restartable(Queue(BUS_BITS, buffers.expanded))
            m.d.comb += [expander.o.ready.eq(queue.room), queue.reserve.eq(expander.o.valid & queue.room)]
            m.d.comb += [queue.i.valid.eq(queue.reserve), queue.i.payload.eq(expander.o.payload)]
            # The sequencer's readiness comes too late to cross the chip to the queue's block RAM.
            m.submodules.skid = skid = restartable(SkidBuffer(BUS_BITS))
            connect(m, queue.o, skid.i)
            connect(m, skid.o, sequencer.i)
        else:
            connect(m, expander.o, sequencer.i)

        if self._ethernet:
            m.submodules.junction = junction = Junction()
            connect(m, deframer.o, junction.serial_down)
            connect(m, flipped(self.down), junction.down)
            connect(m, junction.o, inbox.i)
            connect(m, outbox.o, junction.i)
            connect(m, junction.serial_up, framer.i)
            connect(m, junction.up, flipped(self.up))
        else:
            connect(m, deframer.o, inbox.i)
            connect(m, outbox.o, framer.i)
        return m
