"""The ladder: rungs of 2 to 16 steps, with choices that need lookahead."""
