"""Agents that carry state: replaying it, recording it, and what their context costs."""
