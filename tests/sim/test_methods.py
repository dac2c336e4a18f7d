"""Whole searches on the simulated accelerator."""

import numpy as np
import pytest

import cnnap
from cnnap.pages import Page
from cnnap_cli.reproduce.demonstration import draw_fax, train_on_letters
from cnnap_cli.reproduce.trials import examples
from real_sets import SETS, part_of_a_page, trained_on
from scenes import MARKS, assert_found, letter, model, transformed

MARK = MARKS["mark20"]


@pytest.fixture(scope="module")
def sim():
    with cnnap.open_device("sim") as device:
        yield device


def same_on_both(trained, page, sim, **options):
    found = trained.find(Page(page), device=sim, min_score=0, **options)
    assert found == trained.find(Page(page), min_score=0, **options)
    return [one for one in found if one.score >= trained.default_min_score(options.get("method", "cascade"))]


@pytest.mark.parametrize("method", ["cascade", "ght"])
def test_a_letter(sim, method):
    page, boxes = letter((MARK, 120, 40), width=800, height=600, top=380)
    assert_found(same_on_both(model(), page, sim, method=method), ["mark20"], boxes)


def test_the_mesh_alone(sim):
    found = same_on_both(cnnap.train({"a": Page(MARK)}), np.pad(MARK, 20), sim, method="lsn", sizes=(1, 1))
    assert_found(found, ["a"], [(20, 20, *MARK.shape[::-1])])


def test_turned_marks_in_two_banks_on_a_page_cut_into_strips(sim):
    trained = cnnap.train({"a": Page(MARK)}, rotate=180, mirror=True)
    page, boxes = letter((transformed(MARK, 1, 140), 20, 10), (MARK, 2300, 10), width=2700, height=380, top=380)
    assert len(trained.banks) == 2
    assert_found(same_on_both(trained, page, sim, sizes=(0.5, 1)), ["a", "a"], boxes)


@pytest.mark.filterwarnings("ignore::cnnap.TrainingWarning")  # The marks are tiny, to save cycles.
def test_the_papers_mesh(sim):
    marks = {label: Page(transformed(MARKS[label], 0.22)) for label in ("mark20", "mark21")}
    ink = marks["mark21"].ink
    found = same_on_both(cnnap.train(marks, preset="paper"), ink, sim, method="lsn")
    assert_found(found, ["mark21"], [(0, 0, *ink.shape[::-1])], 0.7)


def test_superimposed_labels(sim):
    marks = examples(16)
    labels = ["mark 5", "mark 16"]
    page, boxes = letter(
        *[(marks[label].ink, 10 + 170 * n, 10) for n, label in enumerate(labels)], width=340, height=160
    )
    assert_found(same_on_both(cnnap.train(marks, preset="paper"), page, sim, method="ght"), labels, boxes, 0.7)


def test_the_1995_demonstration(sim):
    fax, places = draw_fax()
    trained, headline = train_on_letters(fax, places), fax[20:200, 130:660].copy()
    wanted = [
        (name, (x - 130, y - 20, right - x, bottom - y))
        for name, each in places.items()
        for x, y, right, bottom in each
    ]
    assert_found(same_on_both(trained, headline, sim, method="ght"), *zip(*wanted, strict=True), 0.7)
    maps, on_cpu = (trained.confidence_maps(Page(headline), device=device) for device in (sim, None))
    np.testing.assert_equal(maps, on_cpu)
    for name, (x, y, width, height) in wanted:
        row, column = (y + height // 2) // 7, (x + width // 2) // 7
        assert maps[name][row - 1 : row + 2, column - 1 : column + 2].max() > 100


@pytest.mark.parametrize("name", SETS)
def test_part_of_a_real_page(sim, shared_data, name):
    label, page = part_of_a_page(shared_data, name)
    trained = trained_on(shared_data, name)
    found = trained.find(page, device=sim, min_score=0, sizes=SETS[name].sizes)
    assert found == trained.find(page, min_score=0, sizes=SETS[name].sizes)
    assert label in [one.label for one in found if one.score >= trained.default_min_score()]
