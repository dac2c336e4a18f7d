"""Draws the results."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import PercentFormatter
from numpy.typing import NDArray

from cnnap import Detection
from cnnap.files import replacing
from cnnap.search.confidence import FULL_CONFIDENCE
from cnnap.synthetic.pen import Ink
from cnnap_cli.earlier import PLOT_SOFTWARE
from cnnap_cli.reproduce.experiments import Curve
from cnnap_cli.reproduce.history import History

_DPI = 90
_FIRST_ROUNDS = 2
_NOISE_TITLES = {
    "random": "Pixels turned black",
    "blanking": "Lines blanked",
    "dropout": "Lines dropped",
    "morphological": "Black pixels dilated",
}


def _save(figure: Figure, path: Path) -> None:
    with replacing(path) as file:
        figure.savefig(file, format="png", dpi=_DPI, metadata={"Software": PLOT_SOFTWARE})


def _draw(rates: Axes, errors: Axes, curve: Curve, label: str) -> None:
    rates.plot(list(curve), [outcome.recognised for outcome in curve.values()], marker="o", markersize=4, label=label)
    errors.plot(list(curve), [outcome.false_positives for outcome in curve.values()], marker="o", markersize=4)
    rates.set_ylim(-0.03, 1.03)
    errors.set_ylim(-0.05, max(errors.dataLim.ymax * 1.1, 1))
    rates.yaxis.set_major_formatter(PercentFormatter(1))
    for axes, name in ((rates, "recognised"), (errors, "false an image")):
        axes.set_ylabel(name)
        axes.grid(visible=True, alpha=0.3)
        axes.label_outer()


def noise(path: Path, results: dict[str, dict[str, Curve]]) -> None:
    figure = Figure((12, 5.5), layout="constrained")
    grid = figure.subplots(2, len(results), sharex="col", sharey="row", height_ratios=(2, 1))
    for (rates, errors), (kind, curves) in zip(grid.T, results.items(), strict=True):
        for system, curve in curves.items():
            _draw(rates, errors, curve, system)
        rates.set_title(_NOISE_TITLES[kind])
        errors.set_xlabel("density")
        errors.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    grid[0, -1].legend()
    _save(figure, path)


def _against(path: Path, curves: dict[str, Curve], title: str, axis: str) -> None:
    figure = Figure((5.5, 4.5), layout="constrained")
    rates, errors = figure.subplots(2, sharex=True, height_ratios=(2, 1))
    for name, curve in curves.items():
        _draw(rates, errors, curve, name)
    rates.set_title(title)
    rates.legend()
    errors.set_xlabel(axis)
    errors.set_xticks(sorted({point for curve in curves.values() for point in curve}))
    _save(figure, path)


def radius(path: Path, curves: dict[str, Curve]) -> None:
    _against(path, curves, "paper lsn", "radius of the neighbourhood")


def labels(path: Path, curves: dict[str, Curve]) -> None:
    _against(path, curves, "paper ght", "labels superimposed in 8 planes")


def rounds(path: Path, histories: dict[str, History]) -> None:
    """A row for each page: the start, the first rounds and the last."""
    figure = Figure((13, 0.5 + 2.2 * len(histories)), layout="constrained")
    grid = figure.subplots(len(histories), _FIRST_ROUNDS + 3, squeeze=False, subplot_kw={"xticks": [], "yticks": []})
    for (page, *panels), (name, history) in zip(grid, histories.items(), strict=True):
        page.imshow(history.ink, cmap="gray_r")
        page.set_title(name)
        colours = ListedColormap([f"C{number}" for number in range(len(history.labels))])
        last = len(history.owners) - 1
        for panel, number in zip(panels, np.minimum([*range(_FIRST_ROUNDS + 1), last], last), strict=True):
            owners = history.owners[number]
            panel.imshow(history.inked, cmap="gray_r", vmin=0, vmax=7)
            panel.imshow(np.ma.masked_less(owners, 0), cmap=colours, vmin=-0.5, vmax=colours.N - 0.5)
            stage = f"Round {number}" if number else "Start"
            panel.set_title(f"{stage}{', stable' if number == last else ''}: {np.count_nonzero(owners >= 0)} labels")
    keys = [Patch(color=colours(number), label=label) for number, label in enumerate(history.labels)]
    figure.legend(handles=keys, loc="outside lower center", ncols=len(keys))
    _save(figure, path)


def confidence(path: Path, fax: Ink, found: list[Detection], maps: dict[str, NDArray[np.uint16]]) -> None:
    figure = Figure((12, 2.2), layout="constrained")
    page, *panels = figure.subplots(1, 1 + len(maps))
    page.imshow(fax, cmap="gray_r")
    page.set_title("The fax, and what the votes find")
    for one in found:
        page.add_patch(Rectangle(one.box[:2], one.box.width, one.box.height, fill=False, color="tab:red"))
        page.annotate(f"{one.label} {one.score:.2f}", (one.box.x, one.box.y - 8), color="tab:red", fontsize=8)
    for panel, (label, confidences) in zip(panels, maps.items(), strict=True):
        image = panel.imshow(confidences, cmap="magma", vmin=0, vmax=FULL_CONFIDENCE)
        panel.set_title(f"Confidence in {label}")
    figure.colorbar(image, ax=panels, shrink=0.7)
    for axes in (page, *panels):
        axes.set(xticks=[], yticks=[])
    _save(figure, path)
