"""A turn of the full game, with all its words. `phases.py` has the order."""
