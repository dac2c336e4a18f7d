"""The bridge from a UART to the core's bus."""
