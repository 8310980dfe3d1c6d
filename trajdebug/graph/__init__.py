"""Which step rests on which: values, effects and the dependency graph of a run."""

from trajdebug.graph.dependencies import Dependency, DependencyGraph, Mention, is_supplied
from trajdebug.graph.effects import Effect, effect_of, is_named_as_read, name_words, resources_of
from trajdebug.graph.reports import is_report
from trajdebug.graph.values import argument_leaves, extract_values, normal_number, parse_json

__all__ = [
    "Dependency",
    "DependencyGraph",
    "Effect",
    "Mention",
    "argument_leaves",
    "effect_of",
    "extract_values",
    "is_named_as_read",
    "is_report",
    "is_supplied",
    "name_words",
    "normal_number",
    "parse_json",
    "resources_of",
]
