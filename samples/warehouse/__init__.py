"""A made-up warehouse, and an agent that runs it from an explicit state."""
