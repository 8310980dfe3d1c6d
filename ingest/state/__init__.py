"""An agent's explicit state, as its log records it."""
