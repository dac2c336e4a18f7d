import base64
import errno
import io
import os
import struct
import sys
import zlib

import cv2
import imagecodecs
import numpy as np
import pikepdf
import pytest
import tifffile
from pikepdf import Name
from PIL import Image

from cnnap import InputError
from cnnap.pages import PageFile, read_pages
from forms import FORMS, coloured, pdf_image, pdf_page, save_fax, save_pdf, save_tiff


def refusal(path):
    with pytest.raises(InputError) as caught:
        list(read_pages(path))
    message = str(caught.value)
    assert message.startswith(f"{path}: ") and "\n" not in message
    return message.removeprefix(f"{path}: ")


@pytest.mark.parametrize("share", [0.002, 0.5, 0.9])
@pytest.mark.parametrize(
    "name", ["group4.tif", "big.tif", "jpeg.tif", "palette.png", "tinted.jpg", "page.pbm", "fax.pdf"]
)
def test_truncated(tmp_path, ink, name, share, capfd):
    path = tmp_path / name
    FORMS[name](path, ink)
    os.truncate(path, int(path.stat().st_size * share))
    assert "truncated" in refusal(path)
    assert capfd.readouterr() == ("", "")


def test_the_pages_before_a_cut_are_read(tmp_path, ink):
    path = save_fax(tmp_path / "a.tif", ink, ink, ink)
    os.truncate(path, path.stat().st_size * 5 // 6)
    pages = read_pages(path)
    assert [next(pages).number, next(pages).number] == [1, 2]
    assert refusal(path).startswith("page 3: the file is truncated")


def test_corrupt_fax_data_spoils_only_its_page(tmp_path, ink):
    path = save_fax(tmp_path / "a.tif", ink, ink)
    data = bytearray(path.read_bytes())
    data[300:900] = np.random.default_rng(0).bytes(600)
    path.write_bytes(data)
    assert refusal(path).startswith("page 1: the image data is damaged")
    with PageFile(path) as file:
        assert np.array_equal(file.read(2).ink, ink > 0)


def test_a_broken_line_of_group_3_is_no_reason_to_refuse(tmp_path, ink):
    path = save_fax(tmp_path / "a.tif", ink, compression="group3")
    data = bytearray(path.read_bytes())
    data[2000:2002] = b"\x55\x55"
    path.write_bytes(data)
    assert 0 < np.mean(next(read_pages(path)).ink != (ink > 0)) < 0.05


def test_directories_in_a_loop_end(tmp_path, ink):
    path = save_fax(tmp_path / "a.tif", ink)
    data = bytearray(path.read_bytes())
    [first] = struct.unpack_from("<I", data, 4)
    struct.pack_into("<I", data, first + 2 + 12 * data[first], first)
    path.write_bytes(data)
    assert len(list(read_pages(path))) == 1


def test_damaged_exif_is_no_reason_to_refuse(tmp_path, ink):
    Image.fromarray(255 - ink).save(tmp_path / "a.png", exif=b"Exif\0\0rubbish!")
    assert np.array_equal(next(read_pages(tmp_path / "a.png")).ink, ink)


def test_what_is_no_image(tmp_path):
    (tmp_path / "empty.tif").touch()
    (tmp_path / "text.png").write_text("Dear Sir,\n")
    os.mkfifo(tmp_path / "pipe.tif")
    assert "empty" in refusal(tmp_path / "empty.tif")
    assert "not an image" in refusal(tmp_path / "text.png")
    assert "No such file" in refusal(tmp_path / "absent.tif")
    assert "regular file" in refusal(tmp_path / "pipe.tif")
    assert "folder" in refusal(tmp_path)


def test_encrypted_pdf(tmp_path, ink):
    path = tmp_path / "a.pdf"
    FORMS["fax.pdf"](path, ink)
    lock = b"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O (%s) /U (%s) >>" % (b"o" * 32, b"u" * 32)
    path.write_bytes(path.read_bytes().replace(b"/Root", lock + b" /Root"))
    assert "encrypted" in refusal(path)


def test_a_page_past_the_limit_is_refused_from_its_header(tmp_path, ink):
    tiff, png, pbm, pdf = (tmp_path / f"a.{suffix}" for suffix in ("tif", "png", "pbm", "pdf"))
    with tifffile.TiffFile(save_fax(tiff, ink), mode="r+") as file:
        for tag in "ImageWidth", "ImageLength":
            file.pages[0].tags[tag].overwrite(30000)
    Image.new("1", (8, 8)).save(png)
    data, header = png.read_bytes(), b"IHDR" + struct.pack(">II5B", 30000, 30000, 1, 0, 0, 0, 0)
    png.write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])
    pbm.write_bytes(b"P4 30000 30000 \0")
    pdf.write_bytes(
        b"%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Count 1/Kids[3 0 R]>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 10800 10800]>>endobj\ntrailer<</Root 1 0 R>>"
    )
    limit = Image.MAX_IMAGE_PIXELS
    for path in tiff, png, pbm, pdf:
        assert refusal(path) == "30000 x 30000 pixels is past the limit of 600 million a page"
    assert limit == Image.MAX_IMAGE_PIXELS


def spoiled(data):
    middle = len(data) // 2
    return data[:middle] + np.random.default_rng(0).bytes(300) + data[middle + 300 :]


def halved(data):
    return data[: len(data) // 2]


def headless(data):
    return bytes(200) + data[200:]


def encoded(ink, form):
    file = io.BytesIO()
    Image.fromarray(255 - ink).save(file, form)
    return file.getvalue()


@pytest.mark.parametrize("compression", ["tiff_adobe_deflate", "tiff_lzw", "jpeg"])
@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
def test_corrupt_grey_and_colour_tiffs(tmp_path, ink, mode, compression, capfd):
    path = tmp_path / "a.tif"
    Image.fromarray(coloured(ink)).convert(mode).save(path, compression=compression)
    path.write_bytes(spoiled(path.read_bytes()))
    assert "damaged" in refusal(path)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("form", ["JPEG", "PNG"])
def test_corrupt_pictures(tmp_path, ink, form):
    (tmp_path / "a").write_bytes(spoiled(encoded(ink, form)))
    assert "damaged" in refusal(tmp_path / "a")


def test_stray_bytes_in_a_jpeg_are_not_damage(tmp_path, ink):
    data = encoded(ink, "JPEG")
    (tmp_path / "a.jpg").write_bytes(data[:-2] + bytes(40) + data[-2:])
    assert np.array_equal(next(read_pages(tmp_path / "a.jpg")).ink > 127, ink > 0)


@pytest.mark.parametrize("harm", [spoiled, halved, headless])
@pytest.mark.parametrize("part", ["deflated", "jpeg", "mask", "content"])
def test_damage_in_a_pdf_spoils_only_its_page(tmp_path, ink, part, harm, capfd):
    pdf = pikepdf.new()
    images = {"Bad": pdf_image(pdf, 255 - ink, SMask=pdf_image(pdf, ink)), "Good": pdf_image(pdf, 255 - ink)}
    for name in images:
        pdf_page(
            pdf, (180, 151.2), f"180 0 0 151.2 0 0 cm /{name} Do " + " ".join(f"{n} w" for n in range(999)), images
        )
    stream = {"mask": images["Bad"].SMask, "content": pdf.pages[0].Contents}.get(part, images["Bad"])
    if part == "jpeg":
        stream.write(encoded(ink, "JPEG"), filter=Name.DCTDecode)
    stream.write(harm(stream.read_raw_bytes()), filter=stream.Filter)
    path = save_pdf(pdf, tmp_path / "a.pdf")
    assert refusal(path).startswith("page 1: the file is truncated or damaged")
    with PageFile(path) as file:
        assert np.array_equal(file.read(2).ink, ink)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("harm", [spoiled, halved])
def test_corrupt_fax_data_in_a_pdf(tmp_path, ink, harm):
    FORMS["fax.pdf"](tmp_path / "a.pdf", ink)
    with pikepdf.open(tmp_path / "a.pdf") as pdf:
        image = pdf.pages[0].Resources.XObject.image
        image.write(harm(image.read_raw_bytes()), filter=image.Filter, decode_parms=image.DecodeParms)
        assert "damaged" in refusal(save_pdf(pdf, tmp_path / "b.pdf"))


def test_a_pdf_image_that_is_undecodable_or_missing(tmp_path, ink):
    pdf = pikepdf.new()
    image = pdf_image(pdf, ink)
    image.write(headless(encoded(ink, "JPEG2000")), filter=Name.JPXDecode)
    for name in "Bad", "Absent":
        pdf_page(pdf, (180, 151.2), f"180 0 0 151.2 0 0 cm /{name} Do", {"Bad": image})
    with PageFile(save_pdf(pdf, tmp_path / "a.pdf")) as file:
        for number, cause in (1, "cannot be decoded"), (2, "is missing"):
            with pytest.raises(InputError, match=cause):
                file.read(number)


def test_a_jpeg_is_checked_through_the_filters_around_it(tmp_path, ink):
    pdf = pikepdf.new()
    for data in encoded(ink, "JPEG"), halved(encoded(ink, "JPEG")):
        image = pdf_image(pdf, ink)
        filters = [Name.ASCII85Decode, Name.FlateDecode, Name.DCTDecode]
        image.write(base64.a85encode(zlib.compress(data)) + b"~>", filter=filters)
        pdf_page(pdf, (180, 151.2), "180 0 0 151.2 0 0 cm /I Do", {"I": image})
    assert refusal(save_pdf(pdf, tmp_path / "a.pdf")).startswith("page 2: the file is truncated or damaged")


def test_lost_content_is_told_from_a_blank_page(tmp_path):
    pdf = pikepdf.new()
    pdf_page(pdf, (72, 72), "0 0 9 9 re f")
    data = save_pdf(pdf, tmp_path / "lost.pdf").read_bytes()
    start = data.rindex(b"endobj", 0, data.index(b"stream")) + len(b"endobj")
    (tmp_path / "lost.pdf").write_bytes(data[:start] + bytes(60) + data[start + 60 :])
    assert "content is missing" in refusal(tmp_path / "lost.pdf")
    del pdf.pages[0].Contents
    assert not next(read_pages(save_pdf(pdf, tmp_path / "blank.pdf"))).ink.any()


def test_a_deflated_stream_without_its_checksum_is_not_damaged(tmp_path, ink):
    pdf = pikepdf.new()
    image = pdf_image(pdf, 255 - ink)
    image.write(image.read_raw_bytes()[:-4], filter=Name.FlateDecode)
    pdf_page(pdf, (180, 151.2), "180 0 0 151.2 0 0 cm /I Do", {"I": image})
    assert np.array_equal(next(read_pages(save_pdf(pdf, tmp_path / "a.pdf"))).ink, ink)


def test_what_is_unsupported_is_not_called_damaged(tmp_path, ink):
    (tmp_path / "a.heic").write_bytes(b"\0\0\0\x18ftypheic\0\0\0\0mif1heic" + bytes(99))
    Image.fromarray(ink).save(tmp_path / "a.tga")
    for name, pixels in ("bilevel.tif", ink > 0), ("grey.tif", ink):
        save_tiff(tmp_path / name, pixels)
        with tifffile.TiffFile(tmp_path / name, mode="r+") as file:
            file.pages[0].tags["Compression"].overwrite(34661)  # JBIG
    for path in tmp_path.iterdir():
        assert "unsupported" in refusal(path) and "damaged" not in refusal(path)


def failing(error):
    def fail(*_, **__):
        raise error

    return fail


@pytest.mark.parametrize("error", [ImportError("no codec"), AttributeError("a bug"), TypeError("a bug")])
def test_a_fault_in_calling_a_decoder_is_not_blamed_on_the_file(tmp_path, ink, monkeypatch, error):
    monkeypatch.setattr(imagecodecs, "tiff_decode", failing(error))
    with pytest.raises(type(error)):
        list(read_pages(save_fax(tmp_path / "a.tif", ink)))


@pytest.mark.parametrize("name", ["palette.tif", "tinted.jpg", "colour.pdf"])
def test_a_bug_of_ours_is_not_blamed_on_the_file(tmp_path, ink, monkeypatch, name):
    FORMS[name](tmp_path / name, ink)
    monkeypatch.setattr(cv2, "LUT", failing(ValueError("a bug")))
    with pytest.raises(ValueError, match="a bug"):
        list(read_pages(tmp_path / name))


def test_a_missing_library_is_not_blamed_on_the_file(tmp_path, ink, monkeypatch):
    FORMS["fax.pdf"](tmp_path / "a.pdf", ink)
    monkeypatch.setitem(sys.modules, "cnnap.pages.pdf", None)
    with pytest.raises(ImportError):
        list(read_pages(tmp_path / "a.pdf"))


def opencv_out_of_memory():
    return cv2.error("OpenCV(4.10.0) alloc.cpp:73: error: (-4:Insufficient memory) Failed to allocate 9 bytes")


@pytest.mark.parametrize("error", [MemoryError(), OSError(errno.ENOMEM, "no room"), opencv_out_of_memory()])
def test_a_lack_of_memory_names_the_page(tmp_path, ink, monkeypatch, error):
    monkeypatch.setattr(imagecodecs, "tiff_decode", failing(error))
    assert refusal(save_fax(tmp_path / "a.tif", ink)) == "page 1: memory ran out while reading it"
