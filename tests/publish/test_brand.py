"""Brands, titles, scores and captions on the picture."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from matplotlib import get_data_path
from PIL import Image

import matchreel
from matchreel.errors import InvalidInput
from matchreel.render.brand import Brand
from matchreel.render.captions import captions_for
from matchreel.render.cuts import Cut
from matchreel.render.graphics import Graphics
from matchreel.render.lettering import Font, marked_up
from matchreel.render.options import ReelOptions, Style
from matchreel.render.scenes import Scene, texts_on
from matchreel.render.takes import Take
from matchreel.results import ScoreboardReport, ShownScore
from matchreel.transcripts.cues import Cue
from tests.publish.staging import (
    FAST,
    analysis_of,
    described,
    ffmpeg,
    frames_of,
    generated,
    highlight,
    need_filter,
)

BOARD = ScoreboardReport(
    teams=("ARS", "AND"), changes=[ShownScore(at_s=0, score=(1, 0)), ShownScore(at_s=9, score=(2, 0))]
)
GOAL = highlight(1, 4, "goal", peak_s=2).model_copy(
    update={"title": "Sánchez 29' (2-0)", "scoreline": (2, 0)}
)
MATCH = analysis_of(5, [GOAL], [Cue(start_s=1, end_s=4, text="It is in the net at last")], scoreboard=BOARD)
GREY = 100


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    need_filter("ass")
    folder = tmp_path_factory.mktemp("100% 'brand'")
    ffmpeg(*generated("color=0x646464:320x180:r=10:d=5"), *FAST, folder / "match.mp4")
    ffmpeg(*generated("color=white:64x64:r=25:d=1", "sine=d=1"), *FAST, folder / "sting.mp4")
    Image.new("RGB", (40, 40), "#20c040").save(folder / "logo.png")
    font = f"{get_data_path()}/fonts/ttf/STIXGeneral.ttf"
    (folder / "brand.toml").write_text(
        f'logo = "logo.png"\nColor = "#C8102E"\nfont = "{font}"\nopening = "sting.mp4"\nclosing = "sting.mp4"'
    )
    return folder


def reel(folder, brand=None, **options):
    options = ReelOptions(**{"seconds": 8, "snap": False} | options)
    return matchreel.make_reel(MATCH, folder / "match.mp4", folder / "reel.mp4", options, brand=brand)


def drawn(frame):
    return np.abs(frame - GREY) > 25


def test_a_branded_upright_reel_opens_closes_and_keeps_clear_of_the_apps_strips(folder):
    made = reel(folder, folder / "brand.toml", shape="9:16", captions="burn", title="{\\b1} Derby day")
    frames = frames_of(made.path, 180, 320, "rgb24")

    assert (made.duration_s, made.cuts[0].at_s, len(frames)) == (7, 3, 70)
    assert float(described(made.path)["audio"]["duration"]) == pytest.approx(7, abs=0.05)
    assert frames[[0, 69], 160, 90].min() > 240, "the opening and closing clips"
    assert frames[20, 10, 10] == pytest.approx([200, 16, 46], abs=20), "the card"
    assert frames[20, 150:].min(axis=2).max() > 180, "its title"
    assert frames[45, 54, 161] == pytest.approx([32, 192, 64], abs=12), "the logo"
    rows = np.flatnonzero(drawn(frames[45]).any(axis=(1, 2)))
    assert 0.13 * 320 < rows.min() < 0.16 * 320 and 0.7 * 320 < rows.max() < 0.76 * 320
    assert "00:00:03.000 --> 00:00:06.000\nSánchez" in matchreel.export(MATCH, "vtt", reel=made.cuts)


@pytest.mark.parametrize(
    ("options", "size", "has_score"),
    [
        ({}, (320, 180), False),
        ({"shape": "4:5"}, (180, 224), True),
        ({"shape": "4:5", "score": False}, (180, 224), False),
    ],
)
def test_with_no_brand_only_a_crop_gets_the_score(folder, options, size, has_score):
    path = reel(folder, **options).path
    video = described(path)["video"]
    assert (video["width"], video["height"]) == size
    assert drawn(frames_of(path, *size)).any() == has_score


def test_a_goal_counts_from_its_peak_and_a_time_in_the_recording_is_not_shown():
    class Footage:
        rate = 10

    def texts(cut):
        scene = Scene(Take(Footage, cut, 10, 30, None), MATCH)
        found = texts_on(
            scene, Graphics((1280, 720), Brand(), has_captions=False), Style(), branded=True, crops=False
        )
        return [
            (it.first, it.end, it.markup.split("}", 1)[-1].replace("\\h", "").replace("{\\r}", "|"))
            for it in found
        ]

    assert texts(Cut.of(GOAL, 1)) == [
        (0, 30, "Sánchez"),
        (0, 20, "29'|ARS 1-0 AND"),
        (20, 30, "29'|ARS 2-0 AND"),
    ]
    unplaced = GOAL.model_copy(update={"title": "Tarjeta roja en el 0:02", "scoreline": None})
    assert texts(Cut.of(unplaced, 1)) == [(0, 30, "Tarjeta roja"), (0, 30, "ARS 1-0 AND")]


def test_text_never_becomes_markup_or_an_empty_box():
    assert marked_up("{\\an8}\nA\\N", Font(), 40) == "\\{\\\u2060an8\\} A\\\u2060N"
    assert marked_up("Гол " + "a" * 12, Font(), 8) == "Гол aaaaaaaa\\Naaaa"
    assert marked_up("a\U0010fffdb", Font(), 8) == "ab"


@pytest.mark.parametrize(
    ("toml", "why"),
    [
        ('logo = "none.png"', "logo is missing"),
        ('logo = "sting.mp4"', "is not a PNG"),
        ('font = "logo.png"', "is not a TrueType"),
        ('colour = "red"', "colour: String should match"),
        ('lgoo = "logo.png"', "lgoo"),
        ("logo = logo.png", "is not TOML"),
        ('logo = "torn.png"', "cannot read the brand's logo"),
    ],
)
def test_a_bad_brand_is_named(folder, toml, why):
    (folder / "torn.png").write_bytes((folder / "logo.png").read_bytes()[:50])
    (folder / "bad.toml").write_text(toml)
    with pytest.raises(InvalidInput, match=why):
        reel(folder, folder / "bad.toml")


def test_a_reel_too_short_for_its_card_is_refused(folder):
    with pytest.raises(InvalidInput, match=r"take 2\.0 s"):
        reel(folder, title="Derby day", seconds=2)


@given(
    st.lists(
        st.tuples(st.sampled_from([0, 0, 0, 0.3, 2]), st.sampled_from(["a", "goal!", "now,", "wonderful"])),
        max_size=60,
    )
)
@example([(0, "wonderful")] * 5)
def test_words_of_a_quarter_of_a_second_become_phrases(spoken):
    cues, at_s = [], 0
    for pause_s, word in spoken:
        cues.append(Cue(start_s=(at_s := at_s + pause_s), end_s=(at_s := at_s + 0.25), text=word))
    captions = captions_for(cues, Cut.of(highlight(0, at_s + 1), 1), 42)

    assert " ".join(it.text for it in captions).split() == [word for _, word in spoken]
    assert all(len(it.text) <= 42 for it in captions)
    assert all(it.end_s - it.start_s > 0.99 for it in captions)
    assert all(one.end_s <= other.start_s for one, other in pairwise(captions))


@pytest.mark.parametrize(
    ("name", "graph", "why"),
    [
        ("long.mov", "color=s=16x16:r=1:d=31", "longer than the limit of 30 s"),
        ("jingle.mp4", "sine=d=1", "has no picture"),
        ("sting.avi", "color=s=16x16:d=1", "not a whole MP4 or MOV"),
        ("torn.mp4", None, "not a whole MP4 or MOV"),
    ],
)
def test_a_bad_clip_is_refused_as_its_brand_is_read(folder, name, graph, why):
    if graph:
        ffmpeg(*generated(graph), folder / name)
    else:
        (folder / name).write_bytes((folder / "sting.mp4").read_bytes()[:-9])
    (folder / "bad.toml").write_text(f'closing = "{name}"')
    with pytest.raises(InvalidInput, match=why):
        Brand.read(folder / "bad.toml")


def test_a_square_post_has_a_banner_that_holds_the_whole_of_a_long_title(folder):
    frames = frames_of(reel(folder, Brand(colour="#c8102e"), shape="1:1").path, 180, 180, "rgb24")
    assert frames[5, 1:24, 176] == pytest.approx(np.tile([200, 16, 46], (23, 1)), abs=12)
    assert not drawn(frames[5, 32:]).any()
    graphics = Graphics((720, 720), Brand(logo=folder / "logo.png"), has_captions=False, reshaped=True)
    assert graphics.markup("title", "Red card (second yellow): Sebastián Villa").endswith("Villa")
