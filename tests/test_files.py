"""Text files, as people save them."""

import pytest

from babaisai import UserError
from babaisai.files import read_text

TEXT = 'description = "Größe – a “room” of 5×5"\nexamples = ["goto_win"]\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text", [TEXT, "# # #\n. . .\n", "?", "title: €\nBABA IS YOU\n. . baba\n# # #\n"]
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_each_form_gives_the_same_text(tmp_path, encoding, text, line_end):
    (tmp_path / "file").write_bytes(text.replace("\n", line_end).encode(encoding))
    assert read_text(tmp_path / "file") == text


@pytest.mark.parametrize("start", ["# A small study, café", "# charset=windows-1252"])
@pytest.mark.parametrize("rare", ["砾朗勘剪砾朗", "ÐÞ", "빅난변"])
def test_utf_8_is_never_taken_for_another_encoding(tmp_path, start, rare):
    text = f'{start}\nsuite = ["goto_win", "make_win"]\nlabel = "{rare}"\n'
    (tmp_path / "file").write_text(text, encoding="utf-8")
    assert read_text(tmp_path / "file") == text


@pytest.mark.parametrize("content", [b"\x89PNG\r\n\x1a\n\0\0", b"a\x81b"])
def test_what_is_not_text_is_refused(tmp_path, content):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(UserError, match="not a text file"):
        read_text(tmp_path / "file")
