"""Where the files that ship beside the package are: ``app.py``, ``pages/`` and ``samples/``."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
APP_ROOT = _PACKAGE / "_app" if (_PACKAGE / "_app" / "app.py").is_file() else _PACKAGE.parent
