"""A run folder as a frozen test set."""
