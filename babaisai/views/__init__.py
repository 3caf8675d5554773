"""Boards as pictures and as text, and back again."""

from babaisai.views.picture_reader import read_picture
from babaisai.views.pictures import frame, png, render, save_gif
from babaisai.views.sprites import describe_sprite
from babaisai.views.text import TEXT_FORMS, as_text, read_text_view

__all__ = [
    "TEXT_FORMS",
    "as_text",
    "describe_sprite",
    "frame",
    "png",
    "read_picture",
    "read_text_view",
    "render",
    "save_gif",
]
