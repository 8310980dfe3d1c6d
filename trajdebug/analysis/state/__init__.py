"""An agent's explicit state: replayed, split into facts, and checked against its schema."""
