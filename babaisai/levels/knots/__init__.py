"""Knots: small boards whose shortest win is long, mined by search and kept in a bank."""
