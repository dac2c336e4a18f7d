"""General associative memories, on any device."""

from cnnap.memories.adam import Adam
from cnnap.memories.cmm import Cmm

__all__ = ["Adam", "Cmm"]
