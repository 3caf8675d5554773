"""The transport for the providers' batch APIs."""
