"""Commands as packets, and their answers as they come."""

from collections.abc import Sequence
from concurrent.futures import Future
from hashlib import blake2b
from typing import NamedTuple, Self

import numpy as np

from cnnap.devices.driver.packing import BUS_WORD, BusWords
from cnnap.devices.driver.transport import Answer
from cnnap.devices.flight import wait_for
from cnnap.errors import DeviceError
from cnnap.spec.commands import COMMANDS, STATUS_MEANINGS, Opcode, Status
from cnnap.spec.registers import Register


def packet(opcode: Opcode, arguments: Sequence[int] = (), *payloads: BusWords) -> bytes:
    return b"".join([np.array([opcode, *arguments], BUS_WORD).data, *(np.ravel(each).data for each in payloads)])


class Load(NamedTuple):
    """A command that fills a memory, packed and hashed."""

    opcode: Opcode
    packet: bytes
    register: Register
    tag: int
    """What that register reads once the memory holds this."""

    @classmethod
    def of(cls, opcode: Opcode, arguments: Sequence[int], payload: BusWords) -> Self:
        register = COMMANDS[opcode].overwrites
        assert register is not None
        packed = packet(opcode, arguments, payload)
        digest = blake2b(packed, digest_size=BUS_WORD.itemsize).digest()
        return cls(opcode, packed, register, int.from_bytes(digest) or 1)  # A cleared tag reads 0.


class Pending(NamedTuple):
    """A command that is on its way."""

    device: str
    opcode: Opcode
    answer: Future[Answer]
    expect: int | None
    """The length of its answer, where that is known."""
    loads: Sequence["Pending"] = ()
    """Those ahead of it, without which its answer would be wrong."""

    @property
    def succeeded(self) -> bool:
        """Whether a load is known to be done."""
        return self.answer.done() and not self.answer.exception() and self.answer.result().data == _ONLY_OK

    def result(self) -> BusWords:
        """Waits for the answer, and gives it without its status."""
        data = wait_for(self.answer).data
        for load in self.loads:
            load.result()
        if not data or len(data) % BUS_WORD.itemsize:
            raise DeviceError(f"{self.device} answered {self.opcode.name} with no status")
        words = np.frombuffer(data, BUS_WORD)
        if (status := int(words[-1])) != Status.OK:
            cause = STATUS_MEANINGS[Status(status)] if status in STATUS_MEANINGS else f"status {status:#x}"
            raise DeviceError(f"{self.device} refused the command {self.opcode.name}: {cause}")
        if self.expect is not None and len(words) - 1 != self.expect:
            raise DeviceError(
                f"{self.device} answered {self.opcode.name} with {len(words) - 1} words, not {self.expect}"
            )
        return words[:-1]


_ONLY_OK = Status.OK.to_bytes(BUS_WORD.itemsize, "little")
