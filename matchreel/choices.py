"""The names that options take, apart from their models so that `--help` need not load those."""

from typing import Literal

WhisperSize = Literal["tiny", "tiny.en", "base", "small", "small.en", "medium", "large-v3-turbo", "large-v3"]
Speed = Literal["fast", "balanced", "accurate"]
RecipeName = Literal["default", "costa", "costa-audio", "della-santa"]
