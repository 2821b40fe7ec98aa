"""Reads the teams, score, period and clock from a broadcast's score bug."""
