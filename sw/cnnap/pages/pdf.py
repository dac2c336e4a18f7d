"""PDF files, rendered by PDFium: a scan on the grid of its own pixels, anything else at a fixed resolution."""

import math
import threading
from contextlib import closing
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from cnnap.errors import InputError
from cnnap.pages.ink import to_raster
from cnnap.pages.page import Raster, check_size
from cnnap.pages.resolution import DEFAULT_DPI, Resolution

_PDFIUM = threading.Lock()
"""PDFium is not thread-safe, even between documents."""

_POINTS_AN_INCH = 72


class PdfFile:
    """The pages of a PDF. Raises SyntaxError if PDFium makes nothing of the file."""

    def __init__(self, path: str, dpi: Resolution | None) -> None:
        self._drawing_dpi = dpi or (DEFAULT_DPI, DEFAULT_DPI)
        with _PDFIUM:
            try:
                self._document = pdfium.PdfDocument(path)
            except pdfium.PdfiumError as error:
                if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                    raise InputError("the PDF is encrypted, and needs a password") from error
                raise SyntaxError(str(error)) from error
            self.count = len(self._document)

    def read(self, index: int) -> Raster:
        with _PDFIUM, closing(self._document[index]) as page:
            scan_dpi, bilevel = _find_scan(page)
            dpi = scan_dpi or self._drawing_dpi
            width, height = (round(side * d / _POINTS_AN_INCH) for side, d in zip(page.get_size(), dpi, strict=True))
            check_size(width, height)
            layout = raw.FPDFBitmap_Gray if bilevel else raw.FPDFBitmap_BGR
            with closing(pdfium.PdfBitmap.new_native(width, height, layout)) as bitmap:
                pixels = bitmap.to_numpy()
                pixels.fill(255)
                raw.FPDF_RenderPageBitmap(bitmap, page, 0, 0, width, height, 0, raw.FPDF_ANNOT)
        # Ink treats red and blue alike, so BGR needs no swap.
        return to_raster(pixels)._replace(tagged_dpi=(round(dpi[0], 1), round(dpi[1], 1)), exact_dpi=not scan_dpi)

    def close(self) -> None:
        with _PDFIUM:
            self._document.close()


def _find_scan(page: Any) -> tuple[Resolution | None, bool]:
    """The resolution of the finest image that covers half the page, and whether it is a fax image and all there is."""
    objects = [item for item in page.get_objects() if item.type != raw.FPDF_PAGEOBJ_FORM]
    images = [item for item in objects if item.type == raw.FPDF_PAGEOBJ_IMAGE]
    found = [dpi for image in images if (dpi := _covering_dpi(image, page))]
    if not found:
        return None, False
    dpi = max(found, key=math.prod)
    if len(objects) > 1 and max(dpi) < 140:
        return None, False  # A coarse backdrop, with finer things drawn on it.
    alone = len(objects) == 1 and not raw.FPDFPage_GetAnnotCount(page)
    return dpi, alone and not {"CCITTFaxDecode", "JBIG2Decode"}.isdisjoint(images[0].get_filters())


def _covering_dpi(image: Any, page: Any) -> Resolution | None:
    matrix, form = image.get_matrix(), image.container
    while form is not None:
        matrix, form = matrix.multiply(form.get_matrix()), form.container
    across, down = math.hypot(matrix.a, matrix.b), math.hypot(matrix.c, matrix.d)
    if across * down < math.prod(page.get_size()) / 2:
        return None
    columns, rows = image.get_px_size()
    x, y = columns * _POINTS_AN_INCH / across, rows * _POINTS_AN_INCH / down
    sideways = (abs(matrix.b) > abs(matrix.a)) != (page.get_rotation() in (90, 270))
    return (y, x) if sideways else (x, y)
