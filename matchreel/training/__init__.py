"""Fits models to labelled data."""
