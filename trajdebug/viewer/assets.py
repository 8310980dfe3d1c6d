"""Joins the viewer's files into the one script and one style sheet that a component or a report can hold."""

import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

_HERE = Path(__file__).parent
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w.-]+)";\n', re.MULTILINE)
_NAMED_EXPORT = re.compile(r"^export (?!default)", re.MULTILINE)
_STYLES = ("base.css", "answer.css", "strip.css", "transcript.css", "graph.css", "run-list.css")


@cache
def script(entry: str) -> str:
    """A module after all that it imports. They end up in one scope, so top-level names must be unique."""
    modules: dict[str, str] = {}
    _collect(entry, modules)
    own = "\n".join(modules.values())
    return _vis_network() + own if "graph.js" in modules else own


@cache
def styles() -> str:
    return "\n".join((_HERE / "styles" / name).read_text(encoding="utf-8") for name in _STYLES)


def _collect(name: str, modules: dict[str, str]) -> None:
    if name not in modules:
        source = (_HERE / "scripts" / name).read_text(encoding="utf-8")
        for imported in _IMPORT.findall(source):
            _collect(imported, modules)
        modules[name] = _NAMED_EXPORT.sub("", _IMPORT.sub("", source))


def _vis_network() -> str:
    """The drawing library that pyvis ships, as ``vis``. Pyvis's own page would call a CDN."""
    spec = find_spec("pyvis")
    assert spec and spec.origin
    library = max(Path(spec.origin).parent.glob("templates/lib/vis-*/vis-network.min.js"))
    source = library.read_text(encoding="utf-8").partition("//# sourceMappingURL")[0]
    return f"const vis = {{}};\n(function (exports, module) {{\n{source}\n}})(vis, {{}});\n"
