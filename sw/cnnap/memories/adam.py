"""ADAM: two CMMs, with tuples before them."""

from hashlib import blake2b
from typing import Any, Self

import numpy as np

from cnnap.archives import FileName
from cnnap.devices.interface import Device, NPoint, RowLists
from cnnap.memories.cmm import Cmm
from cnnap.memories.file import checked, reading_memory, write_memory
from cnnap.memories.patterns import MAX_POINTS, Batch, Patterns, pairs, whole

MAX_TUPLE_BITS = 16


class Adam:
    """The Advanced Distributed Associative Memory, for dense patterns such as images.

    An input's bits are dealt into tuples, and each tuple's state selects a row of a first CMM. That recalls an N-point
    code of ``points`` out of ``code_bits``, from which a second CMM recalls the output. ``seed`` fixes both the tuples
    and the codes, which are drawn at random for each trained input.
    """

    def __init__(
        self,
        inputs: int,
        outputs: int,
        device: Device | str | None = None,
        *,
        tuple_bits: int = 4,
        code_bits: int = 1024,
        points: int = 4,
        seed: int = 0,
    ) -> None:
        self.inputs = whole(inputs, "inputs")
        self.tuple_bits = whole(tuple_bits, "tuple_bits", most=MAX_TUPLE_BITS)
        self.points = whole(points, "points", most=min(whole(code_bits, "code_bits"), MAX_POINTS))
        self.tuples = whole(-(-self.inputs // self.tuple_bits), "the number of tuples", most=MAX_POINTS)
        self.outputs = whole(outputs, "outputs")
        self._seed = whole(seed, "seed", least=0)
        self.first = Cmm(self.tuples << self.tuple_bits, code_bits, device)
        self.second = Cmm(code_bits, outputs, self.first.device)
        self._wiring = np.resize(np.random.default_rng(seed).permutation(self.inputs), (self.tuples, self.tuple_bits))

    @property
    def fill(self) -> tuple[float, float]:
        """The share of the weights that are set, in the first CMM and in the second."""
        return self.first.fill, self.second.fill

    def train(self, inputs: Any, outputs: Any) -> None:
        """Associates each input with its output."""
        given, wanted = pairs(inputs, self.inputs, outputs, self.outputs)
        patterns = given.dense()
        codes = Batch(self._codes_for(patterns), self.first.outputs, "code")
        self.first._train(self._tuple_rows(patterns), codes)
        self.second._train(codes.row_lists(), wanted)

    def recall(self, inputs: Any) -> Any:
        """The output of the trained input that is most like each of these."""
        batch = Batch(inputs, self.inputs, "input")
        codes = self.first._recall(self._tuple_rows(batch.dense()), NPoint(self.points))
        return batch.result(self.second.recall(codes))

    def save(self, path: FileName) -> None:
        """Writes the weights, the tuples and the options. Raises ModelError if it cannot."""
        sizes = {name: getattr(self, name) for name in ("inputs", "outputs", "tuple_bits", "points")}
        sizes |= {"code_bits": self.first.outputs, "seed": self._seed}
        # NumPy does not promise to draw the same tuples from a seed in every version.
        arrays = {"wiring": self._wiring.astype(np.int32), "first": self.first._packed, "second": self.second._packed}
        write_memory(path, "Adam", sizes, **arrays)

    @classmethod
    def load(cls, path: FileName, device: Device | str | None = None) -> Self:
        """Opens a saved memory, on any device. Raises ModelError if it cannot."""
        with reading_memory(path, "Adam") as (sizes, arrays):
            wiring = arrays["wiring"]
            if not np.array_equal(np.unique(wiring), np.arange(min(sizes["inputs"], wiring.size + 1))):
                raise ValueError("the tuples do not cover the inputs")
            memory = cls(**sizes, device=None)  # A file must not be able to name one.
            memory._wiring = checked(wiring, np.int32, memory._wiring.shape)
            memory.first._restore(arrays["first"])
            memory.second._restore(arrays["second"])
        memory.first._open(device)
        memory.second._open(memory.first.device)
        return memory

    def close(self) -> None:
        """Releases the device, unless it was passed in already open."""
        self.first.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _tuple_rows(self, batch: Patterns) -> RowLists:
        rows = np.tile(np.arange(self.tuples, dtype=np.int32) << self.tuple_bits, (len(batch), 1))
        for bit, sources in enumerate(self._wiring.T):
            rows |= batch[:, sources].astype(np.int32) << bit
        return RowLists(rows.ravel(), np.arange(len(batch) + 1, dtype=np.int64) * self.tuples)

    def _codes_for(self, batch: Patterns) -> Patterns:
        """A code follows from its input alone, so training a pair again adds nothing."""
        codes = np.zeros((len(batch), self.first.outputs), np.bool_)
        for code, packed in zip(codes, np.packbits(batch, axis=1), strict=True):
            digest = blake2b(packed.tobytes(), digest_size=16).digest()
            random = np.random.default_rng([self._seed, int.from_bytes(digest)])
            code[random.choice(len(code), self.points, replace=False)] = True
        return codes
