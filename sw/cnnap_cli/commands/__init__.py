"""One module a command: its docstring is the help, add_arguments declares it, and run returns the exit status."""
