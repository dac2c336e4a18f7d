"""Options that several commands share, and the checks on their values."""

import argparse
from collections.abc import Callable
from typing import TypeVar

from cnnap.errors import CnnapError
from cnnap.search.methods import METHODS
from cnnap.spec.boards import BOARDS, Board, read_board
from cnnap.spec.config import Config
from cnnap.spec.core import CORES, CoreConfig, read_core
from cnnap.spec.settings import SettingsError

BOARD_CHOICES = f"{', '.join(BOARDS)} or a TOML file"

_Number = TypeVar("_Number", int, float)


class UsageError(Exception):
    """A wrong call that argparse cannot see."""


def between(kind: Callable[[str], _Number], low: float, high: float) -> Callable[[str], _Number]:
    def parse(text: str) -> _Number:
        try:
            if low <= (value := kind(text)) <= high:
                return value
        except ValueError:
            pass
        whole = "whole " if kind is int else ""
        raise argparse.ArgumentTypeError(f"{text!r} is not a {whole}number from {low} to {high}")

    return parse


DEVICE_CHOICES = "cpu, sim, sim:verilator, serial:PORT or udp:HOST[:PORT]"


def is_device_name(text: str) -> bool:
    from importlib.metadata import entry_points

    return text.partition(":")[0] in entry_points(group="cnnap.devices").names


def device_name(text: str) -> str:
    if not is_device_name(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not {DEVICE_CHOICES}")
    return text


def chosen_devices(arguments: argparse.Namespace) -> tuple[str, ...]:
    return tuple(arguments.devices or ["cpu"])


def add_device(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument("--device", type=device_name, default=default, help=f"{DEVICE_CHOICES} (default: {default})")


def core_file(text: str) -> CoreConfig:
    try:
        return read_core(text)
    except SettingsError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def board_file(text: str) -> Board:
    try:
        return read_board(text)
    except SettingsError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def add_core(parser: argparse.ArgumentParser, default: str) -> None:
    choices = f"{', '.join(CORES)} or a TOML file"
    parser.add_argument("--core", type=core_file, metavar="CORE", help=f"{choices} (default: {default})")


def check_core(core: CoreConfig, config: Config) -> None:
    """Refuses a core on which models of this configuration do not run."""
    try:
        core.check_suits(config)
    except ValueError as error:
        raise CnnapError(f"--core: {error}") from None


def add_dpi(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dpi", type=_dpi, help="the images' resolution, such as 300 or 204x98, whatever they state")


def add_seed(parser: argparse.ArgumentParser, default: int, purpose: str) -> None:
    parser.add_argument(
        "--seed", type=between(int, 0, 2**31 - 1), default=default, metavar="N", help=f"{purpose} (default: {default})"
    )


def add_search_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pages", nargs="+", metavar="PAGE", help="an image, a PDF, or a folder of them")
    parser.add_argument(
        "--device",
        type=device_name,
        action="append",
        dest="devices",
        metavar="DEVICE",
        help=f"{DEVICE_CHOICES} (default: cpu); several share the pages",
    )
    parser.add_argument(
        "--method",
        choices=METHODS,
        default="cascade",
        help="ght: votes alone; lsn: all marks compete for all the ink; cascade (default): votes, then checks",
    )
    parser.add_argument(
        "--min-score",
        type=between(float, 0, 1),
        metavar="S",
        help="the lowest score that counts (default: see cnnap info)",
    )
    parser.add_argument(
        "--sizes",
        type=_sizes,
        metavar="LOW:HIGH",
        help="sizes to search, as multiples of the example's, such as 0.8:1.25",
    )
    add_dpi(parser)
    parser.add_argument("--jobs", type=between(int, 1, 1024), default=1, metavar="N", help="processes to search with")


def _dpi(text: str) -> tuple[float, float]:
    x, cross, y = text.lower().replace("\N{MULTIPLICATION SIGN}", "x").partition("x")
    parse = between(float, 10, 10_000)
    return parse(x), parse(y if cross else x)


def _sizes(text: str) -> tuple[float, float]:
    sizes = [between(float, 0.05, 20)(part) for part in text.split(":")]
    if len(sizes) != 2 or sizes[0] > sizes[1]:
        raise argparse.ArgumentTypeError(f"{text!r} is not LOW:HIGH, such as 0.8:1.25")
    return sizes[0], sizes[1]
