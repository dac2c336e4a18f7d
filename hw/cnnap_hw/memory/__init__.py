"""The general associative memory: one CMM, trained and recalled a row at a time."""
