import os
import struct
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image

from cnnap import InputError
from cnnap.pages import PageFile, read_pages
from forms import FORMS, save_fax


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
