"""Recognition against noise, the threshold, the size of the neighbourhood, and the number of labels superimposed."""

import sys
import warnings
from dataclasses import replace

import cnnap
from cnnap_cli.reproduce.trials import Tally, examples, measure, trained

Curve = dict[float, Tally]

DENSITIES = {
    "random": (0, 0.03, 0.06, 0.09, 0.12, 0.18, 0.24, 0.32, 0.4),
    "blanking": (0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8),
    "dropout": (0, 0.04, 0.08, 0.12, 0.16, 0.22, 0.3, 0.4),
    "morphological": (0, 0.05, 0.1, 0.18, 0.26, 0.36, 0.6, 1),
}
SYSTEMS = {"paper ght": ("paper", "ght"), "paper lsn": ("paper", "lsn"), "default": ("document", "cascade")}
RADII = range(8)
RADIUS_NOISES = {"5% morphological": ("morphological", 0.05), "12% random": ("random", 0.12)}
"""The first is the paper's. The second is heavy enough for a small neighbourhood to be misled."""
STRICTNESSES = 1, 0.5, 0.25
LABELS = 2, 4, 8, 12, 16, 20, 24, 28


def against_noise(trials: int) -> dict[str, dict[str, Curve]]:
    """By kind of noise, then by system."""
    curves = {}
    for kind, densities in DENSITIES.items():
        print(f"Adding {kind} noise...", file=sys.stderr)
        curves[kind] = {
            system: {density: measure(trained(preset), method, trials, kind, density) for density in densities}
            for system, (preset, method) in SYSTEMS.items()
        }
    return curves


def against_threshold(trials: int) -> dict[str, Curve]:
    """With no noise, at shares of each system's default threshold."""
    return {
        system: {share: measure(trained(preset), method, trials, strictness=share) for share in STRICTNESSES}
        for system, (preset, method) in SYSTEMS.items()
    }


def against_radius(trials: int) -> dict[str, Curve]:
    print("Varying the radius...", file=sys.stderr)
    curves: dict[str, Curve] = {name: {} for name in RADIUS_NOISES}
    for radius in RADII:
        model = cnnap.train(examples(), preset="paper", radius=radius)
        for name, noise in RADIUS_NOISES.items():
            curves[name][radius] = measure(model, "lsn", trials, *noise)
    return curves


def _in_one_bank(labels: int) -> cnnap.Model:
    """The preset would start a second bank after 16."""
    with warnings.catch_warnings(action="ignore", category=cnnap.TrainingWarning):  # Lost labels are what is measured.
        model = cnnap.train(examples(labels), preset="paper")
    every_code = replace(model.recipe.proposing, sharing=model.config.votes.planes - 1)
    return cnnap.Model(model.vocabulary, replace(model.recipe, proposing=every_code), model.marks)


def against_labels(trials: int) -> dict[str, Curve]:
    """The votes, on pages without clutter and with it."""
    print("Superimposing labels...", file=sys.stderr)
    curves: dict[str, Curve] = {"clean": {}, "cluttered": {}}
    for labels in LABELS:
        model = _in_one_bank(labels)
        curves["clean"][labels] = measure(model, "ght", trials, clutter=0)
        curves["cluttered"][labels] = measure(model, "ght", trials)
    return curves
