"""Several matches in one reel, filters by player and team, and reels that are built again."""

import csv
import json
import re
from xml.etree import ElementTree

import pytest

import matchreel
from matchreel.errors import InvalidInput, NothingToShow
from matchreel.exports.result_folders import write_result_folder
from matchreel.match.teams import teams_meant
from matchreel.render import segments
from matchreel.render.cache import CutFolder
from matchreel.render.filters import cuts_to_clip
from matchreel.render.options import ClipOptions, ReelOptions
from matchreel.render.selection import plan_roundup
from matchreel.render.verdicts import Verdict, picked
from tests.publish.staging import (
    FAST,
    analysis_of,
    beeps,
    described,
    ffmpeg,
    flash_times,
    flashes_and_beeps,
    frames_of,
    generated,
    highlight,
)
from tests.publish.test_commands import matchreel as run


def by(clip, player, team):
    return clip.model_copy(update={"players": [player], "team": team})


FIRST = analysis_of(
    9,
    [
        by(highlight(1, 3, "goal"), "Alexis Sánchez", "Arsenal FC"),
        by(highlight(5, 7, "shot"), "M. Özil", "ARS"),
    ],
)
SECOND = analysis_of(9, [by(highlight(4, 6, "goal"), "Renato Sanches", "Manchester City")])


def test_goals_come_first_and_then_each_match_in_turn():
    def match(*clips):
        return analysis_of(900, [highlight(100 * n, 100 * n + 20, *clip) for n, clip in enumerate(clips)]), ()

    matches = [
        match(*[("goal", 0.9)] * 3, ("shot", 0.9)),
        match(("goal", 0.4)),
        match(("shot", 0.3), ("shot", 0.2)),
    ]

    def planned(seconds):
        return [(cut.match, cut.event) for cut in plan_roundup(matches, ReelOptions(seconds=seconds))]

    assert planned(12) == [(1, "goal"), (2, "goal")]
    assert planned(30) == [*[(1, "goal")] * 3, (2, "goal"), (3, "shot")]
    with pytest.raises(InvalidInput, match="a round-up takes neither"):
        plan_roundup(matches, ReelOptions(seconds=30, include=[1]))


def test_players_and_teams_are_found_as_people_type_them():
    def numbers(**filters):
        return [cut.highlights[0] for cut in cuts_to_clip(FIRST.result, ClipOptions(**filters), ())]

    assert numbers(players=["SANCHEZ"]) == numbers(events=["Goal"]) == numbers(exclude=[2]) == [1]
    assert numbers(players=["Mesut Ozil"]) == [2]
    assert numbers(teams=["arsenal"]) == [1, 2]
    with pytest.raises(NothingToShow, match=r"players are Alexis Sánchez, M\. Özil"):
        numbers(players=["Renato Sánchez"])
    with pytest.raises(NothingToShow, match="teams are Manchester City"):
        cuts_to_clip(SECOND.result, ClipOptions(teams=["Manchester United"]), ())


def test_a_team_is_not_taken_for_an_opponent_whose_name_holds_its_own():
    teams = ("Dundee", "Dundee United")
    derby = analysis_of(9, [by(highlight(4 * at, 4 * at + 3), "Someone", it) for at, it in enumerate(teams)])
    for team in teams:
        assert [cut.team for cut in cuts_to_clip(derby.result, ClipOptions(teams=[team]), ())] == [team]


@pytest.mark.parametrize(
    ("typed", "known", "meant"),
    [
        ("Niger", "Nigeria, NGA", ""),
        ("Nigeria", "Niger, Nigeria", "Nigeria"),
        ("ROMA", "Roma, Romania", "Roma"),
        ("Arsenal F.C.", "Arsenal, ARS, AND", "Arsenal, ARS"),
        ("ars", "Arsenal, ARS, Marseille", "Arsenal, ARS"),
        ("Manchester City", "MCI, MUN, CHE, Manchester United", "MCI"),
        ("man city", "Manchester City, Manchester United, Leicester City", "Manchester City"),
        ("Спартак", "Spartak Moscow, !", "Spartak Moscow"),
    ],
)
def test_a_teams_name_finds_its_code_and_no_other_team(typed, known, meant):
    assert teams_meant(typed, known.split(", ")) == set(filter(None, meant.split(", ")))


def test_a_pick_that_an_editor_has_since_rejected_stays_out():
    rejection = Verdict(highlight=1, verdict="rejected", start_s=1, end_s=3)
    verdicts = picked(FIRST.result, [rejection], [each.id for each in FIRST.highlights])
    assert [cut.highlights for cut in plan_roundup([(FIRST, verdicts)], ReelOptions(seconds=9))] == [(2,)]


def test_a_roundup_of_other_sizes_and_rates_stays_in_step(tmp_path):
    for name, analysis, rate, size in (("a", FIRST, "25", "64x36"), ("b", SECOND, "30000/1001", "128x96")):
        (match := tmp_path / "Who wins?" / f"{name}.mp4").parent.mkdir(exist_ok=True)
        ffmpeg(*flashes_and_beeps(9, rate), *FAST, "-s", size, "-vf", "setsar=1", match)
        write_result_folder(analysis, match, tmp_path / "out", plot=False)
    folders, reel = [tmp_path / "out" / name for name in "ab"], tmp_path / "out/roundup.mp4"
    (downloads := tmp_path / "out/downloads").mkdir()
    outcome = run("reel", folders[0], downloads, folders[1], "--no-snap")

    assert outcome.exit_code == 0, outcome.output
    assert [cut["match"] for cut in json.loads(reel.with_suffix(".cuts.json").read_text())["cuts"]] == [
        1,
        1,
        2,
    ]
    assert described(reel)["video"]["r_frame_rate"] == "25/1"
    times_s, seconds = beeps(reel)
    assert seconds == [1, 2, 5, 6, 4, 5] and flash_times(reel) == pytest.approx(times_s, abs=0.041)
    assert "match 2 of this round-up" in run("export", folders[0], "--format", "csv", "--reel", reel).output
    for name in ("csv", "edl", "xml"):
        assert run("export", downloads, *folders[::-1], "--format", name, "--reel", reel).exit_code == 0
    rows = csv.DictReader(reel.with_suffix(".csv").read_text().splitlines())
    assert [(it["match"], it["file"]) for it in rows] == [("1", "a.mp4"), ("1", "a.mp4"), ("2", "b.mp4")]
    events = re.findall(r"C +(\S+) \S+ (\S+) .*\n.*NAME: +(.*)", reel.with_suffix(".edl").read_text())
    assert events[1:] == [("00:00:05:00", "00:00:02:00", "a.mp4"), ("00:00:04:00", "00:00:04:00", "b.mp4")]
    linked = ElementTree.parse(reel.with_suffix(".xml")).iterfind(".//file[name]")
    assert [(it.findtext("name"), it.findtext("rate/timebase")) for it in linked] == [
        ("a.mp4", "25"),
        ("b.mp4", "30"),
    ]
    assert run("reel", folders[0], "--clips", "--event", "shot", "--no-snap").exit_code == 0
    assert [path.name for path in folders[0].glob("clips/*.mp4")] == ["02-shot.mp4"]


def test_a_reel_is_built_again_from_the_segments_that_did_not_change(tmp_path, monkeypatch):
    source, encoded_s = tmp_path / "match.mp4", []
    numbered = generated("color=black:256x16:r=10:d=25,geq=lum='16+200*eq(X,N)':cb=128:cr=128")
    ffmpeg(*numbered, *FAST, "-qp", 1, source)
    encode = segments.encode
    monkeypatch.setattr(
        segments, "encode", lambda *given, **named: (encoded_s.append(given[2]), encode(*given, **named))
    )

    def frames(second_ends_s):
        encoded_s.clear()
        analysis = analysis_of(25, [highlight(1, 8), highlight(11, second_ends_s)])
        reel = matchreel.make_reel(
            analysis, source, tmp_path / "reel.mp4", ReelOptions(seconds=30, snap=False)
        )
        assert int(described(reel.path)["video"]["nb_frames"]) == 10 * reel.duration_s
        return frames_of(reel.path, 256).mean(axis=1).argmax(axis=1).tolist()

    assert frames(20) == [*range(10, 80), *range(110, 200)] and sum(encoded_s) == 16
    assert frames(23) == [*range(10, 80), *range(110, 230)] and encoded_s == [3]
    source.touch()
    assert frames(20) == [*range(10, 80), *range(110, 200)] and sum(encoded_s) == 16


def test_the_cache_keeps_to_its_limit(tmp_path):
    cache = CutFolder(tmp_path, 25)
    for key in "abcd":
        cache.put({key: b"0123456789"})
    assert len(list(tmp_path.iterdir())) == 2 == sum(bool(cache.get(key)) for key in "abcd")
