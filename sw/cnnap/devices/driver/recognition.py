"""The recogniser's commands, and what their answers mean. Nothing here waits for a core."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from cnnap.devices.driver.commands import packet
from cnnap.devices.driver.contents import table_words
from cnnap.devices.driver.packing import BUS_WORD, BusWords, split_fields
from cnnap.devices.driver.pixels import pixel_words
from cnnap.devices.interface import PART, PEAK, Labelling, PartTable, Peaks, Pixels
from cnnap.errors import DeviceError
from cnnap.spec.commands import ARGUMENT_BITS, PART_RESULT, PEAK_PLACE, PEAK_STRENGTH, READOUT, Opcode
from cnnap.spec.config import BEAT, Config

LARGEST_ARGUMENT = (1 << ARGUMENT_BITS) - 1


class Top:
    """A top level, packed once for all the banks that scan it."""

    def __init__(self, config: Config, pixels: Pixels, device: str) -> None:
        self._config = config
        self._height, self._width = height, width = pixels.shape
        if width % BEAT:
            raise ValueError(f"a top level's width must be a multiple of {BEAT}, not {width}")
        if width > config.pyramid.max_width or height > LARGEST_ARGUMENT:
            raise DeviceError(
                f"{device} scans at most {config.pyramid.max_width} x {LARGEST_ARGUMENT} pixels at a time, "
                f"not {width} x {height}"
            )
        self._words = pixel_words(pixels, config.pyramid.page_bits)

    def command(self, opcode: Opcode, levels: int, strength: int = 0) -> bytes:
        beats = np.array(self._config.pyramid.widths(self._width, levels), BUS_WORD) // BEAT
        return packet(opcode, (self._height, levels, min(strength, LARGEST_ARGUMENT)), beats, self._words)

    def cells(self, levels: int) -> list[tuple[int, int]]:
        """The rows and columns of each level's words."""
        pyramid, pitch = self._config.pyramid, self._config.words.pitch
        sizes = zip(pyramid.heights(self._height, levels), pyramid.widths(self._width, levels), strict=True)
        return [(height // pitch, width // pitch) for height, width in sizes]


def read_peaks(answer: BusWords, bank: int) -> Peaks:
    place, strength, code = answer.reshape(-1, 3).T
    fields = {"code": code, **split_fields(PEAK_PLACE, place), **split_fields(PEAK_STRENGTH, strength)}
    order = np.argsort(fields["level"], kind="stable")
    peaks = np.empty(len(code), PEAK)
    peaks["bank"] = bank
    for name, values in fields.items():
        peaks[name] = values[order]
    return peaks


def read_cells(answer: BusWords, shapes: list[tuple[int, int, int]]) -> list[NDArray[np.uint16]]:
    items = split_fields(READOUT, answer)
    return [items["value"][items["level"] == n].astype(np.uint16).reshape(shape) for n, shape in enumerate(shapes)]


def verify_command(config: Config, table: PartTable, patch: Pixels) -> bytes:
    shape = table.start.shape
    if patch.shape != (wanted := config.patch_shape(*shape)):
        raise ValueError(f"this table of parts needs a patch of shape {wanted}, not {patch.shape}")
    return packet(Opcode.VERIFY, shape, pixel_words(patch, config.pyramid.patch_bits), table_words(table))


def labelling_words(table: PartTable) -> int:
    return (table.start.size + 1) // 2 + 1


def read_labelling(answer: BusWords, table: PartTable) -> Labelling:
    parts = _every_part().take(answer.view("<u2")[: table.start.size])
    return Labelling(parts.reshape(table.start.shape), int(answer[-1]))


@cache
def _every_part() -> NDArray[np.void]:
    """What each result stands for. One look-up is quicker than splitting the fields of each answer."""
    results = np.arange(1 << sum(PART_RESULT.values()), dtype=BUS_WORD)
    parts = np.empty(len(results), PART)
    for name, values in split_fields(PART_RESULT, results).items():
        parts[name] = values
    return parts
