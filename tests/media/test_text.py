import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from matchreel.core.text import decode_text
from matchreel.errors import InvalidInput


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["é", "Müller", "A,Ødegaard\r\nA,Šeško", "¡Gol! \u2013 “Peña” ½ €"])
def test_what_windows_saves_is_read(text, encoding):
    assert decode_text(text.encode(encoding), "labels.csv") == text


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")))
def test_utf8_is_never_taken_for_anything_else(text):
    assert decode_text(text.encode(), "labels.csv") == text


@pytest.mark.parametrize(
    "content", [bytes(range(256)), "time,event".encode("utf-16-le"), "Какой удар".encode("cp1251")]
)
def test_what_is_not_text_is_refused(content):
    with pytest.raises(InvalidInput, match=r"labels.csv is not text"):
        decode_text(content, "labels.csv")


def test_a_terminal_that_lacks_a_letter_still_gets_the_result(tmp_path):
    said = "1\n00:00:26,000 --> 00:00:29,000\nMüller scores, what a goal\n\n2\n02:00 --> 02:03\nA throw in\n"
    (tmp_path / "said.srt").write_text(said, encoding="utf-8")
    detect = ["detect", tmp_path / "said.srt", "--signals", "keywords", "--out", tmp_path]
    terminal = os.environ | {"PYTHONIOENCODING": "ascii", "COLUMNS": "200"}
    assert b"M?ller scores" in subprocess.check_output(
        [sys.executable, "-m", "matchreel_cli", *detect], env=terminal
    )
