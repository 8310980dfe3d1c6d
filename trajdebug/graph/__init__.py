"""Which step rests on which: values, effects and the dependency graph of a run."""

from trajdebug.graph.dependencies import Dependency, DependencyGraph, Mention
from trajdebug.graph.effects import Effect, effect_of, name_words, resources_of
from trajdebug.graph.values import argument_leaves, extract_values, parse_json

__all__ = [
    "Dependency",
    "DependencyGraph",
    "Effect",
    "Mention",
    "argument_leaves",
    "effect_of",
    "extract_values",
    "name_words",
    "parse_json",
    "resources_of",
]
