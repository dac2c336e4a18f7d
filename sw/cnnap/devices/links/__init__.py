"""The host's end of the links to a board. One protocol runs over a serial line or over Ethernet."""
