"""The built-in open model, on commentary that is written here and is not in its script."""

from random import Random

import numpy as np
import pytest

import matchreel
from matchreel.detectors.deciding import decide, signals_wanted
from matchreel.errors import InvalidInput
from matchreel.evidence import Evidence
from matchreel.models.files import Bundle, Models
from matchreel.models.open_commentary.manifest import MANIFEST
from matchreel.models.open_commentary.model import OpenModel
from matchreel.options import Options
from matchreel.sample.script import COMMENTARY, GOAL_S, SAVE_S
from matchreel.sports import load_sport, named_sport
from matchreel.transcripts.cues import Cue
from matchreel.transcripts.webvtt import to_webvtt

EVENT_S = 100
FOOTBALL = {
    "en": "Marsh rolls it square to Okafor.|A throw-in on the far side.|They keep the ball in midfield.",
    "es": "Toca Ibarra en el medio campo.|Saque de banda para el equipo local.|El balón vuelve a la defensa.",
    "de": "Brandt spielt quer im Mittelfeld.|Einwurf für die Gäste.|Der Ball geht zurück in die Abwehr.",
    "fr": "Morel joue en retrait au milieu.|Une touche pour les visiteurs.|Le ballon revient à la défense.",
    "ru": "Орлов отдаёт назад в центре поля.|Аут вбрасывают гости.|Мяч снова у защитников.",  # noqa: RUF001
}
GOALS = {
    "en": "Okafor shoots, and he scores!|What a goal from Okafor, it is 1-0.|They lead, a fine finish.",
    "es": "¡Remata Ibarra y gol, gol, gol!|Qué golazo de Ibarra, 1-0.|Marca y se adelanta el equipo local.",
    "de": "Brandt schießt, und Tor!|Brandt trifft zum 1:0.|Die Führung für die Gäste, ein schöner Treffer.",
    "fr": "La frappe de Morel, et but !|Quel but de Morel, 1-0.|Il ouvre le score pour les visiteurs.",
    "ru": "Удар Орлова, и гол!|Орлов забивает, 1:0.|Гости открывают счёт, красивый гол.",
}
OTHER_SPORTS = {
    "tennis": (
        "Fifteen all.|Her second serve is long.|The backhand goes into the net, thirty forty.",
        "Match point, a long rally.|Oh, what a shot, what a winner!|Game, set and match, the champion!",
    ),
    "athletics": (
        "Three laps to go.|The Kenyan sets the pace on the inside.|Her goal this year was a medal.",
        "Into the home straight, here she comes!|She wins it, she takes the gold!|It's a world record!",
    ),
    "cricket": (
        "Defended to cover, no run.|He scored fifty in the first innings.|A single ends the over.",
        "He runs in and bowls.|Bowled him, what a delivery!|That is the wicket, the stumps are everywhere!",
    ),
}


@pytest.fixture(scope="module")
def model():
    return OpenModel.load(Models())


def told(ordinary, event=""):
    """Four minutes of the ordinary lines in turn, with the event's in the middle."""
    lines, random = ordinary.split("|"), Random(0)
    texts = {at_s: random.choice(lines) for at_s in range(0, 240, 4)}
    texts |= {EVENT_S + 4 * place: text for place, text in enumerate(event.split("|")) if text}
    return [Cue(start_s=at_s, end_s=at_s + 3.5, text=text) for at_s, text in texts.items()]


def found(model, cues, language="en", sport="general", duration_s=240):
    proposals = model.propose(cues, duration_s, language, named_sport(sport))
    return [it for it in proposals.moments if it.score >= proposals.threshold]


def test_the_default_job_names_the_samples_goal_and_save(tmp_path):
    (path := tmp_path / "sample.vtt").write_text(to_webvtt(COMMENTARY))
    result = matchreel.detect(path).result
    assert result.signals["open_commentary"].status == "ran"
    assert result.signals["zero_shot"].status == "skipped"
    assert [clip.event for clip in result.highlights] == ["goal", "save"]
    assert [clip.peak_s for clip in result.highlights] == pytest.approx([GOAL_S, SAVE_S], abs=5)


@pytest.mark.parametrize("language", GOALS)
def test_a_goal_is_named_in_each_language(model, language):
    (goal,) = found(model, told(FOOTBALL[language], GOALS[language]), language)
    assert (goal.event, goal.peak_s) == ("goal", pytest.approx(EVENT_S, abs=8))
    assert not found(model, told(FOOTBALL[language]), language)


@pytest.mark.parametrize(
    ("sport", "ordinary", "lines", "event"),
    [
        (
            "general",
            FOOTBALL["en"],
            "A terrible foul.|A red card, he is sent off!|They are down to ten.",
            "red_card",
        ),
        (
            "general",
            FOOTBALL["en"],
            "A late foul by Marsh.|That is a yellow card, he is booked.",
            "yellow_card",
        ),
        (
            "general",
            FOOTBALL["en"],
            "Penalty! It's a penalty!|The referee points to the spot.",
            "penalty",
        ),
        (
            "basketball",
            "Reed dribbles at the top of the key.|Ten on the shot clock.|A rebound, and a timeout.",
            "Reed drives to the rim.|Oh, he throws it down!|What a dunk, a huge slam!",
            "dunk",
        ),
        (
            "esports",
            "He is farming the top lane.|They place a ward by the river.|Back to base for an item.",
            "The fight breaks out, one is dead!|A double kill, a triple kill!|It's a pentakill, the ace!",
            "multi_kill",
        ),
    ],
)
def test_other_events_are_named(model, sport, ordinary, lines, event):
    assert [it.event for it in found(model, told(ordinary, lines), sport=sport)] == [event]


@pytest.mark.parametrize("sport", OTHER_SPORTS)
def test_another_sport_gets_its_highlight_and_no_goal(model, sport):
    (moment,) = found(model, told(*OTHER_SPORTS[sport]))
    assert moment.event is None
    assert moment.start_s < EVENT_S + 4 < moment.end_s


def test_sound_leads_only_in_a_sport_that_the_script_hardly_knows(model):
    def best_score(cues, has_sound):
        events = {"open_commentary": model.propose(cues, 240, "en", named_sport("general"))}
        series = {"loudness": {"score": np.full(240, 0.05)}} if has_sound else {}
        return max(
            it.score for it in decide(Evidence(240, series, cues, events), Options(), Models()).moments
        )

    race, goal = told(*OTHER_SPORTS["athletics"]), told(FOOTBALL["en"], GOALS["en"])
    assert best_score(race, True) < best_score(race, False) / 2
    assert best_score(goal, True) == pytest.approx(best_score(goal, False))


def test_a_goal_is_found_in_words_that_stop_soon_after_it(model):
    cues = [cue for cue in told(FOOTBALL["en"], GOALS["en"]) if cue.end_s <= EVENT_S + 8]
    (moment,) = found(model, cues, duration_s=EVENT_S + 8)
    assert moment.start_s < EVENT_S < moment.end_s


def test_a_transcribers_loop_counts_once(model):
    line = "That was a good goal last week."
    assert not found(model, told(FOOTBALL["en"], "|".join([line] * 12)))


@pytest.mark.parametrize("seed", range(20))
def test_any_words_give_sound_proposals(model, seed):
    random, words = Random(seed), " ".join([*GOALS.values(), "🙂", "\0"]).split()
    duration_s = random.choice([0.3, 1, 2.5, 61, 400.7])
    starts_s = [random.uniform(0, 1.2 * duration_s) for _ in range(random.choice([0, 1, 50]))]
    cues = [
        Cue(start_s=it, end_s=it + random.choice([0, 3]), text=" ".join(random.choices(words, k=seed)))
        for it in starts_s
    ]
    proposals = model.propose(cues, duration_s, random.choice(list(GOALS)), named_sport("general"))
    assert {len(it) for it in (proposals.score, *proposals.curves.values())} == {np.ceil(duration_s)}
    assert all(0 <= it.start_s <= it.peak_s <= it.end_s <= duration_s for it in proposals.moments)
    assert all(0 < it.score <= 1 for it in proposals.moments)
    assert cues or not proposals.moments


def test_weights_of_another_vocabulary_are_refused(model):
    shorter = model.manifest.model_copy(update={"vocabulary": ["[UNK]"]})
    with pytest.raises(InvalidInput, match="damaged part"):
        OpenModel.load(Models(Bundle.unnamed({MANIFEST: shorter.model_dump_json().encode()})))


def test_phrases_that_the_manifest_does_not_describe_are_refused(model):
    spans = {name: its[1:] for name, its in model.manifest.spans.items()}
    fewer = model.manifest.model_copy(update={"spans": spans})
    with pytest.raises(InvalidInput, match="damaged part"):
        OpenModel.load(Models(Bundle.unnamed({MANIFEST: fewer.model_dump_json().encode()})))


def test_own_descriptions_and_wishes_still_get_zero_shot(tmp_path):
    (path := tmp_path / "darts.toml").write_text('highlights = ["a nine-dart finish"]')
    for options in (Options(sport=load_sport(path)), Options(look_for=("a dunk",)), Options(recipe="costa")):
        signals = signals_wanted(options, Models())
        assert "zero_shot" in signals
        assert "open_commentary" not in signals
