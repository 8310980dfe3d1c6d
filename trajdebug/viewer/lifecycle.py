"""The lifecycle graph: references, triggers, instances, and the path that ends in the failure.

A node has a ``group``, a ``heading``, some ``words``, its ``step``, and may have a ``quote`` to open.
A node or edge with an ``owner`` is the evidence of that instance, and is shown while it is selected.
"""

from itertools import pairwise
from typing import TYPE_CHECKING

import networkx

from trajdebug.analysis.quotes import Quote, quote_action
from trajdebug.analysis.values import argument_leaves, parse_json
from trajdebug.diagnosis.records import Candidate, Diagnosis, Instance
from trajdebug.diagnosis.wording import FAILURE_TITLES, finding, place_of, worth_reading
from trajdebug.ingest import Call, Run
from trajdebug.text import count
from trajdebug.viewer.data import failure_quotes

if TYPE_CHECKING:
    Graph = networkx.DiGraph[str]

END = "end"
_LONGEST_CHAIN = 5
_MOST_TRIGGERS = 3
_MOST_NEAR_CHAIN = 6


def near_chain(diagnosis: Diagnosis) -> list[Instance]:
    """The critical instance, those that follow from it, and those that did harm along its chain."""
    critical = finding(diagnosis)
    if not critical:
        return []
    ids = {critical.instance} - {None}
    near = []
    for instance in diagnosis.instances:
        on_chain = instance.survives and instance.origin in diagnosis.chain
        if on_chain or instance.id in ids or instance.downstream_of in ids:
            ids.add(instance.id)
            near.append(instance)
    return by_importance(diagnosis, near)[:_MOST_NEAR_CHAIN]


def by_importance(diagnosis: Diagnosis, instances: list[Instance]) -> list[Instance]:
    critical = diagnosis.critical and diagnosis.critical.instance
    return sorted(instances, key=lambda instance: (instance.id != critical, not instance.survives))


def lifecycle_graph(run: Run, diagnosis: Diagnosis, instances: list[Instance]) -> "Graph":
    """The graph of some of a diagnosis's instances."""
    graph: Graph = networkx.DiGraph()
    critical = finding(diagnosis)
    _add_end(graph, run, diagnosis)
    if critical:
        _add_chain(graph, run, critical, diagnosis.chain)
    elif run.steps:
        _add_leads(graph, run, worth_reading(diagnosis))
    for instance in instances:
        _add_instance(graph, instance)
    for instance in instances:
        if instance.downstream_of and instance.downstream_of in graph:
            graph.add_edge(instance.downstream_of, instance.id, kind="downstream")
    if critical and critical.instance and critical.instance in graph:
        graph.remove_edges_from([(critical.instance, END)])
        graph.add_edge(critical.instance, f"step {critical.step}", kind="chain")
    elif critical and critical.reference:
        _add_quote(graph, "related", "reference", "Related", critical.reference)
        graph.add_edge("related", f"step {critical.step}", kind="evidence")
    return graph


def _add_quote(graph: "Graph", node: str, group: str, heading: str, quote: Quote, owner: str = "") -> None:
    # A quote of the failure counts as step 0, but in time it comes last.
    step = graph.nodes[END]["step"] if quote.field == "failure" else quote.step
    heading = f"{heading} · {place_of(quote)}"
    graph.add_node(node, group=group, heading=heading, words=quote.text, step=step, quote=quote, owner=owner)


def _add_end(graph: "Graph", run: Run, diagnosis: Diagnosis) -> None:
    last = len(run.steps)
    outcome = {"failed": "The run failed", "passed": "The run passed", "unknown": "End of the run"}
    graph.add_node(
        END, group="end", heading=outcome[run.outcome], words=f"after {count(last, 'step')}", step=last
    )
    if failure := diagnosis.failure:
        quote = next((quote for _, quote in failure_quotes(failure)), None)
        graph.nodes[END].update(heading=FAILURE_TITLES[failure.kind], words=failure.summary, quote=quote)


def _add_step(graph: "Graph", run: Run, number: int) -> None:
    step = run.step(number)
    action = _call_words(step.calls[-1]) if step.calls else quote_action(step).text
    heading = f"Step {number} · {step.actor}"
    graph.add_node(f"step {number}", group="chain", heading=heading, words=action, step=number)


def _call_words(call: Call) -> str:
    """A node has room for a few words, so the arguments' values go without their names."""
    arguments = parse_json(call.arguments) or call.arguments
    return " ".join([call.name, *(str(value) for _, value in argument_leaves(arguments))])


def _add_leads(graph: "Graph", run: Run, leads: list[Candidate]) -> None:
    """The steps worth reading and the last step, joined by nothing more than their order."""
    steps = sorted({*(lead.step for lead in leads), len(run.steps)})
    for number in steps:
        _add_step(graph, run, number)
    for lead in leads:
        heading = f"Worth reading · step {lead.step}"
        graph.nodes[f"step {lead.step}"].update(
            group="lead", heading=heading, title=lead.summary, quote=lead.commitment
        )
    graph.add_edges_from(pairwise([*(f"step {number}" for number in steps), END]), kind="later")


def _add_chain(graph: "Graph", run: Run, critical: Candidate, steps: list[int]) -> None:
    whole = sorted({critical.step, *steps} & set(range(critical.step, len(run.steps) + 1)))
    chain = whole if len(whole) <= _LONGEST_CHAIN else [*whole[: _LONGEST_CHAIN - 2], *whole[-2:]]
    for number in chain:
        _add_step(graph, run, number)
    graph.nodes[f"step {critical.step}"].update(
        group="critical",
        heading=f"Critical step {critical.step}",
        title=critical.summary,
        quote=critical.commitment,
    )
    for source, target in pairwise(chain):
        skipped = whole.index(target) - whole.index(source) - 1
        graph.add_edge(
            f"step {source}", f"step {target}", kind="chain", label=f"+{skipped}" if skipped else ""
        )
    graph.add_edge(f"step {chain[-1]}", END, kind="chain")


def _add_instance(graph: "Graph", instance: Instance) -> None:
    owner, first = instance.id, instance.triggers[0]
    graph.add_node(
        owner,
        group=instance.state,
        heading=f"{owner} {instance.state} · step {instance.origin}",
        words=instance.object,
        title=first.explanation,
        step=instance.origin,
        quote=first.commitment,
    )
    total = len(instance.triggers)
    references: dict[tuple[int, str], str] = {}
    for index in sorted({*range(min(total, _MOST_TRIGGERS - 1)), total - 1}):
        trigger, node = instance.triggers[index], f"{owner} trigger {index}"
        heading = "Trigger" if total == 1 else f"Trigger {index + 1} of {total}"
        _add_quote(graph, node, "trigger", heading, trigger.commitment, owner)
        reference = references.setdefault(
            (trigger.reference.step, trigger.reference.text), f"{node} reference"
        )
        _add_quote(graph, reference, "reference", "Reference", trigger.reference, owner)
        graph.add_edge(reference, node, kind="evidence", owner=owner)
        graph.add_edge(node, owner, kind="evidence", owner=owner)
    if instance.resolution:
        _add_quote(graph, f"{owner} repair", "repair", "Fixed", instance.resolution, owner)
        graph.add_edge(owner, f"{owner} repair", kind="repair", owner=owner)
    if instance.survives:
        graph.add_edge(owner, END, kind="harm", owner=owner)
