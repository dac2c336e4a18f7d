"""The whole bridge."""

from itertools import pairwise
from typing import Any

from amaranth.hdl import Module, ResetInserter
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from cnnap_hw.link.expander import Expander
from cnnap_hw.link.framing import Deframer, Framer
from cnnap_hw.link.inbox import Inbox
from cnnap_hw.link.outbox import Outbox
from cnnap_hw.link.sequencer import BUS, Sequencer
from cnnap_hw.link.uart import UartReceiver, UartTransmitter

PINS = {"rx": In(1, init=1), "tx": Out(1, init=1)}


class Bridge(wiring.Component):
    """Manages the core's bus on behalf of a host at the far end of a UART.

    rx -> deframer -> inbox -> expander -> sequencer -> outbox -> framer -> tx
    """

    def __init__(self, divisor: int) -> None:
        self._divisor = divisor
        super().__init__({**PINS, **BUS})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.receiver = receiver = UartReceiver(self._divisor)
        m.submodules.deframer = deframer = Deframer()
        m.submodules.inbox = inbox = Inbox()
        restartable = ResetInserter(inbox.restart)
        m.submodules.expander = expander = restartable(Expander())
        m.submodules.sequencer = sequencer = restartable(Sequencer())
        m.submodules.outbox = outbox = restartable(Outbox())
        m.submodules.framer = framer = restartable(Framer())
        m.submodules.transmitter = transmitter = UartTransmitter(self._divisor)

        chain: list[Any] = [receiver, deframer, inbox, expander, sequencer, outbox, framer, transmitter]
        for source, sink in pairwise(chain):
            connect(m, source.o, sink.i)
        connect(m, inbox.news, outbox.news)
        for name in BUS:
            connect(m, getattr(sequencer, name), flipped(getattr(self, name)))
        m.d.comb += [receiver.rx.eq(self.rx), inbox.intact.eq(deframer.intact), self.tx.eq(transmitter.tx)]
        return m
