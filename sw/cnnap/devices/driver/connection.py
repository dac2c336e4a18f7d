"""One core, reached through a transport."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from hashlib import blake2b

import numpy as np

from cnnap.devices.driver.packing import BUS_WORD, NO_WORDS, BusWords
from cnnap.devices.driver.transport import Transport
from cnnap.errors import DeviceError
from cnnap.spec import registers
from cnnap.spec.commands import BUS_BITS, COMMANDS, STATUS_MEANINGS, Opcode, Status
from cnnap.spec.config import Config
from cnnap.spec.presets import PRESETS
from cnnap.spec.registers import Control, Register

_MOST_LEFTOVERS = 2
"""The core buffers two words, which may belong to two answers."""


class Connection:
    """Checks that a core answers, then runs commands on it and keeps track of what its memories hold."""

    def __init__(self, transport: Transport, name: str) -> None:
        self.transport, self.name = transport, name
        if (identity := self._read(registers.IDENTITY)) != registers.IDENTITY_VALUE:
            raise DeviceError(f"{name} is not a cnnap core: its identity reads {identity:#010x}")
        if (version := self._read(registers.VERSION)) != registers.VERSION_VALUE:
            raise DeviceError(
                f"{name} has version {version} of the core, and this driver needs {registers.VERSION_VALUE}; "
                "build its bitstream again"
            )
        self.fingerprint = self._read(registers.FINGERPRINT)
        self.memory_rows = self._read(registers.MEMORY_ROWS)
        self.memory_columns = self._read(registers.MEMORY_COLUMNS)
        self.memory_lanes = self._read(registers.MEMORY_LANES)
        self.largest_sum = self._read(registers.LARGEST_SUM)
        self._soft_reset()
        transport.write(registers.CONTROL.address, Control.CLEAR_COUNTERS)
        self._interrupted = False
        self._bytes_apart = transport.link_bytes

    @property
    def recogniser(self) -> str:
        names = {0: "none"} | {config.fingerprint: name for name, config in PRESETS.items()}
        return names.get(self.fingerprint, f"configuration {self.fingerprint:08x}")

    def require(self, config: Config) -> None:
        if not self.fingerprint:
            raise DeviceError(f"{self.name} carries only the general memory, and this model needs a recogniser")
        if self.fingerprint != config.fingerprint:
            raise DeviceError(
                f"{self.name} was built for another recogniser ({self.recogniser}) "
                f"than this model's ({config.name}, configuration {config.fingerprint:08x})"
            )

    def run(
        self, opcode: Opcode, arguments: Sequence[int] = (), payload: BusWords = NO_WORDS, expect: int | None = None
    ) -> BusWords:
        """The answer to a command, without its status. ``expect`` is its length, where that is known."""
        if self._interrupted:
            self._soft_reset()
        self._interrupted = True
        packet = self.transport.exchange(_packet(opcode, arguments, payload))
        self._interrupted = False
        if not packet or len(packet) % BUS_WORD.itemsize:
            raise DeviceError(f"{self.name} answered {opcode.name} with no status")
        answer = np.frombuffer(packet, BUS_WORD)
        if (status := int(answer[-1])) != Status.OK:
            cause = STATUS_MEANINGS[Status(status)] if status in STATUS_MEANINGS else f"status {status:#x}"
            raise DeviceError(f"{self.name} refused the command {opcode.name}: {cause}")
        if expect is not None and len(answer) - 1 != expect:
            raise DeviceError(f"{self.name} answered {opcode.name} with {len(answer) - 1} words, not {expect}")
        return answer[:-1]

    def holds(self, opcode: Opcode, arguments: Sequence[int], payload: BusWords) -> bool:
        """Whether a memory's tag says that this load has been done, by whichever process."""
        register, tag = _tag(opcode, arguments, payload)
        with self._bytes_set_apart():
            return self._read(register) == tag

    def load(self, opcode: Opcode, arguments: Sequence[int], payload: BusWords) -> None:
        if not self.holds(opcode, arguments, payload):
            with self._bytes_set_apart():
                self.run(opcode, arguments, payload, expect=0)
                self.mark_loaded(opcode, arguments, payload)

    def mark_loaded(self, opcode: Opcode, arguments: Sequence[int], payload: BusWords) -> None:
        """Records that a memory has come to hold what this load would put in it."""
        register, tag = _tag(opcode, arguments, payload)
        self.transport.write(register.address, tag)

    def counters(self) -> dict[str, int]:
        with self._bytes_set_apart():
            counts = {
                counter.name: self._read(counter.low) | self._read(counter.high) << BUS_BITS
                for counter in registers.COUNTERS
            }
        return counts | {"link_bytes": self.transport.link_bytes - self._bytes_apart}

    def _soft_reset(self) -> None:
        """Drops any command in progress, and takes what the core had begun to answer."""
        self.transport.write(registers.CONTROL.address, Control.SOFT_RESET)
        for _ in range(_MOST_LEFTOVERS + 1):
            if not self._read(registers.LEFTOVER):
                return
            self.transport.exchange(_packet(Opcode.COLLECT, (), NO_WORDS))
        raise DeviceError(f"{self.name} goes on answering after a soft reset")

    def _read(self, register: Register) -> int:
        return self.transport.read(register.address)

    @contextmanager
    def _bytes_set_apart(self) -> Iterator[None]:
        before = self.transport.link_bytes
        try:
            yield
        finally:
            self._bytes_apart += self.transport.link_bytes - before


def _packet(opcode: Opcode, arguments: Sequence[int], payload: BusWords) -> bytes:
    return np.array([opcode, *arguments], BUS_WORD).tobytes() + payload.tobytes()


def _tag(opcode: Opcode, arguments: Sequence[int], payload: BusWords) -> tuple[Register, int]:
    register = COMMANDS[opcode].overwrites
    assert register is not None
    digest = blake2b(_packet(opcode, arguments, payload), digest_size=BUS_WORD.itemsize).digest()
    return register, int.from_bytes(digest) or 1  # A cleared tag reads 0.
