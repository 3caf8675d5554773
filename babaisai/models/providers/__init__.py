"""A file for each provider's SDK, and what they share."""
