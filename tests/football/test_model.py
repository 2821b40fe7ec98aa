"""The shipped commentary model, on made-up commentary and on real matches that it never saw."""

import json
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import load, save

from matchreel.datasets.soccernet import read_soccernet
from matchreel.detectors.clips import MAX_CLIP_S, choose_clips
from matchreel.errors import InvalidInput
from matchreel.evaluation.scoring import count_hits, figures, keeps_length_rule
from matchreel.media.source import Source
from matchreel.models.commentary.model import CommentaryModel
from matchreel.models.commentary.words import Words, tokenize
from matchreel.models.files import Bundle, Models
from matchreel.options import Options
from matchreel.pipeline.detect import detect
from matchreel.pipeline.job import Job
from matchreel.transcripts.cues import Cue
from matchreel.transcripts.reading import read_transcript
from tests.football.staging import (
    CARD,
    GOAL,
    GOAL_AS_SPOKEN,
    RECAP,
    SAVED_PENALTY,
    SCORED_PENALTY,
    SENDING_OFF,
    commentary,
    write_transcript,
)

MATCH = commentary(900, {200: GOAL, 450: CARD, 700: RECAP})


@pytest.fixture(scope="module")
def model():
    return CommentaryModel.load(Models())


def clips_of(model, cues):
    duration_s = max(cue.end_s for cue in cues)
    proposals = model.propose(cues, duration_s)
    return choose_clips(proposals.moments, duration_s, proposals.threshold)


def moved(cues, by_s):
    return [Cue(start_s=cue.start_s + by_s, end_s=cue.end_s + by_s, text=cue.text) for cue in cues]


def test_it_names_and_places_events_and_passes_over_replay_and_recap(model):
    goal, card = clips_of(model, MATCH)
    assert (goal.event, card.event) == ("goal", "yellow_card")
    assert (goal.peak_s, card.peak_s) == pytest.approx((200, 450), abs=4)
    assert goal.score > card.score


@pytest.mark.parametrize(
    ("passage", "event"), [(SENDING_OFF, "red_card"), (SAVED_PENALTY, "penalty"), (SCORED_PENALTY, "goal")]
)
def test_it_names_rare_events(model, passage, event):
    (clip,) = (it for it in clips_of(model, commentary(400, {200: passage})) if it.start_s < 200 < it.end_s)
    assert clip.event == event


@pytest.mark.parametrize(
    "verdict", ["I don't think he's going to book him.", "There will be no yellow card."]
)
def test_a_card_that_is_denied_is_no_highlight(model, verdict):
    assert clips_of(model, commentary(400, {200: [CARD[0], (0, verdict)]})) == []


def spoken_goal(folder, language):
    lines = zip((27, 31, 35, 40, 52), GOAL_AS_SPOKEN[language].split("|"), strict=True)
    write_transcript(folder / "goal.json", [Cue(start_s=at, end_s=at + 3.5, text=text) for at, text in lines])
    return folder / "goal.json"


@pytest.mark.parametrize("language", GOAL_AS_SPOKEN)
def test_a_goal_is_found_in_the_language_spoken(model, tmp_path, language):
    moments = model.propose(read_transcript(spoken_goal(tmp_path, language)), 60, language).moments
    assert [it.peak_s for it in moments if it.event == "goal"] == [pytest.approx(30, abs=5)]


def test_a_commentary_model_of_format_1_is_given_english(tmp_path):
    manifest = json.loads(Models().read("commentary.json")) | {"format": 1}
    del manifest["languages"]
    old, goal = tmp_path / "old.zip", spoken_goal(tmp_path, "es")
    Bundle.unnamed({"commentary.json": json.dumps(manifest).encode()}).save(old)
    jobs = (
        Job("run", (Source.from_path(goal),), None, Options(sport="football"), model=it) for it in (None, old)
    )
    assert [job.request.readable_languages for job in jobs] == [("de", "en", "es", "fr", "ru"), ("en",)]
    assert [it.event for it in detect(goal, sport="football").highlights] == ["goal"]
    assert "cannot read" in detect(goal, sport="football", model=old).result.signals["commentary"].reason


def test_a_goal_is_found_seconds_after_it(model):
    assert [it.event for it in clips_of(model, [cue for cue in MATCH if cue.end_s < 209])] == ["goal"]


def test_routine_talk_has_no_highlight(model):
    assert clips_of(model, commentary(600, {})) == []


def test_silence_proposes_nothing(model):
    assert model.propose([], 600).moments == []


def test_reading_the_words_in_slices_leaves_no_seam(model, monkeypatch):
    whole = model.propose(MATCH, 900).score
    monkeypatch.setattr("matchreel.models.commentary.network._TOKENS_AT_ONCE", 37)
    assert model.propose(MATCH, 900).score == pytest.approx(whole, abs=2e-4)


def test_short_input_scores_the_same_by_product_and_by_convolution(model, monkeypatch):
    by_product = model.propose(MATCH[:20], 300).score
    monkeypatch.setattr("matchreel.models.commentary.network._TOKEN_STEP", 1)
    assert model.propose(MATCH[:20], 300).score == pytest.approx(by_product, abs=2e-4)


def test_letter_case_does_not_matter(model):
    shouted = [cue.model_copy(update={"text": cue.text.upper()}) for cue in MATCH]
    assert clips_of(model, shouted) == clips_of(model, MATCH)


def test_spellings_of_one_cry_agree():
    assert (
        tokenize("GOOOOL!!! Özil, 1 to 2") == tokenize("Goal! ozil, two-one") == tokenize("goal! Ozil, 2:1")
    )
    assert tokenize("4-4-2, a one-two") == ["4", "4", "2", ",", "a", "one", "two"]


@pytest.mark.parametrize(
    ("language", "text"),
    [("es", "dos a uno"), ("de", "zwei zu eins"), ("fr", "2 buts à 1"), ("ru", "один-два"), ("it", "2-1")],
)
def test_a_scoreline_is_one_token_in_each_language(language, text):
    assert tokenize(text, language) == tokenize("two-one")


def test_a_word_is_looked_up_in_its_language_then_by_its_stem_then_in_english():
    vocabulary = {"but": 1, "fr:but": 2, "fr:frapp-": 3, "corner": 4}
    cues = [Cue(start_s=0, end_s=2, text="Buuuut frappaient corner Okafor")]
    assert Words.from_cues(cues, vocabulary, "fr").ids.tolist() == [2, 3, 4, 0]
    assert Words.from_cues(cues, vocabulary).ids.tolist() == [1, 0, 4, 0]


def test_a_goal_is_found_in_half_a_minute(model):
    (goal,) = clips_of(model, commentary(30, {12: GOAL[:5]}))
    assert (goal.event, goal.peak_s) == ("goal", pytest.approx(12, abs=4))


def test_ten_hours_with_breaks_give_what_each_part_gives(model):
    starts_s = range(0, 36_000, 3000)
    clips = clips_of(model, [cue for start_s in starts_s for cue in moved(MATCH, start_s)])
    assert [clip.event for clip in clips] == ["goal", "yellow_card"] * len(starts_s)
    assert [clip.peak_s % 3000 for clip in clips[2:]] == pytest.approx(
        [clip.peak_s for clip in clips[:2]] * (len(starts_s) - 1), abs=0.3
    )


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(st.floats(0, 200), st.floats(0, 40), st.text() | st.sampled_from([it[1] for it in GOAL]))
    ),
    st.floats(0.01, 240),
)
def test_any_cues_give_sound_proposals(model, rows, duration_s):
    proposals = model.propose([Cue(start_s=a, end_s=a + b, text=text) for a, b, text in rows], duration_s)
    assert 0 <= len(proposals.score) - duration_s < 1
    assert all(0 <= score <= 1 for score in proposals.score)
    assert all(before.end_s <= after.start_s for before, after in pairwise(proposals.moments))
    for moment in proposals.moments:
        assert 0 <= moment.start_s <= moment.peak_s <= moment.end_s <= duration_s
        assert moment.end_s - moment.start_s <= MAX_CLIP_S


def without(content, key):
    return save({name: values for name, values in load(content).items() if name != key})


@pytest.mark.parametrize(
    ("part", "damage", "message"),
    [
        ("commentary_networks.safetensors", lambda content: content[:1000], "damaged"),
        ("commentary_networks.safetensors", lambda content: without(content, "0.gather.bias"), "damaged"),
        ("commentary.json", lambda content: b"{}", "damaged"),
        (
            "commentary.json",
            lambda content: json.dumps(json.loads(content) | {"format": 3}).encode(),
            "later",
        ),
    ],
)
def test_a_faulty_part_is_refused(part, damage, message):
    bundle = Bundle.of({part: damage(Models().read(part))}, name="faulty", data="", terms="")
    with pytest.raises(InvalidInput, match=message):
        CommentaryModel.load(Models(bundle))


def test_it_holds_its_accuracy_on_real_matches(model, data):
    halves = read_soccernet(data / "soccernet" / "valid")[::6]
    assert {one.match for one in halves}.isdisjoint(Models().cards("commentary")[0].matches)
    found = figures(
        [count_hits(clips_of(model, read_transcript(one.input)), one.labels, 2700) for one in halves]
    )
    assert keeps_length_rule(found)
    assert found["f1"] > 0.53
    assert found["goal_f1"] > 0.7
