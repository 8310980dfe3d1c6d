"""Failure memory: a snippet for each diagnosis, merged into lessons that are recalled and exported."""
