"""The signals that a step carries without any proven error: what it does, and what rests on it."""

import re
from collections import Counter
from collections.abc import Iterator
from math import log

from trajdebug.analysis.calls import Attempt, attempts_by_step, previous_attempt
from trajdebug.analysis.coding import Coding
from trajdebug.analysis.context import Context
from trajdebug.analysis.cues import Cue
from trajdebug.analysis.ending import GIVES_UP, answer
from trajdebug.analysis.supplied import new_values
from trajdebug.analysis.voices import agent_words, is_conversation, reports, user_words
from trajdebug.analysis.words import UNREAL, is_statement
from trajdebug.diagnosis.ranking.signals import Signals
from trajdebug.ingest import Step

CONCLUDES = Cue(
    r"final (?:answer|result)s?\W{0,4}(?:is\b|are\b|:)",
    r"answer (?:to [^.\n]{3,40} )?is\b",
    r"therefore\b",
    r"thus\b",
    r"we can (?:now |\w+ly )?(?:conclude|confirm) that",
    r"conclusion\W{0,4}[:\n]",
    "答案是",
    "因此",
)
ABANDONS = Cue(r"re-?plann", r"start over\b", r"abandon")
CHOOSES = Cue(r"i(?:'ll| will|'d like to) (?:go with|take|choose|pick)", r"let's go with", "我选")
_QUERY_ADDRESS = re.compile(r"[?&](?:q|query|search\w*)=")
_CALLS_SEARCH = re.compile(r"(?i)(?:search|query|lookup)\w*\(")
_JSON_FLAG = re.compile(r'": ?(true|false)\b')
_SHORTEST_TURN = 40
_LATEST_COUNTED = 12
_TYPICAL_PLACE = 3
_FEW_CHANGES = 4
_FEW_TURNS = 30
_KINDS = ("filler", "looks_up", "changes", "delegates", "deliberates", "user", "abandons")


def turn_signals(context: Context) -> dict[int, Signals]:
    """Signals for each step that can be blamed: every turn but the environment's."""
    signals = {step.step: _kind(context, step) for step in context.run.steps if step.role != "environment"}
    _add_words(context, signals)
    _add_reliance(context, signals)
    _add_position(context, signals)
    return signals


def _kind(context: Context, step: Step) -> Signals:
    if step.role == "user":
        return {"user": 1.0} if context.shared(is_conversation) else {"user": 1.0, "filler": 1.0}
    if calls := context.shared(attempts_by_step).get(step.step):
        return _call_signals(context, calls)
    if step.step in context.shared(reports):
        return {
            "acts": 1.0,
            "reports": 1.0,
            "searches": float(bool(_QUERY_ADDRESS.search(step.text, 0, 600))),
        }
    if len(step.text) + len(step.thought) < _SHORTEST_TURN:
        return {"filler": 1.0}
    if step.recipient:
        return {"delegates": 1.0}
    if not step.text:
        return {"deliberates": 1.0}
    facts = len(new_values(context, step.step))
    previous = context.shared(previous_attempt).get(step.step)
    lacked = previous and step.step - previous.step <= 2 and previous.fruitless
    return {
        "new_facts": log(1 + min(facts, 8)) / 2,
        "plans": float(not facts and bool(UNREAL.search(step.text[-200:].lower()))),
        "after_failure": float(bool(lacked)),
    }


def _call_signals(context: Context, calls: list[Attempt]) -> Signals:
    coding = context.shared(Coding)
    changing = [
        call for call in calls if call in coding.edits or (call.effect != "read" and not coding.edits)
    ]
    ran_code = [call for call in calls if call.is_code]
    routine = not changing and not ran_code
    changing = [call for call in changing if not call.failed]
    return {
        "acts": 1.0,
        "looks_up": float(routine and not calls[-1].finishes),
        "changes": float(bool(changing)),
        "irreversible": float(any(call.effect == "irreversible" for call in changing)),
        "came_up_empty": float(any(call.empty and not _searches(call) for call in ran_code)),
        "searches": float(bool(ran_code) and all(map(_searches, ran_code))),
    }


def _searches(call: Attempt) -> bool:
    return (
        not call.failed and len(call.call.arguments) < 600 and bool(_CALLS_SEARCH.search(call.call.arguments))
    )


def _add_words(context: Context, signals: dict[int, Signals]) -> None:
    words, talking = context.shared(agent_words), context.shared(is_conversation)
    for step in words.first_by_step(GIVES_UP):
        signals[step]["refuses"] = float(talking and not context.run.step(step).calls)
    for step, hit in list(words.first_by_step(ABANDONS).items())[:1]:
        if hit.start < 200:
            signals[step] = {"abandons": 1.0}
    for step in context.shared(user_words).first_by_step(CHOOSES).keys() - {0}:
        signals[step]["chooses"] = 1.0
    if talking or context.shared(Coding).edits:
        return
    stated = (hit.step for hit in words.find(CONCLUDES) if is_statement(hit.sentence))
    declared = (*stated, *_verdicts_turned(context))
    concluded = min(
        (step for step in declared if step > 1 and not context.run.step(step).calls), default=None
    )
    end = context.agent_steps[-1].step
    # A last word that only hands in the answer is a symptom of what the sub-agents brought back.
    if concluded == end and context.shared(reports):
        return
    if concluded and ("deliberates" not in signals[concluded] or concluded > end - 4):
        signals[concluded].update(concludes=1.0, plans=0.0, deliberates=0.0)
        for step in signals:
            signals[step]["after_conclusion"] = float(step > concluded)


def _verdicts_turned(context: Context) -> Iterator[int]:
    """The turns in which an agent that reviews its progress in JSON answers true where it had said false."""
    doubting = set()
    for step in context.agent_steps:
        if flag := _JSON_FLAG.search(step.thought or step.text, 0, 1500):
            if flag[1] == "false":
                doubting.add(step.actor)
            elif step.actor in doubting:
                yield step.step


def _add_reliance(context: Context, signals: dict[int, Signals]) -> None:
    for step in context.shared(answer_origins):
        if step in signals:
            signals[step].update(answer_origin=1.0, plans=0.0)
    for step in context.shared(proposals):
        signals[step].update(proposes=1.0, plans=0.0)
    last_edits = {file: edit.step for edit, files in context.shared(Coding).edits.items() for file in files}
    for step in last_edits.values():
        signals[step]["last_edit"] = 1.0


def proposals(context: Context) -> dict[int, tuple[Attempt, str]]:
    """The messages that put a lasting change to the user, each with that change and a value they share."""
    found: dict[int, tuple[Attempt, str]] = {}
    graph, latest = context.graph, None
    for step in context.agent_steps if context.shared(is_conversation) else ():
        calls = context.shared(attempts_by_step).get(step.step)
        latest = latest if calls else step.step
        for call in calls or ():
            shared = graph.used[step.step] & graph.used[latest] if latest else ()
            if latest and shared and call.effect == "irreversible":
                found.setdefault(latest, (call, max(sorted(shared), key=lambda v: graph.origins[v].step)))
    return found


def answer_origins(context: Context) -> dict[int, str]:
    """The step where most of the answer first appears, with one value that it brought."""
    final = context.shared(answer)
    if final is None or context.shared(is_conversation) or context.shared(Coding).edits:
        return {}
    origins = context.graph.origins
    sources = {value: origins[value].step for value in sorted(final.values) if value in origins}
    if not sources and final.explicit and 3 <= len(term := final.text.strip("*. \"'")) <= 60:
        whole = re.compile(rf"(?<!\w){re.escape(term)}(?!\w)")
        holders = (s for s in context.run.steps if any(term in t and whole.search(t) for _, t in s.fields()))
        if (holder := next(holders, None)) and holder.step < final.quote.step:
            sources = {term: holder.step}
    votes = Counter(step for step in sources.values() if step)
    best = min(votes, key=lambda step: (-votes[step], step), default=None)
    return {step: value for value, step in sources.items() if step == best}


def _add_position(context: Context, signals: dict[int, Signals]) -> None:
    """Early mistakes doom more of a run. Turns count among their like, so chatter does not dilute that."""
    kinds = {
        step: next((kind for kind in _KINDS if held.get(kind)), "work") for step, held in signals.items()
    }
    totals, seen = Counter(kinds.values()), Counter[str]()
    talking = context.shared(is_conversation)
    for step, kind in kinds.items():
        carried = signals[step]
        seen[kind] += 1
        carried["opening"] = float(step == 1 and kind != "changes")
        # Where a conversation or a conclusion falls in the run says nothing.
        placeless = (talking and kind != "changes") or carried.get("concludes") or kind == "abandons"
        carried["late"] = log(_TYPICAL_PLACE if placeless else min(seen[kind], _LATEST_COUNTED))
        carried["routine"] = log(max(1, totals[kind] / (_FEW_CHANGES if kind == "changes" else _FEW_TURNS)))
