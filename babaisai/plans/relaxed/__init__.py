"""A relaxed game, which proves a plan impossible with no search."""
