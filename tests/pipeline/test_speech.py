"""The language spoken, and the second pass over highlights."""

from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import matchreel
from benchmarks.staged_speech import write_wav
from matchreel.media.audio import SAMPLE_RATE, levelled, read_audio
from matchreel.media.source import Source
from matchreel.models.whisper import Sound, _to_hear_again
from matchreel.pipeline.second_pass import _windows
from matchreel.sample.sound import speak
from matchreel.signals.speech.speech_windows import WINDOW_S
from matchreel.signals.speech.transcript import spliced
from matchreel.transcripts.cues import Cue, words_between
from matchreel.transcripts.phrasing import Phrase
from matchreel.transcripts.webvtt import to_webvtt


def said(analysis):
    return " ".join(cue.text for cue in analysis.transcript).lower()


def test_spanish_is_written_in_spanish_unless_it_is_to_be_translated(data):
    clip = data / "broadcast" / "spanish" / "01_60.opus"
    spoken, english = (
        matchreel.detect(clip, signals="keywords", whisper="base", translate=it) for it in (False, True)
    )
    assert spoken.result.language == english.result.language == "es"
    assert "primer" in said(spoken) and "the first" in said(english)


def test_a_signal_that_reads_only_english_gets_a_translation_and_the_transcript_does_not(data):
    clip = data / "broadcast" / "spanish" / "01_60.opus"
    analysis = matchreel.detect(clip, signals="zero_shot", whisper="base")
    assert analysis.result.signals["zero_shot"].status == "ran"
    assert "primer" in said(analysis)


def test_captions_that_a_signal_cannot_read_give_a_warning_and_no_clips(tmp_path):
    lines = ["La squadra di casa fa girare il pallone a centrocampo.", "Oh, che bella giornata per giocare!"]
    cues = [Cue(start_s=5 * place, end_s=5 * place + 4, text=lines[place % 2]) for place in range(30)]
    (tmp_path / "it.vtt").write_text(to_webvtt(cues))
    result = matchreel.detect(tmp_path / "it.vtt", signals=["keywords", "zero_shot"]).result
    assert (result.language, result.highlights) == ("it", [])
    assert "cannot read the language of the captions (it)" in result.warnings[0]


def test_of_two_languages_the_one_spoken_most_is_reported(data, tmp_path):
    def sound(path):
        return levelled(read_audio(Source.from_path(path)))

    english = sound(data / "broadcast" / "bundesliga-goal.mp3")[60 * SAMPLE_RATE : 122 * SAMPLE_RATE]
    spanish = np.concatenate([sound(it) for it in sorted((data / "broadcast" / "spanish").glob("*.opus"))])
    write_wav(tmp_path / "both.wav", np.concatenate([english, spanish[: 28 * SAMPLE_RATE]]))
    analysis = matchreel.detect(tmp_path / "both.wav", signals="keywords", whisper="tiny")
    assert analysis.result.language == "en"


def test_the_second_pass_replaces_the_words_of_its_spans_alone():
    first = [
        Cue(start_s=0, end_s=8, text="a b c d"),
        Cue(start_s=10, end_s=12, text="e"),
        Cue(start_s=50, end_s=52, text="f"),
    ]
    cues = spliced(first, [Cue(start_s=5, end_s=11, text="C D E")], ((4, 33), (40, 69)))
    assert words_between(cues, 0, 100) == "a b C D E f"


@given(st.lists(st.tuples(st.integers(0, 590), st.integers(1, 60)), max_size=12))
def test_the_second_passs_windows_fit_whisper_and_never_overlap(clips):
    spans = []
    for start_s, length_s in clips:
        spans += _windows(start_s, min(start_s + length_s, 600), spans, 600)
    assert all(0 <= start_s < end_s <= min(start_s + WINDOW_S + 0.02, 600) for start_s, end_s in spans)
    assert all(before[1] <= after[0] for before, after in pairwise(sorted(spans)))


def test_whisper_hears_again_what_it_left_out_or_babbled_on_but_not_silence():
    talk = speak(
        "They pass it around in midfield, quite slowly, and then it goes back to the defence once more"
    )
    talk, second = np.resize(talk, 8 * SAMPLE_RATE), SAMPLE_RATE
    start = [Phrase(0, 2, "They pass it around")]
    assert _to_hear_again(start, Sound(talk, None)) == [(2 * second, 8 * second)]
    assert _to_hear_again(start, Sound(np.pad(talk[: 2 * second], (0, 6 * second)), None)) == []
    babble = [Phrase(0, 8, "The back of the head. " * 12)]
    assert _to_hear_again(babble, Sound(talk, None)) == [(0, 4 * second), (4 * second, 8 * second)]


def test_words_that_the_second_pass_skipped_are_kept():
    first = [Cue(start_s=at_s, end_s=at_s + 2, text="first") for at_s in (1, 10, 20)]
    second = [Cue(start_s=at_s, end_s=at_s + 2, text="second") for at_s in (1, 22.5)]
    assert [cue.text for cue in spliced(first, second, ((0, 29),))] == ["second", "first", "second"]
