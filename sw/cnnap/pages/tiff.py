"""TIFF files. Pillow reads the tags, and libtiff the pixels: a fax page takes a quarter of Pillow's time."""

import io
import mmap
import struct
from pathlib import Path
from typing import Any, NamedTuple

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from cnnap.errors import InputError
from cnnap.pages.images import from_array
from cnnap.pages.page import Raster, check_size
from cnnap.pages.resolution import Resolution

_MIN_IS_WHITE, _MIN_IS_BLACK = 0, 1
_THUMBNAIL_OR_MASK = 0b101
_OLD_THUMBNAIL = 2
_CENTIMETRES = 3
_CUT_SHORT = "the file is truncated"


class _Frame(NamedTuple):
    offset: int
    width: int
    height: int
    bits: int
    samples: int
    photometric: int
    orientation: int
    dpi: Resolution | None
    end: int
    """Where its last strip or tile ends in the file."""
    is_page: bool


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
        self._path = Path(path)
        frames: dict[int, _Frame] = {}
        cut_short = False
        with _WholeReads(io.FileIO(path)) as file:
            header = file.peek(16)[:16].ljust(16, b"\0")
            big = header.startswith((b"II+\0", b"MM\0+"))
            # Pillow expects the long header in Intel's byte order, but can be told the true one.
            tags = ImageFileDirectory_v2(b"II+\0" + header[4:] if big else header[:8], prefix=header[:2])
            self._pointer = struct.Struct(("<" if tags.prefix == b"II" else ">") + ("Q" if big else "I"))
            try:
                while (offset := tags.next) and offset not in frames:
                    file.seek(offset)
                    tags.load(file)
                    frames[offset] = _describe(offset, tags)
            except (EOFError, KeyError):
                cut_short = True
        self._frames = [frame for frame in frames.values() if frame.is_page] or list(frames.values())
        # The pages before the cut are still read, and the one after it fails.
        self.count = max(len(self._frames) + cut_short, 1)

    def read(self, index: int) -> Raster:
        if index == len(self._frames):
            raise InputError(f"{_CUT_SHORT} or damaged")
        frame = self._frames[index]
        check_size(frame.width, frame.height)
        if frame.samples == 1 and frame.bits in (1, 8, 16, 32) and frame.photometric in (_MIN_IS_WHITE, _MIN_IS_BLACK):
            raster = self._read_grey(frame)
        else:
            raster = self._read_colour(frame)
        return raster._replace(tagged_dpi=frame.dpi, orientation=frame.orientation)

    def close(self) -> None:
        pass

    def _read_grey(self, frame: _Frame) -> Raster:
        pixels = self._decode(frame, asrgb=False)
        if frame.bits == 1:
            if frame.photometric == _MIN_IS_BLACK:
                np.logical_not(pixels, out=pixels)
            return Raster(pixels.view(np.uint8), 1)
        if frame.photometric == _MIN_IS_WHITE:
            pixels = pixels.max() - pixels if pixels.dtype.kind == "f" else np.invert(pixels, out=pixels)
        return from_array(pixels)

    def _read_colour(self, frame: _Frame) -> Raster:
        import cv2

        pixels = self._decode(frame, asrgb=True)
        if pixels[..., 3].min() < 255:
            pixels = cv2.cvtColor(pixels, cv2.COLOR_mRGBA2RGBA)
        else:
            pixels = cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB)
        # For colour, libtiff makes the flips that an orientation asks for but not the turns. Undo its half.
        return from_array(np.flip(pixels, ((), (1,), (0, 1), (0,))[(frame.orientation - 1) % 4]))

    def _decode(self, frame: _Frame, *, asrgb: bool) -> NDArray[Any]:
        with self._path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY) as data:
            if frame.end > len(data):
                raise InputError(_CUT_SHORT)
            # Asked for page n, libtiff walks past the n before it. In our private copy, this page comes first.
            self._pointer.pack_into(data, self._pointer.size, frame.offset)
            try:
                return np.asarray(imagecodecs.tiff_decode(data, asrgb=asrgb))
            except (RuntimeError, ValueError, IndexError) as error:
                cause = f" or of an unsupported kind ({error})" if isinstance(error, imagecodecs.TiffError) else ""
        # Raised out here, because the library's traceback holds on to the mapping.
        raise InputError(f"the image data is damaged{cause}")


def _describe(offset: int, tags: ImageFileDirectory_v2) -> _Frame:
    starts = tags.get(Tag.StripOffsets) or tags.get(Tag.TileOffsets) or ()
    lengths = tags.get(Tag.StripByteCounts) or tags.get(Tag.TileByteCounts) or ()
    dpi = None
    if Tag.XResolution in tags:
        scale = 2.54 if tags.get(Tag.ResolutionUnit) == _CENTIMETRES else 1
        x = tags[Tag.XResolution]
        dpi = round(float(x) * scale, 1), round(float(tags.get(Tag.YResolution, x)) * scale, 1)
    orientation = tags.get(Tag.Orientation, 1)
    return _Frame(
        offset,
        width=tags[Tag.ImageWidth],
        height=tags[Tag.ImageLength],
        bits=tags.get(Tag.BitsPerSample, (1,))[0],
        samples=tags.get(Tag.SamplesPerPixel, 1),
        photometric=tags.get(Tag.PhotometricInterpretation, _MIN_IS_WHITE),
        orientation=orientation if orientation in range(1, 9) else 1,
        dpi=dpi,
        end=max(map(sum, zip(starts, lengths, strict=False)), default=0),
        is_page=not tags.get(Tag.NewSubfileType, 0) & _THUMBNAIL_OR_MASK
        and tags.get(Tag.SubfileType) != _OLD_THUMBNAIL,
    )
