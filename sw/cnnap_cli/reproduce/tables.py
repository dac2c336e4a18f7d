"""The figures that the second paper states, with ours beside them, as Markdown."""

from itertools import pairwise

from cnnap_cli.reproduce.experiments import STRICTNESSES, SYSTEMS, Curve

_FAILING = 0.2
_PUBLISHED_DECAY = {
    "random": ("9%", "12%"),
    "blanking": ("> 30%", ">> 30%"),
    "dropout": ("8%", "6%"),
    "morphological": ("18%", "13%"),
}
_PUBLISHED_FALSE_POSITIVES = ("about 5", "about 0.05")


def decay(curve: Curve) -> str:
    """The density at which recognition first falls to 20%, between the points measured."""
    for (low, before), (high, after) in pairwise(curve.items()):
        if before.recognised <= _FAILING:
            return f"{low:.0%}"
        if after.recognised <= _FAILING:
            return f"{low + (high - low) * (before.recognised - _FAILING) / (before.recognised - after.recognised):.0%}"
    return f"> {max(curve):.0%}"


def _table(subject: str, rows: list[list[str]]) -> str:
    heading = [subject, "published GHT", "published LSN", *SYSTEMS]
    return "".join(f"| {' | '.join(row)} |\n" for row in [heading, ["---"] * len(heading), *rows])


def tables(noise: dict[str, dict[str, Curve]], threshold: dict[str, Curve]) -> str:
    decays = [[kind, *_PUBLISHED_DECAY[kind], *map(decay, curves.values())] for kind, curves in noise.items()]
    clean = [curve[0] for curve in noise["random"].values()]
    rates = [
        ["recognised", "", "", *(f"{outcome.recognised:.0%}" for outcome in clean)],
        ["false positives an image", *_PUBLISHED_FALSE_POSITIVES, *(f"{one.false_positives:.2f}" for one in clean)],
    ]
    for share in STRICTNESSES[1:]:
        lowered = (f"{curve[share].false_positives:.2f}" for curve in threshold.values())
        rates.append([f"the same at {share:.0%} of the threshold", "", "", *lowered])
    false = [
        [kind, "", "", *(f"{max(one.false_positives for one in curve.values()):.2f}" for curve in curves.values())]
        for kind, curves in noise.items()
    ]
    subjects = {
        "Noise at which recognition falls to 20%": decays,
        "With no noise added": rates,
        "Most false positives an image, at any density": false,
    }
    return "\n".join(_table(subject, rows) for subject, rows in subjects.items())
