"""From the pixels of a top level to the peaks of its whole pyramid, one small component to a file."""
