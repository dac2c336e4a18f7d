"""The PLLs of the ECP5 and the iCE40. Each function makes exactly the frequency asked for, or raises ValueError."""

from bisect import bisect
from fractions import Fraction
from typing import Any

from amaranth.hdl import Instance, Module, Signal
from amaranth.lib import io

MHZ = 1_000_000


def ecp5_pll(m: Module, pin: Any, pin_hz: int, hz: int, clock: Any, locked: Any) -> None:
    """Feeds back through an output of its own, so that the clock may be any whole fraction of the oscillator."""
    settings = [
        (abs(hz * output - 600 * MHZ), reference, int(feedback), output)
        for reference in range(1, pin_hz // (10 * MHZ) + 1)
        for output in range(1, 129)
        if 400 * MHZ <= hz * output <= 800 * MHZ
        and (feedback := Fraction(hz * output * reference, pin_hz)).denominator == 1
    ]
    _, reference, feedback_divider, output = _best(settings, pin_hz, hz)
    m.submodules.clock_pin = buffer = io.Buffer("i", pin)
    loop = Signal()
    m.submodules.pll = Instance(
        "EHXPLLL",
        a_ICP_CURRENT="12",
        a_LPF_RESISTOR="8",
        a_MFG_ENABLE_FILTEROPAMP="1",
        a_MFG_GMCREF_SEL="2",
        p_CLKI_DIV=reference,
        p_CLKFB_DIV=1,
        p_FEEDBK_PATH="CLKOP",
        p_CLKOP_ENABLE="ENABLED",
        p_CLKOP_DIV=feedback_divider,
        p_CLKOP_CPHASE=feedback_divider - 1,
        p_CLKOS_ENABLE="ENABLED",
        p_CLKOS_DIV=output,
        p_CLKOS_CPHASE=output - 1,
        i_RST=0,
        i_STDBY=0,
        i_CLKI=buffer.i,
        i_CLKFB=loop,
        o_CLKOP=loop,
        o_CLKOS=clock,
        o_LOCK=locked,
    )


def ice40_pll(m: Module, pin: Any, pin_hz: int, hz: int, clock: Any, locked: Any) -> None:
    """``pin`` is the PLL's own pad, or else a signal that comes from another pin."""
    settings = [
        (abs((hz << shift) - 800 * MHZ), reference, int(feedback), shift)
        for reference in range(1, pin_hz // (10 * MHZ) + 1)
        for shift in range(1, 7)
        if 533 * MHZ <= hz << shift <= 1066 * MHZ
        and (feedback := Fraction((hz << shift) * reference, pin_hz)).denominator == 1
    ]
    _, reference, feedback_divider, shift = _best(settings, pin_hz, hz)
    if isinstance(pin, Signal):
        cell, source = "SB_PLL40_CORE", {"i_REFERENCECLK": pin}
    else:
        cell, source = "SB_PLL40_PAD", {"i_PACKAGEPIN": pin.io}
    m.submodules.pll = Instance(
        cell,
        p_FEEDBACK_PATH="SIMPLE",
        p_DIVR=reference - 1,
        p_DIVF=feedback_divider - 1,
        p_DIVQ=shift,
        p_FILTER_RANGE=1 + bisect([17, 26, 44, 66, 101], pin_hz / reference / MHZ),
        **source,
        i_RESETB=1,
        i_BYPASS=0,
        o_PLLOUTGLOBAL=clock,
        o_LOCK=locked,
    )


def _best(settings: list[tuple[int, int, int, int]], pin_hz: int, hz: int) -> tuple[int, int, int, int]:
    """The setting whose oscillator is nearest the middle of its range."""
    if not settings:
        raise ValueError(f"the PLL cannot make {hz / MHZ:g} MHz from {pin_hz / MHZ:g} MHz")
    return min(settings)
