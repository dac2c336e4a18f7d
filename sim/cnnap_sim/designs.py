"""Elaborates the designs that are simulated, with the port names that the shims use.

Amaranth and the gateware are imported only when needed, as a warm start does without them.
"""

from typing import Any

from cnnap.spec.core import CoreConfig
from cnnap_sim.states import with_state_names


def core_rtlil(config: CoreConfig) -> str:
    from cnnap_hw.core import Core

    return bus_rtlil(Core(config))


def bus_rtlil(core: Any) -> str:
    """RTLIL of any component that has the core's ports. The names have no underscores, which engines mangle."""
    from amaranth.back import rtlil
    from amaranth.hdl import Fragment, Module
    from amaranth.lib.wiring import In, Out, Signature

    from cnnap_hw.bus.axi import AxiLite

    ports = {name: getattr(core.s_axil, name) for name in AxiLite().members}
    members = {name: member.flip() for name, member in AxiLite().members.items()}
    for side, stream, forwards, backwards in (("s", core.s_axis, In, Out), ("m", core.m_axis, Out, In)):
        for name, flow, value in (
            ("data", forwards, stream.payload.data),
            ("last", forwards, stream.payload.last),
            ("valid", forwards, stream.valid),
            ("ready", backwards, stream.ready),
        ):
            ports[f"{side}{name}"], members[f"{side}{name}"] = value, flow(len(value))

    pins = Signature(members).create(path=())
    m = Module()
    m.submodules.core = core
    for name, member in members.items():
        pin = getattr(pins, name)
        m.d.comb += ports[name].eq(pin) if member.flow == In else pin.eq(ports[name])
    signals = [getattr(pins, name) for name in members]
    return with_state_names(*rtlil.convert_fragment(Fragment.get(m, None), signals, emit_src=False))


def system_rtlil(config: CoreConfig, divisor: int) -> str:
    from amaranth.back import rtlil

    from cnnap_hw.boards.system import System

    return str(rtlil.convert(System(config, divisor), emit_src=False))
