"""The batch APIs of the providers."""
