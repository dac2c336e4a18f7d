"""The scanner, shared by the units that use it."""

from amaranth import Module, Mux, ResetInserter, Value
from amaranth.lib import wiring

from cnnap.spec.commands import Opcode
from cnnap.spec.config import Config
from cnnap.spec.units import Units
from cnnap_hw.pipeline import register
from cnnap_hw.recogniser.load import LoadUnit
from cnnap_hw.recogniser.scan import ScanUnit
from cnnap_hw.recogniser.verify import VerifyUnit
from cnnap_hw.scan.scanner import Scanner


class Recogniser:
    """The recogniser's ``units`` for the dispatcher, and the ``events`` that they give the counters."""

    def __init__(self, config: Config, units: Units | None) -> None:
        self._scanner = Scanner(config, units)
        self._load, self._scan, self._verify = LoadUnit(config), ScanUnit(config), VerifyUnit(config)
        self.units: dict[str, wiring.Component] = {"load": self._load, "scan": self._scan, "verify": self._verify}
        self.starved: Value = self._scanner.stalls.pixels
        self.events: dict[str, Value] = {
            "scan_cycles": self._scan.scanning,
            "patch_cycles": self._verify.in_patch,
            "match_cycles": self._verify.in_match,
            "relax_cycles": self._verify.in_relax,
            "stall_words": self._scanner.stalls.words & self._scan.scanning,
            "stall_votes": self._scanner.stalls.votes & self._scan.scanning,
        }

    def add_scanner(self, m: Module, opcode: Value, reset: Value) -> None:
        scanner, scan, verify = self._scanner, self._scan, self._verify
        m.submodules.scanner = ResetInserter(register(m, reset, 1, "scanner_reset"))(scanner)
        verifying = register(m, opcode == Opcode.VERIFY, 1, "verifying")
        wiring.connect(m, self._load.load, scanner.load)
        wiring.connect(m, scanner.cells, scan.cells)
        wiring.connect(m, scanner.peaks, scan.peaks)
        # The units that are not running are in reset, and so are silent.
        m.d.comb += [
            scanner.job.eq(register(m, Mux(verifying, verify.job, scan.job), 1, "job")),
            scanner.start.eq(register(m, scan.begin | verify.begin, 1, "begin")),
            scanner.pixels.valid.eq(scan.pixels.valid | verify.pixels.valid),
            scanner.pixels.payload.eq(scan.pixels.payload | verify.pixels.payload),
            scanner.words.ready.eq(verifying | scan.words.ready),
            verify.fed.eq(scanner.fed),
        ]
        for unit in (scan, verify):
            m.d.comb += [
                unit.pixels.ready.eq(scanner.pixels.ready),
                unit.words.valid.eq(scanner.words.valid),
                unit.words.payload.eq(scanner.words.payload),
            ]
