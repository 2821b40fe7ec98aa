"""A short synthetic football match to try things on. It shows that they work, and nothing about accuracy."""

import subprocess
import tempfile
from pathlib import Path

import ffmpeg

from matchreel.errors import InvalidInput, StageFailed
from matchreel.media.audio import SAMPLE_RATE
from matchreel.sample.picture import FRAME_RATE, HEIGHT, WIDTH, frames
from matchreel.sample.script import COMMENTARY
from matchreel.sample.sound import soundtrack
from matchreel.transcripts.webvtt import to_webvtt


def make_sample(path: Path) -> None:
    """Writes the video, and beside it the commentary as WebVTT."""
    captions = path.with_suffix(".vtt")
    if taken := next((file for file in (path, captions) if file.exists()), None):
        raise InvalidInput(f"{taken} already exists")
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        sound, draft = Path(scratch, "sound.raw").resolve(), Path(scratch, "sample.mp4").resolve()
        soundtrack().tofile(sound)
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
        with subprocess.Popen(video.compile(["ffmpeg", "-v", "error"]), stdin=subprocess.PIPE) as encoder:
            assert encoder.stdin
            encoder.stdin.writelines(frames())
        if encoder.returncode:
            raise StageFailed("ffmpeg could not encode the sample")
        draft.rename(path)
    captions.write_text(to_webvtt(COMMENTARY), encoding="utf-8")
