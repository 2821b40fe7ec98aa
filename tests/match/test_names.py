import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from matchreel.match.credit import Credits
from matchreel.match.mending import mend_names
from matchreel.match.mentions import Commentary
from matchreel.match.names import find_player, hotwords
from matchreel.match.players import Player
from matchreel.transcripts.cleaning import is_recited
from matchreel.transcripts.cues import Cue

SQUADS = {
    "Arsenal": ("Wojciech Szczesny", "Alexis Sánchez", "Danny Welbeck", "Mesut Özil", "Mikel Arteta"),
    "Anderlecht": ("Anthony Vanden Borre", "Toni Kroos", "Shane Long", "Yann M'Vila", "Andrea Conti"),
}
PLAYERS = [Player(name=name, team=team) for team, names in SQUADS.items() for name in names]


def said(*lines):
    return [Cue(start_s=at_s, end_s=at_s + 3, text=text) for at_s, text in lines]


@pytest.mark.parametrize(
    ("heard", "mended"),
    [
        ("A fine save by Shesney.", "A fine save by Szczesny."),
        ("Chesney saves the day!", "Szczesny saves the day!"),
        ("That is Chesney's ball, and Wellbeck runs.", "That is Szczesny's ball, and Welbeck runs."),
        ("Now Sanchez finds Ozil.", "Now Sánchez finds Özil."),
        ("Cleared by Vandenborre.", "Cleared by Vanden Borre."),
        ("a save by chesney", "a save by Szczesny"),
    ],
)
def test_names_are_mended_by_sound(heard, mended):
    assert mend_names(said((0, heard)), PLAYERS) == said((0, mended))


@pytest.mark.parametrize(
    "heard",
    [
        "Cross from the left. Long ball, and he is well back.",
        "They meet Chelsea next, and then Aston Villa.",
        "Antonio Conte is watching, and so is Sancho.",
        "A CROSS, AND A LUNGE. WHAT A CHANCE",
        "Здесь Санчес и Уэлбек.",
        "It is a chestnut, says the artist.",
    ],
)
def test_other_words_stay(heard):
    assert mend_names(said((0, heard)), PLAYERS) == said((0, heard))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.text(max_size=30), max_size=4), st.from_regex(r"[\w.'-][\w .'-]{0,20}", fullmatch=True))
def test_any_text_and_name_keep_the_cues(texts, name):
    cues, players = said(*enumerate(texts)), [*PLAYERS, Player(name=name)]
    assert [cue.start_s for cue in mend_names(cues, players)] == [cue.start_s for cue in cues]
    assert set(Credits(Commentary(cues, players)).players("goal", 1)) <= set(players)


def test_hotwords_fit_whispers_prompt():
    assert hotwords(PLAYERS[:2]) == "Wojciech Szczesny, Alexis Sánchez"
    many = [Player(name=f"Kevin De Bruyne{letter * n}") for letter in "abcdefgh" for n in range(1, 9)]
    assert hotwords(many).startswith("De Bruynea, De Bruyneaa, ")
    assert len(hotwords(many)) <= 500


@pytest.mark.parametrize(
    ("text", "recited"),
    [
        (" Alexis Sánchez, Danny Welbeck, Mesut Özil.", True),
        (" Danny, Danny,", True),
        (" Welbeck, Özil, Welbeck, Arteta, Welbek, Özil, Welbeck,", True),
        (" Welbeck, Sánchez,", False),
        (" Sánchez, Sánchez!", False),
        (" Danny Welbeck.", False),
    ],
)
def test_the_prompt_read_back_is_not_commentary(text, recited):
    assert is_recited(text, hotwords(PLAYERS)) == recited
    assert not is_recited(text, "")


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("A. Sanchez", "Alexis Sánchez"),
        ("OZIL", "Mesut Özil"),
        ("Alexis Alejandro Sanchez", "Alexis Sánchez"),
        ("Carlos Sanchez", None),
        ("Giroud", None),
    ],
)
def test_a_feeds_name_is_found_in_the_line_up(typed, name):
    assert getattr(find_player(typed, PLAYERS), "name", None) == name


def credited(event, *lines, language="en"):
    commentary = Commentary(said(*lines), PLAYERS, language)
    return [player.name for player in Credits(commentary).players(event, 100)]


def test_the_scorer_comes_before_a_player_who_is_named_more():
    lines = [(90, "Here is Ozil."), (94, "Still Ozil, and Ozil again."), (100, "It falls to Sanches!")]
    lines += [(106, "What a goal from Alexis."), (115, "A lovely pass from Ozil.")]
    assert credited("goal", *lines) == ["Alexis Sánchez", "Mesut Özil"]


def test_the_card_is_not_the_fouled_players():
    lines = [(96, "That is a foul on Welbeck."), (102, "It is a yellow card for Kroos.")]
    assert credited("yellow_card", *lines) == ["Toni Kroos"]


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("es", "Falta sobre Welbeck, y amarilla para Arteta."),
        ("de", "Ein Foul an Welbeck, und Gelb für Arteta."),
        ("fr", "Une faute sur Welbeck, et carton jaune pour Arteta."),
        ("ru", "Это фол на Уэлбеке, и жёлтую получает Артета."),
    ],
)
def test_a_card_is_credited_in_the_language_spoken(language, text):
    assert credited("yellow_card", (100, text), language=language) == ["Mikel Arteta"]


@pytest.mark.parametrize(
    ("event", "text"),
    [
        ("goal", "And it is in, what a moment."),
        ("goal", "Welbeck, and it is an own goal!"),
        ("save", "Welbeck! Welbeck shoots, and it is saved."),
        ("shot", "Welbeck and Arteta are both there."),
    ],
)
def test_nobody_is_named_on_a_guess(event, text):
    assert credited(event, (100, text)) == []
