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


def system_rtlil(config: CoreConfig, divisor: int, ethernet: bool) -> str:
    from amaranth.back import rtlil
    from amaranth.hdl import Module
    from amaranth.lib.wiring import Signature

    from cnnap_hw.boards.system import System
    from cnnap_hw.link.tokens import DATAGRAMS

    m = Module()
    m.submodules.system = system = System(config, divisor, ethernet)
    # One shim serves every board, so one without Ethernet has the ports too, leading nowhere.
    streams = system if ethernet else Signature(DATAGRAMS).create(path=("unused",))
    return str(rtlil.convert(m, ports=[system.rx, system.tx, *datagram_ports(m, streams, "up")], emit_src=False))


def datagram_ports(m: Any, streams: Any, gives: str) -> list[Any]:
    """The streams ``down`` and ``up``, of which this side ``gives`` one, as the ports that shim/datagrams.h expects."""
    from amaranth.hdl import Cat, Signal

    ports = []
    for name in ("down", "up"):
        stream = getattr(streams, name)
        token = [Signal(32, name=f"{name}{n}") for n in range(3)]
        valid, ready = Signal(name=f"{name}valid"), Signal(name=f"{name}ready")
        if name == gives:
            m.d.comb += [Cat(token).eq(stream.payload), valid.eq(stream.valid), stream.ready.eq(ready)]
        else:
            m.d.comb += [stream.payload.eq(Cat(token)), stream.valid.eq(valid), ready.eq(stream.ready)]
        ports += [*token, valid, ready]
    return ports
