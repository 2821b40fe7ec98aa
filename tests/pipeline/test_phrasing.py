from hypothesis import given
from hypothesis import strategies as st

from matchreel.transcripts.cleaning import is_recited
from matchreel.transcripts.phrasing import Phrase, phrases_of


def timed(*pieces):
    """Each piece lasts until the next, as an alignment has it."""
    phrases, at_s = [], 0
    for text, length_s in pieces:
        phrases.append(Phrase(at_s, at_s := at_s + length_s, text))
    return phrases


def test_a_pause_belongs_to_no_word_whichever_the_alignment_gave_it_to():
    words = timed((" He", 0.25), (" shoots", 0.5), ("!", 2), (" Wide", 0.5), (" again", 5), (".", 1))
    shot, wide, again = phrases_of(words)
    assert (shot, wide) == ((0, 0.75, "He shoots!"), (2.75, 3.25, "Wide"))
    assert (again.text, again.end_s) == ("again.", 8.25)
    assert again.start_s > 7.25


def test_numbers_stay_whole_and_unspaced_scripts_divide():
    number = timed((" 1", 0.2), (".", 0.1), ("5", 0.2), (" goals", 0.3))
    assert [it.text for it in phrases_of(number)] == ["1.5 goals"]
    chinese = timed(("进", 0.2), ("了", 0.2), ("。", 0.1), ("好", 0.2), ("球", 0.2))
    assert [it.text for it in phrases_of(chinese)] == ["进了。", "好球"]


@given(st.lists(st.tuples(st.sampled_from([" a", " corner", ".", ",", " ¿qué"]), st.floats(0, 3))))
def test_phrases_keep_every_word_in_order_and_stay_short(pieces):
    phrases = list(phrases_of(timed(*pieces)))
    assert " ".join(it.text for it in phrases) == "".join(text for text, _ in pieces).strip()
    edges_s = [edge_s for it in phrases for edge_s in it[:2]]
    assert edges_s == sorted(edges_s)
    assert all(it.end_s - it.start_s <= 7 for it in phrases)


def test_a_recited_line_up_is_noticed_among_real_sentences():
    prompt = "Falcon, Robin, Sparrow, Heron"
    assert is_recited("They come forward. Falcon, Robin, Sparrow. It is a corner.", prompt)
    assert not is_recited("They come forward. Robin, Falcon. It is a corner.", prompt)


def test_words_that_take_no_time_are_told_from_quick_ones():
    made_up, quick = phrases_of(timed((" The", 0), (" battle", 0.08), (".", 0), (" He", 0.1), (" runs", 0.2)))
    assert made_up.is_too_fast and not quick.is_too_fast
