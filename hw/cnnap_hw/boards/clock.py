"""A board's clock: from a PLL, straight from its oscillator's pin, or from an iCE40's own oscillator."""

from typing import Any

from amaranth.hdl import Instance, Module, Signal
from amaranth.lib import io

from cnnap_hw.boards.family import ICE40_FAMILY, family_of

_INTERNAL_HZ = (48_000_000, 24_000_000, 12_000_000, 6_000_000)
"""What an UltraPlus's oscillator gives, by the setting of its divider."""

_PLL_PADS = {("SG48", "35"), ("TQ144", "49")}
"""An iCE40's PLL in use takes this pin's input from the fabric, so an oscillator there must enter by the pad."""


def make_clock(m: Module, platform: Any, hz: int, clock: Any, locked: Any) -> None:
    """Drives ``clock`` at exactly ``hz``, and sets ``locked`` once it is steady. Raises ValueError if it cannot."""
    if platform.default_clk == "SB_HFOSC":
        m.d.comb += [clock.eq(_internal(m, platform, hz)), locked.eq(1)]
        return
    family, pin_hz = family_of(platform), round(platform.default_clk_frequency)
    pin = platform.request(platform.default_clk, dir="-")
    if hz == pin_hz:
        m.d.comb += [clock.eq(_buffered(m, pin)), locked.eq(1)]
        return
    if family is ICE40_FAMILY and (platform.package, pin.io.metadata[0].name) not in _PLL_PADS:
        pin = _buffered(m, pin)
    # nextpnr derives the timing constraint from the PLL's settings.
    family.pll(m, pin, pin_hz, hz, clock, locked)


def _buffered(m: Module, pin: Any) -> Signal:
    m.submodules.clock_pin = buffer = io.Buffer("i", pin)
    return buffer.i


def _internal(m: Module, platform: Any, hz: int) -> Signal:
    if hz not in _INTERNAL_HZ:
        raise ValueError(f"the chip's own oscillator makes 48, 24, 12 or 6 MHz, not {hz / 1e6:g}")
    oscillator, divider = Signal(), f"0b{_INTERNAL_HZ.index(hz):02b}"
    m.submodules.oscillator = Instance("SB_HFOSC", p_CLKHF_DIV=divider, i_CLKHFEN=1, i_CLKHFPU=1, o_CLKHF=oscillator)
    platform.add_clock_constraint(oscillator, hz)
    return oscillator
