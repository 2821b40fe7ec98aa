"""Reels, clips, exports and results replace nothing but their own files, and only once they are whole."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

import matchreel
from matchreel.core.progress import ignore_progress
from matchreel.errors import DiskFull, InvalidInput, LimitExceeded, NothingToShow, StageFailed
from matchreel.exports.result_folders import write_result_folder
from matchreel.media.source import Source
from matchreel.render.clips import render_clips
from matchreel.render.encoding import require_whole
from matchreel.render.options import ReelOptions, Style
from matchreel.render.preview import make_preview
from matchreel.render.verdicts import Verdict
from matchreel.results import Timeline
from matchreel.transcripts.cues import Cue
from matchreel_cli.commands import reel as reel_command
from tests.publish.staging import (
    FAST,
    analysis_of,
    contents,
    ffmpeg,
    files_limited_to,
    flashes_and_beeps,
    generated,
    highlight,
)
from tests.publish.test_commands import matchreel as run

SAID = [Cue(start_s=1, end_s=3, text="What a goal")]
MATCH, REVISED = (
    analysis_of(12, [highlight(1, 3, "goal")], SAID),
    analysis_of(12, [highlight(5, 7, "goal", 0.7)]),
)
PLAIN = Style(snap=False)


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    """Two of one length."""
    folder = tmp_path_factory.mktemp("recordings")
    ffmpeg(*flashes_and_beeps(12, "10"), *FAST, folder / "final.mkv")
    ffmpeg(*generated("testsrc=64x36:r=10:d=12", "sine=d=12"), *FAST, folder / "other.mkv")
    return folder


@pytest.fixture
def here(recordings, tmp_path, monkeypatch):
    """The recordings, the final's captions, and the results `out/final` and `out/other`."""
    shutil.copytree(recordings, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "final.vtt").write_text("WEBVTT\n\n00:01.000 --> 00:03.000\nTyped with care\n")
    write_result_folder(MATCH, tmp_path / "final.mkv", tmp_path / "out", inputs=["final.vtt"], plot=False)
    write_result_folder(MATCH, tmp_path / "other.mkv", tmp_path / "out", plot=False)
    return tmp_path


def reel(path, **options):
    return matchreel.make_reel(MATCH, "final.mkv", path, ReelOptions(seconds=3, snap=False, **options))


def test_no_command_writes_over_an_input_or_another_results_file(here):
    assert run("reel", "out/other", "--no-snap").exit_code == 0
    assert run("reel", "out/other", "--no-snap", "--clips", "--out", "clips").exit_code == 0
    before = contents(here)

    exporting = ["export", "out/final", "--format", "edl", "--out"]
    for arguments, message in [
        (["reel", "out/final", "--subtitles", "file", "--out", "final.mp4"], "would replace final.vtt"),
        (["reel", "out/final", "--subtitles", "file", "--out", "out/final/transcript.mp4"], "would replace"),
        (["reel", "out/final", "--out", "out/other/reel.mp4"], "belongs to the result"),
        (["reel", "out/final", "--clips", "--out", "clips"], "clips of another recording"),
        ([*exporting, "final.mkv"], "the recording itself"),
        ([*exporting, "final.vtt"], "another input"),
        ([*exporting, "other.mkv", "--source", "other.mkv"], "one of the inputs"),
        ([*exporting, "out/final/highlights.json"], "belongs to the result"),
        ([*exporting, "clips/01-goal.mp4"], "a name for a video"),
    ]:
        refusal = run(*arguments)
        assert refusal.exit_code == 1 and message in refusal.output, arguments
    assert contents(here) == before


def test_a_reel_replaces_its_own_captions_until_someone_edits_them(here):
    captions = reel("best.mp4", captions="file").captions
    assert "What a goal" in reel("best.mp4", captions="file").captions.read_text()
    reel("best.mp4")
    assert not captions.exists()

    reel("best.mp4", captions="file").captions.write_text("WEBVTT corrected")
    with pytest.raises(InvalidInput, match="would replace"):
        reel("best.mp4", captions="file")
    assert captions.read_text() == "WEBVTT corrected"


def test_two_reels_at_once_get_two_names(here):
    def make(seconds):
        reel_command.command.callback.__wrapped__(
            (here / "out/final",), seconds, None, (), False, {"snap": False}
        )

    with ThreadPoolExecutor() as threads:
        list(threads.map(make, (1, 2)))
    assert {path.name for path in here.glob("out/final/*.mp4")} == {"reel.mp4", "reel-2.mp4"}


def test_a_replaced_recording_is_not_cut_and_its_result_is_kept(here):
    shutil.copy("other.mkv", "final.mkv")
    for arguments in (["reel", "out/final"], ["export", "out/final", "--format", "xml"]):
        assert "has changed since it was analysed" in run(*arguments).output

    write_result_folder(REVISED, here / "final.mkv", here / "out", plot=False)
    assert matchreel.Analysis.load(here / "out/final/earlier-1").highlights == MATCH.highlights


def test_a_result_of_the_last_release_still_gives_reels(here):
    (here / "out/final/source.json").write_text(json.dumps({"path": str(here / "final.mkv")}))
    assert run("reel", "out/final", "--no-snap").exit_code == 0


def test_python_keeps_what_an_earlier_result_made_and_a_transcript_given_as_captions(here):
    folder = here / "out/final"
    (clip,) = matchreel.make_clips(MATCH, "final.mkv", folder / "clips", PLAIN)
    before = clip.path.read_bytes()
    corrected = shutil.copy("final.vtt", folder / "transcript.vtt")
    matchreel.detect("final.mkv", out="out", captions=corrected, signals="loudness")

    assert (folder / "earlier-1/clips/01-goal.mp4").read_bytes() == before and not clip.path.exists()
    assert corrected.read_text() == (here / "final.vtt").read_text()


def test_clips_of_other_highlights_are_set_aside(here):
    before = matchreel.make_clips(MATCH, "final.mkv", "clips", PLAIN)[0].path.read_bytes()
    matchreel.make_clips(REVISED, "final.mkv", "clips", PLAIN)
    assert (here / "clips/earlier-1/01-goal.mp4").read_bytes() == before


@pytest.mark.parametrize("room_bytes", [100, 6000, 500_000])
def test_a_full_disk_is_named_and_changes_nothing(here, room_bytes):
    reel("out/final/reel.mp4")
    source, before = Source.from_path("final.mkv"), contents(here)
    writes = [lambda: reel("out/final/reel.mp4"), lambda: matchreel.make_clips(REVISED, source, ".", PLAIN)]
    if room_bytes < 10_000:
        plotted = REVISED.model_copy(update={"timeline": Timeline(threshold=1, score=[0] * 12, signals={})})
        writes += [
            lambda: write_result_folder(plotted, here / "final.mkv", here / "out"),
            lambda: make_preview(source, MATCH.result, here / "p.mp4", ignore_progress),
        ]
    for write in writes:
        with files_limited_to(room_bytes), pytest.raises(DiskFull, match=f"no room to write in {here}"):
            write()
        assert contents(here) == before


def test_a_video_without_its_end_does_not_count(here):
    ffmpeg("-i", "other.mkv", "-t", 2, *FAST, "short.mp4")
    (here / "torn.mp4").write_bytes((here / "short.mp4").read_bytes()[:3000])
    require_whole(here / "short.mp4", 2, least_s=2)
    for name, least_s in (("short.mp4", 3), ("torn.mp4", 0)):
        with pytest.raises(StageFailed, match="not written whole"):
            require_whole(here / name, 2, least_s)


def test_scratch_use_does_not_grow_with_the_number_of_clips(here):
    many, most_bytes = analysis_of(12, [highlight(second, second + 1) for second in range(8)]), 0
    for clip in render_clips(many, "final.mkv", here / "scratch", PLAIN, (), ignore_progress):
        most_bytes = max(most_bytes, sum(path.stat().st_size for path in here.glob("scratch/.*/*.raw")))
        assert clip.path.exists()
    one_second_of_sound = 48_000 * 2 * 4
    assert most_bytes < 3 * one_second_of_sound


def test_hours_of_clips_are_refused_before_any_work(here):
    added = [Verdict(highlight=None, verdict="accepted", start_s=n, end_s=n + 600) for n in range(246)]
    with pytest.raises(LimitExceeded, match=r"41\.0 hours, over the limit of 6"):
        matchreel.make_clips(MATCH, "final.mkv", "clips", verdicts=added)


def test_with_everything_rejected_clips_and_exports_say_so(here):
    rejected = [Verdict(highlight=1, verdict="rejected", start_s=1, end_s=3)]
    with pytest.raises(NothingToShow, match="every highlight is rejected"):
        matchreel.make_clips(MATCH, "final.mkv", "clips", verdicts=rejected)
    for name in ("csv", "vtt", "youtube", "edl"):
        with pytest.raises(NothingToShow, match="every highlight is rejected"):
            matchreel.export(MATCH, name, verdicts=rejected)


def test_a_trimmed_clip_is_cut_exactly_and_its_neighbour_snaps_into_nothing_that_was_trimmed_off(here):
    touching = analysis_of(12, [highlight(0.1, 6.1), highlight(6.1, 12)])
    trim = [Verdict(highlight=2, verdict="accepted", start_s=8, end_s=11)]
    first, second = matchreel.make_reel(
        touching, "final.mkv", "r.mp4", ReelOptions(seconds=30), verdicts=trim
    ).cuts

    assert 0.05 <= first.start_s < first.end_s <= 6.15
    assert (second.start_s, second.end_s) == pytest.approx((8, 11), abs=0.05)


def test_titles_reach_tables_and_chapters_as_text():
    facts = {"title": "=Sánchez 29'", "players": ["Sánchez", "Özil"], "clock": "28:02", "scoreline": (2, 0)}
    titled = analysis_of(12, [MATCH.highlights[0].model_copy(update=facts)])

    assert matchreel.export(titled, "csv").endswith("goal,,'=Sánchez 29',,\"Sánchez, Özil\",,28:02,2-0\r\n")
    assert "\n=Sánchez 29'\n" in matchreel.export(titled, "vtt")
