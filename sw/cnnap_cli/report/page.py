"""Gathers outcomes, and renders them as one HTML page that needs no other file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import jinja2

from cnnap import Detection, Model
from cnnap_cli.batch.searcher import Outcome, Settings
from cnnap_cli.console import count, printable
from cnnap_cli.report.pictures import Picture, picture_example

_PAGE_PICTURES = 1000
"""Pages with hits, and as many without, that are pictured. The rest are listed, so that a browser can cope."""


@dataclass
class _Sheet:
    id: int
    name: str
    title: str
    size: tuple[int, int]
    picture: Picture | None
    hits: list["_Hit"] = field(default_factory=list)


@dataclass
class _Hit:
    id: int
    found: Detection
    crop: Picture
    sheet: _Sheet


class Report:
    def __init__(self, model: Model, model_name: str, settings: Settings) -> None:
        self._model, self._model_name, self._settings = model, model_name, settings
        self._hits: list[_Hit] = []
        self._with_hits: list[_Sheet] = []
        self._without_hits: list[_Sheet] = []

    def add(self, outcome: Outcome) -> None:
        assert outcome.pictures, "the search must be set to make pictures"
        picture, crops, size = outcome.pictures
        file, number, pages = outcome.task
        suffix = f", page {number}" if pages > 1 else ""
        sheets = self._with_hits if outcome.detections else self._without_hits
        sheet = _Sheet(
            len(sheets),
            Path(file).name + suffix,
            file + suffix,
            size,
            picture if len(sheets) < _PAGE_PICTURES else None,
        )
        sheets.append(sheet)
        for found, crop in zip(outcome.detections, crops, strict=True):
            sheet.hits.append(_Hit(len(self._hits), found, crop, sheet))
            self._hits.append(sheet.hits[-1])

    def render(self, problems: Sequence[str]) -> Iterator[bytes]:
        model, settings = self._model, self._settings
        by_label: dict[str, list[_Hit]] = {label: [] for label in sorted(model.labels, key=str.casefold)}
        for hit in sorted(self._hits, key=lambda hit: -hit.found.score):
            by_label[hit.found.label].append(hit)
        templates = jinja2.Environment(
            loader=jinja2.PackageLoader("cnnap_cli.report", ""),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        templates.filters.update(text=printable, of=count)
        chunks = templates.get_template("report.html").generate(
            model=self._model_name,
            settings=settings,
            min_score=model.default_min_score(settings.method) if settings.min_score is None else settings.min_score,
            hit_count=len(self._hits),
            labels=[(label, picture_example(model.picture(label)), hits) for label, hits in by_label.items() if hits],
            unfound=[label for label, hits in by_label.items() if not hits],
            with_hits=self._with_hits,
            without_hits=self._without_hits,
            problems=problems,
        )
        return (chunk.encode() for chunk in chunks)
