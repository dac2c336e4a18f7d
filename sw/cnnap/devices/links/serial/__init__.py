"""The link over a serial line."""
