from matchreel.media.audio import as_stereo, in_phase

__all__ = ["as_stereo", "in_phase"]
