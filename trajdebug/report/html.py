"""The offline page: the app's viewer, with all that it could ask of a server packed in."""

import hashlib
from base64 import b64encode
from pathlib import Path

from jinja2 import Environment, StrictUndefined
from pydantic_core import to_json

from trajdebug.diagnosis.records import Diagnosis
from trajdebug.ingest import Run
from trajdebug.report.markdown import render_markdown
from trajdebug.text import count, terminal_safe
from trajdebug.viewer import assets
from trajdebug.viewer.data import dependency_data, diagnosis_data, run_data, view_data
from trajdebug.viewer.drawing import graph_data


def render_html(run: Run, diagnosis: Diagnosis, masked: int) -> str:
    data = {
        "run": run_data(run),
        **diagnosis_data(diagnosis),
        "graph": graph_data(run, diagnosis),
        "dependencies": dependency_data(run),
        "views": {"medium": view_data(run, "medium"), "low": view_data(run, "low")},
    }
    script = assets.script("report-page.js")
    template = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    return (
        Environment(autoescape=True, undefined=StrictUndefined)
        .from_string(template)
        .render(
            name=terminal_safe(run.file),
            masked=masked and count(masked, "value"),
            summary=render_markdown(run, diagnosis, masked),
            # With no "<" in it, the data cannot end its element.
            data=to_json(data).decode().replace("<", "\\u003c"),
            styles=assets.styles(),
            script=script,
            script_hash=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )
