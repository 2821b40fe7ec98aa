"""Finished files and transcripts, replayed as streams."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import matchreel
from matchreel.errors import InvalidInput
from matchreel.options import Options
from matchreel.sample.script import COMMENTARY, GOAL_S
from matchreel.streaming.tracking import Change
from matchreel.transcripts.cues import Cue
from matchreel.transcripts.webvtt import to_webvtt
from matchreel_cli.main import main
from tests.live.staging import LOUD, check_order, finals, plays_for_s

WORDS = {"signals": ["keywords"]}


def transcript(path, cues=COMMENTARY):
    path.write_text(to_webvtt(cues))
    return path


def test_the_command_prints_the_same_lines_each_time_and_leaves_a_result(match, tmp_path):
    command = ["live", str(match), "--out", str(tmp_path), "--signals", "loudness"]
    first, second = (CliRunner().invoke(main, command, catch_exceptions=False).stdout for _ in range(2))
    assert first == second
    assert list(json.loads(first.splitlines()[0])) == ["type", "heard_until_s", "highlight", "clip"]
    changes = list(map(Change.model_validate_json, first.splitlines()))
    check_order(changes)
    assert 20 < changes[0].heard_until_s <= 28 and plays_for_s(changes[0].clip) > 10
    (highlight,) = finals(changes)
    assert plays_for_s(changes[-1].clip) == pytest.approx(highlight.end_s - highlight.start_s, abs=0.2)
    assert matchreel.Analysis.load(tmp_path / "match").highlights == [highlight]
    assert Path(changes[-1].clip).parent == tmp_path / "match" / "live"


def test_a_script_that_leaves_a_stream_unfinished_exits_cleanly(match):
    script = "import sys, matchreel; next(stream := matchreel.live(sys.argv[1], signals=['loudness']))"
    done = subprocess.run([sys.executable, "-c", script, match], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_sound_that_is_still_to_come_changes_nothing(match, tmp_path):
    def lines(name, *filters):
        subprocess.run(["ffmpeg", "-v", "error", "-i", match, "-vn", *filters, tmp_path / name], check=True)
        subprocess.run(["touch", "-d", "yesterday", tmp_path / name], check=True)
        return [it for it in matchreel.live(tmp_path / name, **LOUD) if it.heard_until_s <= 28]

    assert lines("a.wav") == lines("b.wav", "-af", "volume='1+20*gt(t,29)':eval=frame") != []


def test_words_that_are_still_to_come_change_nothing(tmp_path):
    other = [*(it for it in COMMENTARY if it.start_s < 59), Cue(start_s=60, end_s=99, text="Goal! " * 50)]
    told, otherwise = (
        [it for it in matchreel.live(transcript(tmp_path / name, cues), **WORDS) if it.heard_until_s < 60]
        for name, cues in (("a.vtt", COMMENTARY), ("b.vtt", other))
    )
    assert told == otherwise != []


def test_the_football_model_calls_a_goal_at_once_and_settles_as_detect_does(tmp_path):
    path = transcript(tmp_path / "half.vtt")
    changes = list(matchreel.live(path, sport="football"))
    check_order(changes)
    told = [it for it in changes if it.highlight.start_s <= GOAL_S <= it.highlight.end_s]
    assert told[0].heard_until_s <= GOAL_S + 10 and told[-1].highlight.event == "goal"
    detected = matchreel.detect(path, sport="football").highlights
    assert [it.peak_s for it in finals(changes)] == pytest.approx([it.peak_s for it in detected], abs=2)


def test_a_feed_event_updates_its_highlight_only_once_it_is_reported(tmp_path):
    stream, changes = matchreel.live(transcript(tmp_path / "half.vtt"), **WORDS), []
    for change in stream:
        if not changes:
            stream.add_events([{"time": 44, "event": "goal", "player": "Ana Souza"}])
        changes.append(change)
    own = [it for it in changes if it.highlight.id == changes[0].highlight.id]
    assert not own[0].highlight.players
    assert (own[-1].type, own[-1].highlight.event) == ("highlight.final", "goal")
    assert own[-1].highlight.players == ["Ana Souza"]


def test_a_feed_and_a_chat_given_whole_are_read_as_their_time_comes(tmp_path):
    rows = [f"{at_s},u{at_s},hello there" for at_s in range(0, 300, 3)]
    rows += [f"{215 + place % 6},fan{place},WOW" for place in range(90)]
    (tmp_path / "chat.csv").write_text("\n".join(["seconds,user,text", *rows]))
    feed = [{"time": 80, "event": "red card"}]
    changes = list(matchreel.live(tmp_path / "chat.csv", feed=feed))
    check_order(changes)
    card, burst = (it for it in changes if it.type == "highlight.found")
    assert card.highlight.event == "red_card" and 80 <= card.heard_until_s <= 84
    assert 215 < burst.heard_until_s < 230 and burst.highlight.start_s < 200 < burst.highlight.end_s


def test_evaluate_scores_the_delays(tmp_path):
    transcript(tmp_path / "half.vtt")
    (tmp_path / "half.csv").write_text(f"time,event\n{GOAL_S},goal\n10,goal\n")
    live = matchreel.evaluate(tmp_path, Options(**WORDS), live=True).live
    assert live.goals_within_s[15].value == 0.5 == live.final.figures["recall"].value
    assert live.found == live.final.clips + round(live.retracted.value * live.found) > 0


def test_a_recipe_that_needs_the_whole_recording_is_refused(match):
    with pytest.raises(InvalidInput, match="cannot run live"):
        matchreel.live(match, recipe="della-santa")
