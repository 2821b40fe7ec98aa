"""Trains the open commentary model. This folder is also its script: `scenes.toml` and `lines/`."""
