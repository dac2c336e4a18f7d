"""The gateware compiled to machine code: as the ``sim`` device, and as a board behind a pseudo-terminal."""
