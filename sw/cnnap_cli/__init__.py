"""The cnnap command. Modules import NumPy and the other heavy packages only when they run."""
