"""The host side of recognition, which is the same for every device."""
