"""Searches a model of actions for calls that lead from a broken state to the goal."""

from trajdebug.repair.search.tree import find_way_out

__all__ = ["find_way_out"]
