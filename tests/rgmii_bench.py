"""cocotb benches: cocotbext-eth plays the PHY on the pins of the Ethernet port, the bridge and a small core.

The frames are spelt out here from the standards, and owe nothing to the emulator's.
"""

import logging
import struct
import warnings

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, Timer
from cocotbext.eth import GmiiFrame, RgmiiPhy

from cnnap.devices.links.frames import frame_down, read_report
from cnnap.devices.links.session import Session
from cnnap.devices.links.transport import request
from cnnap.spec.link import NOBODY, UDP_PORT, Down, Operation
from emulation import ECHO, OK, WORDS

warnings.filterwarnings("ignore", category=DeprecationWarning)

IP = "10.1.2.3"
BOARD_IP, BOARD_MAC = bytes([10, 1, 2, 3]), bytes.fromhex("02630a010203")
HOST_IP, HOST_MAC, HOST_PORT = bytes([10, 1, 2, 9]), bytes.fromhex("0211223344aa"), 40000
EVERYONE = b"\xff" * 6
ARP = bytes.fromhex("0806 0001 0800 06 04 00")

bench = cocotb.test(timeout_time=200, timeout_unit="us")


def ones_complement_sum(header):
    total = sum(struct.unpack(">10H", header))
    while total >> 16:
        total = (total & 0xFFFF) + (total >> 16)
    return total


def udp(payload):
    header = struct.pack(">BBHHHBBH", 0x45, 0, 28 + len(payload), 7, 0x4000, 64, 17, 0) + HOST_IP + BOARD_IP
    header = header[:10] + struct.pack(">H", ones_complement_sum(header) ^ 0xFFFF) + header[12:]
    ports = struct.pack(">4H", HOST_PORT, UDP_PORT, 8 + len(payload), 0)
    return GmiiFrame.from_payload(BOARD_MAC + HOST_MAC + b"\x08\x00" + header + ports + payload)


def arp(target, operation, wanted_mac):
    return GmiiFrame.from_payload(
        target + HOST_MAC + ARP + bytes([operation]) + HOST_MAC + HOST_IP + wanted_mac + BOARD_IP
    )


async def start(dut):
    logging.getLogger("cocotb").setLevel(logging.WARNING)
    dut.rst.value = 1
    # No two clocks are in step.
    Clock(dut.clk, 8334, "ps", impl="gpi").start()
    Clock(dut.mac_clk, 26_316, "ps", impl="gpi").start()
    phy = RgmiiPhy(dut.tx_data, dut.tx_ctl, dut.skewed_clk, dut.rx_data, dut.rx_ctl, dut.rx_clk)
    await ClockCycles(dut.mac_clk, 4)
    dut.rst.value = 0
    await ClockCycles(dut.mac_clk, 8)

    async def skew():
        """What the delay cell does on the chip."""
        while True:
            await dut.tx_clk.value_change
            level = dut.tx_clk.value
            await Timer(2, "ns")
            dut.skewed_clk.value = level

    cocotb.start_soon(skew())
    return phy


async def next_frame(phy):
    frame = await phy.tx.recv()
    assert frame.get_preamble() == b"\x55" * 7 + b"\xd5" and frame.check_fcs() and not frame.error
    body = bytes(frame.get_payload())
    assert len(body) >= 60 and body[6:12] == BOARD_MAC
    return body


async def next_report(phy):
    body = await next_frame(phy)
    length = len(body) - 14
    assert (body[:6], body[12:18]) == (HOST_MAC, b"\x08\x00\x45\x00" + struct.pack(">H", length))
    assert body[23] == 17 and body[26:34] == BOARD_IP + HOST_IP and ones_complement_sum(body[14:34]) == 0xFFFF
    assert body[34:42] == struct.pack(">4H", UDP_PORT, HOST_PORT, length - 20, 0)
    return read_report(body[42:])


@bench
async def arp_both_ways_then_a_command_with_a_bad_checksum_on_the_way(dut):
    phy = await start(dut)
    await phy.rx.send(arp(EVERYONE, 1, bytes(6)))
    assert (await next_frame(phy)).startswith(
        HOST_MAC + BOARD_MAC + ARP + b"\2" + BOARD_MAC + BOARD_IP + HOST_MAC + HOST_IP
    )

    await phy.rx.send(udp(frame_down(NOBODY, 1, Down.RESTART)))
    asked = await next_frame(phy)
    assert asked.startswith(EVERYONE + BOARD_MAC + ARP + b"\1" + BOARD_MAC + BOARD_IP) and asked[38:42] == HOST_IP
    await phy.rx.send(arp(BOARD_MAC, 2, BOARD_MAC))
    session = Session(1, (await next_report(phy)).limit, payload=40)

    session.queue(request(Operation.EXCHANGE, 101, ECHO + WORDS[:400]))
    frames = list(map(udp, session.frames_due()))
    frames[1].data[-1] ^= 1
    resent = 0
    while not session.replies:
        for frame in frames:
            await phy.rx.send(frame)
        assert session.hear(await next_report(phy))
        frames = list(map(udp, session.frames_due()))
        resent += len(frames)
    assert session.replies == [WORDS[:400] + OK] and resent >= 2
