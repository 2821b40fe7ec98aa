import subprocess

from matchreel.datasets.duplicates import match_names
from matchreel.evidence import Evidence
from matchreel.options import Options
from matchreel.pipeline.detect import gather_evidence
from matchreel.transcripts.cues import Cue


def test_other_encodings_are_one_match_and_other_play_of_the_same_length_is_not(data, tmp_path):
    def heard(name, start_s, *arguments):
        source = ["-ss", str(start_s), "-t", "90", "-i", data / "broadcast" / "bundesliga-goal.mp3"]
        subprocess.run(["ffmpeg", "-v", "error", *source, *arguments, tmp_path / name], check=True)
        return gather_evidence(tmp_path / name, Options(signals=("loudness",)))

    first, later = heard("first.wav", 0), heard("later.wav", 100)
    copies = [heard("quiet.m4a", 0, "-af", "volume=-20dB"), heard("stream.ts", 0, "-ac", "1")]
    names = match_names([first, later, *copies])
    assert [name == names[0] for name in names] == [True, False, True, True]
    assert names[:2] == match_names([first, later])


def test_transcripts_are_told_apart_by_their_words():
    home, away, again = match_names(
        [Evidence(9, {}, [Cue(start_s=0, end_s=9, text=text)]) for text in ("1-0", "0-1", "1-0")]
    )
    assert home == again != away
