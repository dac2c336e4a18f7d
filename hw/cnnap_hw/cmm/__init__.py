"""The one operation of a correlation matrix memory: select rows, sum their columns, threshold the sums."""
