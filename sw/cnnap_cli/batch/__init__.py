"""Searching many files: planning, worker processes, progress and accounts. Shared by find and evaluate."""
