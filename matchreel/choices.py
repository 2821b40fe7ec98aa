"""The names that options take, apart from their models so that `--help` need not load those."""

from typing import Literal

SignalName = Literal["loudness", "yamnet", "audio_cnn", "video_cnn", "zero_shot", "keywords", "commentary"]
WhisperSize = Literal["tiny", "base", "small", "medium", "large-v3"]
Speed = Literal["fast", "balanced", "accurate"]
RecipeName = Literal["default", "costa", "costa-audio", "della-santa"]
