"""Turns what a checker, a harness or a person says of a run into a ``Failure``."""
