from matchreel.media.frames import picture_length_s
from matchreel.media.probe import reaches

__all__ = ["picture_length_s", "reaches"]
