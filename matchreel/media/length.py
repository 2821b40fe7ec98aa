"""How long a file really is, from its packets, with nothing decoded."""

from fractions import Fraction

from matchreel.media.ffmpeg import command, open_input, running
from matchreel.media.probe import MediaInfo, run_ffprobe
from matchreel.media.source import Source


def picture_length_s(source: Source, info: MediaInfo) -> float:
    assert info.video
    media = open_input(source, **info.reading_options)
    packets = media[str(info.video["index"])].output("pipe:", c="copy", format="framecrc", copyinkf=None)
    tick_s, end = Fraction(0), 0
    with running(command(packets), source) as run:
        for line in run.stdout:
            if line.startswith(b"#tb"):
                tick_s = Fraction(line.split()[-1].decode())
            elif not line.startswith(b"#"):
                _, decoded_at, shown_at, length = map(int, line.split(b",")[:4])
                end = max(end, max(decoded_at, shown_at) + length)
    return float(end * tick_s) + info.lateness_s([info.video]) if end else 0


def reaches(source: Source, time_s: float) -> bool:
    """Whether a seek finds media near that time: a quick way to tell a long file from a lying header."""
    report = run_ffprobe(source, "-read_intervals", f"+{time_s}%+#1", "-show_entries", "packet=pts_time")
    return any(abs(float(packet.get("pts_time", 0)) - time_s) < 30 for packet in report.get("packets", []))
