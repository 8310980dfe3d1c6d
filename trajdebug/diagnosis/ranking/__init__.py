"""Scores each step as the weighted sum of general signals, and turns the scores into confidences."""
