"""Frames as they pass between a wire and the bridge."""

from amaranth.lib import data, stream
from amaranth.lib.wiring import In, Out

from cnnap.spec.commands import BUS_BITS

PEER = data.StructLayout({"ip": 32, "port": 16, "ethernet": 1})
"""Where a host is. It is all zeros for the one on the serial line."""

TOKEN = data.StructLayout({"word": BUS_BITS, "end": 1, "intact": 1, "peer": PEER})
"""A word of a frame, or with ``end`` set, no word but the end of the frame.

A frame down includes its CRC, and its end says whether that was right. A frame up has none yet.
"""

DATAGRAMS = {"down": In(stream.Signature(TOKEN)), "up": Out(stream.Signature(TOKEN))}
"""The ports that face the Ethernet port."""
