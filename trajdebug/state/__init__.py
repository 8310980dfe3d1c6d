"""The State page and command: the history of each key, and a recorder of state for one's own agent."""
