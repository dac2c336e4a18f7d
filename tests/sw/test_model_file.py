import json
import pickle
from dataclasses import fields, replace
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest

import cnnap
from cnnap.marks.recipe import RECIPES
from cnnap.model.schema import FORMAT, SCHEMA
from cnnap.pages import Page
from scenes import MARKS, assert_found, letter, model

PAGE = Page(letter((MARKS["mark20"], 200, 60))[0])
RELEASED = Path(__file__).with_name("models")


@pytest.fixture
def saved(tmp_path):
    model().save(tmp_path / "model.cnnap")
    return tmp_path / "model.cnnap"


def test_a_saved_or_pickled_model_finds_the_same(saved):
    expected = model().find(PAGE, min_score=0)
    assert cnnap.load(saved).find(PAGE, min_score=0) == expected
    assert pickle.loads(pickle.dumps(model())).find(PAGE, min_score=0) == expected


@pytest.mark.parametrize("preset", ["document", "paper"])
@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_files_of_every_released_format_still_work(version, preset):
    old = cnnap.load(RELEASED / f"format-{version}-{preset}.cnnap")
    ink, dpi = old.marks[0].example.ink, old.marks[0].example.dpi
    assert (old.labels, old.config.name) == (["émblem"], preset)
    assert_found(old.find(Page(np.pad(ink, 90), dpi=(dpi, dpi))), old.labels, [(90, 90, *ink.shape[::-1])])


@pytest.mark.parametrize("preset", ["document", "paper"])
def test_a_format_1_model_is_saved_in_the_new_format_and_takes_more_labels(tmp_path, preset):
    old = cnnap.load(RELEASED / f"format-1-{preset}.cnnap")
    with np.load(RELEASED / f"format-1-{preset}.cnnap") as archive:
        np.testing.assert_array_equal(old.marks[0].example.ink.ravel(), archive["mark.example.ink"])
    cnnap.train({"more": Page(MARKS["mark21"][:120, :120].copy())}, base=old).save(tmp_path / "new.cnnap")
    with np.load(tmp_path / "new.cnnap") as archive:
        assert json.loads(archive["header"].item())["format"] == FORMAT
    new = cnnap.load(tmp_path / "new.cnnap")
    assert new.labels == ["émblem", "more"] and new.recipe.proposing.sharing == 1


@pytest.mark.parametrize("record", SCHEMA, ids=lambda record: record.__name__)
def test_the_schema_holds_every_field(record):
    assert set(SCHEMA[record]) == {field.name for field in fields(record)}


def test_a_model_does_not_depend_on_the_presets_of_the_release_that_opens_it(saved, monkeypatch):
    expected = model().find(PAGE, min_score=0)
    monkeypatch.setitem(RECIPES, "document", replace(RECIPES["document"], top_dpi=50, min_mesh_score=0.99))
    loaded = cnnap.load(saved)
    assert loaded.find(PAGE, min_score=0) == expected and loaded.default_min_score() == 0.42
    assert cnnap.train({"more": Page(MARKS["mark21"])}, base=loaded).recipe == model().recipe


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    np.savez(tmp_path / "new.npz", header=json.dumps({"format": FORMAT + 1}).encode())
    with pytest.raises(cnnap.ModelError, match="upgrade cnnap"):
        cnnap.load(tmp_path / "new.npz")


def test_a_zip_whose_header_is_no_array_is_refused(tmp_path):
    with ZipFile(tmp_path / "other.zip", "w") as archive:
        archive.writestr("header", "{}")
    with pytest.raises(cnnap.ModelError, match="not a cnnap model"):
        cnnap.load(tmp_path / "other.zip")


def test_damage_is_named_or_harmless(saved):
    whole, rng, refused = saved.read_bytes(), np.random.default_rng(0), 0
    for at in [*rng.integers(len(whole), size=30), *rng.integers(len(whole) - 2000, len(whole), size=30)]:
        saved.write_bytes(whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :])
        try:
            assert cnnap.load(saved).find(PAGE) == model().find(PAGE)
        except cnnap.ModelError:
            refused += 1
    assert refused >= 30
    for length in (0, 10, len(whole) - 30):
        saved.write_bytes(whole[:length])
        with pytest.raises(cnnap.ModelError, match="damaged"):
            cnnap.load(saved)


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_old_model(saved, monkeypatch, failure):
    def fail(file, **_):
        file.write(b"half")
        raise failure

    before = saved.read_bytes()
    monkeypatch.setattr(np, "savez_compressed", fail)
    with pytest.raises((cnnap.ModelError, KeyboardInterrupt)):
        model().save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]
