"""Everything on a board but its clock."""

from typing import Any

from amaranth.hdl import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import connect

from cnnap.spec.core import CoreConfig
from cnnap_hw.core import Core
from cnnap_hw.link.bridge import PINS, Bridge


class System(wiring.Component):
    """The core behind the UART bridge. A bit on the line lasts ``divisor`` cycles."""

    def __init__(self, config: CoreConfig, divisor: int) -> None:
        self._config = config
        self._divisor = divisor
        super().__init__(PINS)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.bridge = bridge = Bridge(self._divisor)
        m.submodules.core = core = Core(self._config)
        connect(m, bridge.m_axil, core.s_axil)
        connect(m, bridge.m_axis, core.s_axis)
        connect(m, core.m_axis, bridge.s_axis)
        m.d.comb += [bridge.rx.eq(self.rx), self.tx.eq(bridge.tx)]
        return m
