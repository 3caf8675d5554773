"""What a run's requests cost, and the limit on it."""
