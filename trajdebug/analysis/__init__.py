"""What is worked out once about a run: its calls, entities, language, quotes and dependency graph."""
