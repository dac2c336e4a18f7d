"""Draws recall.svg, beside this file, from the waveform of one recall on a simulated core."""

from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import cnnap
from cnnap.spec.core import CoreConfig, MemoryConfig

CYCLE, GAP, LEFT, HEIGHT, LETTER = 22, 10, 100, 20, 7
"""Pixels."""


def record(path):
    core = CoreConfig(memory=MemoryConfig(rows=8, columns=64, lanes=64))
    with cnnap.open_device("sim", core=core, waveform=path, waveform_depth=6) as device:
        memory = cnnap.Cmm(8, 64, device)
        for column, rows in {5: [2, 4], 9: [4], 40: [2, 4, 7]}.items():
            memory.train(np.isin(range(8), rows), np.arange(64) == column)
        memory.recall(np.isin(range(8), [2, 4, 7]), cnnap.NPoint(2))


def read(path):
    """For each cycle, every signal's value by its path."""
    scopes, paths, values, cycles = [], {}, {}, []
    for line in path.read_text().splitlines():
        match line.split():
            case ["$scope", _, name, _]:
                scopes.append(name)
            case ["$upscope", _]:
                scopes.pop()
            case ["$var", _, _, code, name, *_]:
                paths[".".join([*scopes, name])] = code
            case [time] if time.startswith("#"):
                if time.endswith("5"):
                    cycles.append({name: values.get(code) for name, code in paths.items()})
            case [value, code] if value[0] in "bs":
                values[code] = int(value[1:], 2) if value[0] == "b" else value[1:]
            case [change] if change[0] in "01":
                values[change[1:]] = int(change[0])
    return cycles


def last_command(cycles):
    """From the cycle before its opcode is taken to the cycle after its status."""
    ends = [n for n, now in enumerate(cycles) if now["top.mvalid"] and now["top.mready"] and now["top.mlast"]]
    first = next(n for n in range(ends[-2] + 1, ends[-1]) if cycles[n]["top.svalid"])
    return cycles[first - 1 : ends[-1] + 2]


def traces(cycles):
    def signal(ending):
        [name] = [name for name in cycles[0] if name.endswith(ending)]
        return [now[name] for now in cycles]

    def taken(side):
        moves = np.logical_and(signal(f"top.{side}valid"), signal(f"top.{side}ready"))
        return [
            (n, word) if moved else None
            for n, (moved, word) in enumerate(zip(moves, signal(f"top.{side}data"), strict=True))
        ]

    def command(word):
        return f"{word >> 16}/{word & 0xFFFF}" if word >> 16 else str(word)

    def answer(word, is_last):
        return "OK" if is_last else "end" if word >> 31 else str(word & 0xFFFF)

    last = signal("top.mlast")
    return {
        "word in": [each and (each[0], command(each[1])) for each in taken("s")],
        "dispatcher": [(0, state) for state in signal("dispatcher.fsm_state_name")],
        "list engine": [(0, state) for state in signal("lists.fsm_state_name")],
        "ranking": [(0, state) for state in signal("ranking.fsm_state_name")],
        "level probed": [
            (n, str(level)) if probed else None
            for n, (level, probed) in enumerate(zip(signal("ranking.level"), signal("ranking.probed"), strict=True))
        ],
        "word out": [each and (each[0], answer(each[1], last[each[0]])) for each in taken("m")],
    }


def boxes(items):
    """Each run's left edge, length and text, and whether the text must stand upright to fit."""
    x = LEFT
    for item, run in groupby(items):
        length = CYCLE * len(list(run))
        if item:
            yield x, length, item[1], LETTER * len(item[1]) > length
        x += length


def draw(rows, cycles):
    y = HEIGHT + GAP
    ticks = f"v-{HEIGHT}h{CYCLE / 2}v{HEIGHT}h{CYCLE / 2}" * cycles
    shapes = [f'<text x="{LEFT + CYCLE * cycle}" y="20" fill="#666">{cycle}</text>' for cycle in range(0, cycles, 5)]
    shapes.append(f'<path d="M{LEFT} {y + HEIGHT}{ticks}" fill="none" stroke="#333"/>')
    for label, items in {"clock": [], **rows}.items():
        tall = max((LETTER * len(text) + GAP for *_, text, upright in boxes(items) if upright), default=HEIGHT)
        shapes.append(f'<text x="6" y="{y + tall / 2 + 4}" font-size="13">{label}</text>')
        for x, length, text, upright in boxes(items):
            place = f"translate({x + length / 2} {y + tall / 2})" + " rotate(-90)" * upright
            shapes += [
                f'<rect x="{x}" y="{y}" width="{length}" height="{tall}" rx="3" fill="#e4eefa" stroke="#345"/>',
                f'<text transform="{place}" y="4" text-anchor="middle">{text}</text>',
            ]
        y += tall + GAP
    width, font = LEFT + CYCLE * cycles + GAP, 'font-family="sans-serif" font-size="11"'
    yield f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {y}" {font}>'
    yield f'<rect width="{width}" height="{y}" fill="white"/>'
    yield from shapes
    yield "</svg>\n"


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        record(Path(folder, "recall.vcd"))
        shown = last_command(read(Path(folder, "recall.vcd")))
    Path(__file__).with_suffix(".svg").write_text("\n".join(draw(traces(shown), len(shown))))
