"""Repeats the experiments of O'Keefe and Austin's two papers, on drawn pages."""

import json
from pathlib import Path

from cnnap_cli.outputs import write_file
from cnnap_cli.reproduce import plots
from cnnap_cli.reproduce.demonstration import demonstrate
from cnnap_cli.reproduce.experiments import against_labels, against_noise, against_radius, against_threshold
from cnnap_cli.reproduce.history import watch_rounds
from cnnap_cli.reproduce.tables import tables

TRIALS = 50


def run(folder: Path, trials: int = TRIALS) -> None:
    plots.confidence(folder / "confidence.png", *demonstrate())
    plots.rounds(folder / "rounds.png", watch_rounds())
    noise = against_noise(trials)
    threshold = against_threshold(trials)
    radius = against_radius(trials)
    labels = against_labels(trials)
    plots.noise(folder / "noise.png", noise)
    plots.radius(folder / "radius.png", radius)
    plots.labels(folder / "labels.png", labels)
    results = {"trials": trials, "noise": noise, "radius": radius, "labels": labels, "threshold": threshold}
    figures = json.dumps(results, indent=1)
    write_file(folder / "results.json", [figures.encode()])
    text = tables(noise, threshold)
    write_file(folder / "tables.md", [text.encode()])
    print(f"{text}\nThe plots and figures are in {folder}")
