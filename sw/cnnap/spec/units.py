"""How wide the gateware's sum-and-threshold units are. This changes speed and area, never a result."""

from dataclasses import dataclass
from math import gcd
from typing import Self

from cnnap.spec.config import Config


@dataclass(frozen=True)
class Units:
    word_lanes: int
    """Columns of CMM 1 that are summed in a cycle. It divides their number."""
    vote_lanes: int
    """Planes of CMM 2 that are summed in a cycle. It divides their number."""
    queue_depth: int = 512
    """Windows that can wait for CMM 1, a power of two."""

    @classmethod
    def default(cls, config: Config) -> Self:
        """Eight cycles a window, and at most two a cell: for ``document``, what the ECP5-85F's block RAM allows."""
        planes = config.votes.planes
        return cls(config.words.columns // 8, planes // gcd(planes, 2) if planes > 16 else planes)

    def check(self, config: Config) -> None:
        if config.words.columns % self.word_lanes or config.votes.planes % self.vote_lanes:
            raise ValueError(f"{self} does not divide the columns and planes of {config.name!r}")
