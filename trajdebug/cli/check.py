"""``trajdebug check``: which planned calls will probably fail, and why."""

import argparse
import sys
from pathlib import Path
from typing import Any

from trajdebug.cli.model_options import add_route_options, model_settings
from trajdebug.cli.output import note, show, show_json
from trajdebug.foresight.actions import load_actions
from trajdebug.foresight.checking import check, run_before
from trajdebug.foresight.plans import read_json, read_plan, read_tools
from trajdebug.foresight.records import Forecast
from trajdebug.ingest import TrajdebugError
from trajdebug.lookup import find_run
from trajdebug.store import Store
from trajdebug.text import count

WARNED = 4
_VERDICTS = {"fails": "will probably fail", "works": "should work", "unsure": "no forecast"}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("plan", metavar="PLAN", help='a call {"name": ..., "arguments": {...}} or a list: JSON, a file, or -')
    add("--after", metavar="RUN", help="the run so far: a stored run's id, or a log")
    add("--before-step", type=int, metavar="N", help="with --after, use only the steps before this one")
    add("--task", default="", metavar="TEXT", help="what the agent was told, where there is no log")
    add("--tools", metavar="FILE", help="tool declarations with JSON Schemas (default: the run's)")
    add("--actions", metavar="FILE", help="declared preconditions and effects")
    add("--state", metavar="FILE", help="the JSON state to test them on (default: the run's)")
    add("--strict", action="store_true", help=f"exit {WARNED} if a call will probably fail")
    add("--json", action="store_true", help="one JSON object a call")
    add_route_options(parser, "asking a model about tools that nothing else knows")


def run(args: argparse.Namespace) -> int:
    if args.before_step is not None and not args.after:
        args.usage_error("--before-step needs --after")
    if args.state and not args.actions:
        args.usage_error("--state needs --actions")
    model, store = model_settings(args), Store()
    state = _load(args.state) if args.state else None
    if args.state and not isinstance(state, dict):
        raise TrajdebugError(f"{args.state}: a state is a JSON object")
    forecasts = check(
        read_plan(_load(args.plan), _name_of(args.plan)),
        after=run_before(find_run(args.after, store), args.before_step) if args.after else None,
        task=args.task,
        tools=read_tools(_load(args.tools), _name_of(args.tools)) if args.tools else None,
        actions=load_actions(args.actions) if args.actions else None,
        state=state,
        store=store,
        model=model,
    )
    for forecast in forecasts:
        if args.json:
            show_json({"schema": 1, **forecast.model_dump(mode="json")})
        else:
            _show(forecast)
    failing = sum(forecast.verdict == "fails" for forecast in forecasts)
    if len(forecasts) > 1:
        note(f"{failing} of {count(len(forecasts), 'call')} will probably fail.")
    return WARNED if failing and args.strict else 0


def _is_inline(given: str) -> bool:
    return given.lstrip().startswith(("{", "["))


def _name_of(given: str) -> str:
    return "stdin" if given == "-" else "the JSON given" if _is_inline(given) else given


def _load(given: str) -> Any:
    if _is_inline(given):
        return read_json(given, _name_of(given))
    data = sys.stdin.buffer.read() if given == "-" else Path(given).read_bytes()
    return read_json(data, _name_of(given))


def _show(forecast: Forecast) -> None:
    risk = f" (risk {forecast.risk:.0%})" if forecast.risk else ""
    show(f"{forecast.call}. {forecast.name}: {_VERDICTS[forecast.verdict]}{risk}")
    lines = [*(reason.text for reason in forecast.reasons), *forecast.warnings]
    for line in lines or ["Nothing speaks against it, but too little is known to say that it will work."]:
        show(f"   {line}")
    for past in forecast.similar[:1] if forecast.verdict != "works" else []:
        ending = "failed" if past.failed else "worked"
        show(f"   The closest stored call {ending} (run {past.run}, step {past.step}): {past.arguments}")
