"""The Python API takes what people naturally pass, and refuses what would silently give nothing."""

import weakref
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import cnnap
from cnnap.devices.golden import cpu
from cnnap.pages import Page
from scenes import MARKS, letter, model

INKS = [letter((MARKS[label], 200, 60))[0] for label in ("mark20", "mark21", "mark22")]
PAGE = Page(INKS[0])


@pytest.fixture
def closed(monkeypatch):
    """The devices that have been closed."""
    devices = []
    monkeypatch.setattr(cpu.CpuDevice, "close", lambda device: devices.append(device))
    return devices


@pytest.fixture
def crops(tmp_path):
    for label in ("mark20", "mark21"):
        Image.fromarray(255 - MARKS[label]).save(tmp_path / f"{label}.png", dpi=(200, 200))
    return tmp_path


def test_a_named_device_is_opened_and_closed(closed):
    assert model().find([PAGE, PAGE], device="cpu")
    assert len(closed) == 1
    assert model().find_pages([PAGE], device="cpu")[0]
    assert model().confidence_maps(PAGE, device="cpu")
    with pytest.raises(cnnap.InputError, match="missing"):
        model().find("missing.tif", device="cpu")
    assert len(closed) == 4


def test_an_open_device_stays_open(closed):
    device = cnnap.open_device("cpu")
    model().find(PAGE, device=device)
    cnnap.Cmm(4, 4, device).close()
    cnnap.Adam(4, 4, device).close()
    assert not closed


@pytest.mark.parametrize("kind", [cnnap.Cmm, cnnap.Adam])
def test_a_memory_owns_a_named_device(kind, closed):
    with kind(4, 2, "cpu") as memory:
        memory.train([1, 0, 0, 1], [0, 1])
        assert memory.recall([1, 0, 0, 1]).tolist() == [False, True]
        assert not closed
    assert len(closed) == 1


@pytest.mark.parametrize(("device", "error"), [(0, cnnap.InputError), ("gpu", cnnap.DeviceError)])
def test_what_is_no_device_is_refused(device, error):
    with pytest.raises(error, match="device"):
        model().find(PAGE, device=device)
    with pytest.raises(error, match="device"):
        cnnap.Adam(4, 4, device)


@pytest.mark.parametrize("form", [str, Path, lambda folder: sorted(folder.iterdir()), lambda folder: folder.glob("*")])
def test_files_and_folders_give_their_own_labels(crops, form):
    assert sorted(cnnap.train(form(crops)).labels) == ["mark20", "mark21"]


def test_one_file_is_one_label(crops):
    assert cnnap.train(crops / "mark21.png").labels == ["mark21"]


def test_an_image_needs_a_label():
    with pytest.raises(cnnap.InputError, match="label"):
        cnnap.train(MARKS["mark20"])


def test_a_folder_is_searched(tmp_path):
    with pytest.raises(cnnap.InputError, match="no images"):
        model().find(tmp_path)
    for number in (0, 1):
        Image.fromarray(255 - INKS[number]).save(tmp_path / f"{number}.png", dpi=(200, 200))
    assert [found.label for found in model().find(tmp_path)] == ["mark20", "mark21"]


def test_an_iterator_is_searched_in_order_without_being_held():
    alive = weakref.WeakSet()

    def pages():
        for ink in INKS * 2:
            assert len(alive) <= 2
            alive.add(page := Page(ink))
            yield page

    labels = ["mark20", "mark21", "mark22"] * 2
    assert [found.label for found in model().find(pages())] == labels
    assert [found.label for [found] in model().find_pages(pages())] == labels


def test_find_pages_points_a_file_to_find():
    with pytest.raises(cnnap.InputError, match="find takes files"):
        model().find_pages("fax.tif")


@pytest.mark.parametrize(
    ("option", "value"),
    [
        *(("min_score", value) for value in (80, -1, np.nan, np.inf, "0.5", True)),
        *(("sizes", value) for value in (2, (), (1,), (1, 2, 3), (np.nan, 1), (0, 1), "12")),
    ],
)
def test_senseless_search_options_are_refused(option, value):
    with pytest.raises(cnnap.InputError, match=option):
        model().find(PAGE, **{option: value})


@pytest.mark.parametrize(("option", "value"), [("rotate", True), ("rotate", "9"), ("seed", 0.5), ("base", "m.cnnap")])
def test_senseless_training_options_are_refused(option, value):
    with pytest.raises(cnnap.InputError, match=option):
        cnnap.train({"a": Page(MARKS["mark20"])}, **{option: value})


def test_a_search_that_runs_out_of_memory_names_the_page(monkeypatch):
    trained = model()
    monkeypatch.setattr("cnnap.search.sheet.resample", lambda *_: np.empty(1 << 60, np.uint8))
    with pytest.raises(MemoryError, match=r"scan\.tif: page 7: there is not enough memory"):
        trained.find(Page(np.zeros((50, 50), np.uint8), file="scan.tif", number=7))
