"""The core's side of the host bus: registers, and packets turned into commands."""
