"""The recogniser's commands: the units that stand between the dispatcher and the scanner."""
