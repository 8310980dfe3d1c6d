"""Labelled runs: scoring an engine on them, fitting the ranker, and making them from corrections."""
