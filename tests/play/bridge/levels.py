"""Levels for the stand-in."""

YARD = """\
BABA IS YOU . . .
FLAG IS WIN . . .
ROCK IS PUSH . . .
baba . rock . . .
. . . . . flag"""
SOLUTION = "rrrdrr"

NEXT = """\
KEKE IS YOU
keke . ."""
