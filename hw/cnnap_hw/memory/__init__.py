"""The general associative memory: one CMM, trained a slice at a time, and recalled by the slice or by the span."""
