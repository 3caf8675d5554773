"""Solve a board and check a plan, by a search that is compiled for the core words."""
