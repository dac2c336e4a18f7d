import base64
import io
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import cnnap


class Elements(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append({"tag": tag} | dict(attributes))

    def handle_data(self, data):
        self.text += data

    def having(self, name, value):
        return [tag for tag in self.tags if tag.get(name) == value]


def test_hits_and_pages_are_pictured_in_one_file(run):
    result = run("find", "logos.cnnap", "fax.tif", "absent.tif", "--json", "--report", "r.html", "--jobs", 2)
    page = Elements("r.html")
    assert len(page.having("class", "hit")) == len(page.having("class", "box")) == len(result.lines) == 9
    assert "9 hits in 12 pages" in page.text and "absent.tif: No such file" in page.text

    images = page.having("tag", "img")
    assert len(images) == 9 + 12
    for image in images:
        pixels = Image.open(io.BytesIO(base64.b64decode(image["src"].removeprefix("data:image/png;base64,"))))
        assert np.ptp(pixels.convert("L")) > 100
    assert {link["href"] for link in page.having("tag", "a")} <= {f"#{tag['id']}" for tag in page.tags if "id" in tag}

    place = dict(part.strip("%").split(":") for part in page.having("class", "box")[0]["style"].split(";"))
    assert float(place["left"]) * 9 == pytest.approx(result.lines[0]["x"], abs=0.1)
    assert float(place["height"]) * 6 == pytest.approx(result.lines[0]["height"], abs=0.1)


def test_names_stay_text(run):
    label, file = "</style><script>alert(1)</script>{{ 7 }}", "\"><iframe src='x' onload=alert(1)>&amp;.tif"
    cnnap.train({label: "examples/acme.png"}).save("<i>.cnnap")
    Path("scans/acme.tif").rename(file)
    run("find", "<i>.cnnap", file, "<embed>.tif", "--report", "r.html")
    page = Elements("r.html")
    assert label in page.text and file in page.text and page.having("title", file)
    assert len(page.having("tag", "script")) == 1
    assert not {"iframe", "embed", "i"} & {tag["tag"] for tag in page.tags}


def test_no_hits(run):
    assert run("find", "logos.cnnap", "scans/plain.tif", "--report", "r.html").status == 0
    assert "0 hits in 1 page" in Elements("r.html").text
