"""Everything on a board that runs on the core's clock."""

from typing import Any

from amaranth.hdl import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import connect, flipped

from cnnap.spec.core import CoreConfig
from cnnap_hw.core import Core
from cnnap_hw.link.bridge import PINS, Bridge
from cnnap_hw.link.tokens import DATAGRAMS


class System(wiring.Component):
    """The core behind the bridge. A bit on the serial line lasts ``divisor`` cycles."""

    def __init__(self, config: CoreConfig, divisor: int, ethernet: bool = False) -> None:
        self._config = config
        self._divisor = divisor
        self._ethernet = ethernet
        super().__init__({**PINS, **(DATAGRAMS if ethernet else {})})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.bridge = bridge = Bridge(self._divisor, self._ethernet)
        m.submodules.core = core = Core(self._config)
        connect(m, bridge.m_axil, core.s_axil)
        connect(m, bridge.m_axis, core.s_axis)
        connect(m, core.m_axis, bridge.s_axis)
        m.d.comb += [bridge.rx.eq(self.rx), self.tx.eq(bridge.tx)]
        for name in DATAGRAMS if self._ethernet else ():
            connect(m, getattr(bridge, name), flipped(getattr(self, name)))
        return m
