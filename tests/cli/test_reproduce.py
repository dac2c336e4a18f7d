import json

from PIL import Image

from cnnap_cli import reproduce
from cnnap_cli.reproduce import experiments
from cnnap_cli.reproduce.tables import decay
from cnnap_cli.reproduce.trials import Tally


def test_a_short_run_draws_every_plot(tmp_path, monkeypatch, run):
    monkeypatch.setattr(experiments, "DENSITIES", dict.fromkeys(experiments.DENSITIES, (0, 0.8)))
    monkeypatch.setattr(experiments, "RADII", [3])
    monkeypatch.setattr(experiments, "LABELS", [5])
    reproduce.run(tmp_path, trials=2)

    results = json.loads((tmp_path / "results.json").read_text())
    assert results["labels"]["clean"]["5"][0] >= 0.75 and results["radius"]["5% morphological"]["3"][0] >= 0.75
    curves = results["noise"]["random"]
    assert all(curve["0"][0] >= 0.75 > curve["0.8"][0] for curve in curves.values())
    assert "| dropout | 8% | 6% |" in (tmp_path / "tables.md").read_text()
    for name in ("noise", "radius", "labels", "rounds", "confidence"):
        with Image.open(tmp_path / f"{name}.png") as plot:
            assert plot.convert("L").getextrema() == (0, 255)

    monkeypatch.setattr(reproduce, "run", lambda _: None)
    assert run("reproduce", "-o", tmp_path).status == 0
    with (tmp_path / "tables.md").open("a") as tables:
        tables.write("My own notes.\n")
    assert run("reproduce", "-o", tmp_path).status == 2


def test_decay_is_read_between_the_points():
    assert decay({0: Tally(1, 0), 0.1: Tally(0.3, 0), 0.2: Tally(0.1, 0)}) == "15%"
    assert decay({0: Tally(1, 0), 0.4: Tally(0.3, 0)}) == "> 40%"
