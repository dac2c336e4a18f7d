"""Top levels for FPGA boards, and their builds."""
