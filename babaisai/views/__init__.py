"""Boards as pictures and as text, and back again."""

from babaisai.views.picture_reader import read_picture, tile_size_of
from babaisai.views.pictures import frame, png, render, save_gif
from babaisai.views.sprites import describe_sprite
from babaisai.views.text import TEXT_FORMS, as_text, read_text_view
