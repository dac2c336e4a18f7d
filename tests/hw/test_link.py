from cnnap.spec.core import CoreConfig
from cnnap_hw.boards.system import System
from cnnap_hw.export.verilog import verilog
from cores import SMALL_CORE
from icarus import run_cocotb
from uart_bench import DIVISOR


def test_the_bridge_and_core_as_verilog_under_cocotb(tmp_path):
    source = tmp_path / "system.v"
    source.write_text(verilog(System(CoreConfig(memory=SMALL_CORE.memory), DIVISOR), "system"))
    run_cocotb([source], "system", "uart_bench", tmp_path)
