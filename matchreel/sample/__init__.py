"""A short synthetic football match to try things on. It shows that they work, and nothing about accuracy."""

from pathlib import Path

import ffmpeg

from matchreel.core.files import replacing_files, scratch_in
from matchreel.errors import InvalidInput
from matchreel.media.audio import SAMPLE_RATE
from matchreel.media.source import Source
from matchreel.render.encoding import encode_piped, reading_own_files, require_whole
from matchreel.sample.picture import FRAME_RATE, HEIGHT, WIDTH, frames
from matchreel.sample.script import COMMENTARY, LINE_UPS
from matchreel.sample.sound import soundtrack
from matchreel.transcripts.webvtt import to_webvtt


def make_sample(path: Path) -> None:
    """Writes the video, and beside it the commentary as WebVTT and the line-ups as CSV."""
    captions, players = path.with_suffix(".vtt"), path.with_suffix(".players.csv")
    if taken := next((file for file in (path, captions, players) if file.exists()), None):
        raise InvalidInput(f"{taken} already exists")
    with replacing_files(path.parent) as drafts, scratch_in(path.parent) as scratch:
        sound, draft = scratch / "sound.raw", scratch / "sample.mp4"
        sound.write_bytes(soundtrack().tobytes())
        video = ffmpeg.output(
            ffmpeg.input("pipe:", format="rawvideo", pix_fmt="rgb24", s=f"{WIDTH}x{HEIGHT}", r=FRAME_RATE),
            ffmpeg.input(str(sound), format="f32le", ar=SAMPLE_RATE, ac=1),
            str(draft),
            vcodec="libx264",
            preset="ultrafast",
            pix_fmt="yuv420p",
            g=2 * FRAME_RATE,
            movflags="+faststart",
        )
        with reading_own_files():
            encode_piped(video, frames(), Source(str(draft), path.name))
        require_whole(draft.replace(drafts / path.name), stream_count=2)
        (drafts / captions.name).write_bytes(to_webvtt(COMMENTARY).encode())
        rows = [f"{team},{name}\n" for team, names in LINE_UPS.items() for name in names]
        (drafts / players.name).write_text("".join(["team,name\n", *rows]), encoding="utf-8")
