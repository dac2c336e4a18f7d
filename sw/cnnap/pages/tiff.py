"""TIFF files. Pillow reads the tags, and libtiff bilevel pixels: a fax page takes a quarter of Pillow's time."""

import io
import mmap
import os
import struct
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from cnnap.errors import InputError
from cnnap.pages import libtiff
from cnnap.pages.failures import DAMAGED
from cnnap.pages.images import EXPOSURE_TAGS, from_array
from cnnap.pages.page import Raster, check_size
from cnnap.pages.resolution import Resolution, from_camera, unitless

_MIN_IS_WHITE = 0
_MIN_IS_BLACK = 1
_YCBCR = 6
_OLD_JPEG = 6
_JPEG = 7
_BILEVEL_COMPRESSIONS = frozenset({1, 2, 3, 4, 5, 8, 32771, 32773, 32946})
"""None, the fax codes, LZW, Deflate and PackBits. libtiff fails on one that it lacks just as it does on damage."""
_THUMBNAIL_OR_MASK = 0b101
_OLD_THUMBNAIL = 2
_NO_UNIT = 1
_CENTIMETRES = 3
_MALFORMED = (EOFError, KeyError, TypeError, ValueError, OverflowError)
"""From a directory that is cut short, or has a tag missing or of the wrong type."""
_TAGS = frozenset(
    int(Tag[name])
    for name in """ImageWidth ImageLength BitsPerSample SamplesPerPixel PhotometricInterpretation Compression
    YCbCrSubSampling StripOffsets StripByteCounts TileOffsets TileByteCounts NewSubfileType SubfileType ExifOffset
    Orientation XResolution YResolution ResolutionUnit""".split()  # noqa: SIM905
)
"""All that ``_describe`` reads. It takes any other to be absent."""


class _Frame(NamedTuple):
    offset: int
    width: int
    height: int
    bits: int
    samples: int
    photometric: int
    compression: int
    is_subsampled: bool
    orientation: int
    dpi: Resolution | None
    end: int
    """Where its last strip or tile ends in the file."""
    is_page: bool
    exif: int
    """Where its Exif directory is, or 0."""


class _WholeReads(io.BufferedReader):
    """Pillow takes a short read for a mere warning, and would lose the pages after it."""

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size)
        if size is not None and len(data) < size:
            raise EOFError
        return data


class TiffFile:
    """The pages of a TIFF, without its thumbnails. Raises SyntaxError, as Pillow does, for any other file."""

    def __init__(self, path: str) -> None:
        self._path = path
        frames: dict[int, _Frame] = {}
        cut_short = False
        with _WholeReads(io.FileIO(path)) as file:
            self._size = os.fstat(file.fileno()).st_size
            header = file.peek(16)[:16].ljust(16, b"\0")
            big = header.startswith((b"II+\0", b"MM\0+"))
            # Pillow expects the long header in Intel's byte order, but can be told the true one.
            self._new_tags = partial(ImageFileDirectory_v2, b"II+\0" + header[4:] if big else header[:8], header[:2])
            tags = self._new_tags()
            self._pointer = struct.Struct(("<" if tags.prefix == b"II" else ">") + ("Q" if big else "I"))
            try:
                while (offset := tags.next) and offset not in frames:
                    file.seek(offset)
                    tags.load(file)
                    frames[offset] = _describe(offset, tags)
            except _MALFORMED:
                cut_short = True
        self._frames = [frame for frame in frames.values() if frame.is_page] or list(frames.values())
        # The pages before the cut are still read, and the one after it fails.
        self.count = max(len(self._frames) + cut_short, 1)

    def read(self, index: int) -> Raster:
        if index == len(self._frames):
            raise InputError(DAMAGED)
        frame = self._frames[index]
        check_size(frame.width, frame.height)
        if frame.end > self._size:
            raise InputError("the file is truncated")
        is_bilevel = frame.samples == frame.bits == 1 and frame.photometric in (_MIN_IS_WHITE, _MIN_IS_BLACK)
        if is_bilevel and frame.compression in _BILEVEL_COMPRESSIONS:
            raster = self._read_bilevel(frame)
        elif frame.compression == _OLD_JPEG or (frame.is_subsampled and frame.compression != _JPEG):
            raster = self._read_as_rgb(frame)
        else:
            from cnnap.pages.tiff_samples import read_samples

            raster = from_array(read_samples(Path(self._path), frame.offset))
        dpi = from_camera(frame.dpi) if frame.exif and self._is_photograph(frame) else frame.dpi
        return raster._replace(tagged_dpi=dpi, orientation=frame.orientation)

    def close(self) -> None:
        pass

    def _is_photograph(self, frame: _Frame) -> bool:
        exif = self._new_tags()
        with _WholeReads(io.FileIO(self._path)) as file, suppress(*_MALFORMED):
            file.seek(frame.exif)
            exif.load(file)
        return not EXPOSURE_TAGS.isdisjoint(exif)

    def _read_bilevel(self, frame: _Frame) -> Raster:
        pixels = self._decode(frame, asrgb=False)
        if frame.photometric == _MIN_IS_BLACK:
            np.logical_not(pixels, out=pixels)
        return Raster(pixels.view(np.uint8), 1)

    def _read_as_rgb(self, frame: _Frame) -> Raster:
        """Only libtiff reads old-style JPEG, and YCbCr that is subsampled outside JPEG."""
        pixels = self._decode(frame, asrgb=True)[..., :3]
        # libtiff makes the flips that an orientation asks for but not the turns. Undo its half.
        return from_array(np.flip(pixels, ((), (1,), (0, 1), (0,))[(frame.orientation - 1) % 4]))

    def _decode(self, frame: _Frame, *, asrgb: bool) -> NDArray[Any]:
        with io.FileIO(self._path) as file:
            # Not closed by hand, since a decoder's traceback holds on to it.
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        # Asked for page n, libtiff walks past the n before it. In our private copy, this page comes first.
        self._pointer.pack_into(data, self._pointer.size, frame.offset)
        return libtiff.decode(data, frame.compression, asrgb=asrgb)


def _describe(offset: int, directory: ImageFileDirectory_v2) -> _Frame:
    # Pillow takes long to say that a tag is missing, and most are.
    tags = {tag: directory[tag] for tag in _TAGS.intersection(directory)}
    starts = tags.get(Tag.StripOffsets) or tags.get(Tag.TileOffsets) or ()
    lengths = tags.get(Tag.StripByteCounts) or tags.get(Tag.TileByteCounts) or ()
    orientation = tags.get(Tag.Orientation, 1)
    photometric = tags.get(Tag.PhotometricInterpretation, _MIN_IS_WHITE)
    return _Frame(
        offset,
        width=int(tags[Tag.ImageWidth]),
        height=int(tags[Tag.ImageLength]),
        bits=tags.get(Tag.BitsPerSample, (1,))[0],
        samples=tags.get(Tag.SamplesPerPixel, 1),
        photometric=photometric,
        compression=tags.get(Tag.Compression, 1),
        is_subsampled=photometric == _YCBCR and tags.get(Tag.YCbCrSubSampling) != (1, 1),
        orientation=orientation if orientation in range(1, 9) else 1,
        dpi=_tagged_dpi(tags),
        end=max(map(sum, zip(starts, lengths, strict=False)), default=0),
        is_page=not tags.get(Tag.NewSubfileType, 0) & _THUMBNAIL_OR_MASK
        and tags.get(Tag.SubfileType) != _OLD_THUMBNAIL,
        exif=exif if isinstance(exif := tags.get(Tag.ExifOffset), int) else 0,
    )


def _tagged_dpi(tags: dict[int, Any]) -> Resolution | None:
    if Tag.XResolution not in tags:
        return None
    x = float(tags[Tag.XResolution])
    y = float(tags.get(Tag.YResolution, x))
    unit = tags.get(Tag.ResolutionUnit)
    if unit == _NO_UNIT:
        return unitless((x, y))
    scale = 2.54 if unit == _CENTIMETRES else 1
    return round(x * scale, 1), round(y * scale, 1)
