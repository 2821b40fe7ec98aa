"""Scores the detector against labelled data."""
