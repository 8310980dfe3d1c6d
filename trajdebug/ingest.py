"""Makes the checkout's top-level ``ingest/`` importable as ``trajdebug.ingest``.

A wheel holds the real package in this file's place.
"""

import importlib.util
import sys
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ingest import *  # noqa: F403
else:
    _spec = importlib.util.spec_from_file_location(__name__, Path(__file__).parents[1] / "ingest/__init__.py")
    sys.modules[__name__] = _package = importlib.util.module_from_spec(_spec)
    _spec.loader.exec_module(_package)
