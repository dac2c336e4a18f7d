"""How wide the gateware's sum-and-threshold units are. This changes speed and area, never a result."""

from dataclasses import dataclass
from typing import Self

from cnnap.spec.config import Config
from cnnap.spec.limits import require, require_at_least


@dataclass(frozen=True)
class Units:
    word_lanes: int
    """Columns of CMM 1 that are summed in a cycle. It divides the number in a group."""
    vote_lanes: int
    """Planes of CMM 2 that are summed in a cycle. It divides their number."""
    queue_depth: int = 1024
    """Windows that can wait for a CMM 1 of several passes, and chunks of cells for CMM 2. A power of two."""

    def __post_init__(self) -> None:
        require_at_least("word_lanes", self.word_lanes, 1)
        require_at_least("vote_lanes", self.vote_lanes, 1)
        depth = self.queue_depth
        require(depth >= 16 and depth.bit_count() == 1, "queue_depth", depth, "a power of two, at least 16")

    @classmethod
    def default(cls, config: Config) -> Self:
        """An eighth of CMM 1 and half of CMM 2 a cycle: for ``document``, what the ECP5-85F's block RAM allows."""
        planes = config.votes.planes
        halves = planes > 16 and planes % 2 == 0 and planes // 2 >= _ranked_planes(config)
        return cls(min(config.words.columns // 8, config.words.group_columns), planes // 2 if halves else planes)

    def check(self, config: Config) -> None:
        if config.words.group_columns % self.word_lanes or config.votes.planes % self.vote_lanes:
            raise ValueError(f"{self} does not divide the columns and planes of {config.name!r}")
        if self.word_lanes < config.words.points or self.vote_lanes < _ranked_planes(config):
            raise ValueError(f"{self} sums fewer columns or planes in a cycle than {config.name!r} ranks")


def _ranked_planes(config: Config) -> int:
    return config.votes.points + config.votes.subtract_rival
