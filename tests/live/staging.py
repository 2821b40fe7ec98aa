"""Staged streams: a test picture over a hum of noise, with a roar at known times."""

import json
import subprocess

import numpy as np

from matchreel.media.audio import levels_db, read_audio
from matchreel.media.source import Source

LOUD = {"signals": ["loudness"]}
"""The one signal that needs no model."""
ROAR_LASTS_S = 7


def staged_match(seconds, roars_s, size="160x90", rate=48000):
    """ffmpeg's arguments for it, up to the output. It has a key frame every 4 s."""
    roaring = "+".join([*(f"between(t,{at_s},{at_s + ROAR_LASTS_S})" for at_s in roars_s), "0"])
    return [
        *(
            "ffmpeg",
            "-v",
            "error",
            "-nostdin",
            "-y",
            "-f",
            "lavfi",
            "-i",
            f"testsrc2=s={size}:r=10:d={seconds}",
        ),
        *("-f", "lavfi", "-i", f"anoisesrc=d={seconds}:c=pink:a=0.04:seed=1:r={rate}"),
        *("-af", f"volume='1+9*({roaring})':eval=frame", "-c:a", "aac", "-aac_coder", "fast", "-b:a", "48k"),
        *("-c:v", "libx264", "-preset", "veryfast", "-g", "40", "-sc_threshold", "0", "-pix_fmt", "yuv420p"),
    ]


def write_hls(source, folder, name, *more):
    """Its playlist's lines for each segment."""
    arguments = ["-c", "copy", "-f", "hls", "-hls_time", "4", "-hls_list_size", "0", *more, f"{name}.m3u8"]
    subprocess.run(["ffmpeg", "-v", "error", "-i", source, *arguments], cwd=folder, check=True)
    lines = (folder / f"{name}.m3u8").read_text().splitlines()
    return [f"{line}\n{lines[place + 1]}" for place, line in enumerate(lines) if line.startswith("#EXTINF")]


def publish(path, segments, first=0, ended=False):
    head = ["#EXTM3U", "#EXT-X-TARGETDURATION:4", f"#EXT-X-MEDIA-SEQUENCE:{first}"]
    path.with_suffix(".part").write_text("\n".join([*head, *segments, *["#EXT-X-ENDLIST"] * ended, ""]))
    path.with_suffix(".part").replace(path)


def roars_in(path):
    """The second in which each begins, as a player would hear them."""
    levels = levels_db(read_audio(Source.from_path(path)))
    is_loud = levels > levels.max() - 6
    return np.flatnonzero(np.diff(is_loud.astype(int), prepend=0) == 1).tolist()


def plays_for_s(path):
    """Every frame of it is decoded."""
    arguments = ["-count_frames", "-show_entries", "format=duration:stream=nb_read_frames", "-of", "json"]
    run = subprocess.run(["ffprobe", "-v", "error", *arguments, path], capture_output=True, check=True)
    report = json.loads(run.stdout)
    assert not run.stderr and all(int(stream["nb_read_frames"]) for stream in report["streams"])
    return float(report["format"]["duration"])


def finals(changes):
    return [change.highlight for change in changes if change.type == "highlight.final"]


def check_order(changes):
    """Each highlight is found once, then updated, then settled once, and holds nothing of the future."""
    assert [it.heard_until_s for it in changes] == sorted(it.heard_until_s for it in changes)
    assert all(it.highlight.end_s <= it.heard_until_s for it in changes)
    for name in {change.highlight.id for change in changes}:
        first, *between, last = (it.type for it in changes if it.highlight.id == name)
        assert first == "highlight.found" and last in ("highlight.final", "highlight.retracted")
        assert set(between) <= {"highlight.updated"}
