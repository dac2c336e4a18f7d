"""The link over UDP."""
