"""The bridge from a UART, and from Ethernet, to the core's bus."""
