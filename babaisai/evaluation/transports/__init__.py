"""The ways in which a request reaches whoever answers it."""
