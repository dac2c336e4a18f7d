"""One core, reached through a transport."""

from collections.abc import Sequence
from concurrent.futures import Future
from threading import Lock

from cnnap.devices.driver.commands import Load, Pending, packet
from cnnap.devices.driver.packing import NO_WORDS, BusWords
from cnnap.devices.driver.transport import Answer, Pipeline, Transport
from cnnap.devices.flight import waiting
from cnnap.errors import DeviceError
from cnnap.spec import registers
from cnnap.spec.commands import BUS_BITS, COMMANDS, Opcode
from cnnap.spec.config import Config
from cnnap.spec.presets import PRESETS
from cnnap.spec.registers import Control, Register

_MOST_LEFTOVERS = 2
"""The core buffers two words, which may belong to two answers."""

_TAGS = tuple(dict.fromkeys(command.overwrites for command in COMMANDS.values() if command.overwrites))


class Connection:
    """Checks that a core answers, then runs commands on it and keeps track of what its memories hold.

    One thread at a time may call it, but any may wait for a command that is pending.
    """

    def __init__(self, transport: Transport, name: str) -> None:
        self.transport, self.name = transport, name
        self._pipeline = transport if isinstance(transport, Pipeline) else None
        self._link_bytes, self._counting = 0, Lock()
        self._latest: Future[Answer] | None = None
        self._survey()
        transport.write(registers.CONTROL.address, Control.CLEAR_COUNTERS)

    def _survey(self) -> None:
        """Asks the core all that the host cannot know, once."""
        self._unsure = True
        if self._pipeline:
            self._pipeline.recover()
        if (identity := self._read(registers.IDENTITY)) != registers.IDENTITY_VALUE:
            raise DeviceError(f"{self.name} is not a cnnap core: its identity reads {identity:#010x}")
        if (version := self._read(registers.VERSION)) != registers.VERSION_VALUE:
            raise DeviceError(
                f"{self.name} has version {version} of the core, and this driver needs {registers.VERSION_VALUE}; "
                "build its bitstream again"
            )
        self.fingerprint = self._read(registers.FINGERPRINT)
        self.memory_rows = self._read(registers.MEMORY_ROWS)
        self.memory_columns = self._read(registers.MEMORY_COLUMNS)
        self.memory_lanes = self._read(registers.MEMORY_LANES)
        self.largest_sum = self._read(registers.LARGEST_SUM)
        self._suited: Config | None = None
        self._soft_reset()
        self._held = {register: self._read(register) for register in _TAGS}
        """Each memory's tag, once the commands in flight are done."""
        self._untagged: dict[Register, Pending] = {}
        """The loads whose tags only the host knows yet."""
        self._loading: list[Pending] = []
        """Those not yet known to have succeeded."""
        self._unsure = False

    def make_ready(self) -> None:
        """Starts afresh after an interruption or a failure. It must not come between a load and what relies on it."""
        while self._loading and self._loading[0].answer.done():
            self._unsure |= not self._loading.pop(0).succeeded
        if self._unsure or (self._pipeline and self._pipeline.failed):
            self._survey()

    @property
    def recogniser(self) -> str:
        names = {0: "none"} | {config.fingerprint: name for name, config in PRESETS.items()}
        return names.get(self.fingerprint, f"configuration {self.fingerprint:08x}")

    def require(self, config: Config) -> None:
        if config is self._suited:  # Working out a fingerprint takes longer than the rest of a command.
            return
        if not self.fingerprint:
            raise DeviceError(f"{self.name} carries only the general memory, and this model needs a recogniser")
        if self.fingerprint != config.fingerprint:
            raise DeviceError(
                f"{self.name} was built for another recogniser ({self.recogniser}) "
                f"than this model's ({config.name}, configuration {config.fingerprint:08x})"
            )
        self._suited = config

    def post(self, opcode: Opcode, command: bytes, expect: int | None = None) -> Pending:
        """Sends a command, and on a link does not wait for its answer."""
        if register := COMMANDS[opcode].overwrites:
            self._held[register] = 0
            self._untagged.pop(register, None)
        answer = self._latest = self._submit(command)
        if COMMANDS[opcode].is_load:
            self._loading.append(Pending(self.name, opcode, answer, expect))
            return self._loading[-1]
        answer.add_done_callback(self._count)
        return Pending(self.name, opcode, answer, expect, tuple(self._loading))

    def run(
        self, opcode: Opcode, arguments: Sequence[int] = (), payload: BusWords = NO_WORDS, expect: int | None = None
    ) -> BusWords:
        """The answer to a command, without its status. ``expect`` is its length, where that is known."""
        return self.post(opcode, packet(opcode, arguments, payload), expect).result()

    def holds(self, load: Load) -> bool:
        """Whether this load has been done, by whichever process."""
        return self._held[load.register] == load.tag

    def ensure(self, load: Load) -> None:
        """Sends a load unless it has been done, without waiting. If it fails, so do the commands that follow."""
        if not self.holds(load):
            self._untagged[load.register] = self.post(load.opcode, load.packet, expect=0)
            self._held[load.register] = load.tag

    def load(self, opcode: Opcode, arguments: Sequence[int], payload: BusWords) -> None:
        """The same, but waits."""
        load = Load.of(opcode, arguments, payload)
        self.ensure(load)
        if pending := self._untagged.get(load.register):
            pending.result()
            self.write_tags()

    def mark_loaded(self, opcode: Opcode, arguments: Sequence[int], payload: BusWords) -> None:
        """Records that a memory has come to hold what this load would put in it."""
        load = Load.of(opcode, arguments, payload)
        self.transport.write(load.register.address, load.tag)
        self._held[load.register] = load.tag

    def write_tags(self) -> None:
        """Tells later processes what the memories hold. A write waits for all that is in flight, so it is put off."""
        if self._unsure or (self._latest and not self._latest.done()):
            return
        for register, load in list(self._untagged.items()):
            if load.succeeded:
                self.transport.write(register.address, self._held[register])
                del self._untagged[register]

    def counters(self) -> dict[str, int]:
        self.write_tags()
        counts = {
            counter.name: self._read(counter.low) | self._read(counter.high) << BUS_BITS
            for counter in registers.COUNTERS
        }
        return counts | {"link_bytes": self._link_bytes}

    def _submit(self, command: bytes) -> Future[Answer]:
        if self._pipeline:
            return self._pipeline.submit(command)
        try:
            with waiting():
                data = self.transport.exchange(command)
        except BaseException:
            self._unsure = True
            raise
        answer: Future[Answer] = Future()
        answer.set_result(Answer(data, len(command) + len(data)))
        return answer

    def _count(self, answer: Future[Answer]) -> None:
        if not answer.exception():
            with self._counting:
                self._link_bytes += answer.result().link_bytes

    def _soft_reset(self) -> None:
        """Drops any command in progress, and takes what the core had begun to answer."""
        self.transport.write(registers.CONTROL.address, Control.SOFT_RESET)
        for _ in range(_MOST_LEFTOVERS + 1):
            if not self._read(registers.LEFTOVER):
                return
            self.transport.exchange(packet(Opcode.COLLECT))
        raise DeviceError(f"{self.name} goes on answering after a soft reset")

    def _read(self, register: Register) -> int:
        return self.transport.read(register.address)
