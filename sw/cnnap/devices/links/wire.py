"""What the link needs of whatever carries its frames."""

from abc import ABC, abstractmethod
from dataclasses import dataclass


@dataclass(frozen=True)
class Patience:
    """Seconds to wait."""

    probe: float = 0.03
    """For a frame, before asking the board where it stands. This doubles until the board gets further."""
    heartbeat: float = 0.25
    """Between such questions at most, so that other hosts can tell that this one is alive."""
    abandoned: float = 1.5
    """For a sign of the host that holds a board, before taking it."""
    connect: float = 3.0
    """For the first frame."""
    silence: float = 5.0
    """For any later frame."""
    progress: float = 30.0
    """For a board that answers to get any further."""


class Wire(ABC):
    """Frames may be lost, repeated, reordered or damaged. A wire that fails raises DeviceError.

    One thread may send while another receives.
    """

    payload: int
    """The most words that a frame down may carry."""
    bytes_sent = 0
    bytes_received = 0
    """Both count all that is on the wire, framing included."""

    @abstractmethod
    def send(self, frames: list[bytes]) -> None: ...

    @abstractmethod
    def receive(self) -> list[bytes]:
        """Waits for up to the time of a probe, and gives what may be frames."""

    def retune(self) -> bool:
        """Moves on to its next setting, if it has several. False if it has already been through them all."""
        return False

    @abstractmethod
    def explain(self, finding: str) -> str:
        """Adds what to do about a board that was not found."""

    @abstractmethod
    def close(self) -> None: ...
