"""Turns examples into the contents of the memories."""
