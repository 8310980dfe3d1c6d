"""In a checkout this folder can be imported by two names. Both must give the same classes."""

import sys
from importlib import import_module
from pkgutil import walk_packages


def share_modules() -> None:
    """Make ``ingest`` and each module in it another name for the one under ``trajdebug.ingest``."""
    package = sys.modules["ingest"] = import_module("trajdebug.ingest")
    for module in walk_packages(package.__path__, "trajdebug.ingest."):
        sys.modules[module.name.removeprefix("trajdebug.")] = import_module(module.name)
