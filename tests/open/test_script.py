from pathlib import Path
from random import Random

import pytest
from click.testing import CliRunner

import matchreel
from matchreel.errors import InvalidInput
from matchreel.training import open as built_in
from matchreel.training.open.matches import STYLES, Match
from matchreel.training.open.script import Script
from matchreel.transcripts.cues import Cue
from matchreel.transcripts.webvtt import to_webvtt
from matchreel_cli.main import main

SCENES = """
[training]
hours = 15
passes = 8
common_words = 100

[darts]
share = 1
events = { maximum = 1 }

[darts.scenes]
play = [20, "throw*4"]
maximum = [1, "throw @maximum call*3"]
"""
LINES = '''
[darts]
throw = """
{p} (throws|steps up|aims)(| again).
(Sixty|Forty|Twenty) (left|for {p}).
"""
call = "(Maximum|Three trebles|A perfect visit)(| for {s})!"
'''


def write_script(folder, scenes=SCENES, lines=LINES):
    (folder / "lines").mkdir(parents=True)
    (folder / "scenes.toml").write_text(scenes)
    (folder / "lines" / "en.toml").write_text(lines)
    return folder


def test_every_voice_of_the_built_in_script_plays_its_events():
    script = Script.read(Path(built_in.__file__).parent)
    for voice in script.voices:
        match = Match(voice, STYLES[1], ["word"], Random(0)).play(2000)
        assert set() < {event for _, event in match.events} <= script.worths[voice.sport].keys()
        assert not any(mark in cue.text for cue in match.cues for mark in "{}(|)")
    for sport in ("football", "basketball", "esports"):
        assert {it.language for it in script.voices if it.sport == sport} == {"en", "es", "de", "fr", "ru"}


def test_a_script_of_ones_own_trains_a_model_that_detect_uses(tmp_path):
    model = tmp_path / "darts.zip"
    outcome = CliRunner().invoke(main, ["train", str(write_script(tmp_path / "darts")), "--out", str(model)])
    assert outcome.exit_code == 0, outcome.output
    assert "45 hours of synthetic commentary" in outcome.stdout
    texts = {at_s: ("Lee throws.", "Sixty left.", "Kay aims again.")[at_s % 3] for at_s in range(0, 200, 4)}
    texts |= {100: "Three trebles!", 104: "Maximum for Lee!"}
    cues = [Cue(start_s=at_s, end_s=at_s + 2, text=text) for at_s, text in texts.items()]
    (path := tmp_path / "leg.vtt").write_text(to_webvtt(cues))
    (clip,) = matchreel.detect(path, model=model, language="en").highlights
    assert (clip.event, clip.peak_s) == ("maximum", pytest.approx(100, abs=6))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("@maximum", "@bull", "'@bull' names no rule or event"),
        ("(| again)", "(| again", "a bracket is left open"),
        ("for {s}", "{call}", "leads back to itself"),
        ("{p} (throws", "{who} (throws", "uses {who}, which is missing"),
        ("hours = 15", "hours = 1000000", "hours"),
        ("[darts]\nthrow", "[bowls]\nthrow", r"has lines for \[darts\]"),
        ('"throw*4"', '"point"', "says nothing"),
        ("share = 1", "share =", "not valid TOML"),
    ],
)
def test_a_faulty_script_is_refused_with_its_cause(tmp_path, old, new, cause):
    with pytest.raises(InvalidInput, match=cause):
        Script.read(write_script(tmp_path, SCENES.replace(old, new), LINES.replace(old, new)))
