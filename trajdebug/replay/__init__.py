"""Experiments on a run: replaying one step with the agent's model, or to the end with the user's runner."""
