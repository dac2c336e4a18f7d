"""Boards, as far as they can be measured without one."""

import pickle
import re
import shutil
import struct
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median

from harness import CNNAP, shell, show
from replay import marked

import cnnap
from cnnap.devices.driver.commands import Load
from cnnap.devices.driver.driver import Driver
from cnnap.devices.links.ethernet.udp import UdpWire
from cnnap.devices.links.transport import LinkTransport, request
from cnnap.spec import registers
from cnnap.spec.boards import BOARDS
from cnnap.spec.commands import COMMANDS, Opcode
from cnnap.spec.link import Operation
from emulation import OK, Faults, Relay, serving

BOARD = BOARDS["ecpix5-85f"]
PAGES = 20
REPEATS = 150
EVERYTHING = "--min-score", 0


@contextmanager
def _started(*words):
    """A process that serves until it is ended, and the first line that it prints."""
    with subprocess.Popen(list(map(str, words)), stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()


def _emulator(link="ethernet"):
    return _started(CNNAP, "emulate", BOARD.name, "--link", link)


def _address(device):
    _, host, port = device.split(":")
    return host, int(port)


def emulated(bench):
    """Logos and stamps through emulated Ethernet boards, with faults, against the cpu device"""
    for name, pages in ("logos", bench.sample(PAGES)), ("stamps", bench.pages("stamps")[:1]):
        _emulated(bench, name, pages)


def _emulated(bench, name, pages):
    model = bench.model(name)
    expected = bench.find(model, *pages, *EVERYTHING).output

    def check(title, *devices):
        done = bench.find(model, *pages, *EVERYTHING, *(f"--device={device}" for device in devices))
        assert done.output == expected, f"{title} differs from cpu"
        lines, link_bytes = len(expected.splitlines()), done.stats["link_bytes"] / len(pages)
        show(
            f"{name}, {title}", f"{lines} lines equal to cpu's in {done.seconds:.0f} s; {link_bytes:,.0f} bytes a page"
        )
        return done

    with _emulator() as (_, first), _emulator() as (process, second):
        link_bytes = check("one board", first).stats["link_bytes"]
        check("two boards", first, second)
        with serving(Relay(_address(first))) as one, serving(Relay(_address(second))) as other:
            for seed, relay in enumerate((one, other)):
                relay.down, relay.up = Faults(["lose"], 0.05, 2 * seed), Faults(["lose"], 0.05, 2 * seed + 1)
            check("one board, 5% lost", one.device)
            check("two boards, 5% lost", one.device, other.device)

            one.mend()
            other.mend()
            passed, stop_at = count(), link_bytes // 1500 // 4

            def stop_midway(datagram):
                if len(datagram) > 1000 and next(passed) == stop_at:
                    threading.Thread(target=process.kill).start()
                return [datagram]

            other.down = stop_midway
            done = check("one of two stopped", other.device, one.device)
            assert "its pages go to the other devices" in done.errors, "no board was stopped"


def serial(bench):
    """Logos through the emulated serial link: its bytes, and the pages a second that they allow"""
    model, pages = bench.model(), bench.sample(PAGES)
    with _emulator("serial") as (_, port):
        done = bench.find(model, *pages, *EVERYTHING, "--device", f"serial:{port}")
    assert done.output == bench.find(model, *pages, *EVERYTHING).output, "the serial link differs from cpu"
    link_bytes = done.stats["link_bytes"] / len(pages)
    show(f"equal to cpu on {len(pages)} pages", f"{link_bytes:,.0f} bytes a page, both ways")
    for baud in sorted({board.baud for board in BOARDS.values()}):
        show(f"{baud:,} baud (estimate)", f"{baud / 10 / link_bytes:.1f} pages a second")


class _Recorder:
    """A transport that notes each request to a board, with its reply and the cycles that the core counted for it."""

    def __init__(self, board):
        self._board, self._held = board, {}
        self.close = board.close
        self.entries = {}

    def read(self, address):
        value = self._board.read(address)
        self._note(request(Operation.READ, address), struct.pack("<I", value) + OK)
        return value

    def write(self, address, value):
        self._board.write(address, value)
        self._note_write(address, value)

    def exchange(self, command):
        opcode = Opcode(command[0])
        counter = registers.COUNTERS[COMMANDS[opcode].is_load].low.address
        before = self._board.read(counter)
        answer = self._board.exchange(command)
        cycles = (self._board.read(counter) - before) % (1 << 32)
        fills, reads = {}, ()
        if COMMANDS[opcode].is_load:
            load = Load.of(opcode, (), memoryview(command).cast("I")[1:])
            fills = {load.register.address: load.tag}
            self._note_write(load.register.address, load.tag)
        elif opcode == Opcode.SCAN:
            reads = registers.BANK_TAG.address, registers.FLOORS_TAG.address
        self._note(request(Operation.EXCHANGE, len(command) // 4, command), answer, cycles, fills, reads)
        self._held.update(fills)
        return answer

    def _note_write(self, address, value):
        self._note(request(Operation.WRITE, address, struct.pack("<I", value)), OK)

    def _note(self, sent, reply, cycles=0, fills=(), reads=()):
        *_, replies = self.entries.setdefault(sent, (fills, reads, {}))
        replies.setdefault(tuple(self._held[memory] for memory in reads), (marked(reply), cycles))


def record(model, pages, path):
    """Writes what replay.py plays, from a fresh emulator. Returns the core's counters."""
    with _emulator() as (_, device):
        recorder = _Recorder(LinkTransport(device, partial(UdpWire, *_address(device))))
        with closing(Driver(lambda _: recorder, device)) as driver:
            driver.describe()
            driver.counters()
            cnnap.load(model).find(pages, device=driver)
            counters = driver.counters()
    path.write_bytes(pickle.dumps((BOARD.clock_hz, recorder.entries)))
    return counters


def replay(bench):
    """An estimate of the ECPIX-5 on logos: the real driver and decoding, against its answers played back at its pace"""
    model, sample, recording = bench.model(), bench.sample(PAGES), bench.folder / "recording"
    cycles = record(model, sample, recording)["cycles"] / len(sample)
    show("the core alone", f"{cycles:,.0f} cycles a page: {1000 * cycles / BOARD.clock_hz:.2f} ms")
    pages = bench.folder / "replayed"
    pages.mkdir()
    for repeat in range(REPEATS):
        for page in map(Path, sample):
            shutil.copy(page, pages / f"{repeat}-{page.name}")

    peer = shell(sys.executable, Path(__file__).with_name("peers.py"), "sift", bench.examples(), *sample * 3)
    sift = float(re.search(r"([\d.]+) CPU ms/page", peer.errors)[1])
    with _started(sys.executable, Path(__file__).with_name("replay.py"), recording) as (_, device):
        rounds = [[bench.find(model, pages, "--device", each) for each in ("cpu", device)] for _ in range(3)]
    assert len({done.output for pair in rounds for done in pair}) == 1, "the replay differs from cpu"
    cpu, paced = (median(done.ms_a_page for done in runs) for runs in zip(*rounds, strict=True))
    stats = rounds[0][1].stats
    show("peers.py sift", f"{sift:.1f} ms a page")
    show("cpu, one job (median of 3)", f"{cpu:.2f} ms a page: {sift / cpu:.1f} times as fast")
    show("paced replay (median of 3)", f"{paced:.2f} ms a page: {sift / paced:.1f} times as fast")
    show("", f"{1000 / paced:.0f} pages a second; {stats['link_bytes'] / stats['pages']:,.0f} bytes a page")
