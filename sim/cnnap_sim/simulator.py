"""The compiled core as a transport."""

from ctypes import Structure, byref, c_int, c_uint32, c_uint64, create_string_buffer, string_at
from functools import partial
from pathlib import Path

from cnnap.errors import DeviceError
from cnnap.spec.commands import QUIET_LIMIT
from cnnap.spec.core import CoreConfig
from cnnap_sim.bench import Bench
from cnnap_sim.cache import Blueprint, library_for
from cnnap_sim.designs import core_rtlil
from cnnap_sim.engines import ENGINES
from cnnap_sim.waveform import MAX_DEPTH, Waveform

REGISTER_LIMIT = 1000
ANSWER_LIMIT = 1 << 31
"""Bytes of one answer before the core counts as running away."""
SLICE = 1 << 14
"""Cycles between returns to Python, which is when Ctrl-C takes effect."""


class _Progress(Structure):
    _fields_ = tuple((name, c_uint64) for name in ("sent", "received", "quiet_cycles", "finished"))


class BusTransport:
    """Reaches any design that was compiled with the bus shim."""

    def __init__(self, library: Path, waveform: Waveform | None = None) -> None:
        self._bench = Bench(library, waveform)
        self._words = create_string_buffer(4 * SLICE)

    @property
    def cycles(self) -> int:
        """Clock cycles simulated so far."""
        return self._bench.cycles

    def read(self, address: int) -> int:
        value = c_uint32()
        self._access("read", address, byref(value))
        return value.value

    def write(self, address: int, value: int) -> None:
        self._access("write", address, c_uint32(value))

    def _access(self, verb: str, address: int, value: object) -> None:
        response = self._bench.call(f"{verb}_register", c_int, c_uint32(address), value, c_uint64(REGISTER_LIMIT))
        if response:
            fault = "did not answer" if response < 0 else "refused"
            raise DeviceError(f"the simulated core {fault} a {verb} of register {address:#04x}")

    def exchange(self, command: bytes) -> bytes:
        length, spare = divmod(len(command), 4)
        if spare or not length:
            raise ValueError("a command is one or more whole words")
        at = _Progress()
        answer = bytearray()
        while not (at.finished and at.sent == length):
            self._bench.call("exchange", None, byref(at), command, c_uint64(length), self._words, c_uint64(SLICE))
            answer += string_at(self._words, 4 * at.received)
            if at.quiet_cycles > QUIET_LIMIT:
                raise DeviceError(
                    f"the simulated core stopped for {QUIET_LIMIT:,} cycles, after taking {at.sent} of {length} words"
                )
            if len(answer) > ANSWER_LIMIT:
                raise DeviceError("the simulated core's answer does not end")
        return bytes(answer)

    def close(self) -> None:
        self._bench.close()


class Simulator(BusTransport):
    """The core's RTL, cycle by cycle."""

    def __init__(self, config: CoreConfig, engine: str = "cxxrtl", waveform: Waveform | None = None) -> None:
        title = f"the {config.recogniser.name} core" if config.recogniser else "the general memory"
        depth = (MAX_DEPTH if ENGINES[engine].limits_depth_when_run else waveform.depth) if waveform else 0
        blueprint = Blueprint(title, repr(config), partial(core_rtlil, config), "bus.cc", engine, depth)
        super().__init__(library_for(blueprint), waveform)
