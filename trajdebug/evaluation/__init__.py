"""Scores an engine on labelled runs, and fits the ranker of the ``rules`` engine."""
